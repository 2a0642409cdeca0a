package dev.tidemark.cli.output;

import dev.tidemark.internal.model.Finding;
import dev.tidemark.internal.model.Owner;
import dev.tidemark.internal.model.Pulse;
import dev.tidemark.internal.model.Verdict;
import dev.tidemark.internal.model.Watch;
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

    boolean leaks() {
        return findings.stream().anyMatch(finding -> finding.verdict() == Verdict.LEAK);
    }

    /** Less the blocks from before the tracker that it freed meanwhile. */
    long growth(String owner) {
        return net(watch.end(), owner) - net(watch.start(), owner);
    }

    private static long net(Pulse pulse, String owner) {
        Owner found = pulse.owners().get(owner);
        return found == null ? 0 : found.nativeBytes() - found.earlierFreed();
    }
}
