package dev.tidemark.internal.runtime.hotspot.structs;

import static dev.tidemark.internal.base.Sizes.GIB;
import static dev.tidemark.internal.image.Pages.PAGE;

import dev.tidemark.internal.image.MemoryReader;
import dev.tidemark.internal.runtime.KernelName;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/** The JVM's list of Java threads, and what each one's structure says, read from its memory with no pause. */
public final class JavaThreads {
    private static final int MAX_THREADS = 100_000;

    private final VmStructs structs;
    private final MemoryReader reader;
    private final ThreadNames names;
    private final String osThread;
    private final Offsets offsets;

    public JavaThreads(VmStructs structs, Flags flags) {
        this.structs = structs;
        this.reader = structs.reader();
        this.names = new ThreadNames(structs, flags);
        this.osThread = structs.has("Thread::_osthread") ? "Thread::_osthread" : "JavaThread::_osthread";
        this.offsets = Offsets.of(structs, osThread);
    }

    /** Makes the next reads see the JVM as it is now. */
    public void refresh() {
        reader.forget();
    }

    /** Where a thread's structure is, and a pointer in it by which to tell whether it is still that thread's. */
    public record ThreadAddress(long address, long osThread) {}

    /** Each thread's address, by the id that the JVM sees, oldest first. */
    public Map<Long, ThreadAddress> list() {
        Map<Long, ThreadAddress> places = new LinkedHashMap<>();
        addresses()
                .forEach(thread -> places.put(tid(thread), new ThreadAddress(thread, structs.word(thread, osThread))));
        return places;
    }

    /** The addresses of those that have ended while they were attached. The stack of such a thread is unmapped, or has gone to another thread. */
    public List<Long> ended() {
        Set<Long> stacks = new HashSet<>();
        return addresses().stream()
                .filter(thread -> {
                    long base = structs.word(thread, "JavaThread::_stack_base");
                    return base != 0 && (!stacks.add(base) || reader.space().at(base - 1) == null);
                })
                .toList();
    }

    /** The addresses of all the threads' structures, oldest first. */
    public List<Long> addresses() {
        Set<Long> linked = new LinkedHashSet<>();
        long next = structs.word("Threads::_thread_list");
        while (next != 0 && linked.size() < MAX_THREADS && linked.add(next)) {
            next = structs.word(next, "JavaThread::_next");
        }
        List<Long> threads = new ArrayList<>(linked);
        Collections.reverse(threads);
        long list = structs.word("ThreadsSMRSupport::_java_thread_list");
        int length = Math.min(MAX_THREADS, reader.int32(structs.address(list, "ThreadsList::_length")));
        long array = structs.word(list, "ThreadsList::_threads");
        for (int i = 0; i < length; i++) {
            threads.add(reader.word(array + 8L * i));
        }
        return threads;
    }

    /**
     * What a thread dump would say of the Java threads; none if the heap cannot be read. A thread's id is in that field of its
     * {@code Thread} object which has nearly all the known ids.
     */
    public List<ThreadDump.DumpedThread> entries(long[] ids, Map<Long, String> kernelNames) {
        refresh();
        Set<Long> known = LongStream.of(ids).boxed().collect(Collectors.toSet());
        Map<Long, ThreadAddress> places = list();
        long[] objects = places.values().stream()
                .mapToLong(place -> names.object(place.address()))
                .toArray();
        for (int offset = Long.BYTES; offset < ThreadNames.MAX_FIELD; offset += Long.BYTES) {
            int field = offset;
            long found = LongStream.of(objects)
                    .map(object -> reader.word(object + field))
                    .distinct()
                    .filter(known::contains)
                    .count();
            if (found > ids.length * 0.9) {
                Map<Long, String> full = cutNames(kernelNames);
                return places.entrySet().stream()
                        .map(each -> new ThreadDump.DumpedThread(
                                each.getKey(),
                                reader.word(names.object(each.getValue().address()) + field),
                                full.get(each.getKey())))
                        .toList();
            }
        }
        return List.of();
    }

    private long tid(long thread) {
        return reader.int32(structs.address(structs.word(thread, osThread), "OSThread::_thread_id"));
    }

    /**
     * The full names of those threads whose name the kernel has cut. The oldest threads go first, since they are the
     * surest to show the layout: nobody renames them.
     */
    public Map<Long, String> cutNames(Map<Long, String> kernelNames) {
        Map<Long, String> full = new HashMap<>();
        list().forEach((tid, thread) -> {
            KernelName kept = KernelName.of(kernelNames.getOrDefault(tid, ""));
            if (kept.mayBeCut()) {
                names.completed(thread.address(), kept).ifPresent(name -> full.put(tid, name));
            }
        });
        return full;
    }

    /**
     * The result is empty until a thread with a long name has shown the layout, and always under ZGC, whose heap is
     * never read.
     */
    public Optional<String> name(ThreadAddress thread, String kernelName) {
        return names.completed(thread.address(), KernelName.of(kernelName)).or(() -> names.renamed(thread.address()));
    }

    /**
     * The bytes that a thread has allocated, as the JVM counts them: the buffers that it has filled, and what it has
     * used of its present one. The result is null if the structure is no longer the thread's. The address is known to
     * be mapped data, so one read past the cache will do.
     */
    public @Nullable Long allocated(ThreadAddress thread) {
        ByteBuffer fields = reader.scratch().clear().limit(offsets.size());
        if (offsets.size() == 0
                || thread.osThread() == 0
                || reader.raw().read(thread.address(), fields) < offsets.size()
                || fields.getLong(offsets.osThread()) != thread.osThread()) {
            return null;
        }
        long start = fields.getLong(offsets.start());
        long used = fields.getLong(offsets.top()) - start;
        // The thread may be in the middle of changing buffers.
        boolean whole = start != 0 && used > 0 && used < GIB;
        return Math.max(0, fields.getLong(offsets.allocated()) + (whole ? used : 0));
    }

    /**
     * The offsets of fields within a thread's structure. The size covers them all, and is 0 if one is missing or makes
     * no sense.
     */
    private record Offsets(int osThread, int allocated, int start, int top, int size) {
        static Offsets of(VmStructs structs, String osThread) {
            long buffer = structs.address(0, "Thread::_tlab");
            int[] at = LongStream.of(
                            structs.address(0, osThread),
                            structs.address(0, "Thread::_allocated_bytes"),
                            structs.address(buffer, "ThreadLocalAllocBuffer::_start"),
                            structs.address(buffer, "ThreadLocalAllocBuffer::_top"))
                    .filter(offset -> offset > 0 && offset < PAGE)
                    .mapToInt(offset -> (int) offset)
                    .toArray();
            return at.length < 4
                    ? new Offsets(0, 0, 0, 0, 0)
                    : new Offsets(
                            at[0], at[1], at[2], at[3], IntStream.of(at).max().orElseThrow() + Long.BYTES);
        }
    }
}
