package dev.tidemark.internal.process;

import java.nio.file.Path;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * What a look may do, and how long it may take.
 *
 * @param readMemory whether the process's memory may be read
 * @param attach whether its attach listener may be used
 * @param budget how long the walk of malloc's heaps may take before it samples
 * @param cgroup the folder of its memory cgroup, or null to find it
 */
public record Options(
        boolean readMemory,
        boolean attach,
        Duration budget,
        @Nullable Path cgroup) {
    public static final Duration DEFAULT_BUDGET = Duration.ofSeconds(5);

    /** For a walk of the heap that was asked for by itself. */
    public static final Duration HOLDERS_BUDGET = Duration.ofSeconds(60);
}
