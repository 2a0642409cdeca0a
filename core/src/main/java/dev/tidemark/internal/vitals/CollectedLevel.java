package dev.tidemark.internal.vitals;

import dev.tidemark.internal.runtime.HeapCounts;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Follows a JVM's counters, and keeps what the last collections of the whole heap have left. */
final class CollectedLevel {
    private static final int KEPT = 16;
    private static final int LEAST_FOR_A_RATE = 3;

    private final Deque<Level> settled = new ArrayDeque<>();
    private @Nullable HeapCounts before;
    /** The lowest since the latest collection, which may still be freeing garbage. */
    private @Nullable Level open;

    private record Level(long millis, long bytes) {}

    void add(long millis, HeapCounts counts) {
        Level level = new Level(millis, counts.survived());
        if (before != null && counts.old() > before.old()) {
            boolean full = counts.full() > before.full();
            Optional.ofNullable(full ? level : open).ifPresent(this::settle);
            open = full ? null : level;
        } else if (open != null && level.bytes < open.bytes) {
            open = level;
        }
        before = counts;
    }

    private void settle(Level level) {
        settled.addLast(level);
        if (settled.size() > KEPT) {
            settled.removeFirst();
        }
    }

    /** No more is alive than is there now. */
    @Nullable
    Long live() {
        return settled.isEmpty() || before == null ? null : Math.min(settled.getLast().bytes, before.used());
    }

    @Nullable
    Long bytesPerSecond() {
        return settled.size() < LEAST_FOR_A_RATE
                ? null
                : (settled.getLast().bytes - settled.getFirst().bytes)
                        * 1000
                        / Math.max(1, settled.getLast().millis - settled.getFirst().millis);
    }
}
