package dev.tidemark.internal.holders.dump;

import dev.tidemark.internal.holders.Holders;
import dev.tidemark.internal.tracker.Frame;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * What was read of a heap dump.
 *
 * @param threads by their serial numbers
 * @param nativeBlocks the capacity of each direct buffer that has memory of its own, by that memory's address
 * @param damage why the file was not read to its end, if it was not
 */
public record HeapDump(
        Instant time,
        DumpClasses classes,
        ObjectGraph graph,
        List<Root> roots,
        Map<Long, DumpThread> threads,
        NavigableMap<Long, Long> nativeBlocks,
        Holders.@Nullable Doubt damage) {
    public enum RootKind {
        LOCAL,
        JNI_GLOBAL,
        OTHER
    }

    /** A root of a thread has the index of its frame, or one that is past the stack's end. */
    public record Root(RootKind kind, long object, long thread, long frame) {}

    /** A thread, with its stack leaf first. */
    public record DumpThread(long object, String name, List<Frame> frames) {
        public DumpThread {
            frames = List.copyOf(frames);
        }
    }

    /** The JVM puts the error's constructor on top of the stack of the thread that ran out of memory. */
    public Optional<DumpThread> outOfMemory() {
        return threads.values().stream()
                .filter(thread -> !thread.frames.isEmpty()
                        && thread.frames.get(0).name().equals("java.lang.OutOfMemoryError.<init>"))
                .findFirst();
    }
}
