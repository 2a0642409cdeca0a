package dev.tidemark.internal.tracing.options;

import dev.tidemark.internal.base.Problem;
import dev.tidemark.internal.tracing.BuiltIn;
import dev.tidemark.internal.tracing.Component;
import dev.tidemark.internal.tracing.Definition;
import dev.tidemark.internal.tracing.PointType;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Some tracepoints: {@code all{level2}}, {@code gc{gclogger;pools}}, {@code mt.0-9}, or a list of such. */
public final class Selection {
    static final String ALL = "all";

    private static final String NAME = "[\\w$-]{1,256}";
    private static final Pattern IDS = Pattern.compile("(" + NAME + ")\\.(\\d{1,6})(?:-(\\d{1,6}))?");
    private static final Pattern QUALIFIED = Pattern.compile("(" + NAME + ")(?:\\{([^{}]*)\\}|\\(([^{}()]*)\\))?");
    private static final Pattern LEVEL = Pattern.compile("(?:level|l)(\\d{1,2})");
    private static final List<String> TYPES = Stream.concat(
                    Stream.of(PointType.values()).map(PointType::word), Stream.of("Assertion"))
            .toList();

    private final boolean negated;
    private final List<Item> items;

    /** Of its ids, its level and its groups, at most one is given. */
    private record Item(Span name, int first, int last, int level, List<Span> groups) {
        boolean byId() {
            return first >= 0;
        }

        String component() {
            return byId() ? name.text() : BuiltIn.ALIASES.getOrDefault(name.lower(), name.text());
        }

        boolean covers(String component) {
            return (!byId() && name.lower().equals(ALL))
                    || name.text().equalsIgnoreCase(component)
                    || component().equalsIgnoreCase(component);
        }
    }

    private Selection(boolean negated, List<Item> items) {
        this.negated = negated;
        this.items = items;
    }

    /** Parses a selection that was given as an option of the command. */
    public static Selection parse(String text) {
        return parse(new Span(text, 0, "the selection").stripped().unwrapped());
    }

    static Selection parse(Span value) {
        boolean negated = value.text().startsWith("!");
        List<Item> items = new ArrayList<>();
        for (Span item : value.from(negated ? 1 : 0).unwrapped().split(',')) {
            if (item.lower().matches("tpnid(\\{.*\\}|\\(.*\\))")) {
                item.part("tpnid(".length(), item.text().length() - 1)
                        .split(',')
                        .forEach(ids -> items.add(ids(ids, true)));
            } else {
                items.add(item.text().contains(".") ? ids(item, true) : qualified(item));
            }
        }
        return new Selection(negated, items);
    }

    /** Parses the ids that a trigger names. */
    static Selection ofIds(Span ids) {
        return new Selection(false, List.of(ids(ids, false)));
    }

    static Selection ofGroup(Span group) {
        return new Selection(
                false,
                List.of(new Item(new Span(ALL, group.offset(), group.source()), -1, -1, -1, List.of(group(group)))));
    }

    private static Item ids(Span item, boolean mayBeReversed) {
        Matcher ids = IDS.matcher(item.text());
        if (!ids.matches()) {
            throw misspelt(item, "a tracepoint", "give one such as mt.3, or a range such as mt.0-9");
        }
        int first = Integer.parseInt(ids.group(2));
        int last = ids.group(3) == null ? first : Integer.parseInt(ids.group(3));
        if (first > last && !mayBeReversed) {
            throw item.wrong("the range '" + item.text() + "' runs backwards", "give its lower id first");
        }
        return new Item(item.part(0, ids.end(1)), Math.min(first, last), Math.max(first, last), -1, List.of());
    }

    private static Problem misspelt(Span item, String what, String nextStep) {
        return item.text().startsWith("!")
                ? item.wrong(
                        "a '!' stands inside a list",
                        "put it first, where it negates the whole list, in an option of its own")
                : item.wrong("'" + item.text() + "' is not " + what, nextStep);
    }

    private static Item qualified(Span item) {
        Matcher found = QUALIFIED.matcher(item.text());
        if (!found.matches()) {
            throw misspelt(item, "a selection", "give one such as all, mt, gc{gclogger}, all{level3} or mt.0-9");
        }
        Span name = item.part(0, found.end(1));
        int part = found.group(2) != null ? 2 : 3;
        if (found.group(part) == null) {
            return new Item(name, -1, -1, -1, List.of());
        }
        Span qualifier = item.part(found.start(part), found.end(part)).stripped();
        Matcher level = LEVEL.matcher(qualifier.lower());
        return level.matches()
                ? new Item(name, -1, -1, Integer.parseInt(level.group(1)), List.of())
                : new Item(
                        name,
                        -1,
                        -1,
                        -1,
                        qualifier.split(';').stream().map(Selection::group).toList());
    }

    private static Span group(Span group) {
        if (!group.text().matches(NAME)) {
            throw group.wrong(
                    "'" + group.text() + "' is no group or level",
                    "give a level alone, or groups with ';' between them");
        }
        return group;
    }

    public boolean negated() {
        return negated;
    }

    /** Negated, a level stands for those above it. */
    public boolean matches(Definition point) {
        return items.stream()
                .anyMatch(item -> item.covers(point.component())
                        && (!item.byId() || (point.id() >= item.first() && point.id() <= item.last()))
                        && (item.level() < 0 || (point.level() <= item.level()) != negated)
                        && (item.groups().isEmpty()
                                || item.groups().stream().anyMatch(group -> point.isIn(group.text()))));
    }

    /** Whether a list of them, applied in order, leaves the tracepoint in. One that starts negated starts from all. */
    public static boolean keeps(List<Selection> selections, Definition point) {
        boolean kept = selections.isEmpty() || selections.get(0).negated;
        for (Selection selection : selections) {
            kept = selection.matches(point) ? !selection.negated : kept;
        }
        return kept;
    }

    /** Refuses what a known component does not have. Returns notes on what selects nothing, but may once more register. */
    public List<String> check(List<Component> components) {
        List<String> notes = new ArrayList<>();
        for (Item item : items) {
            List<Component> covered = components.stream()
                    .filter(each -> !each.auxiliary() && item.covers(each.name()))
                    .toList();
            if (covered.isEmpty()) {
                notes.add(absent(item, components));
            } else if (item.byId()) {
                int last = covered.get(0).points().stream()
                        .mapToInt(Definition::id)
                        .max()
                        .orElse(-1);
                // An application may still be defining its tracepoints.
                if (item.last() > last && BuiltIn.components().contains(covered.get(0))) {
                    throw item.name()
                            .wrong(item.name().text() + " has no tracepoint " + item.last(), "its last is " + last);
                } else if (item.last() > last) {
                    notes.add(item.component() + " has no tracepoint " + item.last() + " so far; its last is " + last
                            + ".");
                } else if (covered.get(0).points().stream()
                        .noneMatch(point -> point.id() >= item.first() && point.id() <= item.last())) {
                    notes.add(item.component() + "." + item.first() + " selects nothing here; see 'tidemark trace list "
                            + item.component() + "'.");
                }
            } else {
                item.groups().forEach(group -> checkGroup(item, group, covered).ifPresent(notes::add));
            }
        }
        return notes;
    }

    private static String absent(Item item, List<Component> components) {
        String name = item.name().text();
        String alias = BuiltIn.ALIASES.get(item.name().lower());
        String nearest = Spelling.nearest(
                name,
                components.stream()
                        .filter(each -> !each.auxiliary())
                        .map(Component::name)
                        .toList());
        return alias != null
                ? "The ids of " + name + " are OpenJ9's, and select nothing here; see " + alias
                        + " in 'tidemark trace list'."
                : "There is no component '" + name + "' so far"
                        + (Spelling.close(name, nearest) ? "; the nearest is '" + nearest + "'." : ".");
    }

    private static Optional<String> checkGroup(Item item, Span group, List<Component> covered) {
        List<String> known = Stream.concat(Component.owners(covered).keySet().stream(), TYPES.stream())
                .toList();
        if (known.stream().anyMatch(group.text()::equalsIgnoreCase)) {
            return Optional.empty();
        }
        String nearest = Spelling.nearest(group.text(), known);
        boolean close = Spelling.close(group.text(), nearest);
        boolean openJ9s = BuiltIn.EMPTY_GROUPS.stream().anyMatch(group.text()::equalsIgnoreCase)
                || (!covered.get(0).name().equalsIgnoreCase(item.name().text()) && !close);
        if (item.name().lower().equals(ALL) || openJ9s) {
            return Optional.of("The group '" + group.text() + "' has no tracepoint here so far"
                    + (close ? "; the nearest is '" + nearest + "'." : "."));
        }
        throw group.unknown("a group of " + covered.get(0).name(), known);
    }
}
