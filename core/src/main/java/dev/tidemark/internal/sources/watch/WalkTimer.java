package dev.tidemark.internal.sources.watch;

import dev.tidemark.internal.holders.WalkProgress;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.function.BooleanSupplier;
import java.util.function.LongSupplier;

/** Dates a walk's figures. A walk that the collector disturbs is tried again, and only one of the tries gives them. */
final class WalkTimer implements WalkProgress {
    private final LongSupplier clock;
    private final BooleanSupplier stop;
    private final NavigableMap<Integer, Long> starts = new TreeMap<>();
    private long seenAt;

    WalkTimer(LongSupplier clock, BooleanSupplier stop) {
        this.clock = clock;
        this.stop = stop;
        this.seenAt = clock.getAsLong();
        starts.put(1, seenAt);
    }

    @Override
    public void reached(int walk, double share) {
        starts.computeIfAbsent(walk, later -> clock.getAsLong());
    }

    @Override
    public void answered(int walk) {
        long start = starts.headMap(walk, true).lastEntry().getValue();
        long end = starts.tailMap(walk, false).values().stream().findFirst().orElseGet(clock::getAsLong);
        seenAt = (start + end) / 2;
    }

    @Override
    public boolean interrupted() {
        return stop.getAsBoolean();
    }

    /** The middle of the try that gave the answer. */
    long seenAt() {
        return seenAt;
    }
}
