package dev.tidemark.internal.allocator;

import dev.tidemark.internal.base.Deadline;
import dev.tidemark.internal.image.MemoryReader;
import dev.tidemark.internal.ledger.Claims;
import org.jspecify.annotations.Nullable;

/**
 * What a walk of an allocator works with.
 *
 * @param blocks is filled if it is given, and if this allocator's blocks can be listed
 */
public record WalkRequest(
        MemoryReader reader,
        Claims claims,
        Deadline deadline,
        @Nullable BlockIndex blocks,
        BlockListener listener) {
    /** The listener, and the index if there is one. */
    public BlockListener everyListener() {
        BlockIndex index = blocks;
        // Only a look asks about free blocks, and it has no index.
        return index == null
                ? listener
                : (start, usable, resident, words) -> {
                    index.add(start, usable);
                    listener.live(start, usable, resident, words);
                };
    }
}
