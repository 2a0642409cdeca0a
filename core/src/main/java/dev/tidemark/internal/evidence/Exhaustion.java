package dev.tidemark.internal.evidence;

import dev.tidemark.internal.tracker.LastMoments;
import org.jspecify.annotations.Nullable;

/** What a JVM crashed for want of. */
public enum Exhaustion {
    HEAP,
    /** An {@code OutOfMemoryError} came while most of the heap was free. */
    BESIDE_THE_HEAP,
    METASPACE,
    THREADS,
    SYSTEM_MEMORY;

    /** The JVM reports an {@code OutOfMemoryError} alike when metaspace is full, and when one array is larger than any heap. */
    public static Exhaustion ofError(long liveHeap, @Nullable Long maxHeap) {
        return maxHeap != null && liveHeap < maxHeap / 8 ? BESIDE_THE_HEAP : HEAP;
    }

    /** The result is null for an error whose message says nothing of what ran out. */
    public static @Nullable Exhaustion ofMessage(String error, @Nullable Long liveHeap, @Nullable Long maxHeap) {
        return switch (error) {
            case LastMoments.HEAP -> liveHeap == null ? HEAP : ofError(liveHeap, maxHeap);
            case LastMoments.METASPACE -> METASPACE;
            case LastMoments.THREADS -> THREADS;
            default -> null;
        };
    }
}
