package dev.tidemark.internal.vitals;

import dev.tidemark.internal.linux.Cgroup;
import dev.tidemark.internal.runtime.HeapCounts;
import org.jspecify.annotations.Nullable;

/**
 * The figures of a process that are cheap enough to read every second.
 *
 * @param unreclaimable its anonymous and shared memory
 * @param cgroup absent unless it has a limit or a {@code memory.high}
 */
public record Vitals(
        long rss,
        long peakRss,
        long unreclaimable,
        @Nullable Cgroup cgroup,
        @Nullable Heap heap,
        @Nullable Long collections,
        @Nullable Long collectionMillis) {
    public @Nullable Long limit() {
        return cgroup == null ? null : cgroup.limit();
    }

    /**
     * The sizes of the Java heap.
     *
     * @param live what the last collection of the whole heap left, once one has been seen
     * @param liveRate by how many bytes a second that has changed lately
     */
    public record Heap(
            long used,
            long committed,
            @Nullable Long max,
            @Nullable HeapCounts counts,
            @Nullable Long live,
            @Nullable Long liveRate) {}
}
