package dev.tidemark.internal.management;

import dev.tidemark.Crossing;
import dev.tidemark.MemoryPools;
import dev.tidemark.Threshold;
import dev.tidemark.ThresholdWatch;
import dev.tidemark.Usage;
import dev.tidemark.internal.base.Problem;
import dev.tidemark.internal.linux.Cgroup;
import dev.tidemark.internal.linux.Fields;
import dev.tidemark.internal.management.Sensor.SensorReading;
import dev.tidemark.internal.process.Connection;
import dev.tidemark.internal.runtime.Nmt;
import dev.tidemark.internal.runtime.jmx.MemoryBeans;
import java.time.Instant;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Reads the figures that thresholds are on. */
public final class ThresholdGauges implements ThresholdWatch {
    private static final String TOTAL = "Total";

    private record WatchedGauge(Supplier<SensorReading> gauge, Sensor sensor) {}

    private final Connection connection;
    private final List<WatchedGauge> watched = new ArrayList<>();
    private @Nullable Nmt nmt;

    public ThresholdGauges(Connection connection, List<Threshold> thresholds) {
        this.connection = connection;
        for (Threshold threshold : thresholds) {
            WatchedGauge each = new WatchedGauge(gauge(threshold), new Sensor(threshold));
            each.sensor().check(each.gauge().get());
            watched.add(each);
        }
    }

    @Override
    public List<Crossing> poll() {
        nmt = null;
        // A sensor must not move unless its crossing is reported, so whatever can fail comes first.
        List<SensorReading> readings =
                watched.stream().map(each -> each.gauge().get()).toList();
        Instant now = Instant.now();
        return IntStream.range(0, watched.size())
                .mapToObj(i -> watched.get(i).sensor().read(now, readings.get(i)))
                .flatMap(List::stream)
                .toList();
    }

    private Supplier<SensorReading> gauge(Threshold threshold) {
        return switch (threshold.gauge()) {
            case RSS -> this::rss;
            case CONTAINER -> this::container;
            case NMT -> category(threshold.subject());
            case POOL_USAGE, POOL_AFTER_COLLECTION -> pool(threshold);
        };
    }

    private SensorReading rss() {
        Fields status = connection.process().status();
        Long rss = status.number("VmRSS");
        if (rss == null) {
            throw connection.process().ended();
        }
        return new SensorReading(
                "",
                rss,
                status.number("VmHWM"),
                connection
                        .cgroup()
                        .map(Cgroup::ceiling)
                        .map(Cgroup.Ceiling::size)
                        .orElse(null));
    }

    private SensorReading container() {
        Cgroup cgroup = connection
                .cgroup()
                .orElseThrow(() -> connection.process().alive()
                        ? new Problem(
                                "the memory cgroup of pid "
                                        + connection.process().pid() + " is out of sight",
                                "watch its RSS instead")
                        : connection.process().ended());
        Cgroup.Ceiling ceiling = cgroup.ceiling();
        return ceiling == null
                ? new SensorReading("", cgroup.charges().used(), null, null)
                : new SensorReading("", ceiling.used(), null, ceiling.size());
    }

    /** The JVM leaves a category out of its summary while that is empty. */
    private Supplier<SensorReading> category(String part) {
        Set<String> names = new LinkedHashSet<>(List.of(TOTAL));
        nmt().categories().forEach(category -> names.add(category.type()));
        if (connection.control().major() >= 11) {
            names.add("Other");
        }
        String name = unique("NMT category", part, names);
        return () -> new SensorReading(
                name,
                name.equals(TOTAL)
                        ? nmt().committed()
                        : nmt().categories().stream()
                                .filter(each -> each.type().equals(name))
                                .mapToLong(Nmt.NmtCategory::committed)
                                .sum(),
                null,
                null);
    }

    private Nmt nmt() {
        if (nmt == null) {
            nmt = connection
                    .control()
                    .nmt()
                    .orElseThrow(() -> new Problem(
                            "pid " + connection.process().pid() + " runs without Native Memory Tracking",
                            "restart it with -XX:NativeMemoryTracking=summary, or watch its RSS"));
        }
        return nmt;
    }

    private Supplier<SensorReading> pool(Threshold threshold) {
        MemoryBeans beans = new MemoryBeans(connection.beans());
        Map<String, String> beanOf = new LinkedHashMap<>();
        beans.poolBeans().forEach(bean -> beanOf.put(beans.pool(bean).name(), bean));
        String name = unique("pool", threshold.subject(), beanOf.keySet());
        String bean = Objects.requireNonNull(beanOf.get(name));
        MemoryPools.Pool first = beans.pool(bean);
        boolean usage = threshold.gauge() == Threshold.Gauge.POOL_USAGE;
        if (usage ? !first.usageThreshold() : !first.collectionThreshold()) {
            throw usage
                    ? new Problem(
                            name + " has no usage threshold, since it fills up between any two collections",
                            "watch it after collection instead")
                    : new Problem(
                            name + " has no collection threshold, since no collector reports on it",
                            "watch its usage instead");
        }
        return () -> {
            MemoryPools.Pool pool = beans.pool(bean);
            Usage collected = pool.afterCollection();
            return usage
                    ? new SensorReading(
                            name,
                            pool.usage().used(),
                            pool.peak().used(),
                            pool.usage().max())
                    : new SensorReading(
                            name,
                            collected == null ? 0 : collected.used(),
                            null,
                            pool.usage().max());
        };
    }

    private static String unique(String what, String part, Set<String> names) {
        List<String> exact = names.stream().filter(part::equalsIgnoreCase).toList();
        List<String> found = !exact.isEmpty()
                ? exact
                : names.stream()
                        .filter(name -> name.toLowerCase(Locale.ROOT).contains(part.toLowerCase(Locale.ROOT)))
                        .toList();
        if (found.size() != 1) {
            throw new Problem(
                    (found.isEmpty() ? "no " : "more than one ") + what + " has '" + part + "' in its name",
                    "choose from: " + String.join(", ", found.isEmpty() ? names : found));
        }
        return found.get(0);
    }
}
