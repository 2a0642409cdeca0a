package dev.tidemark.internal.evidence;

import dev.tidemark.internal.runtime.HeapCounts;
import java.time.Duration;

/** Turns a list of collections, as a GC log or a JFR recording has it, into the readings that the JVM's counters would have given. */
public final class CollectionLog {
    private final Readings readings;
    private long all;
    private long old;
    private long full;
    private double paused;
    private long last = Long.MIN_VALUE;

    /** How much of the heap a collection looked at. */
    public enum Reach {
        YOUNG,
        /** All of it, beside the program, so that some garbage is freed only later. */
        OLD,
        FULL
    }

    public CollectionLog(Readings readings) {
        this.readings = readings;
    }

    /** Counts a pause of which no sizes are known. */
    public void pause(double millis) {
        paused += millis;
    }

    /** Collections come in the order in which they ended. Those of one millisecond are kept apart. */
    public void add(long millis, Reach reach, long usedAfter) {
        if (all == 0 && reach != Reach.YOUNG) {
            // A collection only shows as a change between two readings.
            readings.add(millis - 1, new HeapCounts(usedAfter, usedAfter, 0, 0, 0, 0L));
        }
        last = Math.max(millis, last + 1);
        all++;
        old += reach == Reach.YOUNG ? 0 : 1;
        full += reach == Reach.FULL ? 1 : 0;
        readings.add(last, new HeapCounts(usedAfter, usedAfter, all, old, full, Math.round(paused)));
    }

    public long count() {
        return all;
    }

    public Duration paused() {
        return Duration.ofMillis(Math.round(paused));
    }
}
