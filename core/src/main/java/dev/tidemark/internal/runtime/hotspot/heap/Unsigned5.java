package dev.tidemark.internal.runtime.hotspot.heap;

import dev.tidemark.internal.image.PageCache;

/** Reads HotSpot's compressed numbers, as of JDK 20: up to five bytes, none of them zero, of which one below 192 is the last. */
final class Unsigned5 {
    private final PageCache memory;
    private long cursor;

    Unsigned5(PageCache memory, long start) {
        this.memory = memory;
        this.cursor = start;
    }

    int next() {
        int sum = 0;
        for (int i = 0; i < 5; i++) {
            int next = nextByte();
            sum += (next - 1) << (6 * i);
            if (next < 192) {
                break;
            }
        }
        return sum;
    }

    int nextSigned() {
        int zigzag = next();
        return (zigzag >>> 1) ^ -(zigzag & 1);
    }

    int nextByte() {
        return memory.uint8(cursor++);
    }
}
