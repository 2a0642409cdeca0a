package dev.tidemark.internal.holders.walk;

import dev.tidemark.internal.image.AddressMap;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.function.LongConsumer;
import org.jspecify.annotations.Nullable;

/**
 * The addresses that are still to be visited. The few that make up a program's structure go breadth first, so that their paths are
 * the shortest. The many that fill it go a MiB of addresses at a time, so that a page is read once for all that is on it.
 */
final class Worklist {
    private static final int MAX_IN_ORDER = 200_000;
    private static final int CHUNK = 126;

    private final LongConsumer prefetch;

    private final EntryQueue inOrder = new EntryQueue();
    private final AddressMap<Segment> segments = new AddressMap<>();
    private final Deque<Segment> waiting = new ArrayDeque<>();
    private Segment current = new Segment(-1);
    private @Nullable Chunk spare;
    private long chunks;
    private long inSegments;
    private long address;
    private long tag;

    /** A stack of entries, each a tag and an offset in one word. */
    private static final class Segment {
        final long start;

        @Nullable
        Chunk top;

        int used = CHUNK;
        boolean listed;

        Segment(long start) {
            this.start = start;
        }
    }

    private static final class Chunk {
        final long[] entries = new long[CHUNK];

        @Nullable
        Chunk below;
    }

    /** {@code prefetch} is given the start of a MiB in which many entries are about to be visited. */
    Worklist(LongConsumer prefetch) {
        this.prefetch = prefetch;
    }

    void add(long address, long tag, boolean many) {
        if (many || !addInOrder(address, tag)) {
            addToSegment(address, tag);
        }
    }

    /** Returns false if too many wait in order already. */
    boolean addInOrder(long address, long tag) {
        if (inOrder.size() >= MAX_IN_ORDER) {
            return false;
        }
        inOrder.add(address, tag);
        return true;
    }

    private void addToSegment(long address, long tag) {
        long start = address & -AddressMap.SEGMENT;
        Segment segment = start == current.start ? current : segments.get(start);
        if (segment == null) {
            segment = segments.put(start, new Segment(start));
        }
        Chunk top = segment.top;
        if (top == null || segment.used == CHUNK) {
            top = grow(segment);
        }
        top.entries[segment.used++] = (tag << AddressMap.SEGMENT_BITS) | (address - start);
        inSegments++;
    }

    private Chunk grow(Segment segment) {
        Chunk chunk = spare;
        if (chunk == null) {
            chunk = new Chunk();
            chunks++;
        }
        spare = chunk.below;
        chunk.below = segment.top;
        segment.top = chunk;
        segment.used = 0;
        if (!segment.listed) {
            segment.listed = true;
            waiting.add(segment);
        }
        return chunk;
    }

    /** Takes an entry, if there is one, for {@link #address} and {@link #tag}. */
    boolean next() {
        if (inOrder.next()) {
            address = inOrder.address();
            tag = inOrder.tag();
            return true;
        }
        Chunk top = current.top;
        while (top == null) {
            current.listed = false;
            if (waiting.isEmpty()) {
                return false;
            }
            current = waiting.remove();
            top = current.top;
            if (top != null && top.below != null) {
                prefetch.accept(current.start);
            }
        }
        take(current, top);
        return true;
    }

    /** The same, but only from the MiB that starts here. */
    boolean nextIn(long start) {
        Segment segment = segments.get(start);
        if (segment == null || segment.top == null) {
            return false;
        }
        take(segment, segment.top);
        return true;
    }

    private void take(Segment segment, Chunk top) {
        long entry = top.entries[--segment.used];
        address = segment.start | (entry & (AddressMap.SEGMENT - 1));
        tag = entry >>> AddressMap.SEGMENT_BITS;
        inSegments--;
        if (segment.used == 0) {
            segment.top = top.below;
            segment.used = CHUNK;
            top.below = spare;
            spare = top;
        }
    }

    long address() {
        return address;
    }

    long tag() {
        return tag;
    }

    long size() {
        return inOrder.size() + inSegments;
    }

    long footprint() {
        return inOrder.footprint() + chunks * (CHUNK + 5) * Long.BYTES;
    }
}
