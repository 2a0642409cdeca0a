package dev.tidemark.cli.common;

import dev.tidemark.internal.diagnosis.Finding;
import dev.tidemark.internal.diagnosis.Verdict;
import dev.tidemark.internal.sources.watch.Watch;
import dev.tidemark.internal.sources.watch.WatchSample;
import dev.tidemark.internal.tracker.Owner;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * All that {@code leaks} has to say.
 *
 * @param tooShort whether the watch was too short to show growth or its absence
 * @param unclear what rose, though not clearly enough for a verdict
 * @param leastGrowth the fewest bytes of growth that it would have reported
 * @param untilLimit when the leaks together reach the container's limit
 */
public record LeaksAnswer(
        Watch watch,
        List<Finding> findings,
        boolean tooShort,
        List<String> unclear,
        long leastGrowth,
        @Nullable Duration untilLimit) {
    public LeaksAnswer {
        findings = List.copyOf(findings);
        unclear = List.copyOf(unclear);
    }

    public boolean leaks() {
        return findings.stream().anyMatch(finding -> finding.verdict() == Verdict.LEAK);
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
