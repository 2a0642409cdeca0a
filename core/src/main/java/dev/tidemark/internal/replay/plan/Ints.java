package dev.tidemark.internal.replay.plan;

import java.nio.IntBuffer;
import java.util.Arrays;

/** A list of ints that grows. */
final class Ints {
    private int[] values = new int[16];
    private int size;

    void add(int value) {
        if (size == values.length) {
            values = Arrays.copyOf(values, 2 * size);
        }
        values[size++] = value;
    }

    int size() {
        return size;
    }

    int removeLast() {
        return values[--size];
    }

    /** Copies them all, and is then empty. */
    void drainTo(IntBuffer buffer) {
        buffer.put(values, 0, size);
        size = 0;
    }
}
