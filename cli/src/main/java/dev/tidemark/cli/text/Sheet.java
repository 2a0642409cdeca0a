package dev.tidemark.cli.text;

import dev.tidemark.cli.common.Style;
import dev.tidemark.cli.common.Table;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * A table that is shown both as text and on a page.
 *
 * @param alignment {@code l} or {@code r} for each column
 * @param heading its first cell is the title
 */
public record Sheet(String alignment, List<String> heading, List<Line> lines, String foot) {
    public Sheet {
        heading = List.copyOf(heading);
        lines = List.copyOf(lines);
    }

    public enum Role {
        ITEM,
        PART,
        TOTAL
    }

    /** {@code share} is the length of its bar, from 0 to 1. */
    public record Line(Role role, double share, List<String> cells) {
        public Line {
            cells = List.copyOf(cells);
        }

        public Line(Role role, double share, String... cells) {
            this(role, share, List.of(cells));
        }
    }

    /** The indexes of the columns in which some line has a cell. */
    public List<Integer> columns() {
        return IntStream.range(0, heading.size())
                .filter(column -> lines.stream()
                        .anyMatch(line -> !line.cells().get(column).isEmpty()))
                .boxed()
                .toList();
    }

    public List<String> text(Style style, boolean all) {
        return text(style, all, columns());
    }

    /** With the names in the last column, where they need no shortening. */
    public List<String> textWithNamesLast(Style style) {
        return text(
                style,
                true,
                Stream.concat(columns().stream().skip(1), Stream.of(0)).toList());
    }

    private List<String> text(Style style, boolean all, List<Integer> columns) {
        if (lines.isEmpty()) {
            return List.of();
        }
        Table table = new Table(
                style,
                columns.stream()
                        .map(column -> alignment.substring(column, column + 1))
                        .collect(Collectors.joining()));
        table.add(Style.BOLD, columns.stream().map(heading::get).toArray(String[]::new));
        for (Line line : lines) {
            table.add(
                    line.role() == Role.TOTAL ? Style.BOLD : "",
                    columns.stream()
                            .map(line.cells()::get)
                            .map(cell -> LedgerText.shorten(cell, all))
                            .toArray(String[]::new));
        }
        return Stream.concat(table.lines().stream(), foot.isEmpty() ? Stream.of() : style.wrap("", foot).stream())
                .toList();
    }
}
