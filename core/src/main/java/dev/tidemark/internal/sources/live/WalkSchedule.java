package dev.tidemark.internal.sources.live;

import static dev.tidemark.internal.base.Sizes.MIB;

import dev.tidemark.internal.diagnosis.rules.Thresholds;
import dev.tidemark.internal.runtime.HeapCounts;
import org.jspecify.annotations.Nullable;

/**
 * When to walk a heap that is being watched. Only walks can tell a leak from garbage with no collection, but each takes a
 * processor for a while. So the first comes when the heap is large or may be growing. Times are milliseconds.
 */
public final class WalkSchedule {
    private static final int FIRST_WALKS = 3;

    private static final long QUICK = 3_000;

    private final long leastGap;
    private final long leastRise;
    private final int firstRest;
    private final int rest;
    private @Nullable HeapCounts first;
    private long lowest = Long.MAX_VALUE;
    private long firstWalk;
    private long next;
    private int walks;
    private int wholeWalks;
    private int failures;
    private boolean wanted;
    private long took;

    /**
     * Walks begin at least {@code leastGap} apart.
     *
     * @param leastRise by how much the heap has to rise to call for walks
     * @param rest how many times as long as a walk took there is none after it
     * @param firstRest the same for the first few, which it takes to see a trend
     */
    public WalkSchedule(long leastGap, long leastRise, int firstRest, int rest) {
        this.firstRest = firstRest;
        this.leastRise = leastRise;
        this.leastGap = leastGap;
        this.rest = rest;
    }

    /** A JVM without counters may be growing at any time, and those of ZGC and Shenandoah do not tell young objects from old. */
    public void note(@Nullable HeapCounts counts) {
        if (counts == null || (counts.pausedMillis() == null && (leastRise <= MIB || counts.used() >= leastRise))) {
            wanted = true;
            return;
        }
        HeapCounts start = first == null ? counts : first;
        first = start;
        lowest = Math.min(lowest, counts.survived());
        // Until a collection has run, all that is new is in eden.
        wanted |= counts.survived() - lowest >= leastRise
                || counts.survived() >= Thresholds.LARGE_HEAP
                || (counts.collections() == start.collections() && counts.used() - start.used() >= 2 * leastRise);
    }

    /** Whether a walk at the end could show something. */
    public boolean isWanted() {
        return wanted;
    }

    /** Whether the last walk took so little that nobody would mind waiting for another. */
    public boolean isQuick() {
        return walks > 0 && failures == 0 && took < QUICK;
    }

    public boolean isDue(long now) {
        return wanted && now >= next;
    }

    /** The gaps widen, so that a long watch has few walks and a short part of it still has some. */
    public void walked(long start, long end, boolean whole) {
        firstWalk = walks++ == 0 ? start : firstWalk;
        wholeWalks += whole ? 1 : 0;
        failures = whole ? 0 : failures + 1;
        took = end - start;
        long gap = Math.max(leastGap, (start - firstWalk) / 3);
        // One walk that the collector spoilt must not put off the next until a short watch is over.
        boolean early = wholeWalks < FIRST_WALKS && walks < 2 * FIRST_WALKS;
        long rests = early ? firstRest + failures : (long) rest << Math.min(10, failures);
        next = Math.max(start + gap, end + took * rests);
    }
}
