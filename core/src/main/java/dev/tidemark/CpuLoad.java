package dev.tidemark;

import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * CPU over an interval, in cores: 1.0 is one busy core. The threads add up to the process, but for rounding.
 *
 * @param processors how many the process may run on
 * @param quota the cores that its cgroup allows; the larger, if that changed in the interval
 * @param machine the busy cores of the whole machine, out of {@code machineProcessors}
 * @param threads busiest first
 */
public record CpuLoad(
        Duration interval,
        double user,
        double system,
        int processors,
        @Nullable Double quota,
        @Nullable Throttling throttling,
        @Nullable Double machine,
        int machineProcessors,
        List<ThreadLoad> threads) {
    public CpuLoad {
        threads = List.copyOf(threads);
    }

    /** The cores that the process can keep busy. */
    public double available() {
        return quota == null ? processors : Math.min(quota, processors);
    }

    /** Its load as a share of those, from 0 to 1. */
    public double share() {
        return Math.min(1, (user + system) / available());
    }

    /**
     * What the quota did to the whole cgroup.
     *
     * @param share of the periods in which it ran, those in which it was stopped
     * @param cores the time for which it was stopped, summed over processors, for each second
     */
    public record Throttling(double share, double cores) {}

    /**
     * One thread; or with the kind {@link ThreadKind#ENDED} and tid 0, all that ended in the interval.
     *
     * @param userTime since it started
     * @param allocated Java heap bytes since it started
     * @param allocationRate bytes a second
     */
    public record ThreadLoad(
            String name,
            int tid,
            ThreadKind kind,
            double user,
            double system,
            @Nullable Duration userTime,
            @Nullable Duration systemTime,
            @Nullable Long allocated,
            @Nullable Long allocationRate) {
        public double cores() {
            return user + system;
        }
    }
}
