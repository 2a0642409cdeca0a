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

    /** Copies all the ints to the buffer, and empties the list. */
    void drainTo(IntBuffer buffer) {
        buffer.put(values, 0, size);
        size = 0;
    }
}
