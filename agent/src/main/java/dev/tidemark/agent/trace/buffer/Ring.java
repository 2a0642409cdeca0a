package dev.tidemark.agent.trace.buffer;

import dev.tidemark.internal.tracing.Template;
import dev.tidemark.internal.tracing.file.TraceLayout;
import java.lang.invoke.VarHandle;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** Mapped blocks that one thread at a time fills, round and round. It grows to its size as it is used. */
final class Ring {
    private static final int ROOM = TraceLayout.BLOCK - TraceLayout.BLOCK_HEADER;
    private static final int MAX_ARGUMENTS = ROOM - TraceLayout.RECORD_HEADER;

    /** Only a ring that threads share is locked. */
    final SpinLock lock = new SpinLock();

    final boolean ofExceptions;
    private final Store store;
    private final ByteBuffer map;
    private final int number;
    private final int mostBlocks;

    private int[] blocks = {};
    private int index = -1;
    private int sequence;
    private int base;
    private int used = ROOM;
    private long lastTime = Long.MIN_VALUE;
    private volatile boolean abandoned;

    Ring(Store store, ByteBuffer map, int number, long size, boolean ofExceptions) {
        this.store = store;
        this.map = map;
        this.number = number;
        this.mostBlocks = (int) Math.max(2, (size + TraceLayout.BLOCK - 1) / TraceLayout.BLOCK);
        this.ofExceptions = ofExceptions;
    }

    /** Marks the ring as free, since its thread has ended. Its records stay until another thread takes it. */
    void abandon() {
        abandoned = true;
    }

    boolean adopt() {
        boolean was = abandoned;
        abandoned = false;
        return was;
    }

    void write(PointLayout point, Caller caller, long time, boolean minimal) {
        int count = minimal ? 0 : point.kinds.length();
        int size = TraceLayout.RECORD_HEADER + (point.hasObjects ? measure(point, caller, count) : 8 * count);
        if (used + size > ROOM && !next(caller)) {
            return;
        }
        int at = begin(point, caller, time, size | (minimal ? 1 << 16 : 0));
        if (point.hasObjects) {
            putMixed(point, caller, count, at + TraceLayout.RECORD_HEADER);
        } else {
            for (int i = 0; i < count; i++) {
                map.putLong(at + TraceLayout.RECORD_HEADER + 8 * i, caller.numbers[i]);
            }
        }
        end(size);
    }

    /** Writes a record of one or two numbers. Returns false if its block has no room for two. */
    boolean writeNumbers(PointLayout point, Caller caller, int count, long first, long second) {
        if (used + TraceLayout.RECORD_HEADER + 16 > ROOM) {
            return false;
        }
        int size = TraceLayout.RECORD_HEADER + 8 * count;
        int at = begin(point, caller, System.nanoTime(), size);
        map.putLong(at + TraceLayout.RECORD_HEADER, first);
        if (count == 2) {
            map.putLong(at + TraceLayout.RECORD_HEADER + 8, second);
        }
        end(size);
        return true;
    }

    /** Writes a record's header, and returns where it starts. */
    private int begin(PointLayout point, Caller caller, long time, int sizeAndFlags) {
        // A thread may have waited for a shared ring since it read the clock.
        lastTime = Math.max(time, lastTime);
        int at = base + TraceLayout.BLOCK_HEADER + used;
        map.putLong(at, sizeAndFlags | ((long) point.key << 32));
        map.putLong(at + 8, lastTime);
        map.putLong(at + 16, caller.id);
        return at;
    }

    private void end(int size) {
        VarHandle.storeStoreFence();
        used += size;
        map.putInt(base, used);
    }

    /** A text is cut to what leaves each later argument room for a number and a few words. */
    private static int length(Caller caller, int index, int count, int sizeSoFar) {
        return Math.min(caller.text(index).length(), (MAX_ARGUMENTS - sizeSoFar - 2 - 130 * (count - index - 1)) / 2);
    }

    private static int measure(PointLayout point, Caller caller, int count) {
        int size = 0;
        for (int i = 0; i < count; i++) {
            size += point.kinds.charAt(i) == Template.TEXT ? 2 + 2 * length(caller, i, count, size) : 8;
        }
        return size;
    }

    private void putMixed(PointLayout point, Caller caller, int count, int start) {
        for (int i = 0, at = start; i < count; i++) {
            if (point.kinds.charAt(i) == Template.TEXT) {
                String text = caller.text(i);
                int length = length(caller, i, count, at - start);
                map.putChar(at, (char) length);
                for (int j = 0; j < length; j++) {
                    map.putChar(at + 2 + 2 * j, text.charAt(j));
                }
                at += 2 + 2 * length;
            } else {
                map.putLong(at, caller.numbers[i]);
                at += 8;
            }
        }
    }

    /** The order of these stores keeps the block readable wherever a kill falls. */
    private boolean next(Caller caller) {
        if (index >= 0) {
            store.filled(this, base, caller);
        }
        if (index + 1 == blocks.length && blocks.length < mostBlocks) {
            int block = store.reserve(blocks.length, caller);
            if (block != 0) {
                int[] more = Arrays.copyOf(blocks, blocks.length + 1);
                more[blocks.length] = block;
                blocks = more;
            }
        }
        if (blocks.length == 0) {
            return false;
        }
        index = (index + 1) % blocks.length;
        base = blocks[index];
        used = 0;
        map.putInt(base, 0);
        VarHandle.storeStoreFence();
        map.put(base + TraceLayout.KIND_AT, TraceLayout.LIVE)
                .put(base + TraceLayout.EXCEPTIONS_AT, (byte) (ofExceptions ? 1 : 0));
        map.putInt(base + TraceLayout.RING_AT, number).putInt(base + TraceLayout.SEQUENCE_AT, ++sequence);
        VarHandle.storeStoreFence();
        return true;
    }

    /** Copies its blocks for another thread. A block that is overwritten meanwhile is left out. */
    List<byte[]> copies(boolean onlyLast) {
        List<byte[]> copies = new ArrayList<>();
        for (int block : blocks) {
            int round = map.getInt(block + TraceLayout.SEQUENCE_AT);
            VarHandle.loadLoadFence();
            int filled = map.getInt(block);
            VarHandle.loadLoadFence();
            byte[] bytes = new byte[TraceLayout.BLOCK];
            map.get(block, bytes);
            VarHandle.loadLoadFence();
            if (filled > 0
                    && map.getInt(block) >= filled
                    && map.getInt(block + TraceLayout.SEQUENCE_AT) == round
                    && (!onlyLast || block == base)) {
                ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN).putInt(0, filled);
                copies.add(bytes);
            }
        }
        return copies;
    }
}
