package dev.tidemark.internal.sources.watch;

import dev.tidemark.internal.holders.WalkProgress;
import java.util.function.BooleanSupplier;
import java.util.function.LongSupplier;

/** Dates a walk's figures. A walk that the collector disturbs is tried again, and only the last try gives them. */
final class WalkTimer implements WalkProgress {
    private final LongSupplier clock;
    private final BooleanSupplier stop;
    private int number = 1;
    private long began;

    WalkTimer(LongSupplier clock, BooleanSupplier stop) {
        this.clock = clock;
        this.stop = stop;
        this.began = clock.getAsLong();
    }

    @Override
    public void reached(int walk, double share) {
        if (walk != number) {
            number = walk;
            began = clock.getAsLong();
        }
    }

    @Override
    public boolean interrupted() {
        return stop.getAsBoolean();
    }

    /** Call this as soon as the walk has ended. */
    long middleOfLastTry() {
        return (began + clock.getAsLong()) / 2;
    }
}
