package dev.tidemark.internal.holders.walk;

import java.util.ArrayDeque;
import java.util.Deque;

/** Addresses that wait with their tags, first in and first out. It gives its memory back as it empties. */
final class EntryQueue {
    private static final int CHUNK = 1024;

    private final Deque<long[]> chunks = new ArrayDeque<>();
    private long[] head = new long[0];
    private long[] tail = head;
    private int read;
    private int written;
    private long size;
    private long address;
    private long tag;

    void add(long address, long tag) {
        if (written == tail.length) {
            tail = new long[CHUNK];
            chunks.add(tail);
            written = 0;
        }
        tail[written++] = address;
        tail[written++] = tag;
        size++;
    }

    /** Takes the oldest entry, if there is one, for {@link #address} and {@link #tag}. */
    boolean next() {
        if (size == 0) {
            return false;
        } else if (read == head.length) {
            head = chunks.remove();
            read = 0;
        }
        address = head[read++];
        tag = head[read++];
        size--;
        return true;
    }

    long address() {
        return address;
    }

    long tag() {
        return tag;
    }

    long size() {
        return size;
    }

    long footprint() {
        return 2L * Long.BYTES * size;
    }
}
