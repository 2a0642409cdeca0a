package dev.tidemark.internal.diagnosis;

import dev.tidemark.internal.base.Basis;
import dev.tidemark.internal.diagnosis.rules.HeapGrowth;
import dev.tidemark.internal.diagnosis.rules.HeapRule;
import dev.tidemark.internal.diagnosis.rules.LiveHeap;
import dev.tidemark.internal.diagnosis.wording.Forecast;
import dev.tidemark.internal.evidence.Census;
import dev.tidemark.internal.evidence.Evidence;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The Java heap at the end of the evidence.
 *
 * @param live what a census counted, or else the most that can be alive by the last collection of the whole heap
 * @param liveBasis measured only for a recent census that left no doubt
 * @param paused the share of the latest stretch of time for which collections stopped the program
 * @param untilFull when its leaks leave no room
 * @param leastGrowth what it would have had to grow by for a finding
 */
public record HeapSummary(
        @Nullable Long used,
        @Nullable Long live,
        Basis liveBasis,
        @Nullable Long max,
        @Nullable Double paused,
        @Nullable Duration untilFull,
        long leastGrowth) {
    public static final HeapSummary UNKNOWN = new HeapSummary(null, null, Basis.ESTIMATED, null, null, null, 0);

    private static final long RECENT_MILLIS = 2_000;

    static HeapSummary of(Evidence evidence, LiveHeap heap, List<HeapGrowth> leaks) {
        List<Census> censuses = evidence.censuses();
        Long live = heap.live();
        Long used = heap.used();
        // The last reading can be from after an OutOfMemoryError has emptied the heap.
        return new HeapSummary(
                used == null || live == null ? used : Long.valueOf(Math.max(used, live)),
                live,
                heap.isCounted()
                                && evidence.events().watched().to()
                                                - heap.counted().end()
                                        <= RECENT_MILLIS
                        ? censuses.get(censuses.size() - 1).holders().basis()
                        : Basis.ESTIMATED,
                heap.max(),
                heap.paused(),
                Forecast.untilHeapIsFull(evidence, heap, leaks).orElse(null),
                HeapRule.leastSeen(evidence, heap));
    }
}
