package dev.tidemark.cli.result;

import dev.tidemark.Counter;
import dev.tidemark.Support;
import dev.tidemark.VmInfo;
import dev.tidemark.cli.common.Figures;
import dev.tidemark.cli.common.Ids;
import dev.tidemark.cli.common.Style;
import dev.tidemark.cli.common.Table;
import dev.tidemark.cli.json.Json;
import dev.tidemark.internal.base.Sizes;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** {@code vm info}. */
public final class InfoOutput {
    private InfoOutput() {}

    public static Result of(VmInfo info, Support support) {
        return new Result(style -> text(info, support, style), json -> json(info, support, json));
    }

    private static List<String> text(VmInfo info, Support support, Style style) {
        List<String> lines = new ArrayList<>();
        lines.add(Figures.title(style, info.main(), info.pid(), info.javaVersion(), info.collector()));
        lines.add(Style.plain(Stream.of(info.vmName(), info.vmVersion(), info.vmVendor())
                .filter(Objects::nonNull)
                .collect(Collectors.joining(", "))));
        lines.addAll(List.of("", style.paint(Style.BOLD, "Arguments")));
        List<String> arguments = info.arguments();
        if (arguments == null || arguments.isEmpty()) {
            lines.add(arguments == null ? "  out of reach" : "  none");
        } else {
            arguments.forEach(argument -> lines.add("  " + Style.plain(argument)));
        }

        lines.addAll(List.of("", style.paint(Style.BOLD, "Counters")));
        Table table = new Table(style, "lr");
        new TreeMap<>(info.counters())
                .forEach((counter, value) -> table.add("", "  " + Ids.of(counter), value(counter, value)));
        lines.addAll(table.lines());

        lines.addAll(List.of("", style.paint(Style.BOLD, "Support")));
        for (boolean has : List.of(true, false)) {
            String features = Stream.of(Support.Feature.values())
                    .filter(feature -> support.features().contains(feature) == has)
                    .map(Ids::of)
                    .collect(Collectors.joining(", "));
            lines.addAll(features.isEmpty() ? List.of() : style.wrap(has ? "  has       " : "  lacks     ", features));
        }
        for (Support.Source source : Support.Source.values()) {
            String open = source != Support.Source.JMX ? "open" : support.jmxRunning() ? "running" : "not started";
            String reason = support.closed().get(source);
            lines.addAll(style.wrap(
                    "  %-10s".formatted(Ids.of(source)), reason == null ? open : "closed: " + Style.plain(reason)));
        }
        return lines;
    }

    private static String value(Counter counter, long value) {
        return switch (counter.unit()) {
            case COUNT -> Sizes.count(value);
            case BYTES -> Sizes.of(value);
            case MILLISECONDS -> Figures.time(Duration.ofMillis(value));
            case EPOCH_MILLISECONDS -> Figures.moment(Instant.ofEpochMilli(value));
            case ID -> String.valueOf(value);
        };
    }

    private static Json json(VmInfo info, Support support, Json json) {

        Json features = new Json();
        Stream.of(Support.Feature.values())
                .forEach(feature ->
                        features.put(Json.field(feature), support.features().contains(feature)));

        return json.put("name", info.main())
                .put("javaVersion", info.javaVersion())
                .put("vmName", info.vmName())
                .put("vmVersion", info.vmVersion())
                .put("vmVendor", info.vmVendor())
                .put("collector", info.collector())
                .put("arguments", info.arguments())
                .put("counters", Json.of(new TreeMap<>(info.counters())))
                .put("support", features)
                .put("closed", Json.of(new TreeMap<>(support.closed())))
                .put("jmxRunning", support.jmxRunning());
    }
}
