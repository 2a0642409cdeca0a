package dev.tidemark;

import java.util.Map;
import java.util.Set;

/**
 * What a JVM can answer.
 *
 * @param features the optional parts of the management interface that it has
 * @param closed the sources that cannot be used, each with the reason and what would open it
 * @param jmxRunning whether calls that need JMX can be made without starting its local agent
 */
public record Support(Set<Feature> features, Map<Source, String> closed, boolean jmxRunning) {
    public Support {
        features = Set.copyOf(features);
        closed = Map.copyOf(closed);
    }

    /** Where answers come from besides {@code /proc}, cheapest first. */
    public enum Source {
        COUNTERS,
        MEMORY,
        ATTACH,
        JMX
    }

    /** An optional part of the management interface. */
    public enum Feature {
        LOW_MEMORY_DETECTION,
        COMPILATION_TIME,
        THREAD_CONTENTION,
        CURRENT_THREAD_CPU_TIME,
        OTHER_THREAD_CPU_TIME,
        THREAD_ALLOCATED_MEMORY,
        OBJECT_MONITOR_USAGE,
        SYNCHRONIZER_USAGE,
        DIAGNOSTIC_COMMANDS,
        BOOT_CLASS_PATH
    }
}
