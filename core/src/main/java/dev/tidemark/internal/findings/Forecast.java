package dev.tidemark.internal.findings;

import dev.tidemark.internal.base.Sizes;
import dev.tidemark.internal.diagnosis.Finding;
import dev.tidemark.internal.diagnosis.Verdict;
import dev.tidemark.internal.linux.Cgroup;
import dev.tidemark.internal.linux.Container;
import dev.tidemark.internal.sources.watch.Watch;
import dev.tidemark.internal.sources.watch.WatchSample;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.Optional;

/** When a limit will be reached, if growth goes on as it was watched. */
public final class Forecast {
    private Forecast() {}

    /** Empty with no growth. */
    static Optional<Duration> until(long room, long growth, Watch watch) {
        return growth <= 0
                ? Optional.empty()
                : Optional.of(Duration.ofMillis(Sizes.share(watch.span().toMillis(), Math.max(0, room), growth)));
    }

    /** By all leaks together. */
    public static Optional<Duration> untilLimit(Watch watch, List<Finding> findings) {
        return untilLimit(
                watch,
                findings.stream()
                        .filter(finding -> finding.verdict() == Verdict.LEAK)
                        .mapToLong(Finding::bytes)
                        .sum());
    }

    private static Optional<Duration> untilLimit(Watch watch, long growth) {
        Container container = watch.latest().container();
        Long room = container == null ? null : container.cgroup().headroomWithSwap();
        return room == null || watch.last() == null ? Optional.empty() : until(room, resident(watch, growth), watch);
    }

    /** A limit counts only the part of what was allocated that has been written to, whether or not it is swapped out since. */
    static long resident(Watch watch, long growth) {
        long rss =
                Curve.of(watch.samples(), WatchSample::millis, WatchSample::rss).growth();
        long swap =
                watch.latest().footprint().swap() - watch.first().footprint().swap();
        return Math.min(growth, rss + Math.max(0, swap));
    }

    static Optional<String> toLimit(Watch watch, long growth) {
        return untilLimit(watch, growth).map(left -> {
            Cgroup cgroup = Objects.requireNonNull(watch.latest().container()).cgroup();
            Cgroup.Ceiling ceiling = Objects.requireNonNull(cgroup.ceiling());
            String size = "the container's " + ceiling.name() + " of " + Sizes.of(ceiling.size());
            return "At this rate, it alone "
                    + (cgroup.swapLeft() == 0
                            ? "reaches " + size
                            : "fills " + size + " and the " + Sizes.of(cgroup.swapLeft()) + " of swap that is left")
                    + " in " + Sizes.span(left) + (ceiling.throttles() ? ", and is then throttled." : ".");
        });
    }

    static Optional<String> toDirectLimit(Watch watch) {
        Long most = watch.tracking().gauges().directMax();
        return most == null
                ? Optional.empty()
                : until(
                                most - watch.end().direct(),
                                watch.end().direct() - watch.start().direct(),
                                watch)
                        .map(left -> "They reach MaxDirectMemorySize in " + Sizes.span(left)
                                + "; unless a collection then frees some, allocateDirect throws OutOfMemoryError.");
    }
}
