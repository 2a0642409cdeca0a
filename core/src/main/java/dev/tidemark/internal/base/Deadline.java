package dev.tidemark.internal.base;

import java.time.Duration;

/** A moment on the monotonic clock by which some work should stop. */
public record Deadline(long nanos) {
    public static Deadline after(Duration duration) {
        return new Deadline(System.nanoTime() + duration.toNanos());
    }

    /** A deadline that has passed already. */
    public static Deadline now() {
        return after(Duration.ZERO);
    }

    public boolean passed() {
        return System.nanoTime() - nanos >= 0;
    }

    public long millisLeft() {
        return Math.max(0, (nanos - System.nanoTime()) / 1_000_000);
    }
}
