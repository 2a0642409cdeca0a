package dev.tidemark.cli.output;

import dev.tidemark.internal.model.Finding;
import dev.tidemark.internal.model.Verdict;
import dev.tidemark.internal.model.Watch;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * All that {@code leaks} has to say.
 *
 * @param tooShort whether the watch was too short to show growth or its absence
 * @param leastGrowth the fewest bytes of growth that it would have reported
 * @param untilLimit when the leaks together reach the container's limit
 */
public record LeaksAnswer(
        Watch watch,
        List<Finding> findings,
        boolean tooShort,
        long leastGrowth,
        @Nullable Duration untilLimit) {
    public LeaksAnswer {
        findings = List.copyOf(findings);
    }

    boolean leaks() {
        return findings.stream().anyMatch(finding -> finding.verdict() == Verdict.LEAK);
    }

    long growth(String owner) {
        return watch.end().nativeBytes(owner) - watch.start().nativeBytes(owner);
    }
}
