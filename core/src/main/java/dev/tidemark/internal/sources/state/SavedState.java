package dev.tidemark.internal.sources.state;

import dev.tidemark.internal.ledger.Ledger;
import dev.tidemark.internal.ledger.Row;
import dev.tidemark.internal.sources.ending.ProcessEnd;
import dev.tidemark.internal.tracker.Tick;
import dev.tidemark.internal.tracker.TrackedHeap;
import dev.tidemark.internal.tracker.Tracking;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * All that a state file holds.
 *
 * @param timeline oldest first
 * @param high the ledger from near the highest RSS
 * @param notes what was damaged or dropped
 */
public record SavedState(
        Tracking tracking,
        List<Tick> timeline,
        TrackedHeap heap,
        @Nullable HighMark high,
        ProcessEnd end,
        List<String> notes) {
    public SavedState {
        timeline = List.copyOf(timeline);
        notes = List.copyOf(notes);
    }

    /** The rows add up to {@code rss}. {@code deleted} has the mappings of deleted files, by pattern. */
    public record HighMark(long millis, long rss, Ledger ledger, List<Row.Child> deleted) {
        public HighMark {
            deleted = List.copyOf(deleted);
        }
    }
}
