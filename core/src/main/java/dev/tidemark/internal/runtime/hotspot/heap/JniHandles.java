package dev.tidemark.internal.runtime.hotspot.heap;

import dev.tidemark.internal.image.PageCache;
import java.util.function.LongConsumer;
import java.util.function.LongUnaryOperator;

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
        PageCache memory = heap.memory();
        long array = blockArray(memory::word, handles);
        for (long i = 0; array != 0 && i < Math.min(MAX_BLOCKS, memory.word(array + Long.BYTES)); i++) {
            long block = memory.word(array + ARRAY_HEADER + 8 * i);
            for (long used = memory.word(block + 8L * SLOTS_IN_STORAGE_BLOCK); used != 0; used &= used - 1) {
                slot.accept(block + 8L * Long.numberOfTrailingZeros(used));
            }
        }
        return array != 0;
    }

    /**
     * The array of an {@code OopStorage}'s blocks, which exports no field, or 0. It has a capacity, a count, a count of users, and the blocks.
     * A block is its slots, a bit for each that is in use, and the storage that it belongs to.
     */
    public static long blockArray(LongUnaryOperator words, long storage) {
        for (long field = storage; field < storage + 3 * Long.BYTES; field += Long.BYTES) {
            long array = words.applyAsLong(field);
            long count = words.applyAsLong(array + Long.BYTES);
            long first = words.applyAsLong(array + ARRAY_HEADER);
            if (count > 0
                    && count <= words.applyAsLong(array)
                    && words.applyAsLong(first + 8L * (SLOTS_IN_STORAGE_BLOCK + 1)) == storage) {
                return array;
            }
        }
        return 0;
    }

    /** Whether an address looks like the first of a thread's blocks.  */
    static boolean isLocalBlock(JavaHeap heap, long block) {
        if (!heap.structs().reader().pointsToData(block) || block % 16 != 0) {
            return false;
        }
        int top = heap.metadata().int32(block, "JNIHandleBlock::_top");
        long next = heap.metadata().word(block, "JNIHandleBlock::_next");
        return top > 0
                && top <= SLOTS_IN_BLOCK
                && (next == 0 || heap.structs().reader().pointsToData(next));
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
