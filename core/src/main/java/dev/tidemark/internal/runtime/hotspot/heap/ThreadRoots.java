package dev.tidemark.internal.runtime.hotspot.heap;

import dev.tidemark.internal.base.Sizes;
import dev.tidemark.internal.runtime.hotspot.structs.Flags;
import dev.tidemark.internal.runtime.hotspot.structs.JavaThreads;
import dev.tidemark.internal.runtime.hotspot.structs.VmStructs;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.function.LongConsumer;

/** The platform threads of a JVM, and where each one keeps references. */
public final class ThreadRoots {
    private static final long MAX_STACK = Sizes.GIB;
    private static final long MAX_SEARCHED = 256 * Sizes.KIB;
    private static final int IN_JAVA = 8;
    private static final int IN_TRANSITION = 1;

    private final JavaHeap heap;
    private final VmStructs structs;
    private final Metadata metadata;
    private final Flags flags;
    private final JavaFrames frames;

    /**
     * A thread that is alive.
     *
     * @param tid as the JVM itself sees it
     * @param address of HotSpot's {@code JavaThread}
     */
    public record LiveThread(long tid, long address, String name) {}

    /** A part of a stack, any word of which may be a reference. {@code method} is empty if it is not known. */
    public record StackRange(long start, long end, String method) {}

    public ThreadRoots(JavaHeap heap, Flags flags) {
        this.heap = heap;
        this.structs = heap.structs();
        this.metadata = heap.metadata();
        this.flags = flags;
        this.frames = new JavaFrames(heap);
    }

    public List<LiveThread> list() {
        structs.reader().forget();
        List<LiveThread> threads = new ArrayList<>();
        new JavaThreads(structs, flags)
                .list()
                .forEach((tid, thread) -> threads.add(new LiveThread(
                        tid, thread.address(), heap.threadName(object(thread.address(), "JavaThread::_threadObj")))));
        return threads;
    }

    /** Its {@code Thread} object, or 0. */
    public long object(LiveThread thread) {
        return object(thread.address(), "JavaThread::_threadObj");
    }

    /** The virtual thread that it carries, its own object, or 0. */
    public long carried(LiveThread thread) {
        return object(thread.address(), "JavaThread::_vthread");
    }

    private long object(long thread, String field) {
        // The JDKs that keep a linked list hold the object itself, and later ones a handle to it.
        long value = metadata.word(thread, field);
        long object = structs.has("Threads::_thread_list") ? value : heap.root(value);
        return heap.contains(object) ? heap.forwardee(object) : 0;
    }

    /**
     * Its frames, innermost first. A thread that is running Java code has told nobody where they are, so all of its stack counts.
     *
     * @param stackPointer where the stack ends if the thread is stopped, and otherwise 0
     */
    public List<StackRange> stack(LiveThread thread, long stackPointer) {
        long anchor = structs.address(thread.address(), "JavaThread::_anchor");
        // The thread may leave or enter Java code at any moment, so its state is read both before and after its anchor.
        boolean ranJava = runsJava(thread);
        heap.memory().forget(anchor);
        long base = metadata.word(thread.address(), "JavaThread::_stack_base");
        long limit = stackLimit(thread);
        long last = metadata.word(anchor, "JavaFrameAnchor::_last_Java_sp");
        if (last > limit && last < base) {
            return frames.from(anchor, base);
        } else if (!ranJava && !runsJava(thread)) {
            return List.of();
        }
        return List.of(
                new StackRange(stackPointer > limit && stackPointer < base ? stackPointer & -8 : limit, base, ""));
    }

    private boolean runsJava(LiveThread thread) {
        heap.memory().forget(structs.address(thread.address(), "JavaThread::_thread_state"));
        return (metadata.int32(thread.address(), "JavaThread::_thread_state") & ~IN_TRANSITION) == IN_JAVA;
    }

    /** The lowest address of its stack. */
    public long stackLimit(LiveThread thread) {
        return metadata.word(thread.address(), "JavaThread::_stack_base")
                - Math.max(0, Math.min(MAX_STACK, metadata.word(thread.address(), "JavaThread::_stack_size")));
    }

    /** Gives the slot of each local reference that native code holds on this thread. */
    public void localHandles(LiveThread thread, LongConsumer slot) {
        localBlocks(thread.address(), true).forEach(first -> JniHandles.inBlocks(heap, first, slot));
    }

    /**
     * The first block of each list of local references that a thread has. A call from native code into Java puts its caller's list
     * aside, in a record on the stack that starts with the thread and that list. Those are left out unless {@code aside} is set.
     */
    public Set<Long> localBlocks(long thread, boolean aside) {
        Set<Long> blocks = new LinkedHashSet<>();
        blocks.add(metadata.word(thread, metadata.either("JavaThread::_active_handles", "Thread::_active_handles")));
        long base = metadata.word(thread, "JavaThread::_stack_base");
        long last = metadata.word(structs.address(thread, "JavaThread::_anchor"), "JavaFrameAnchor::_last_Java_sp");
        // Native code that calls Java lies near the base of the stack, so a thread that has not said where its stack
        // ends is searched there.
        long from = Math.max(
                last > 0 && last < base ? last & -8 : 0,
                base - Math.min(MAX_SEARCHED, metadata.word(thread, "JavaThread::_stack_size")));
        for (long at = base - 2 * Long.BYTES;
                aside && at >= from && heap.memory().resident(at);
                at -= Long.BYTES) {
            if (heap.memory().word(at) == thread
                    && JniHandles.isLocalBlock(heap, heap.memory().word(at + Long.BYTES))) {
                blocks.add(heap.memory().word(at + Long.BYTES));
            }
        }
        return blocks;
    }
}
