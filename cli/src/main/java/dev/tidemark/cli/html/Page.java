package dev.tidemark.cli.html;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.tidemark.cli.common.Style;
import dev.tidemark.cli.text.Headline;
import dev.tidemark.cli.text.Sheet;
import dev.tidemark.cli.text.Sheets;
import dev.tidemark.internal.diagnosis.Report;
import dev.tidemark.internal.evidence.Finding;
import dev.tidemark.internal.holders.Holders;
import dev.tidemark.internal.sources.history.History;
import dev.tidemark.internal.sources.history.Topic;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * All that {@code report.jte} shows. The template escapes it; only our own scripts and styles go in as they are.
 *
 * @param remarks what stands in the way of an all-clear
 * @param scope what was judged, and what was not
 * @param data the JSON that the script draws
 */
public record Page(
        Headline headline,
        @Nullable String allClear,
        List<String> remarks,
        String scope,
        List<Finding> findings,
        List<Section> sections,
        List<String> notes,
        String data,
        String styles,
        String scripts) {
    private static final String UPLOT = "/META-INF/resources/webjars/uplot/1.6.30/dist/uPlot";
    private static final int MOST_LINES = 40;

    public Page {
        remarks = List.copyOf(remarks);
        findings = List.copyOf(findings);
        sections = List.copyOf(sections);
        notes = List.copyOf(notes);
    }

    /** {@code drawings} are the names in the data of its charts, or {@code flames}. An empty sheet is left out. */
    public record Section(String id, String title, List<String> drawings, List<Sheet> sheets) {
        public Section {
            drawings = List.copyOf(drawings);
            sheets = sheets.stream().filter(sheet -> !sheet.lines().isEmpty()).toList();
        }
    }

    static Page of(History history, Report report, @Nullable Holders holders) {
        Drawings drawings = new Drawings(history);
        Sheets sheets = new Sheets(history, MOST_LINES);
        List<Section> sections = Stream.of(
                        new Section(
                                "memory",
                                "Resident memory",
                                drawings.among(Topic.LEDGER.id()),
                                Stream.ofNullable(history.ledger())
                                        .map(sheets::ledger)
                                        .toList()),
                        new Section(
                                "stacks",
                                "Who holds it",
                                drawings.among(Flames.NAME, Topic.OWNERS.id()),
                                Stream.concat(
                                                Stream.ofNullable(holders).map(HoldersPage::sheet),
                                                Stream.ofNullable(history.tracking())
                                                        .map(sheets::owners))
                                        .toList()),
                        new Section(
                                "categories",
                                history.nmt().isPresent() ? "NMT" : "Categories",
                                drawings.among(Topic.NMT.id(), Topic.NAMED.id()),
                                sheets.breakdowns()),
                        new Section("change", "Change", List.of(), sheets.changes()),
                        new Section("heap", "Java heap", drawings.among(Topic.HEAP.id()), List.of()),
                        new Section(
                                "cpu",
                                "CPU and threads",
                                drawings.among(Topic.CPU.id(), Topic.THREADS.id()),
                                List.of(sheets.threads())))
                .filter(section ->
                        !section.drawings().isEmpty() || !section.sheets().isEmpty())
                // Of single readings, their difference is the point.
                .sorted(Comparator.comparing(
                        section -> !(history.ofMoments() && section.id().equals("change"))))
                .toList();
        return of(
                Headline.of(history),
                report.allClear(),
                report.doubts(),
                report.scope(),
                report.findings(),
                sections,
                history.notes(),
                drawings.json());
    }

    static Page of(
            Headline headline,
            @Nullable String allClear,
            List<String> remarks,
            String scope,
            List<Finding> findings,
            List<Section> sections,
            List<String> notes,
            String data) {
        return new Page(
                headline,
                allClear,
                remarks,
                scope,
                findings,
                sections,
                notes,
                data,
                resources(UPLOT + ".min.css", "report.css"),
                resources(UPLOT + ".iife.min.js", "charts.js", "flames.js", "report.js"));
    }

    private static String resources(String... names) {
        StringBuilder all = new StringBuilder();
        for (String name : names) {
            try (InputStream in = Objects.requireNonNull(Page.class.getResourceAsStream(name), name)) {
                all.append(new String(in.readAllBytes(), UTF_8)).append('\n');
            } catch (IOException failure) {
                throw new UncheckedIOException(failure);
            }
        }
        return all.toString();
    }

    /** The label of a piece of advice, such as {@code Fix}, and the rest. */
    public static List<String> labelled(String advice) {
        int end = advice.indexOf(": ");
        return end < 0 || end > 20 ? List.of("", advice) : List.of(advice.substring(0, end), advice.substring(end + 2));
    }

    /** Bidirectional marks and control characters would reorder or hide what is around a name. */
    public static String plain(String text) {
        return Style.plain(text);
    }
}
