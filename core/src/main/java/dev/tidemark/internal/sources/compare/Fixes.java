package dev.tidemark.internal.sources.compare;

import dev.tidemark.internal.diagnosis.rules.Coverage;
import dev.tidemark.internal.diagnosis.rules.Thresholds;
import dev.tidemark.internal.diagnosis.wording.HeapWording;
import dev.tidemark.internal.evidence.Finding;
import dev.tidemark.internal.evidence.Verdict;
import dev.tidemark.internal.tracker.Frame;
import java.util.List;
import java.util.Objects;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** A finding can go because the later run was short, or failed, or fell just under a threshold. This tells whether it was fixed. */
record Fixes(Run before, Run after, List<Change> changes) {
    boolean isShown(Finding finding) {
        if (after.cutShort() || after.failure().isPresent() || !couldShow(after, finding)) {
            return false;
        }
        long taken = (long) (share() * (double) finding.bytes());
        boolean asLong = share() >= 2 / 3.0;
        if (finding.verdict() == Verdict.SIZING || taken < Thresholds.NOTABLE) {
            return asLong;
        }
        List<Change> own = ownAccounts(finding);
        if (!own.isEmpty()) {
            // A short run can miss a leak that has only become slower, so next to nothing may be left.
            boolean vanished = finding.verdict() != Verdict.SPIKE
                    && 10 * sum(own, Change::after) <= (long) (share() * (double) sum(own, Change::before));
            return (asLong || vanished)
                    && own.stream().mapToLong(change -> fall(finding, change)).sum() - (finding.bytes() - taken)
                            >= taken / 2;
        }
        // A row can shrink only because the other file has another name for it. Not all that a finding counts is
        // resident.
        return asLong
                && changes.stream()
                        .anyMatch(change -> change.group() != Change.Group.ROW
                                && fall(finding, change) - (finding.bytes() - taken) >= taken / 3);
    }

    /** How much of the earlier run's time the later one had, up to 1. */
    private double share() {
        return before.span().isZero() || after.span().isZero()
                ? 1
                : Math.min(
                        1,
                        (double) after.span().toMillis()
                                / (double) before.span().toMillis());
    }

    private List<Change> ownAccounts(Finding finding) {
        Frame line = finding.line();
        return changes.stream()
                .filter(change -> line != null
                        && change.isOfBoth()
                        && change.group() == Change.Group.STACK
                        && change.id().endsWith(Finding.PATH_SEPARATOR + line.name()))
                .toList();
    }

    private static long sum(List<Change> changes, Function<Change, Change.@Nullable Level> side) {
        return changes.stream()
                .map(side)
                .filter(Objects::nonNull)
                .mapToLong(Change.Level::bytes)
                .sum();
    }

    private static long fall(Finding finding, Change change) {
        return -(finding.verdict() == Verdict.SPIKE ? change.peakDifference() : change.difference());
    }

    private static boolean couldShow(Run run, Finding finding) {
        return switch (finding.rule()) {
            case GROWTH, SPIKE ->
                run.judged(Coverage.Area.GROWTH)
                        && run.judged(
                                finding.subject().equals(HeapWording.SUBJECT)
                                        ? Coverage.Area.HEAP
                                        : Coverage.Area.MALLOC);
            case DEATH, EXHAUSTION -> run.evidence().events().continuous();
            case LIMIT ->
                run.judged(Coverage.Area.LIMIT)
                        || (finding.subject().equals(HeapWording.SUBJECT) && run.judged(Coverage.Area.HEAP));
            default -> run.judged(Coverage.Area.MALLOC) || run.judged(Coverage.Area.HEAP);
        };
    }
}
