package dev.tidemark.internal.diagnosis.rules;

import dev.tidemark.internal.evidence.Account;
import dev.tidemark.internal.evidence.Evidence;
import dev.tidemark.internal.evidence.Meter;
import dev.tidemark.internal.evidence.Verdict;
import dev.tidemark.internal.ledger.Kind;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** Judges memory that is resident only because the kernel hands out transparent huge pages. */
record HugePageRule(Evidence evidence, Observer observer) {
    /**
     * A stack of 2 MiB or more can get a huge page at its first touch. The kernel splits that page when the guard is placed,
     * and then no longer counts it as huge, but the whole stack stays resident. No program uses all its stacks to the last page.
     */
    boolean fillsStacks() {
        return Stream.ofNullable(evidence.ledger())
                .flatMap(ledger -> ledger.row(Kind.THREAD_STACKS).stream())
                .anyMatch(row -> Thresholds.isLarge(row.resident(), Thresholds.THREADS.large(), evidence)
                        && (row.hugePages() >= row.resident() / 2
                                || (row.reserved() != null && row.resident() >= row.reserved() / 10 * 9)));
    }

    /** The rows outside the heap grew by huge pages, although nothing more was allocated in them. */
    Optional<Judgement> filledIn(Observation rss, List<Judgement> below) {
        long filled = rss.account()
                .all()
                .filter(row -> row.type() == Account.Type.MALLOC
                        || row.type() == Account.Type.UNATTRIBUTED
                        || row.thresholds() == Thresholds.ALL_THREADS
                        || row.type() == Account.Type.METASPACE)
                .filter(row -> below.stream()
                        .noneMatch(judgement -> judgement.isGrowth()
                                && row.all()
                                        .anyMatch(part -> part.name()
                                                .equals(judgement.account().name()))))
                .mapToLong(row -> observer.inHugePages(
                        row, evidence.watched(row.account().bytes()).growth()))
                .sum();
        long bytes = Math.min(
                filled, evidence.watched(evidence.meter(Meter.HUGE_PAGES)).growth());
        return Optional.of(Judgement.of(Judgement.Fact.HUGE_PAGES_FILLED_IN, Verdict.RETAINED, bytes, rss))
                .filter(judgement ->
                        bytes >= Thresholds.NOTABLE && !evidence.events().fromJvmStart());
    }
}
