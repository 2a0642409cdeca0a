package dev.tidemark.cli.result;

import dev.tidemark.cli.common.Ids;
import dev.tidemark.cli.common.Style;
import dev.tidemark.cli.common.Table;
import dev.tidemark.cli.json.Json;
import dev.tidemark.internal.base.Sizes;
import dev.tidemark.internal.tracing.Component;
import dev.tidemark.internal.tracing.Definition;
import dev.tidemark.internal.tracing.Destination;
import dev.tidemark.internal.tracing.Mismatch;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Components, groups and tracepoints, as {@code trace list} prints them. */
public final class TraceListOutput {
    private final List<Component> components;
    private final @Nullable Function<Definition, List<Destination>> selected;

    /** With {@code selected}, only what is switched on is shown, and where it goes. */
    public TraceListOutput(List<Component> components, @Nullable Function<Definition, List<Destination>> selected) {
        this.selected = selected;
        this.components = selected == null
                ? List.copyOf(components)
                : components.stream()
                        .filter(component -> !component.auxiliary())
                        .map(component -> new Component(
                                component.name(),
                                component.points().stream()
                                        .filter(point -> !selected.apply(point).isEmpty())
                                        .toList(),
                                false))
                        .filter(component -> !component.points().isEmpty())
                        .toList();
    }

    private Stream<Definition> points() {
        return components.stream().flatMap(component -> component.points().stream());
    }

    private String totals() {
        long obsolete = points().filter(Definition::obsolete).count();
        return Sizes.count(components.size(), "component") + ", "
                + Sizes.count(Component.owners(components).size(), "group") + " and "
                + Sizes.count(points().count(), "tracepoint")
                + (obsolete == 0 ? "" : ", of which " + Sizes.count(obsolete) + " are obsolete")
                + (selected == null ? "." : " would be on.");
    }

    public String text(Style style, boolean withPoints) {
        List<String> lines = new ArrayList<>(List.of(totals(), ""));
        int width = components.stream()
                        .mapToInt(component -> component.name().length())
                        .max()
                        .orElse(0)
                + 2;
        BiFunction<String, String, String> lead =
                (name, count) -> String.format(Locale.ROOT, "%-" + Math.max(11, width) + "s%11s  ", name, count);
        lines.add(style.paint(Style.BOLD, lead.apply("component", "tracepoints") + "groups"));
        components.forEach(component -> style.wrap(
                        Style.plain(lead.apply(
                                component.name(), Sizes.count(component.points().size()))),
                        Style.plain(
                                component.auxiliary()
                                        ? "(follows other tracepoints, and cannot be selected)"
                                        : String.join(", ", component.groups())))
                .forEach(line -> lines.add(line.stripTrailing())));
        if (withPoints) {
            Table table = new Table(style, "llrlll");
            table.add(
                    Style.BOLD, "tracepoint", "type", "level", selected == null ? "" : "goes to", "groups", "template");
            points().forEach(point -> table.add(
                    point.obsolete() ? Style.DIM : "",
                    point.name(),
                    point.type().word(),
                    String.valueOf(point.level()),
                    String.join(",", destinations(point)),
                    String.join(",", point.groups()),
                    (point.obsolete() ? "(obsolete) " : "") + point.template()));
            lines.add("");
            lines.addAll(table.lines());
        }
        return String.join("\n", components.isEmpty() ? lines.subList(0, 1) : lines) + "\n";
    }

    private List<String> destinations(Definition point) {
        return selected == null
                ? List.of()
                : selected.apply(point).stream().map(Ids::of).toList();
    }

    /** The first two tables are what {@code --check} reads. */
    public String markdown(boolean withPoints) {
        List<String> lines = new ArrayList<>(List.of("| Component | Tracepoints |", "|---|---|"));
        components.forEach(component -> lines.add(
                row(code(component.name()), Sizes.count(component.points().size()))));
        lines.addAll(List.of("", "| Group | Components |", "|---|---|"));
        Component.owners(components)
                .forEach((group, owners) -> lines.add(row(
                        code(group), owners.stream().map(TraceListOutput::code).collect(Collectors.joining(", ")))));
        if (withPoints) {
            lines.addAll(List.of("", "| Tracepoint | Type | Level | In | Template |", "|---|---|---|---|---|"));
            points().forEach(point -> lines.add(row(
                    code(point.name()),
                    point.type().word(),
                    String.valueOf(point.level()),
                    point.groups().stream().map(TraceListOutput::code).collect(Collectors.joining(", ")),
                    code(point.template()))));
        }
        return String.join("\n", lines) + "\n";
    }

    private static String row(String... cells) {
        return "| " + String.join(" | ", cells) + " |";
    }

    private static String code(String text) {
        return text.isEmpty() ? "" : "`" + Style.plain(text).replace('`', '\'').replace("|", "\\|") + "`";
    }

    public String json(boolean withPoints) {
        return Json.document()
                .putAll(
                        "components",
                        components,
                        component -> new Json()
                                .put("name", component.name())
                                .put("tracepoints", component.points().size())
                                .put(
                                        "obsolete",
                                        component.points().stream()
                                                .filter(Definition::obsolete)
                                                .count())
                                .put("groups", component.groups())
                                .put(
                                        "points",
                                        withPoints
                                                ? component.points().stream()
                                                        .map(this::point)
                                                        .toList()
                                                : null))
                .put(
                        "groups",
                        components.stream().flatMap(TraceListOutput::groups).toList())
                .text();
    }

    private static Stream<Json> groups(Component component) {
        return component.groups().stream().map(group -> {
            List<Definition> members = component.points().stream()
                    .filter(point -> point.groups().stream().anyMatch(group::equalsIgnoreCase))
                    .toList();
            return new Json()
                    .put("name", group)
                    .put("component", component.name())
                    .put("tracepoints", members.size())
                    .put(
                            "obsolete",
                            members.stream().filter(Definition::obsolete).count());
        });
    }

    private Json point(Definition point) {
        return new Json()
                .put("id", point.id())
                .put("type", point.type().word())
                .put("level", point.level())
                .put("groups", point.groups())
                .put("template", point.template())
                .put("obsolete", point.obsolete())
                .put("destinations", selected == null ? null : destinations(point));
    }

    public static String mismatchesText(List<Mismatch> mismatches, Style style) {
        Table table = new Table(style, "llll");
        mismatches.stream()
                .sorted(Comparator.comparing(Mismatch::group).thenComparing(Mismatch::fault))
                .forEach(each -> table.add(
                        "",
                        Ids.of(each.fault()).replace('-', ' '),
                        each.group() ? "group" : "component",
                        each.name(),
                        each.detail()));
        return mismatches.isEmpty()
                ? "Its tables agree with the definitions.\n"
                : Sizes.count(mismatches.size(), "difference") + " from the definitions:\n"
                        + String.join("\n", table.lines()) + "\n";
    }

    public static String mismatchesJson(List<Mismatch> mismatches) {
        return Json.document()
                .putAll(
                        "differences",
                        mismatches,
                        each -> new Json()
                                .put("fault", each.fault())
                                .put("kind", each.group() ? "group" : "component")
                                .put("name", each.name())
                                .put("detail", each.detail()))
                .text();
    }
}
