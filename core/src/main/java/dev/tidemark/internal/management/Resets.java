package dev.tidemark.internal.management;

import dev.tidemark.Collector;
import dev.tidemark.VmThread;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The baselines that stand in for the resets which the JDK does not expose.
 *
 * @param collectors each one's count and milliseconds, by name
 * @param counts how often each thread had blocked and waited, by id
 * @param times the same in milliseconds
 */
public record Resets(
        @Nullable Instant gcSince,
        Map<String, Pair> collectors,
        @Nullable Instant contentionSince,
        Map<Long, Pair> counts,
        Map<Long, Pair> times) {
    public static final Resets NONE = new Resets(null, Map.of(), null, Map.of(), Map.of());

    /** Two figures that were read together. */
    public record Pair(long first, long second) {
        static final Pair ZERO = new Pair(0, 0);
    }

    public Resets {
        collectors = Map.copyOf(collectors);
        counts = Map.copyOf(counts);
        times = Map.copyOf(times);
    }

    public Resets ofCollectors(Instant now, List<Collector> current) {
        Map<String, Pair> figures = new HashMap<>();
        current.forEach(each ->
                figures.put(each.name(), new Pair(each.count(), each.time().toMillis())));
        return new Resets(now, figures, contentionSince, counts, times);
    }

    public Resets ofContention(Instant now, Map<Long, VmThread.Contention> current, boolean timesToo) {
        Map<Long, Pair> newCounts = new HashMap<>();
        Map<Long, Pair> newTimes = new HashMap<>();
        current.forEach((id, each) -> {
            newCounts.put(id, new Pair(each.blocked(), each.waited()));
            if (each.blockedTime() != null && each.waitedTime() != null) {
                newTimes.put(
                        id,
                        new Pair(
                                each.blockedTime().toMillis(), each.waitedTime().toMillis()));
            }
        });
        return new Resets(gcSince, collectors, now, newCounts, timesToo ? newTimes : times);
    }

    /** Drops the baselines of the times, after the JVM has set those to zero itself. */
    public Resets withoutTimes() {
        return new Resets(gcSince, collectors, contentionSince, counts, Map.of());
    }

    public Collector apply(Collector collector) {
        Pair base = collectors.getOrDefault(collector.name(), Pair.ZERO);
        Collector.Run last = collector.last();
        return new Collector(
                collector.name(),
                less(collector.count(), base.first()),
                Duration.ofMillis(less(collector.time().toMillis(), base.second())),
                collector.pools(),
                last != null && last.id() > base.first() ? last : null,
                gcSince);
    }

    public VmThread.Contention apply(long id, VmThread.Contention contention) {
        Pair count = counts.getOrDefault(id, Pair.ZERO);
        Pair time = times.getOrDefault(id, Pair.ZERO);
        return new VmThread.Contention(
                less(contention.blocked(), count.first()),
                less(contention.blockedTime(), time.first()),
                less(contention.waited(), count.second()),
                less(contention.waitedTime(), time.second()),
                contentionSince);
    }

    private static @Nullable Duration less(@Nullable Duration time, long base) {
        return time == null ? null : Duration.ofMillis(less(time.toMillis(), base));
    }

    /** A figure below its baseline has been reset in the JVM since. */
    private static long less(long value, long base) {
        return value < base ? value : value - base;
    }
}
