package dev.tidemark.internal.runtime.hotspot.heap;

import dev.tidemark.internal.ledger.Claims;
import java.util.function.LongConsumer;

/** The objects that hold the frames of virtual threads which are not running. Their frames follow their fields. */
public final class StackChunks {
    private final JavaHeap heap;
    private int sizeOffset;
    private int topOffset;

    public StackChunks(JavaHeap heap) {
        this.heap = heap;
    }

    /** The words that it has for frames, in use or not. */
    public int words(long chunk, JavaClass type) {
        if (sizeOffset == 0) {
            sizeOffset = heap.classes().offset(type, "size");
            topOffset = heap.classes().offset(type, "sp");
        }
        return Math.max(0, heap.memory().int32(chunk + sizeOffset));
    }

    /** Where the frames that are in use are, from the innermost. */
    Claims.Range inUse(long chunk, JavaClass type) {
        long start = chunk + type.instanceSize();
        long end = start + 8L * words(chunk, type);
        return new Claims.Range(
                Math.min(end, start + 8L * Math.max(0, heap.memory().int32(chunk + topOffset))), end);
    }

    /** Gives each word of the frames that are in use. */
    public void frames(long chunk, JavaClass type, LongConsumer word) {
        int words = words(chunk, type);
        // The innermost frame keeps its return address and a saved register below its stack pointer.
        for (long i = Math.max(0, heap.memory().int32(chunk + topOffset) - 2); i < words; i++) {
            word.accept(heap.memory().word(chunk + type.instanceSize() + 8 * i));
        }
    }
}
