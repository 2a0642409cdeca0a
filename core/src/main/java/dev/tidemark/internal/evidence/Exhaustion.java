package dev.tidemark.internal.evidence;

import org.jspecify.annotations.Nullable;

/** What a JVM crashed for want of. */
public enum Exhaustion {
    HEAP,
    /** An {@code OutOfMemoryError} came while most of the heap was free. */
    BESIDE_THE_HEAP,
    THREADS,
    SYSTEM_MEMORY;

    /** The JVM reports an {@code OutOfMemoryError} alike when metaspace is full, and when one array is larger than any heap. */
    public static Exhaustion ofError(long liveHeap, @Nullable Long maxHeap) {
        return maxHeap != null && liveHeap < maxHeap / 8 ? BESIDE_THE_HEAP : HEAP;
    }
}
