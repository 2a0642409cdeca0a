package dev.tidemark.internal.model;

import org.jspecify.annotations.Nullable;

/**
 * The figures of a process that are cheap enough to read every second.
 *
 * @param containerUsed what the kernel could not reclaim of its cgroup's usage
 */
public record Vitals(
        long rss,
        long peakRss,
        @Nullable Long limit,
        @Nullable Long containerUsed,
        @Nullable Heap heap,
        @Nullable Long collections,
        @Nullable Long collectionMillis) {
    /** The Java heap. */
    public record Heap(long used, long committed, @Nullable Long max) {}
}
