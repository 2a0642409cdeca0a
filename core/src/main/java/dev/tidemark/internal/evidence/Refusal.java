package dev.tidemark.internal.evidence;

import org.jspecify.annotations.Nullable;

/**
 * What a crash report says of the machine at the moment when the kernel refused the JVM memory or a thread. Each is absent if it does not say.
 *
 * @param available what the machine could still give, in memory and swap
 * @param uncommitted what was left under the limit that holds if {@code vm.overcommit_memory} is 2
 * @param addressSpace {@code ulimit -v}, and like the next two {@link #UNLIMITED} if it is not set
 * @param data {@code ulimit -d}
 * @param processes {@code ulimit -u}
 * @param mappingsLeft under {@code vm.max_map_count}
 */
public record Refusal(
        @Nullable Long requested,
        @Nullable Long available,
        @Nullable Long uncommitted,
        @Nullable Long addressSpace,
        @Nullable Long data,
        @Nullable Long processes,
        @Nullable Long mappingsLeft) {
    public static final long UNLIMITED = Long.MAX_VALUE;
    public static final Refusal UNKNOWN = new Refusal(null, null, null, null, null, null, null);
}
