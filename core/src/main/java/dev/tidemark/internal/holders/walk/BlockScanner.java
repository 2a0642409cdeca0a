package dev.tidemark.internal.holders.walk;

import dev.tidemark.internal.allocator.BlockIndex;
import dev.tidemark.internal.image.AddressMap;
import dev.tidemark.internal.image.PageCache;
import dev.tidemark.internal.image.Pages;
import java.util.function.LongConsumer;

/** Finds the blocks and mappings that words point at. */
record BlockScanner(PageCache memory, NativeMemory ranges, BlockIndex blocks, Monitor monitor) {
    /** Many programs point past a header of their own, of up to this size. */
    private static final long NEAR_START = 32;

    /** Is given each block that a word points at or into, and whether that is at or near its start. */
    interface Found {
        void block(long start, boolean near);
    }

    /** Finds the blocks that the resident words of a range point at. */
    void scan(long start, long end, Found found) {
        forEachAddress(start, end, word -> find(word, found));
    }

    /** Gives the resident words of a range that may be addresses. */
    void forEachAddress(long start, long end, LongConsumer action) {
        for (long at = start; at < end && (at == start || monitor.goesOnAfter(Pages.PAGE / 64)); ) {
            long pageEnd = Math.min(end, (at & -Pages.PAGE) + Pages.PAGE);
            for (at = memory.resident(at) ? at : pageEnd;
                    at < pageEnd && (at = ranges.nextCandidate(memory, at & -Long.BYTES, pageEnd)) < pageEnd;
                    at += Long.BYTES) {
                long word = memory.word(at);
                if (ranges.mayBeAddress(word & (AddressMap.END - 1))) {
                    action.accept(word);
                }
            }
        }
    }

    /** Whether a resident word of a small range may be an address. A large one is taken to have some. */
    boolean hasCandidate(long start, long end) {
        boolean[] found = {end - start >= BlockIndex.LARGE};
        if (!found[0]) {
            forEachAddress(start, end, word -> found[0] = true);
        }
        return found[0];
    }

    /** Some libraries keep a tag in the highest bits of an address. That makes it as doubtful as one within a block. */
    void find(long word, Found found) {
        long address = word & (AddressMap.END - 1);
        if (blocks.startsSmall(address)) {
            found.block(address, address == word);
        } else {
            LargeRange range = ranges.largeAt(address);
            long start = range != null ? range.start : blocks.smallAt(address);
            if (start != 0) {
                found.block(start, address == word && address - start <= NEAR_START);
            }
        }
    }

    /** Gives each block of malloc's, reached or not, with its usable size, until the walk has to end. */
    void forEachBlock(BlockConsumer action) {
        blocks.forEachSmall(start -> {
            if (monitor.goesOn()) {
                action.accept(start, blocks.sizeOfSmall(start));
            }
        });
        ranges.large().stream()
                .filter(range -> range.kind == LargeRange.Kind.BLOCK && monitor.goesOn())
                .forEach(range -> action.accept(range.start, range.bytes));
    }

    /** Takes a block's start and its usable size. */
    interface BlockConsumer {
        void accept(long start, long size);
    }
}
