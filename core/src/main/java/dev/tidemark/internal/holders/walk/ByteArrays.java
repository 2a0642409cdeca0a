package dev.tidemark.internal.holders.walk;

import dev.tidemark.internal.holders.Holder;
import dev.tidemark.internal.image.PageCache;
import dev.tidemark.internal.image.Pages;
import dev.tidemark.internal.runtime.hotspot.heap.JavaClass;
import dev.tidemark.internal.runtime.hotspot.heap.JavaHeap;

/**
 * The reachable byte arrays, in which the index of a store outside the heap may keep its addresses. Searching them is slow, so it is
 * done only before blocks are called orphaned.
 */
final class ByteArrays {
    private static final long LEAST_SIZE = 64;
    private static final int MAX_ARRAYS = 500_000;

    private final EntryQueue arrays = new EntryQueue();

    void add(long array, long size, Node node) {
        // The larger an array is, the more likely it is an index, so the small ones may fill only half of the room.
        if (size >= LEAST_SIZE
                && node.state == Holder.State.REACHABLE
                && arrays.size() < (size < Pages.PAGE ? MAX_ARRAYS / 2 : MAX_ARRAYS)) {
            arrays.add(array, node.id);
        }
    }

    /** Claims the blocks whose starts are in an array, at any offset and in either byte order. */
    void search(JavaHeap heap, PathTree tree, NativeMarker natives, Monitor monitor) {
        PageCache memory = heap.memory();
        while (arrays.next() && monitor.goesOn()) {
            long array = heap.forwardee(arrays.address());
            JavaClass type = heap.contains(array) ? heap.classOf(array) : null;
            if (type == null || !type.isArray() || type.elementShift() != 0) {
                continue;
            }
            Node node = tree.node((int) arrays.tag());
            long end = array + type.headerSize() + heap.length(array);
            for (long at = (array + type.headerSize()) & -Long.BYTES; at < end && monitor.goesOn(); at += Long.BYTES) {
                long low = memory.word(at);
                // An address has both zero bytes and others, so only the last word of a run without one kind can start
                // one.
                long pageEnd = Math.min(end, (at & -Pages.PAGE) + Pages.PAGE);
                long last = (memory.nextUnlike(at, pageEnd, low == 0) - 1) & -Long.BYTES;
                if (last > at) {
                    monitor.goesOnAfter((int) (last - at) / 64);
                    at = last;
                    low = memory.word(at);
                }
                long high = at + Long.BYTES < end ? memory.word(at + Long.BYTES) : 0;
                for (int shift = 0; shift < Long.SIZE && (low | high) != 0; shift += Byte.SIZE) {
                    long word = shift == 0 ? low : (low >>> shift) | (high << -shift);
                    // An address has two zero bytes at its high end.
                    if (word >>> 48 == 0) {
                        natives.claimStart(word, node);
                    }
                    if ((word & 0xffff) == 0) {
                        natives.claimStart(Long.reverseBytes(word), node);
                    }
                }
            }
        }
    }

    long footprint() {
        return arrays.footprint();
    }
}
