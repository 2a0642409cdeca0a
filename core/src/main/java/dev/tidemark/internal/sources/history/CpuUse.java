package dev.tidemark.internal.sources.history;

import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * CPU and allocation over a recording.
 *
 * @param inCores false if the file does not say how many processors there were, which leaves figures a share of them all
 * @param process its mean load
 * @param threads busiest first
 */
public record CpuUse(
        boolean inCores,
        @Nullable Load process,
        List<ThreadUse> threads,
        @Nullable Collecting gc) {
    public static final CpuUse NONE = new CpuUse(true, null, List.of(), null);

    public CpuUse {
        threads = threads.stream()
                .sorted(Comparator.<ThreadUse>comparingDouble(thread ->
                                thread.load() == null ? 0 : -thread.load().total())
                        .thenComparingLong(thread -> -Objects.requireNonNullElse(thread.allocated(), 0L))
                        .thenComparing(ThreadUse::name))
                .toList();
    }

    public record Load(double user, double system) {
        public double total() {
            return user + system;
        }
    }

    /**
     * One thread.
     *
     * @param load its mean over the whole recording
     * @param highest its load in its busiest interval
     * @param allocated Java heap bytes since it started
     */
    public record ThreadUse(
            String name,
            long tid,
            @Nullable Load load,
            @Nullable Double highest,
            @Nullable Long allocated) {}

    public record Collecting(long count, Duration time) {}
}
