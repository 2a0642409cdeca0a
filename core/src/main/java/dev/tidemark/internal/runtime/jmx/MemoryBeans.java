package dev.tidemark.internal.runtime.jmx;

import dev.tidemark.Collector;
import dev.tidemark.MemoryPools;
import dev.tidemark.Usage;
import dev.tidemark.internal.base.Problem;
import java.lang.management.ManagementFactory;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import javax.management.openmbean.CompositeData;
import javax.management.openmbean.TabularData;
import org.jspecify.annotations.Nullable;

/** Reads the beans of the memory pools and of the collectors. */
public record MemoryBeans(Beans beans) {
    private static final String POOLS = "java.lang:type=MemoryPool,*";
    private static final String COLLECTORS = "java.lang:type=GarbageCollector,*";
    private static final Set<String> COMMON_ITEMS =
            Set.of("id", "startTime", "endTime", "duration", "memoryUsageBeforeGc", "memoryUsageAfterGc");

    public MemoryPools read() {
        BeanValues totals = beans.get(ManagementFactory.MEMORY_MXBEAN_NAME, "HeapMemoryUsage", "NonHeapMemoryUsage");
        List<MemoryPools.Pool> pools = poolBeans().stream()
                .map(this::pool)
                .sorted(Comparator.comparing(pool -> !pool.heap()))
                .toList();
        List<MemoryPools.Manager> managers = new ArrayList<>();
        for (String pattern : List.of(COLLECTORS, "java.lang:type=MemoryManager,*")) {
            for (String bean : beans.names(pattern)) {
                BeanValues manager = beans.get(bean, "Name", "MemoryPoolNames");
                managers.add(new MemoryPools.Manager(
                        manager.text("Name"), pattern.equals(COLLECTORS), manager.texts("MemoryPoolNames")));
            }
        }
        List<MemoryPools.BufferPool> buffers = beans.names("java.nio:type=BufferPool,*").stream()
                .map(bean -> beans.get(bean, "Name", "Count", "MemoryUsed", "TotalCapacity"))
                .map(pool -> new MemoryPools.BufferPool(
                        pool.text("Name"),
                        pool.number("Count"),
                        pool.known("MemoryUsed"),
                        pool.number("TotalCapacity")))
                .toList();
        return new MemoryPools(
                usage(totals.composite("HeapMemoryUsage")),
                usage(totals.composite("NonHeapMemoryUsage")),
                pools,
                managers,
                buffers);
    }

    public Usage heap() {
        return usage(beans.get(ManagementFactory.MEMORY_MXBEAN_NAME, "HeapMemoryUsage")
                .composite("HeapMemoryUsage"));
    }

    /** An attribute summed over the collectors, less those that count the cycles around the others' pauses. */
    public long pauses(String attribute) {
        return beans.names(COLLECTORS).stream()
                .filter(bean -> !bean.contains(" Cycles"))
                .mapToLong(bean -> Math.max(0, beans.get(bean, attribute).number(attribute)))
                .sum();
    }

    public List<String> poolBeans() {
        return beans.names(POOLS);
    }

    public MemoryPools.Pool pool(String bean) {
        BeanValues pool = beans.get(
                bean,
                "Name",
                "Type",
                "Usage",
                "PeakUsage",
                "CollectionUsage",
                "MemoryManagerNames",
                "UsageThresholdSupported",
                "CollectionUsageThresholdSupported");
        BeanValues collected = pool.composite("CollectionUsage");
        return new MemoryPools.Pool(
                pool.text("Name"),
                pool.text("Type").equals("HEAP"),
                usage(pool.composite("Usage")),
                usage(pool.composite("PeakUsage")),
                collected == null ? null : usage(collected),
                pool.texts("MemoryManagerNames"),
                pool.on("UsageThresholdSupported"),
                pool.on("CollectionUsageThresholdSupported"));
    }

    public void resetPeaks() {
        poolBeans().forEach(pool -> beans.invoke(Beans.PATIENCE, pool, "resetPeakUsage"));
    }

    public List<Collector> collectors() {
        List<Collector> collectors = new ArrayList<>();
        for (String bean : beans.names(COLLECTORS)) {
            BeanValues values =
                    beans.get(bean, "Name", "CollectionCount", "CollectionTime", "MemoryPoolNames", "LastGcInfo");
            collectors.add(new Collector(
                    values.text("Name"),
                    Math.max(0, values.number("CollectionCount")),
                    Duration.ofMillis(Math.max(0, values.number("CollectionTime"))),
                    values.texts("MemoryPoolNames"),
                    values.raw("LastGcInfo") instanceof CompositeData last ? run(last) : null,
                    null));
        }
        return collectors;
    }

    private static Collector.Run run(CompositeData data) {
        BeanValues run = BeanValues.of(data);
        Map<String, String> attributes = new HashMap<>();
        for (String item : data.getCompositeType().keySet()) {
            if (!COMMON_ITEMS.contains(item)) {
                attributes.put(item, String.valueOf(data.get(item)));
            }
        }
        return new Collector.Run(
                run.number("id"),
                Duration.ofMillis(run.number("startTime")),
                Duration.ofMillis(run.number("duration")),
                usages(run.raw("memoryUsageBeforeGc")),
                usages(run.raw("memoryUsageAfterGc")),
                attributes);
    }

    private static Map<String, Usage> usages(@Nullable Object table) {
        Map<String, Usage> usages = new HashMap<>();
        if (table instanceof TabularData rows) {
            BeanValues.all(rows.values().toArray())
                    .forEach(row -> usages.put(row.text("key"), usage(row.composite("value"))));
        }
        return usages;
    }

    private static Usage usage(@Nullable BeanValues usage) {
        if (usage == null) {
            throw new Problem("the JVM could not give the usage of one of its pools", "run this again");
        }
        return new Usage(usage.known("init"), usage.number("used"), usage.number("committed"), usage.known("max"));
    }
}
