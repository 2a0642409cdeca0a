package dev.tidemark.internal.allocator.glibc;

import static dev.tidemark.internal.base.Sizes.KIB;
import static dev.tidemark.internal.base.Sizes.MIB;
import static dev.tidemark.internal.image.Pages.PAGE;

import dev.tidemark.internal.allocator.BlockListener;
import dev.tidemark.internal.allocator.Tally;
import dev.tidemark.internal.base.Deadline;
import dev.tidemark.internal.base.Sizes;
import dev.tidemark.internal.image.MemoryReader;
import dev.tidemark.internal.linux.PageSize;
import java.util.Queue;
import java.util.function.LongUnaryOperator;

/**
 * Walks one heap from chunk to chunk. A chunk is two words and then the user's bytes:
 *
 * <pre>
 * size of the previous chunk, if free | own size, with flags in the low three bits | ...
 * </pre>
 *
 * Whether a chunk is in use is the lowest bit of the next one's size. The process keeps running, so every header is
 * checked; after a bad one, or one that is swapped out, the walk looks for the next good chain and says that it did.
 */
final class HeapWalk {
    /** A heap is taken in stretches of this size. */
    private static final long STRETCH = 8 * MIB;
    /** Once time is up, only this much of each is walked. */
    private static final long SAMPLE = 256 * KIB;

    private static final long LARGE_FREE = 256 * KIB;
    private static final long PREVIOUS_IN_USE = 1;
    private static final long MAPPED_OR_MISALIGNED = 2 | 8;
    private static final long MIN_CHUNK = 32;
    private static final int CONVINCING_CHAIN = 8;

    private final MemoryReader reader;
    private final Arena.ArenaHeap heap;
    private final HeapView view;
    private final FastBins fastBins;
    private final Deadline deadline;
    private final BlockListener blocks;
    private final Tally total = new Tally();
    private final FirstWords first = new FirstWords();
    private Tally walked = new Tally();
    private long guessed;
    private long unknown;

    private HeapWalk(
            MemoryReader reader, Arena.ArenaHeap heap, FastBins fastBins, Deadline deadline, BlockListener blocks) {
        this.reader = reader;
        this.heap = heap;
        this.view = new HeapView(reader, heap.start(), heap.end());
        this.fastBins = fastBins;
        this.deadline = deadline;
        this.blocks = blocks;
    }

    /** The start of a block, which is read while the view's window is still there. */
    private static final class FirstWords implements LongUnaryOperator {
        private final long[] words = new long[BlockListener.WORDS];
        private long start;

        void keep(HeapView view, long block) {
            start = block;
            for (int i = 0; i < words.length; i++) {
                words[i] = view.word(block + 8L * i);
            }
        }

        @Override
        public long applyAsLong(long address) {
            long index = (address - start) / 8;
            return index >= 0 && index < words.length ? words[(int) index] : 0;
        }
    }

    /**
     * What the walk of some heaps found.
     *
     * @param guessed resident bytes in the tally that were not walked, and are estimated from a sample
     * @param unknown resident bytes of which too little was seen even for an estimate
     */
    record WalkedHeap(Tally tally, long guessed, long unknown) {
        WalkedHeap plus(WalkedHeap other) {
            tally.add(other.tally, 1);
            return new WalkedHeap(tally, guessed + other.guessed, unknown + other.unknown);
        }
    }

    /** Walks heaps until the queue is empty. A trim shrinks the free end of the main heap, and of no other. */
    static WalkedHeap walkAll(
            MemoryReader reader,
            Queue<Arena.ArenaHeap> heaps,
            boolean main,
            FastBins fastBins,
            Deadline deadline,
            BlockListener blocks) {
        WalkedHeap result = new WalkedHeap(new Tally(), 0, 0);
        for (Arena.ArenaHeap heap = heaps.poll(); heap != null; heap = heaps.poll()) {
            result = result.plus(new HeapWalk(reader, heap, fastBins, deadline, blocks).walk(main));
        }
        return result;
    }

    private WalkedHeap walk(boolean main) {
        total.overhead(heap.first() - heap.start(), view.resident(heap.start(), heap.first()));
        long tail = view.resident(heap.last(), heap.end());
        total.free(tail, main ? tail : 0);
        if (tail >= LARGE_FREE) {
            blocks.freed(heap.last(), heap.end());
        }

        boolean onChunk = true;
        for (long from = heap.first(); from < heap.last(); ) {
            long end = Math.min(heap.last(), from + STRETCH);
            boolean late = deadline.passed();
            walked = new Tally();
            long searched = late ? Math.min(end, from + 2 * SAMPLE) : end;
            long chunk = onChunk ? from : nextChain(from, searched);
            long stop = late ? Math.min(searched, chunk + SAMPLE) : end;
            boolean whole = onChunk;
            while (chunk < stop) {
                chunk = walkTo(chunk, stop);
                onChunk = chunk >= stop;
                if (!onChunk) {
                    whole = false;
                    chunk = nextChain(chunk + 16, stop);
                }
            }
            onChunk &= chunk >= end;
            long to = Math.max(end, chunk);
            enter(view.resident(from, to), whole && onChunk);
            from = to;
        }
        return new WalkedHeap(total, guessed, unknown);
    }

    /** The part of a stretch that was walked stands for the rest of it, if that part is large enough. */
    private void enter(long resident, boolean whole) {
        long seen = walked.inUseResident() + walked.freeResident();
        boolean extrapolate = !whole && seen > 0 && seen >= Math.min(SAMPLE / 4, resident / 2);
        total.add(walked, extrapolate ? (double) resident / seen : 1);
        long unseen = whole ? 0 : Math.max(0, resident - seen);
        guessed += extrapolate ? unseen : 0;
        unknown += extrapolate ? 0 : unseen;
    }

    /** Returns the first chunk at or past {@code stop}, or an earlier one whose header is bad. */
    private long walkTo(long from, long stop) {
        long chunk = from;
        long header = view.word(chunk + 8);
        while (chunk < stop) {
            long size = header & ~7;
            if (size == 16 && chunk + 16 == heap.last()) {
                // This is the fence post at the end of a heap that was left behind.
                walked.overhead(size, size);
                return heap.last();
            }
            if (!plausible(chunk, header)) {
                return freedToTheEnd(chunk, header) ? heap.last() : chunk;
            }
            boolean fast = fastBins.needsLink(size) && fastBins.linked(chunk, view.word(chunk + 16));
            long next = chunk + size;
            long resident = view.resident(chunk, next);
            if (size >= BlockListener.LEAST) {
                first.keep(view, chunk + 16);
            }
            header = next + 8 < heap.end() ? view.word(next + 8) : PREVIOUS_IN_USE;
            if (header == HeapView.UNREADABLE) {
                return chunk;
            } else if (fast) {
                walked.free(resident, 0);
                guessed += resident;
            } else if ((header & PREVIOUS_IN_USE) != 0) {
                walked.live(size, 1, resident);
                blocks.live(chunk + 16, size - 8, resident, first);
            } else {
                if (resident >= LARGE_FREE) {
                    blocks.freed(chunk, next);
                }
                // A trim spares the list pointers at the start of a free chunk.
                int page = PageSize.BYTES;
                walked.free(resident, size > page ? view.resident(Sizes.alignUp(chunk + 48, page), next & -page) : 0);
            }
            chunk = next;
        }
        return chunk;
    }

    /** What was freed next to the end of the heap since the walk began has joined the one free chunk there. */
    private boolean freedToTheEnd(long chunk, long header) {
        long end = chunk + (header & ~7);
        boolean top = (header & 15) == PREVIOUS_IN_USE && end > heap.last() && end <= heap.end() && end % PAGE == 0;
        if (top) {
            walked.free(view.resident(chunk, heap.last()), 0);
        }
        return top;
    }

    private boolean plausible(long chunk, long header) {
        long size = header & ~7;
        return (header & MAPPED_OR_MISALIGNED) == 0 && size >= MIN_CHUNK && size <= heap.last() - chunk;
    }

    /** The next address from which several headers in a row are plausible, or else {@code limit}. */
    private long nextChain(long from, long limit) {
        for (long chunk = from; chunk < limit; chunk += 16) {
            chunk = chunk % PAGE == 0 ? view.nextResident(chunk, limit) : chunk;
            if (chunk < limit && plausible(chunk, view.word(chunk + 8)) && chain(chunk)) {
                return chunk;
            }
        }
        return limit;
    }

    private boolean chain(long first) {
        long chunk = first;
        for (int i = 0; i < CONVINCING_CHAIN && chunk < heap.last() - 16; i++) {
            long header = reader.residentWord(chunk + 8);
            if (!plausible(chunk, header)) {
                return false;
            }
            chunk += header & ~7;
        }
        return true;
    }
}
