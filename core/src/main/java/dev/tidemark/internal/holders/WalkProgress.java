package dev.tidemark.internal.holders;

import java.time.Duration;
import java.util.function.BooleanSupplier;

/** Follows a walk, and can end it. It is called often, on the walk's own thread. */
public interface WalkProgress {
    /** One that shows nothing, and ends the walk once {@code stop} holds. */
    static WalkProgress until(BooleanSupplier stop) {
        return new WalkProgress() {
            @Override
            public boolean interrupted() {
                return stop.getAsBoolean();
            }
        };
    }

    /** The walk, which is the first or a later try, has reached about this share of the memory. */
    default void reached(int walk, double share) {}

    /** The answer has the figures of this try. */
    default void answered(int walk) {}

    /** The JVM is about to be paused, probably for this long. */
    default void pausing(Duration expected) {}

    /** Whether the walk should end now with what it has. */
    default boolean interrupted() {
        return false;
    }
}
