package dev.tidemark.internal.sources.watch;

import dev.tidemark.internal.evidence.Census;
import dev.tidemark.internal.tracker.TrackedHeap;
import java.util.List;

/**
 * What a watch saw of the Java heap, beyond its counters.
 *
 * @param censuses oldest first
 * @param walkedAtTheEnd whether a last walk was tried
 */
public record WatchedHeap(TrackedHeap tracked, List<Census> censuses, boolean walkedAtTheEnd) {
    public WatchedHeap {
        censuses = List.copyOf(censuses);
    }
}
