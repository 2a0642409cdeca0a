package dev.tidemark.internal.evidence;

/** A stretch of time, in milliseconds since the epoch. */
public record Interval(long from, long to) {
    public long millis() {
        return to - from;
    }
}
