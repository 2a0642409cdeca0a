package dev.tidemark.cli.html;

import dev.tidemark.cli.text.Headline;
import dev.tidemark.cli.text.Sheets;
import dev.tidemark.internal.diagnosis.Report;
import dev.tidemark.internal.holders.Holders;
import dev.tidemark.internal.sources.history.History;
import dev.tidemark.internal.sources.history.Topic;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A report as a page. */
final class HistoryPage {
    private static final int MOST_LINES = 40;
    private static final int FILES_NAMED = 3;

    private HistoryPage() {}

    /** {@code files} are the names of those that it was made of, if any. */
    static Page of(History history, Report report, @Nullable Holders holders, List<String> files) {
        Drawings drawings = new Drawings(history, report, holders);
        Sheets sheets = new Sheets(history, MOST_LINES);
        List<Page.Section> sections = Stream.of(
                        new Page.Section(
                                "memory",
                                "Resident memory",
                                drawings.among(Topic.LEDGER.id()),
                                Stream.ofNullable(history.ledger())
                                        .map(sheets::ledger)
                                        .toList()),
                        new Page.Section(
                                "holders",
                                "Who holds it",
                                drawings.among(Drawings.HOLDERS),
                                Stream.ofNullable(holders)
                                        .map(HoldersPage::sheet)
                                        .toList()),
                        new Page.Section(
                                "stacks",
                                "Who allocated it",
                                drawings.among(Flames.NAME, Topic.OWNERS.id()),
                                Stream.concat(
                                                Stream.ofNullable(history.tracking())
                                                        .map(sheets::owners),
                                                Stream.of(sheets.profiledOwners()))
                                        .toList()),
                        new Page.Section(
                                "container", "The container", List.of(), List.of(sheets.container(), sheets.kills())),
                        new Page.Section(
                                "categories",
                                history.nmt().map(nmt -> nmt.source().label()).orElse("Categories"),
                                drawings.among(Topic.NMT.id(), Topic.NAMED.id()),
                                sheets.breakdowns()),
                        new Page.Section("change", "Change", List.of(), sheets.changes()),
                        new Page.Section("heap", "Java heap", drawings.among(Topic.HEAP.id()), List.of()),
                        new Page.Section(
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
        return new Page(headline(history, files), Page.Lead.of(report), sections, history.notes(), drawings.json());
    }

    private static Headline headline(History history, List<String> files) {
        Headline plain = Headline.of(history);
        String names = files.stream().limit(FILES_NAMED).collect(Collectors.joining(", "))
                + (files.size() > FILES_NAMED ? " and more" : "");
        if (files.isEmpty()) {
            return plain;
        }
        return history.about().name() == null
                ? new Headline(names, (plain.about() + "  (" + plain.name() + ")").strip(), plain.sentences())
                : new Headline(plain.name() + " · " + names, plain.about(), plain.sentences());
    }
}
