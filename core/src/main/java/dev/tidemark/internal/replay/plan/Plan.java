package dev.tidemark.internal.replay.plan;

import static dev.tidemark.internal.base.Sizes.KIB;
import static dev.tidemark.internal.base.Sizes.MIB;

import dev.tidemark.internal.base.Problem;
import dev.tidemark.internal.base.Sizes;
import dev.tidemark.internal.replay.trace.MallocTrace;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.IntBuffer;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.function.Consumer;

/** Writes the plan that {@code plan.h} defines, and hands out its slots and workers. */
public final class Plan {
    public static final int HEADER = 8;

    /** The most blocks that can be live at once. */
    static final int MAX_SLOTS = 1 << 28;

    private static final int MAX_WORKERS = 4096;
    private static final int ROW_BITS = 9;
    private static final int SMALL_SIZE = 1 << 23;
    private static final int WINDOW_WORDS = 1 << 18;

    // Within a window threads keep no order but that of each block's life, so these bound how far one can run ahead.
    private static final int WINDOW_OPERATIONS = 16_384;
    private static final long WINDOW_BYTES = 2 * MIB;
    private static final long WINDOW_MILLIS = 20;

    private final Consumer<ByteBuffer> out;
    private final ByteBuffer window =
            ByteBuffer.allocateDirect(4 * WINDOW_WORDS).order(ByteOrder.nativeOrder());
    private final Worker main = new Worker(0);
    private final Deque<Worker> idle = new ArrayDeque<>();
    private final List<Worker> active = new ArrayList<>();
    private final Ints freeSlots = new Ints();
    private final Ints freedInWindow = new Ints();
    private int workers = 1;
    private int slots;
    private int operations;
    private long bytes;
    private long millis;
    private boolean anyEnded;

    /** A thread of the player. */
    static final class Worker {
        private final int number;
        private final Ints words = new Ints();
        private boolean active;
        private boolean ends;

        private Worker(int number) {
            this.number = number;
        }
    }

    /** {@code out} gets the windows, which go after the header. */
    public Plan(Consumer<ByteBuffer> out) {
        this.out = out;
    }

    /** Makes the header. Call it once all windows are written. */
    public ByteBuffer header() {
        return ByteBuffer.allocate(HEADER)
                .order(ByteOrder.nativeOrder())
                .putInt(slots)
                .putInt(workers)
                .flip();
    }

    /** The memory that the player needs for itself. */
    public long memory() {
        return 8L * slots + 16 * KIB * workers + 4 * WINDOW_WORDS;
    }

    Worker main() {
        return main;
    }

    /** Returns the worker for a thread that starts now. Past the limit, the main thread does its work. */
    Worker takeWorker() {
        if (anyEnded) {
            flush();
        }
        return !idle.isEmpty() ? idle.pop() : workers < MAX_WORKERS ? new Worker(workers++) : main;
    }

    void releaseWorker(Worker worker) {
        if (worker != main) {
            activate(worker);
            worker.ends = true;
            anyEnded = true;
        }
    }

    void time(long now) {
        if (now - millis >= WINDOW_MILLIS) {
            flush();
            millis = now;
        }
    }

    int newSlot() {
        if (freeSlots.size() == 0 && slots == MAX_SLOTS) {
            throw new Problem(
                    "the trace has more than " + Sizes.count(MAX_SLOTS) + " live blocks", "record a smaller load");
        }
        return freeSlots.size() > 0 ? freeSlots.removeLast() : slots++;
    }

    void free(Worker worker, int slot) {
        worker.words.add(slot << 2);
        freedInWindow.add(slot);
        added(worker, 0);
    }

    void allocate(Worker worker, int slot, int row, MallocTrace.Call call, long size, int alignmentBits) {
        if (call == MallocTrace.Call.MALLOC && size < SMALL_SIZE) {
            worker.words.add(slot << 2 | 1);
            worker.words.add((int) size << ROW_BITS | row);
        } else {
            // posix_memalign takes no less than a pointer's size.
            other(worker, slot, row, call, Math.max(3, alignmentBits), size, 0);
        }
        added(worker, size);
    }

    void reallocate(Worker worker, int slot, int row, long size, int oldSlot, long oldSize) {
        // Allocators differ on whether a size of 0 frees.
        other(worker, slot, row, MallocTrace.Call.REALLOC, oldSlot, Math.max(1, size), oldSize);
        freedInWindow.add(oldSlot);
        added(worker, Math.max(0, size - oldSize));
    }

    @SuppressWarnings("EnumOrdinal")
    private static void other(
            Worker worker, int slot, int row, MallocTrace.Call call, int argument, long size, long kept) {
        for (long word :
                new long[] {(long) slot << 2 | 2, call.ordinal(), row, argument, size, size >> 32, kept, kept >> 32}) {
            worker.words.add((int) word);
        }
    }

    private void activate(Worker worker) {
        if (!worker.active) {
            worker.active = true;
            active.add(worker);
        }
    }

    private void added(Worker worker, long size) {
        activate(worker);
        bytes += size;
        if (++operations == WINDOW_OPERATIONS || bytes >= WINDOW_BYTES) {
            flush();
        }
    }

    void flush() {
        if (active.isEmpty()) {
            return;
        }
        IntBuffer words = window.clear().asIntBuffer();
        words.put(0).put(active.size()).put((int) Math.min(millis, Integer.MAX_VALUE));
        for (Worker worker : active) {
            words.put(worker.number).put(worker.words.size()).put(worker.ends ? 1 : 0);
            worker.words.drainTo(words);
            if (worker.ends) {
                idle.push(worker);
            }
            worker.active = false;
            worker.ends = false;
        }
        words.put(0, words.position() - 3);
        out.accept(window.limit(4 * words.position()));
        while (freedInWindow.size() > 0) {
            freeSlots.add(freedInWindow.removeLast());
        }
        active.clear();
        operations = 0;
        bytes = 0;
        anyEnded = false;
    }
}
