package dev.tidemark.internal.allocator.glibc;

import static dev.tidemark.internal.base.Sizes.MIB;

import dev.tidemark.internal.base.Sizes;
import dev.tidemark.internal.image.Mapping;
import dev.tidemark.internal.image.MemoryReader;
import dev.tidemark.internal.linux.Library;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/**
 * One of glibc's arenas, a {@code struct malloc_state}:
 *
 * <pre>
 * mutex, flags | fastbins[10] | top | last remainder | bins[127] of two pointers | bin map | next | ... | system_mem
 * </pre>
 *
 * The offset of {@code top} is 88 before glibc 2.27, then 96, and 8 from 2.43, which has no fastbins. It is found by
 * looking, not from a version: the last bin is never used, so it always points to itself.
 */
record Arena(long address, int topOffset) {
    /** Arenas other than the main one are chains of heaps of this size and alignment. */
    static final long HEAP_SIZE = 64 * MIB;

    static final int FAST_BINS = 10;

    private static final int[] TOP_OFFSETS = {96, 88, 8};
    private static final int TOP_TO_LAST_BIN = 16 + 126 * 16;
    private static final int TOP_TO_NEXT = TOP_TO_LAST_BIN + 32;
    private static final int MAX_ARENAS = 16_384;
    private static final int MAX_HEAPS = 65_536;

    /** All arenas, the main one first and the rest in order of creation; none if the allocator is not glibc's. */
    static List<Arena> all(MemoryReader reader, Library libc) {
        // An empty bin holds the address 16 below its own.
        for (long bin : libc.globals(libc::contains)) {
            boolean empty = reader.word(bin) == bin - 16 && reader.word(bin + 8) == bin - 16;
            for (int i = 0; empty && i < TOP_OFFSETS.length; i++) {
                List<Arena> ring = new Arena(bin - TOP_TO_LAST_BIN - TOP_OFFSETS[i], TOP_OFFSETS[i]).ring(reader);
                if (!ring.isEmpty()) {
                    return ring;
                }
            }
        }
        return List.of();
    }

    /** The arenas form a ring through the main one, newest first. The result is empty if this is not the main arena. */
    private List<Arena> ring(MemoryReader reader) {
        List<Arena> ring = new ArrayList<>();
        for (long next = next(reader); next != address; ) {
            Arena arena = new Arena(next, topOffset);
            boolean inOwnHeap = next != 0 && reader.word(next & -HEAP_SIZE) == next;
            if (!inOwnHeap || ring.size() == MAX_ARENAS) {
                return List.of();
            }
            ring.add(arena);
            next = arena.next(reader);
        }
        ring.add(this);
        Collections.reverse(ring);
        return ring;
    }

    private long next(MemoryReader reader) {
        return reader.word(address + topOffset + TOP_TO_NEXT);
    }

    long top(MemoryReader reader) {
        return reader.word(address + topOffset);
    }

    /** The first chunk of a fastbin, or 0. */
    long fastBin(MemoryReader reader, int index) {
        return topOffset < 8 * FAST_BINS ? 0 : reader.word(address + topOffset - 8L * (FAST_BINS - index));
    }

    /** The main arena's one heap, which is the process's {@code brk} area. */
    Optional<ArenaHeap> mainHeap(MemoryReader reader) {
        List<Mapping> brk = reader.space().mappings().stream()
                .filter(mapping -> mapping.path().equals("[heap]"))
                .toList();
        if (brk.isEmpty()) {
            return Optional.empty();
        }
        long start = brk.get(0).start();
        long end = brk.get(brk.size() - 1).end();
        long top = top(reader);
        if (top < start) {
            return Optional.of(new ArenaHeap(start, start, end, end));
        }
        long taken = reader.word(address + topOffset + TOP_TO_NEXT + 24);
        long first = top + (reader.word(top + 8) & ~7) - taken;
        boolean plausible = first > start && first < Math.min(top, end);
        return Optional.of(new ArenaHeap(start, Sizes.alignUp(plausible ? first : start, 16), Math.min(top, end), end));
    }

    /** The heaps of any other arena, newest first. Each starts with its arena, the heap before it and its size. */
    List<ArenaHeap> heaps(MemoryReader reader) {
        List<ArenaHeap> heaps = new ArrayList<>();
        Set<Long> seen = new HashSet<>();
        long top = top(reader);
        for (long heap = top & -HEAP_SIZE;
                heap % HEAP_SIZE == 0 && reader.word(heap) == address && seen.add(heap) && heaps.size() < MAX_HEAPS;
                heap = reader.word(heap + 8)) {
            heap(heap, heaps.isEmpty() ? top : endOfOlder(reader, heap)).ifPresent(heaps::add);
        }
        return heaps.isEmpty() ? olderHeaps(reader) : heaps;
    }

    /** The chain starts at the newest heap, which cannot be read if it was mapped after the mappings were listed. */
    private List<ArenaHeap> olderHeaps(MemoryReader reader) {
        List<ArenaHeap> heaps = new ArrayList<>();
        for (Mapping mapping : reader.space().mappings()) {
            for (long heap = Sizes.alignUp(mapping.start(), HEAP_SIZE);
                    mapping.data() && heap < mapping.end() && heaps.size() < MAX_HEAPS;
                    heap += HEAP_SIZE) {
                if (reader.residentWord(heap) == address) {
                    heap(heap, endOfOlder(reader, heap)).ifPresent(heaps::add);
                }
            }
        }
        return heaps;
    }

    /** A heap that was left behind ends in a header of size 0. */
    private static long endOfOlder(MemoryReader reader, long heap) {
        return heap + reader.word(heap + 16) - 16;
    }

    private Optional<ArenaHeap> heap(long start, long last) {
        long headerSize = address & (HEAP_SIZE - 1);
        long first = start + headerSize == address
                ? Sizes.alignUp(address + topOffset + TOP_TO_NEXT + 40, 16)
                : start + headerSize;
        long end = start + HEAP_SIZE;
        return first < end
                ? Optional.of(new ArenaHeap(start, first, Math.max(first, Math.min(last, end - 16)), end))
                : Optional.empty();
    }

    /** A stretch of addresses whose chunks run from {@code first} to the header at {@code last}; the rest is free. */
    record ArenaHeap(long start, long first, long last, long end) {}
}
