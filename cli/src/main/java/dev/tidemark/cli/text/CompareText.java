package dev.tidemark.cli.text;

import dev.tidemark.cli.common.Style;
import dev.tidemark.internal.evidence.Finding;
import dev.tidemark.internal.sources.compare.Comparison;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** A comparison as text: whether the change helped, the findings, and then the accounts side by side. */
public final class CompareText {
    private static final int FEW = 8;

    private CompareText() {}

    public static String render(String before, String after, Comparison comparison, Style style, boolean all) {
        CompareSheets sheets = new CompareSheets(comparison, all ? Integer.MAX_VALUE : FEW);
        List<List<String>> sections = new ArrayList<>();
        sections.add(Stream.concat(
                        style.wrap("Before  ", Style.plain(CompareSheets.about(before, comparison.before()))).stream(),
                        style.wrap("After   ", Style.plain(CompareSheets.about(after, comparison.after()))).stream())
                .toList());
        sections.add(Stream.concat(
                        style.wrap("", sheets.summary()).stream().map(line -> style.paint(Style.BOLD, line)),
                        comparison.cautions().stream().flatMap(caution -> style.wrap("", caution).stream()))
                .toList());
        comparison
                .introduced()
                .forEach(finding -> sections.add(Stream.concat(
                                Stream.of(style.paint(Style.RED, "New:")),
                                FindingsText.lines(finding, style, all).stream())
                        .toList()));
        sections.add(brief("Fixed:", Style.GREEN, comparison.fixed(), style));
        sections.add(brief("Still there:", Style.YELLOW, comparison.remaining(), style));
        sections.add(brief(
                "No longer found, but the later file does not show that it is gone:",
                Style.YELLOW,
                comparison.unconfirmed(),
                style));
        sheets.sheets().forEach(sheet -> sections.add(sheet.textWithNamesLast(style)));
        return TrackingText.join(sections);
    }

    private static List<String> brief(String title, String colour, List<Finding> findings, Style style) {
        return findings.isEmpty()
                ? List.of()
                : Stream.concat(
                                Stream.of(style.paint(colour, title)),
                                findings.stream()
                                        .flatMap(
                                                finding -> style
                                                        .wrap(FindingsText.lead(finding), style.text(finding.summary()))
                                                        .stream()))
                        .toList();
    }
}
