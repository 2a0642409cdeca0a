package dev.tidemark.internal.replay.trace;

import java.time.Duration;
import java.time.Instant;
import java.util.List;

/**
 * What a malloc trace says of itself.
 *
 * @param headerBytes what NMT adds to each of HotSpot's blocks; 0 with NMT off
 * @param types NMT's, by number
 * @param owners by number
 */
public record MallocTrace(
        int pid,
        String name,
        String javaVersion,
        String allocator,
        Instant started,
        Duration duration,
        boolean fromStart,
        End end,
        long bytes,
        int headerBytes,
        List<String> types,
        List<String> owners) {
    public MallocTrace {
        types = List.copyOf(types);
        owners = List.copyOf(owners);
    }

    /** Why it ends. */
    public enum End {
        /** The process was killed, or is still running. */
        OPEN,
        STOPPED,
        EXITED,
        FULL,
        FAILED,
        TRUNCATED,
        DAMAGED;

        /** Whether it lacks a part of what was to be recorded. */
        public boolean isShort() {
            return this != OPEN && this != STOPPED && this != EXITED;
        }
    }

    /** Takes a trace's operations in time order. Each is of the thread that was last named. */
    public interface Operations {
        /** Stands for all threads that have ended, and yet free a last block or two. */
        int ENDED_THREADS = 0;

        /** {@code tid} is 0 unless the thread is new to the lane. */
        void thread(int number, int tid);

        void threadName(String name);

        void threadEnd();

        void time(long millis);

        void allocate(Call call, long address, long size, long usable, int owner, int type, int alignmentBits);

        void free(long address);

        /** A {@link Call#REALLOC} follows, at address 0 if it only freed, or else {@link #reallocFailed}. */
        void reallocFrom(long address);

        void reallocFailed(long address);

        void map(long address, long size, int owner, boolean writable);

        void unmap(long address, long size);

        void protect(long address, long size, boolean writable);
    }

    /** In the order of {@code enum how} in {@code plan.h}. */
    public enum Call {
        MALLOC,
        CALLOC,
        ALIGNED,
        REALLOC
    }
}
