package dev.tidemark.internal.hotspot;

import static dev.tidemark.internal.model.Sizes.GIB;

import dev.tidemark.internal.linux.Peek;
import dev.tidemark.internal.model.Names;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The JVM's list of Java threads, and what each one's structure says, read from its memory with no pause. */
public final class JavaThreads {
    private static final int MAX_THREADS = 100_000;

    private final VmStructs structs;
    private final Peek peek;
    private final ThreadNames names;
    private final String osThread;

    JavaThreads(VmStructs structs, Flags flags) {
        this.structs = structs;
        this.peek = structs.peek();
        this.names = new ThreadNames(structs, flags);
        this.osThread = structs.has("Thread::_osthread") ? "Thread::_osthread" : "JavaThread::_osthread";
    }

    /** Makes the next reads see the JVM as it is now. */
    public void refresh() {
        peek.forget();
    }

    /** The address of each thread's structure, by the id that the JVM sees, oldest first. */
    public Map<Long, Long> list() {
        Set<Long> linked = new LinkedHashSet<>();
        long next = structs.word("Threads::_thread_list");
        while (next != 0 && linked.size() < MAX_THREADS && linked.add(next)) {
            next = structs.word(next, "JavaThread::_next");
        }
        List<Long> threads = new ArrayList<>(linked);
        Collections.reverse(threads);
        long list = structs.word("ThreadsSMRSupport::_java_thread_list");
        int length = Math.min(MAX_THREADS, peek.int32(structs.address(list, "ThreadsList::_length")));
        long array = structs.word(list, "ThreadsList::_threads");
        for (int i = 0; i < length; i++) {
            threads.add(peek.word(array + 8L * i));
        }
        Map<Long, Long> addresses = new LinkedHashMap<>();
        threads.forEach(thread -> addresses.put(tid(thread), thread));
        return addresses;
    }

    /** The structure of a thread that has gone may be another's by now, so ask this before trusting an old address. */
    public long tid(long thread) {
        return peek.int32(structs.address(structs.word(thread, osThread), "OSThread::_thread_id"));
    }

    /**
     * The full names of those threads whose name the kernel has cut. The oldest threads go first, since they are the
     * surest to show the layout: nobody renames them.
     */
    Map<Long, String> cutNames(Map<Long, String> kernelNames) {
        Map<Long, String> full = new HashMap<>();
        list().forEach((tid, thread) -> {
            String start = kernelNames.getOrDefault(tid, "");
            if (Names.mayBeCut(start)) {
                names.completed(thread, start).ifPresent(name -> full.put(tid, name));
            }
        });
        return full;
    }

    /** Empty until a thread with a long name has shown the layout, and always under ZGC, whose heap is never read. */
    public Optional<String> name(long thread, String kernelName) {
        return names.completed(thread, kernelName).or(() -> names.renamed(thread));
    }

    /** As the JVM counts it: the buffers that the thread has filled, and what it has used of its present one. */
    public @Nullable Long allocated(long thread) {
        if (!structs.has("Thread::_allocated_bytes")) {
            return null;
        }
        long buffer = structs.address(thread, "Thread::_tlab");
        long start = structs.word(buffer, "ThreadLocalAllocBuffer::_start");
        long used = structs.word(buffer, "ThreadLocalAllocBuffer::_top") - start;
        // The thread may be in the middle of changing buffers.
        boolean whole = start != 0 && used > 0 && used < GIB;
        return Math.max(0, structs.word(thread, "Thread::_allocated_bytes") + (whole ? used : 0));
    }
}
