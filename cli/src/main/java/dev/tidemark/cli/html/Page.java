package dev.tidemark.cli.html;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.tidemark.cli.common.Style;
import dev.tidemark.cli.text.Headline;
import dev.tidemark.cli.text.Sheet;
import dev.tidemark.internal.diagnosis.DeathSummary;
import dev.tidemark.internal.diagnosis.Report;
import dev.tidemark.internal.evidence.Finding;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * All that {@code report.jte} shows. The template escapes it; only our own scripts and styles go in as they are.
 *
 * @param data the JSON that the script draws
 */
public record Page(Headline headline, Lead lead, List<Section> sections, List<String> notes, String data) {
    private static final String UPLOT = "/META-INF/resources/webjars/uplot/1.6.30/dist/uPlot";

    public Page {
        sections = List.copyOf(sections);
        notes = List.copyOf(notes);
    }

    /**
     * The answer, which comes first.
     *
     * @param summary a sentence that is neither good nor bad news by itself, or empty
     * @param remarks what stands in the way of an all-clear
     * @param scope what was judged, and what was not
     */
    public record Lead(
            @Nullable DeathSummary death,
            String summary,
            @Nullable String allClear,
            List<Group> groups,
            List<String> remarks,
            String scope) {
        public Lead {
            groups =
                    groups.stream().filter(group -> !group.findings().isEmpty()).toList();
            remarks = List.copyOf(remarks);
        }

        static Lead of(Report report) {
            return new Lead(
                    report.death(),
                    "",
                    report.allClear(),
                    List.of(new Group("", false, report.findings())),
                    report.doubts(),
                    report.scope());
        }
    }

    /** Findings under a title, which may be empty. Those that are {@code gone} are shown without their advice. */
    public record Group(String title, boolean gone, List<Finding> findings) {
        public Group {
            findings = List.copyOf(findings);
        }
    }

    /** {@code drawings} are the names in the data of its charts, or {@code flames}. An empty sheet is left out. */
    public record Section(String id, String title, List<String> drawings, List<Sheet> sheets) {
        public Section {
            drawings = List.copyOf(drawings);
            sheets = sheets.stream().filter(sheet -> !sheet.lines().isEmpty()).toList();
        }

        static Section of(String id, String title, List<String> drawings, Sheet... sheets) {
            return new Section(id, title, drawings, List.of(sheets));
        }
    }

    public String styles() {
        return resources(UPLOT + ".min.css", "report.css");
    }

    public String scripts() {
        return resources(UPLOT + ".iife.min.js", "charts.js", "moments.js", "flames.js", "report.js");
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
