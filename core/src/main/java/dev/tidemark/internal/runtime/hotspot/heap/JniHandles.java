package dev.tidemark.internal.runtime.hotspot.heap;

import dev.tidemark.internal.image.PageCache;
import java.util.function.LongConsumer;

/** The slots in which the JVM keeps the references of native code. */
public final class JniHandles {
    private static final int MAX_BLOCKS = 4_000_000;
    private static final int SLOTS_IN_BLOCK = 32;
    private static final int SLOTS_IN_STORAGE_BLOCK = 64;
    private static final int ARRAY_HEADER = 24;

    private JniHandles() {}

    /** Gives the slot of each global reference. Returns false if they could not be found. */
    public static boolean global(JavaHeap heap, LongConsumer slot) {
        long handles = heap.metadata().word(0, "JNIHandles::_global_handles");
        if (heap.structs().size("OopStorage") == 0) {
            inBlocks(heap, handles, slot);
            return true;
        }
        // An OopStorage exports no field. One of its first words is its array of blocks: a capacity, a count, a count
        // of users, and
        // the blocks. A block is its slots, a bit for each that is in use, and the storage that it belongs to.
        PageCache memory = heap.memory();
        for (long field = handles; field < handles + 3 * Long.BYTES; field += Long.BYTES) {
            long array = memory.word(field);
            long count = memory.word(array + Long.BYTES);
            long first = memory.word(array + ARRAY_HEADER);
            if (count > 0
                    && count <= memory.word(array)
                    && memory.word(first + 8L * (SLOTS_IN_STORAGE_BLOCK + 1)) == handles) {
                for (long i = 0; i < Math.min(MAX_BLOCKS, count); i++) {
                    long block = memory.word(array + ARRAY_HEADER + 8 * i);
                    for (long used = memory.word(block + 8L * SLOTS_IN_STORAGE_BLOCK); used != 0; used &= used - 1) {
                        slot.accept(block + 8L * Long.numberOfTrailingZeros(used));
                    }
                }
                return true;
            }
        }
        return false;
    }

    static void inBlocks(JavaHeap heap, long first, LongConsumer slot) {
        Metadata metadata = heap.metadata();
        long block = first;
        for (int i = 0; block != 0 && i < MAX_BLOCKS; i++) {
            int top = Math.min(SLOTS_IN_BLOCK, metadata.int32(block, "JNIHandleBlock::_top"));
            for (int used = 0; used < top; used++) {
                slot.accept(heap.structs().address(block, "JNIHandleBlock::_handles") + 8L * used);
            }
            block = top < SLOTS_IN_BLOCK ? 0 : metadata.word(block, "JNIHandleBlock::_next");
        }
    }
}
