package dev.tidemark.cli.result;

import dev.tidemark.Collector;
import dev.tidemark.MemoryPools;
import dev.tidemark.Usage;
import dev.tidemark.cli.common.Figures;
import dev.tidemark.cli.common.Style;
import dev.tidemark.cli.common.Table;
import dev.tidemark.cli.json.Json;
import dev.tidemark.internal.base.Sizes;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** {@code vm pools} and {@code vm gc}. */
public final class PoolsOutput {
    private PoolsOutput() {}

    public static Result pools(MemoryPools memory) {
        return new Result(
                style -> text(memory, style),
                json -> json.put("heap", usage(memory.heap()))
                        .put("nonHeap", usage(memory.nonHeap()))
                        .putAll(
                                "pools",
                                memory.pools(),
                                pool -> new Json()
                                        .put("name", pool.name())
                                        .put("heap", pool.heap())
                                        .put("usage", usage(pool.usage()))
                                        .put("peak", usage(pool.peak()))
                                        .put("afterCollection", pool.afterCollection(), PoolsOutput::usage)
                                        .put("managers", pool.managers())
                                        .put("usageThreshold", pool.usageThreshold())
                                        .put("collectionThreshold", pool.collectionThreshold()))
                        .putAll(
                                "managers",
                                memory.managers(),
                                manager -> new Json()
                                        .put("name", manager.name())
                                        .put("collector", manager.collector())
                                        .put("pools", manager.pools()))
                        .putAll(
                                "buffers",
                                memory.buffers(),
                                pool -> new Json()
                                        .put("name", pool.name())
                                        .put("count", pool.count())
                                        .put("used", pool.used())
                                        .put("capacity", pool.capacity())));
    }

    private static List<String> text(MemoryPools memory, Style style) {
        Table pools = new Table(style, "lrrrrr");
        pools.add(Style.BOLD, "POOL, MiB", "USED", "COMMITTED", "MAX", "PEAK", "AFTER GC");
        for (boolean heap : List.of(true, false)) {
            Usage all = heap ? memory.heap() : memory.nonHeap();
            List<MemoryPools.Pool> parts =
                    memory.pools().stream().filter(pool -> pool.heap() == heap).toList();
            // The JVM's own total is of another moment, and a collection may lie between.
            pools.add(
                    "",
                    heap ? "heap" : "non-heap",
                    Sizes.mib(parts.stream()
                            .mapToLong(pool -> pool.usage().used())
                            .sum()),
                    Sizes.mib(all.committed()),
                    Figures.mib(all.max()));
            parts.forEach(pool -> pools.add(
                    "",
                    "  " + pool.name(),
                    Sizes.mib(pool.usage().used()),
                    Sizes.mib(pool.usage().committed()),
                    Figures.mib(pool.usage().max()),
                    Sizes.mib(pool.peak().used()),
                    Figures.mib(
                            pool.afterCollection() == null
                                    ? null
                                    : pool.afterCollection().used())));
        }
        Table buffers = new Table(style, "lrrr");
        buffers.add(Style.BOLD, "BUFFERS, MiB", "USED", "CAPACITY", "COUNT");
        memory.buffers()
                .forEach(pool -> buffers.add(
                        "",
                        pool.name(),
                        Figures.mib(pool.used()),
                        Sizes.mib(pool.capacity()),
                        Sizes.count(pool.count())));
        Table managers = new Table(style, "ll");
        managers.add(Style.BOLD, "MANAGER", "POOLS");
        memory.managers().forEach(manager -> managers.add("", manager.name(), String.join(", ", manager.pools())));
        return Stream.of(pools.lines(), List.of(""), buffers.lines(), List.of(""), managers.lines())
                .flatMap(List::stream)
                .toList();
    }

    public static Result collectors(List<Collector> collectors) {
        return new Result(
                style -> text(collectors, style),
                json -> json.putAll(
                        "collectors",
                        collectors,
                        each -> new Json()
                                .put("name", each.name())
                                .put("count", each.count())
                                .put("time", each.time().toMillis())
                                .put("since", each.since())
                                .put("pools", each.pools())
                                .put("last", each.last(), PoolsOutput::run)));
    }

    private static List<String> text(List<Collector> collectors, Style style) {
        Table table = new Table(style, "lrrr");
        table.add(Style.BOLD, "COLLECTOR", "COUNT", "TIME", "MEAN");
        collectors.forEach(each -> table.add(
                "",
                each.name(),
                Sizes.count(each.count()),
                Figures.time(each.time()),
                Figures.time(each.count() == 0 ? null : each.time().dividedBy(each.count()))));
        List<String> lines = new ArrayList<>(table.lines());
        collectors.stream()
                .map(Collector::since)
                .filter(Objects::nonNull)
                .findFirst()
                .ifPresent(since -> lines.add("Counted from the reset at " + Figures.moment(since) + "."));
        for (Collector collector : collectors) {
            if (collector.last() != null) {
                lines.add("");
                lines.addAll(text(collector, collector.last(), style));
            }
        }
        return lines;
    }

    private static List<String> text(Collector collector, Collector.Run run, Style style) {
        String attributes = new TreeMap<>(run.attributes())
                .entrySet().stream()
                        .map(each -> ", " + each.getKey() + " " + each.getValue())
                        .collect(Collectors.joining());
        List<String> lines = new ArrayList<>();
        lines.add(style.paint(Style.BOLD, Style.plain("Last of " + collector.name()))
                + Style.plain(": number " + run.id() + ", at " + Figures.time(run.start()) + ", took "
                        + Figures.time(run.duration()) + attributes));
        Table table = new Table(style, "lrrr");
        table.add(Style.DIM, "  MiB", "BEFORE", "AFTER", "COMMITTED");
        new TreeMap<>(run.before()).forEach((pool, before) -> {
            Usage after = run.after().get(pool);
            if (after != null && (collector.pools().contains(pool) || after.used() != before.used())) {
                table.add(
                        "",
                        "  " + pool,
                        Sizes.mib(before.used()),
                        Sizes.mib(after.used()),
                        Sizes.mib(after.committed()));
            }
        });
        lines.addAll(table.lines());
        return lines;
    }

    private static Json run(Collector.Run run) {

        return new Json()
                .put("id", run.id())
                .put("start", run.start().toMillis())
                .put("duration", run.duration().toMillis())
                .put("before", usages(run.before()))
                .put("after", usages(run.after()))
                .put("attributes", Json.of(new TreeMap<>(run.attributes())));
    }

    private static Json usages(Map<String, Usage> pools) {
        Json json = new Json();
        new TreeMap<>(pools).forEach((name, usage) -> json.put(name, usage(usage)));
        return json;
    }

    private static Json usage(Usage usage) {
        return new Json()
                .put("initial", usage.initial())
                .put("used", usage.used())
                .put("committed", usage.committed())
                .put("max", usage.max());
    }
}
