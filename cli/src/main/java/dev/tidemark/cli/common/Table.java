package dev.tidemark.cli.common;

import java.util.ArrayList;
import java.util.List;
import java.util.function.ToIntFunction;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Aligned columns. Every cell is made plain text on its way in. */
public final class Table {
    /** A cell and the colour to paint it in, which may be none. */
    public record Cell(String text, String colour) {}

    private static final Pattern PAINT = Pattern.compile("\033\\[[\\d;]*m");

    private final Style style;
    private final String alignment;
    private final List<List<Cell>> rows = new ArrayList<>();

    /** The alignment has {@code l} or {@code r} for each column. */
    public Table(Style style, String alignment) {
        this.style = style;
        this.alignment = alignment;
    }

    public void add(String colour, String... cells) {
        add(Stream.of(cells).map(text -> new Cell(text, colour)).toList());
    }

    public void add(List<Cell> cells) {
        rows.add(cells.stream()
                .map(cell -> new Cell(Style.plain(cell.text()), cell.colour()))
                .toList());
    }

    /** Two blocks of lines, side by side. The right one stays in place while the left is narrower than {@code least}. */
    public static List<String> beside(List<String> left, int least, List<String> right) {
        ToIntFunction<String> width = line -> PAINT.matcher(line).replaceAll("").length();
        int column = Math.max(least, left.stream().mapToInt(width).max().orElse(0) + 2);
        return IntStream.range(0, Math.max(left.size(), right.size()))
                .mapToObj(i -> {
                    String start = i < left.size() ? left.get(i) : "";
                    return i < right.size()
                            ? start + " ".repeat(column - width.applyAsInt(start)) + right.get(i)
                            : start;
                })
                .toList();
    }

    public List<String> lines() {
        int[] widths = new int[alignment.length()];
        for (List<Cell> row : rows) {
            for (int i = 0; i < row.size(); i++) {
                widths[i] = Math.max(widths[i], row.get(i).text().length());
            }
        }
        List<String> lines = new ArrayList<>();
        for (List<Cell> row : rows) {
            StringBuilder line = new StringBuilder();
            for (int i = 0; i < row.size(); i++) {
                if (widths[i] > 0) {
                    String padding = " ".repeat(widths[i] - row.get(i).text().length());
                    String text = style.paint(row.get(i).colour(), row.get(i).text());
                    line.append(alignment.charAt(i) == 'r' ? padding + text : text + padding)
                            .append("  ");
                }
            }
            lines.add(line.toString().stripTrailing());
        }
        return lines;
    }
}
