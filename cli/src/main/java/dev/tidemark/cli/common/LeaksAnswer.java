package dev.tidemark.cli.common;

import dev.tidemark.internal.diagnosis.Report;
import dev.tidemark.internal.diagnosis.rules.Thresholds;
import dev.tidemark.internal.sources.watch.Watch;
import dev.tidemark.internal.sources.watch.WatchSample;
import dev.tidemark.internal.tracker.Owner;

/** All that {@code leaks} has to say. */
public record LeaksAnswer(Watch watch, Report report) {
    /** The fewest bytes of growth that it would have reported. */
    public long leastGrowth() {
        return Thresholds.LIBRARY.growth(false);
    }

    /** Less the blocks from before the tracker that it freed meanwhile. */
    public long growth(String owner) {
        return net(watch.end(), owner) - net(watch.start(), owner);
    }

    private static long net(WatchSample sample, String owner) {
        Owner found = sample.owners().get(owner);
        return found == null ? 0 : found.nativeBytes() - found.earlierFreed();
    }
}
