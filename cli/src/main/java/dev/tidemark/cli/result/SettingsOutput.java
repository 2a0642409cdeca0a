package dev.tidemark.cli.result;

import dev.tidemark.Crossing;
import dev.tidemark.Statistic;
import dev.tidemark.Switch;
import dev.tidemark.VmFlag;
import dev.tidemark.cli.common.Figures;
import dev.tidemark.cli.common.Ids;
import dev.tidemark.cli.common.Style;
import dev.tidemark.cli.common.Table;
import dev.tidemark.cli.json.Json;
import dev.tidemark.internal.base.Sizes;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** The topics of {@code vm} that show or change settings, and the events of {@code vm watch}. */
public final class SettingsOutput {
    private static final Set<Statistic> IN_JVM =
            Set.of(Statistic.PEAK_THREADS, Statistic.PEAK_POOL_USAGE, Statistic.CONTENTION_TIME);

    private SettingsOutput() {}

    public static Result flags(List<VmFlag> flags, Map<Switch, Boolean> switches) {
        return new Result(
                style -> text(flags, switches, style),
                json -> json.putAll("flags", flags, SettingsOutput::json)
                        .put("switches", switches.isEmpty() ? null : Json.of(switches)));
    }

    private static List<String> text(List<VmFlag> flags, Map<Switch, Boolean> switches, Style style) {
        Table table = new Table(style, "lllll");
        table.add(Style.BOLD, "FLAG", "TYPE", "ORIGIN", "WRITABLE", "VALUE");
        flags.forEach(flag -> table.add(
                flag.origin() == VmFlag.Origin.DEFAULT ? "" : Style.CYAN,
                flag.name(),
                flag.type(),
                flag.origin() == null ? "-" : Ids.of(flag.origin()),
                flag.writable() ? "yes" : "no",
                flag.value().replace('\n', ' ')));
        switches.forEach((which, on) -> table.add("", Ids.of(which), "switch", "-", "yes", on.toString()));
        return table.lines();
    }

    private static Json json(VmFlag flag) {
        return new Json()
                .put("name", flag.name())
                .put("type", flag.type())
                .put("value", flag.value())
                .put("origin", flag.origin())
                .put("writable", flag.writable());
    }

    public static Result changed(String name, String before, String now) {
        return new Result(
                style -> List.of(Style.plain(name + " is " + (now.isEmpty() ? "empty" : now) + "; it was "
                        + (before.isEmpty() ? "empty" : before) + ".")),
                json -> json.put("name", name).put("value", now).put("previous", before));
    }

    public static Result properties(Map<String, String> properties) {
        return new Result(
                style -> properties.entrySet().stream()
                        .map(each -> Style.plain((each.getKey() + "=" + each.getValue()).replace("\n", "\\n")))
                        .toList(),
                json -> json.put("properties", Json.of(properties)));
    }

    public static Result lines(List<String> lines) {
        return new Result(
                style -> lines.stream()
                        .map(line -> Style.plain(line.replace("\t", "        ")))
                        .toList(),
                json -> json.put("lines", lines));
    }

    public static Result reset(List<Statistic> statistics) {
        return new Result(
                style -> statistics.isEmpty()
                        ? List.of("Tidemark's baselines for this JVM are dropped.")
                        : statistics.stream()
                                .map(
                                        each -> Ids.of(each)
                                                + (IN_JVM.contains(each)
                                                        ? " is reset in the JVM."
                                                        : " is reset for Tidemark, which keeps a baseline. The JVM's own figures run on."))
                                .toList(),
                json -> json.putAll(
                        "reset",
                        statistics,
                        each -> new Json().put("statistic", each).put("inJvm", IN_JVM.contains(each))));
    }

    public static Result dumped(Path file, long bytes, boolean live) {
        return new Result(
                style -> List.of(Style.plain(
                        "Wrote " + Sizes.of(bytes) + " of " + (live ? "live" : "all") + " objects to " + file + ".")),
                json -> json.put("file", file.toString()).put("bytes", bytes).put("live", live));
    }

    public static Result crossing(Crossing crossing) {
        String what =
                switch (crossing.threshold().gauge()) {
                    case POOL_USAGE -> crossing.subject();
                    case POOL_AFTER_COLLECTION -> crossing.subject() + " after collection";
                    case RSS -> "RSS";
                    case CONTAINER -> "the container";
                    case NMT -> "NMT " + crossing.subject();
                };
        return new Result(
                style -> List.of(Figures.moment(crossing.time()) + "  "
                        + (crossing.high() ? style.paint(Style.RED, "HIGH") : style.paint(Style.GREEN, "LOW "))
                        + "  " + Style.plain(what) + (crossing.high() ? " reached " : " fell to ")
                        + Sizes.of(crossing.value())
                        + " (" + (crossing.high() ? "high" : "low") + " mark " + Sizes.of(crossing.mark()) + ")"),
                json -> json.put("time", crossing.time())
                        .put("event", crossing.high() ? "high" : "low")
                        .put("gauge", crossing.threshold().gauge())
                        .put("subject", crossing.subject().isEmpty() ? null : crossing.subject())
                        .put("value", crossing.value())
                        .put("mark", crossing.mark()));
    }

    public static Result saved(Instant time, String what, Path file) {
        return new Result(
                style -> List.of(Figures.moment(time) + Style.plain("  saved a " + what + " as " + file)),
                json -> json.put("time", time).put("event", what).put("file", file.toString()));
    }
}
