package dev.tidemark.internal.management;

import dev.tidemark.ThreadKind;
import dev.tidemark.VmThread;
import dev.tidemark.internal.cpu.Tasks;
import dev.tidemark.internal.cpu.ThreadKinds;
import dev.tidemark.internal.process.Connection;
import dev.tidemark.internal.runtime.JvmThreadNames;
import dev.tidemark.internal.runtime.hotspot.Control;
import dev.tidemark.internal.runtime.hotspot.structs.ThreadDump;
import dev.tidemark.internal.runtime.jmx.ThreadBeans;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Joins what JMX says of the Java threads with what the kernel says of every thread. */
final class ThreadLook {
    /** A stack of this many frames is deep enough to reach the one that took a lock. */
    static final int DEEP = 256;

    private final Connection connection;
    private final Resets resets;
    private final Map<Long, ThreadDump.DumpedThread> dumped = new HashMap<>();
    private final Map<Long, Tasks.TaskReading> byId = new HashMap<>();
    private final List<Tasks.TaskReading> tasks;

    /** The ids are those of all its Java threads. A thread dump, which walks every stack in one pause, is the last resort. */
    ThreadLook(Connection connection, Resets resets, long[] ids) {
        this.connection = connection;
        this.resets = resets;
        Control control = connection.control();
        connection.remap();
        List<ThreadDump.DumpedThread> entries = control.javaThreads()
                .map(threads -> threads.entries(ids, connection.process().threadNames()))
                .orElse(List.of());
        if (entries.isEmpty()) {
            control.attachClosed()
                    .ifPresent(reason -> connection.note(
                            "Java threads have no tid or CPU time, which need attaching: " + reason + "."));
            entries = control.attachClosed().isEmpty() ? control.threadDump() : List.of();
        }
        entries.forEach(entry -> dumped.put(entry.tid(), entry));
        tasks = new Tasks(connection.process()).read();
        for (Tasks.TaskReading task : tasks) {
            ThreadDump.DumpedThread entry = dumped.get(task.ownTid());
            if (entry != null && entry.id() != null) {
                byId.put(entry.id(), task);
            }
        }
    }

    /** Returns these Java threads, and after them every other thread of the process. */
    List<VmThread> all(List<VmThread> java) {
        List<VmThread> threads = new ArrayList<>(only(java));
        Set<Integer> listed =
                threads.stream().map(VmThread::tid).filter(Objects::nonNull).collect(Collectors.toSet());
        for (Tasks.TaskReading task : tasks) {
            ThreadDump.DumpedThread entry = dumped.get(task.ownTid());
            String name = entry == null || entry.name() == null ? JvmThreadNames.complete(task.name()) : entry.name();
            ThreadKind kind = ThreadKinds.of(
                    name, entry == null ? ThreadKind.NATIVE : entry.id() == null ? ThreadKind.VM : ThreadKind.JAVA);
            // Without a dump, a thread that is not plainly the JVM's may be one of the Java threads above.
            if (!listed.contains(task.tid()) && (!dumped.isEmpty() || ThreadKinds.internal(kind))) {
                threads.add(new VmThread(
                        name,
                        kind,
                        null,
                        task.tid(),
                        null,
                        false,
                        List.of(),
                        List.of(),
                        null,
                        null,
                        null,
                        null,
                        task.times().user(),
                        task.times().system(),
                        null));
            }
        }
        return List.copyOf(threads);
    }

    List<VmThread> only(List<VmThread> java) {
        Map<Long, Long> allocated = new ThreadBeans(connection.beans())
                .allocated(java.stream().mapToLong(ThreadLook::id).toArray());
        // Those who wait for a synchronizer know its owner, with no walk of the heap.
        Map<Long, Map<String, VmThread.Lock>> owned = new HashMap<>();
        for (VmThread thread : java) {
            if (thread.awaited() != null && thread.ownerId() != null) {
                owned.computeIfAbsent(thread.ownerId(), owner -> new LinkedHashMap<>())
                        .put(thread.awaited().name(), thread.awaited());
            }
        }
        return java.stream()
                .sorted(Comparator.comparingLong(ThreadLook::id))
                .map(thread ->
                        joined(thread, owned.getOrDefault(id(thread), new HashMap<>()), allocated.get(id(thread))))
                .toList();
    }

    private VmThread joined(VmThread thread, Map<String, VmThread.Lock> awaitedOfIt, @Nullable Long allocated) {
        Tasks.TaskReading task = byId.get(id(thread));
        thread.held().forEach(lock -> awaitedOfIt.remove(lock.name()));
        return new VmThread(
                thread.name(),
                thread.kind(),
                thread.id(),
                task == null ? null : task.tid(),
                thread.state(),
                thread.inNative(),
                thread.stack(),
                Stream.concat(thread.held().stream(), awaitedOfIt.values().stream())
                        .toList(),
                thread.awaited(),
                thread.ownerId(),
                thread.ownerName(),
                resets.apply(id(thread), Objects.requireNonNull(thread.contention())),
                task == null ? null : task.times().user(),
                task == null ? null : task.times().system(),
                allocated);
    }

    private static long id(VmThread thread) {
        return Objects.requireNonNull(thread.id());
    }
}
