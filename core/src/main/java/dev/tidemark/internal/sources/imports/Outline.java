package dev.tidemark.internal.sources.imports;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** Keys and their values as a tree, whether they came from JSON, from YAML or from {@code kubectl describe}. An item of a list has no key. */
public record Outline(String key, String value, List<Outline> children) {
    private static final int MAX_DEPTH = 64;

    public Outline {
        children = List.copyOf(children);
    }

    private record Open(int indent, String key, String value, List<Outline> children) {}

    /** Takes maps, lists and plain values, with an enum's constant for null. */
    public static Outline ofJson(String key, Object value) {
        if (value instanceof Map<?, ?> fields) {
            return new Outline(
                    key,
                    "",
                    fields.entrySet().stream()
                            .map(field -> ofJson(field.getKey().toString(), field.getValue()))
                            .toList());
        }
        return value instanceof List<?> items
                ? new Outline(
                        key, "", items.stream().map(item -> ofJson("", item)).toList())
                : new Outline(key, value instanceof Enum ? "" : value.toString(), List.of());
    }

    /** A line belongs to the nearest one above it that is indented less. */
    public static Outline ofText(String text) {
        Deque<Open> open = new ArrayDeque<>(List.of(new Open(-1, "", "", new ArrayList<>())));
        text.lines().filter(line -> !line.isBlank()).forEach(line -> {
            String rest = line.strip();
            int indent = 2 * (line.length() - line.stripLeading().length());
            // YAML does not indent the items of a list.
            if (rest.startsWith("- ")) {
                start(open, new Open(indent + 1, "", "", new ArrayList<>()));
                indent += 4;
                rest = rest.substring(2);
            }
            int colon = (rest + " ").replace('\t', ' ').indexOf(": ");
            start(
                    open,
                    new Open(
                            indent,
                            colon < 0 ? "" : rest.substring(0, colon),
                            rest.substring(colon + 1).strip().replaceAll("^[\"']|[\"']$", ""),
                            new ArrayList<>()));
        });
        closeFrom(open, 0);
        return new Outline("", "", open.element().children());
    }

    private static void start(Deque<Open> open, Open line) {
        closeFrom(
                open,
                open.size() < MAX_DEPTH
                        ? line.indent()
                        : Math.min(line.indent(), open.element().indent()));
        open.push(line);
    }

    private static void closeFrom(Deque<Open> open, int indent) {
        while (open.element().indent() >= indent) {
            Open done = open.pop();
            open.element().children().add(new Outline(done.key(), done.value(), done.children()));
        }
    }

    /** The children that have one of these keys. */
    Stream<Outline> named(String... keys) {
        return children.stream().filter(child -> List.of(keys).contains(child.key));
    }

    /** The value of the last child with one of these keys, or empty. */
    String text(String... keys) {
        return named(keys).map(Outline::value).reduce((earlier, later) -> later).orElse("");
    }

    /** This and all below it. */
    Stream<Outline> all() {
        return Stream.concat(Stream.of(this), children.stream().flatMap(Outline::all));
    }
}
