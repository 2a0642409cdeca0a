package dev.tidemark.internal.cpu;

import dev.tidemark.ThreadKind;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One reading of the counters behind a {@link dev.tidemark.CpuLoad}. They are read one after another, so they need not agree.
 *
 * @param nanos when, on the monotonic clock
 * @param threadsStarted how many Java threads there have been, if the JVM says
 */
public record CpuSample(
        long nanos,
        Times process,
        int processors,
        @Nullable Machine machine,
        @Nullable Quota quota,
        @Nullable Long threadsStarted,
        List<Task> tasks) {
    /** The kernel gives most times in ticks of this length. */
    public static final long TICK_NANOS = 10_000_000;

    public CpuSample {
        tasks = List.copyOf(tasks);
    }

    /** The total is in nanoseconds, and as exact as the kernel has it. The ticks only say how it divides. */
    public record Times(long total, long userTicks, long systemTicks) {
        public static final Times ZERO = new Times(0, 0, 0);

        public static Times ofTicks(long user, long system) {
            return new Times((user + system) * TICK_NANOS, user, system);
        }

        /**
         * The share of user time since {@code earlier}, from 0 to 1. If no tick has passed, the share since the start
         * is used.
         */
        public double userShare(Times earlier) {
            long user = Math.max(0, userTicks - earlier.userTicks);
            long system = Math.max(0, systemTicks - earlier.systemTicks);
            if (user + system > 0) {
                return (double) user / (user + system);
            }
            return systemTicks == 0 ? 1 : (double) userTicks / (userTicks + systemTicks);
        }

        public Duration user() {
            return Duration.ofNanos(Math.round(total * userShare(ZERO)));
        }

        public Duration system() {
            return Duration.ofNanos(total).minus(user());
        }
    }

    /** The first line of {@code /proc/stat}, in ticks. */
    public record Machine(long busy, long total, int processors) {}

    /** A cgroup's CPU quota, and its counts of periods. */
    public record Quota(double cores, long periods, long throttledPeriods, long throttledNanos) {}

    /**
     * The counters of one thread.
     *
     * @param started in ticks since boot, which tells it from an earlier thread with the same tid
     */
    public record Task(
            int tid,
            long started,
            String name,
            ThreadKind kind,
            Times times,
            @Nullable Long allocated) {}
}
