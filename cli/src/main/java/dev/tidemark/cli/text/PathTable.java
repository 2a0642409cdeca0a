package dev.tidemark.cli.text;

import dev.tidemark.cli.common.Style;
import dev.tidemark.cli.common.Table;
import java.util.ArrayList;
import java.util.List;
import java.util.function.IntFunction;
import java.util.regex.Pattern;

/** Columns of figures, then a path that wraps at its arrows, and at the right edge a word for some of the rows. */
final class PathTable {
    private static final String GUTTER = "  ";
    private static final Pattern BETWEEN_STEPS = Pattern.compile(" (?=→ |-> )|(?<=:) ");

    /** Without a terminal, a path loses steps as it would on the widest one. */
    private static final int WIDTH_IN_A_PIPE = 120;

    private record Entry(List<String> figures, IntFunction<String> text, List<String> remarks, Table.Cell tag) {}

    private final Style style;
    private final List<Entry> entries = new ArrayList<>();

    PathTable(Style style, List<String> headings, String title) {
        this.style = style;
        add(headings, width -> title, List.of(), new Table.Cell("", ""));
    }

    /** {@code text} gives the row's text for the length that it should keep to. */
    void add(List<String> figures, IntFunction<String> text, List<String> remarks, Table.Cell tag) {
        entries.add(new Entry(figures, text, remarks, tag));
    }

    List<String> lines() {
        Table figures = new Table(style, "r".repeat(entries.get(0).figures().size()));
        entries.forEach(entry -> figures.add("", entry.figures().toArray(String[]::new)));
        List<String> leads = figures.lines();
        String indent = " ".repeat(leads.get(0).length()) + GUTTER;
        int width = (style.columns() == 0 ? WIDTH_IN_A_PIPE : style.columns()) - 1 - indent.length();
        int beforeTag = width
                - GUTTER.length()
                - entries.stream()
                        .mapToInt(entry -> entry.tag().text().length())
                        .max()
                        .orElse(0);
        List<List<String>> texts = entries.stream()
                .map(entry -> wrap(
                        entry.text().apply(3 * width / 2), entry.tag().text().isEmpty() ? width : beforeTag, width))
                .toList();
        int longest =
                texts.stream().mapToInt(text -> text.get(0).length()).max().orElse(0);

        List<String> lines = new ArrayList<>();
        for (int i = 0; i < entries.size(); i++) {
            Table.Cell tag = entries.get(i).tag();
            List<String> text = texts.get(i);
            String padding = " "
                    .repeat(Math.max(
                            0, Math.min(longest, beforeTag) - text.get(0).length()));
            lines.add(style.paint(i == 0 ? Style.BOLD : "", leads.get(i) + GUTTER + text.get(0))
                    + (tag.text().isEmpty() ? "" : padding + GUTTER + style.paint(tag.colour(), tag.text())));
            text.stream().skip(1).forEach(line -> lines.add(indent + GUTTER + line));
            for (String remark : entries.get(i).remarks()) {
                style.wrap(indent + GUTTER, style.text(remark))
                        .forEach(line -> lines.add(style.paint(Style.DIM, line)));
            }
        }
        return lines;
    }

    /** The lines after the first will be indented. */
    private List<String> wrap(String text, int firstWidth, int width) {
        if (style.columns() == 0) {
            return List.of(style.text(text));
        }
        int laterWidth = width - GUTTER.length();
        List<String> lines = new ArrayList<>();
        String line = "";
        for (String step : BETWEEN_STEPS.split(style.text(text), -1)) {
            boolean fits = step.length() <= (lines.isEmpty() && line.isEmpty() ? firstWidth : laterWidth);
            for (String part : fits ? new String[] {step} : step.split("(?<!→|->) ", -1)) {
                if (!line.isEmpty()
                        && line.length() + 1 + part.length() > (lines.isEmpty() ? firstWidth : laterWidth)) {
                    lines.add(line);
                    line = "";
                }
                line = line.isEmpty() ? part : line + " " + part;
            }
        }
        lines.add(line);
        return lines;
    }
}
