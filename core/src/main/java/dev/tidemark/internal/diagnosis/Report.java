package dev.tidemark.internal.diagnosis;

import dev.tidemark.internal.diagnosis.rules.Coverage;
import dev.tidemark.internal.evidence.Finding;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The answer of a diagnosis, which text, JSON and the page all render.
 *
 * @param findings the most urgent first
 * @param allClear the sentence that says so; absent if there is any finding or doubt
 * @param doubts sentences on what else stands in the way of an all-clear
 * @param scope a sentence on what was judged and what was not
 * @param unclear what rose, though not clearly enough for a verdict
 * @param tooShort whether a watch was too short to show growth or its absence
 * @param untilLimit when the leaks together reach the container's limit
 * @param stacks what the tracker's stacks hold, whether or not it is worth a finding
 * @param worthAWalk whether there is something to explain that a walk for holders could
 */
public record Report(
        List<Finding> findings,
        @Nullable String allClear,
        List<String> doubts,
        String scope,
        Coverage coverage,
        List<String> unclear,
        boolean tooShort,
        @Nullable Duration untilLimit,
        List<StackTotal> stacks,
        HeapSummary heap,
        @Nullable Ownership ownership,
        boolean worthAWalk,
        @Nullable DeathSummary death) {
    public Report {
        findings = List.copyOf(findings);
        doubts = List.copyOf(doubts);
        unclear = List.copyOf(unclear);
        stacks = List.copyOf(stacks);
    }

    /** A doubt rules out an all-clear. */
    public Report withDoubt(String doubt) {
        List<String> more = Stream.concat(doubts.stream(), Stream.of(doubt)).toList();
        return new Report(
                findings,
                null,
                more,
                scope,
                coverage,
                unclear,
                tooShort,
                untilLimit,
                stacks,
                heap,
                ownership,
                worthAWalk,
                death);
    }
}
