package dev.tidemark.internal.allocator.glibc;

import static dev.tidemark.internal.image.Pages.PAGE;

import dev.tidemark.internal.base.Sizes;
import dev.tidemark.internal.image.Bytes;
import dev.tidemark.internal.image.Mapping;
import dev.tidemark.internal.image.MemoryReader;
import java.nio.ByteBuffer;
import java.util.BitSet;

/** The resident pages of one heap, read in address order through a window. Other pages are never read. */
final class HeapView {
    /** No chunk header looks like this. */
    static final long UNREADABLE = -1;

    private final Bytes memory;
    private final ByteBuffer buffer;

    private final long base;
    private final BitSet present;

    private long windowStart;
    private long windowEnd;
    private int nextRead = PAGE;

    // The run of resident pages that was last looked up.
    private long runStart;
    private long runEnd;

    HeapView(MemoryReader reader, long start, long end) {
        this.memory = reader.raw();
        this.buffer = reader.scratch();
        this.base = start & -PAGE;
        // Memory that was only read is the kernel's zero page: no part of RSS, and never the place of a header.
        boolean forked =
                reader.space().between(start, end).stream().anyMatch(mapping -> mapping.has(Mapping.HAS_SHARED_PAGES));
        this.present = reader.pages().present(base, Sizes.alignUp(end, PAGE), !forked);
    }

    long word(long address) {
        if ((address < windowStart || address >= windowEnd) && !slide(address)) {
            return UNREADABLE;
        }
        return buffer.getLong((int) (address - windowStart));
    }

    /** Reads more at a time while chunks are small, and only the page of each header while they are large. */
    private boolean slide(long address) {
        long page = address & -PAGE;
        if (!findRun(page) || runStart > page) {
            return false;
        }
        nextRead = page == windowEnd ? Math.min(buffer.capacity(), 2 * nextRead) : PAGE;
        buffer.clear().limit((int) Math.min(nextRead, runEnd - page));
        int count = memory.read(page, buffer) / 8;

        windowStart = page;
        windowEnd = page + 8L * count;
        return address < windowEnd;
    }

    /** Moves to the run that holds {@code address}, or else the next one. */
    private boolean findRun(long address) {
        if (address >= runStart && address < runEnd) {
            return true;
        }
        int first = present.nextSetBit(index(address));
        if (first < 0) {
            return false;
        }
        runStart = base + (long) PAGE * first;
        runEnd = base + (long) PAGE * present.nextClearBit(first);
        return true;
    }

    private int index(long address) {
        return (int) ((address - base) / PAGE);
    }

    /** The resident bytes between two addresses. */
    long resident(long from, long to) {
        if (from >= runStart && to <= runEnd) {
            return Math.max(0, to - from);
        }
        long bytes = 0;
        int end = Math.min(present.length(), index(to + PAGE - 1));
        for (int page = index(from); page < end; page++) {
            if (present.get(page)) {
                long start = base + (long) PAGE * page;
                bytes += Math.max(0, Math.min(to, start + PAGE) - Math.max(from, start));
            }
        }
        return bytes;
    }

    /** The first resident address from here on, or {@code otherwise}. */
    long nextResident(long address, long otherwise) {
        return findRun(address) ? Math.max(address, runStart) : otherwise;
    }
}
