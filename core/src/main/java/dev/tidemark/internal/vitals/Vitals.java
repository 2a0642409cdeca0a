package dev.tidemark.internal.vitals;

import dev.tidemark.internal.linux.Cgroup;
import org.jspecify.annotations.Nullable;

/**
 * The figures of a process that are cheap enough to read every second.
 *
 * @param cgroup absent unless it has a limit or a {@code memory.high}
 */
public record Vitals(
        long rss,
        long peakRss,
        @Nullable Cgroup cgroup,
        @Nullable Heap heap,
        @Nullable Long collections,
        @Nullable Long collectionMillis) {
    public @Nullable Long limit() {
        return cgroup == null ? null : cgroup.limit();
    }

    /** The sizes of the Java heap. */
    public record Heap(long used, long committed, @Nullable Long max) {}
}
