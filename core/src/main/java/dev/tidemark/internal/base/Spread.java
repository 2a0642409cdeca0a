package dev.tidemark.internal.base;

import java.util.stream.LongStream;

/** A figure over several runs. */
public record Spread(long least, long median, long most) {
    public static Spread of(LongStream values) {
        long[] sorted = values.sorted().toArray();
        int count = sorted.length;
        return new Spread(sorted[0], (sorted[(count - 1) / 2] + sorted[count / 2]) / 2, sorted[count - 1]);
    }

    /** Whether every run here was above every run there. */
    public boolean above(Spread other) {
        return least > other.most;
    }
}
