package dev.tidemark.internal.cpu;

import dev.tidemark.ThreadKind;
import dev.tidemark.internal.base.Deadline;
import dev.tidemark.internal.base.Problem;
import dev.tidemark.internal.cpu.Tasks.TaskReading;
import dev.tidemark.internal.process.Connection;
import dev.tidemark.internal.runtime.JvmThreadNames;
import dev.tidemark.internal.runtime.KernelName;
import dev.tidemark.internal.runtime.hotspot.Control;
import dev.tidemark.internal.runtime.hotspot.structs.JavaThreads;
import dev.tidemark.internal.runtime.hotspot.structs.ThreadDump;
import dev.tidemark.internal.runtime.jmx.ThreadBeans;
import java.time.Duration;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Finds each thread's full name, its kind, and how much it has allocated. Only a thread that has run is looked at
 * again.
 *
 * <p>The JVM's memory has all three, and reading it costs the JVM nothing. Failing that, a thread dump gives the names,
 * now and then, and JMX the bytes.
 */
public final class ThreadRegistry {
    private static final Duration BETWEEN_LISTS = Duration.ofSeconds(10);
    private static final Duration BETWEEN_DUMPS = Duration.ofSeconds(5);
    public static final Duration AFTER_FAILURE = Duration.ofSeconds(30);

    /** Costly work is put off for this many times as long as it took. */
    private static final int REST = 200;

    /** A thread is in the kernel's list a moment before it is in the JVM's. */
    private static final int YOUNG_SAMPLES = 2;

    private static final class KnownThread {
        private TaskReading reading;
        private int samples;
        private JavaThreads.@Nullable ThreadAddress place;
        private @Nullable Long id;
        private @Nullable String name;
        private @Nullable ThreadKind kind;
        private @Nullable Long allocated;
        private long totalWhenNamed;
        private boolean dumped;

        KnownThread(TaskReading reading) {
            this.reading = reading;
        }
    }

    private final Connection connection;
    private Map<Integer, KnownThread> known = Map.of();
    private @Nullable Control control;
    private @Nullable JavaThreads memory;
    private Deadline nextList = Deadline.now();
    private Deadline nextRemap = Deadline.now();
    private Deadline nextDump = Deadline.now();
    private Deadline nextQuestion = Deadline.now();
    private boolean listed;
    private String failure = "";

    ThreadRegistry(Connection connection) {
        this.connection = connection;
    }

    List<CpuSample.Task> describe(List<TaskReading> readings) {
        Map<Integer, KnownThread> current = new LinkedHashMap<>();
        for (TaskReading reading : readings) {
            KnownThread old = known.get(reading.tid());
            KnownThread thread =
                    old != null && old.reading.started() == reading.started() ? old : new KnownThread(reading);
            thread.kind = thread.reading.name().equals(reading.name()) ? thread.kind : null;
            thread.reading = reading;
            thread.samples++;
            current.put(reading.tid(), thread);
        }
        known = current;
        Control found = connection.findControl().orElse(null);
        if (found == null) {
            connection.note("Full thread names and allocation are missing: "
                    + connection.whyNoControl().getMessage() + ".");
        } else {
            if (!found.equals(control)) {
                control = found;
                memory = found.javaThreads().orElse(null);
                nextList = Deadline.now();
                known.values().forEach(thread -> thread.place = null);
            }
            if (memory != null) {
                readMemory(memory);
            }
            ask(found);
        }
        return known.values().stream().map(this::task).toList();
    }

    private void readMemory(JavaThreads threads) {
        threads.refresh();
        boolean list = nextList.passed()
                || known.values().stream().anyMatch(each -> each.place == null && each.samples <= YOUNG_SAMPLES);
        if (list) {
            list(threads);
        }
        for (KnownThread thread : known.values()) {
            JavaThreads.ThreadAddress place = thread.place;
            if (place == null || !(thread.reading.ran() || thread.allocated == null || (list && thread.name == null))) {
                continue;
            }
            thread.allocated = threads.allocated(place);
            if (thread.allocated == null) {
                thread.place = null;
                continue;
            }
            // Some servers rename a thread for each request. That matters only for one that does some work.
            if (thread.name == null || thread.reading.times().total() - thread.totalWhenNamed > CpuSample.TICK_NANOS) {
                thread.totalWhenNamed = thread.reading.times().total();
                threads.name(place, thread.reading.name()).ifPresent(name -> rename(thread, name));
            }
        }
    }

    private void list(JavaThreads threads) {
        if (nextRemap.passed()) {
            long start = System.nanoTime();
            connection.remap();
            nextRemap = listed ? restAfter(start, Duration.ZERO) : nextRemap;
        }
        Map<Long, JavaThreads.ThreadAddress> places = threads.list();
        for (KnownThread thread : known.values()) {
            JavaThreads.ThreadAddress place = places.get(thread.reading.ownTid());
            if (place != null && !place.equals(thread.place)) {
                thread.place = place;
                thread.kind = null;
                // The first thread with a long name shows where names are, and the main thread comes before it.
                if (KernelName.of(thread.reading.name()).mayBeCut()) {
                    threads.name(place, thread.reading.name()).ifPresent(name -> rename(thread, name));
                }
            }
        }
        listed = true;
        nextList = Deadline.after(BETWEEN_LISTS);
    }

    private static void rename(KnownThread thread, String name) {
        thread.kind = name.equals(thread.name) ? thread.kind : null;
        thread.name = name;
    }

    private void ask(Control jvm) {
        boolean unnamed = known.values().stream()
                .anyMatch(each -> !each.dumped
                        && each.name == null
                        && (memory == null || (each.place != null && mayDiffer(each))));
        if (!nextQuestion.passed() || (memory != null && !unnamed)) {
            return;
        }
        long start = System.nanoTime();
        connection.retract(failure);
        try {
            if (unnamed && nextDump.passed()) {
                dump(jvm);
            }
            if (memory == null) {
                askAllocated();
            }
        } catch (Problem problem) {
            failure = (memory == null ? "Allocation or full thread names" : "Full thread names") + " are missing: "
                    + problem.getMessage() + ".";
            connection.note(failure);
            // A refusal costs nothing, but a wait for a hung JVM holds up all the other figures.
            nextQuestion = Deadline.after(
                    Collections.min(List.of(AFTER_FAILURE, Duration.ofNanos(REST * (System.nanoTime() - start)))));
            if (memory == null) {
                known.values().forEach(thread -> thread.allocated = null);
            }
        }
    }

    /** A JVM that is too old to name its threads leaves them all with the name of the program. */
    private boolean mayDiffer(KnownThread thread) {
        KnownThread first = known.get(connection.process().pid());
        return KernelName.of(thread.reading.name()).mayBeCut()
                || (first != null && first.reading.name().equals(thread.reading.name()));
    }

    private void dump(Control jvm) {
        boolean first = known.values().stream().noneMatch(thread -> thread.dumped);
        long start = System.nanoTime();
        Map<Long, ThreadDump.DumpedThread> entries = new HashMap<>();
        jvm.threadDump().forEach(entry -> entries.put(entry.tid(), entry));
        // Attaching starts threads of its own, so the first dump is soon out of date.
        nextDump = first ? nextDump : restAfter(start, BETWEEN_DUMPS);
        for (KnownThread thread : known.values()) {
            ThreadDump.DumpedThread entry = entries.get(thread.reading.ownTid());
            thread.dumped = true;
            thread.kind = null;
            if (entry != null) {
                thread.id = entry.id();
                thread.name = entry.name() == null ? thread.name : entry.name();
            }
        }
    }

    private void askAllocated() {
        List<KnownThread> changed = known.values().stream()
                .filter(each -> each.id != null && (each.reading.ran() || each.allocated == null))
                .toList();
        if (!changed.isEmpty()) {
            Map<Long, Long> bytes = new ThreadBeans(connection.beans())
                    .allocated(changed.stream()
                            .mapToLong(each -> Objects.requireNonNull(each.id))
                            .toArray());
            changed.forEach(thread -> thread.allocated = bytes.get(thread.id));
        }
    }

    private static Deadline restAfter(long startNanos, Duration least) {
        return Deadline.after(Duration.ofNanos(Math.max(least.toNanos(), REST * (System.nanoTime() - startNanos))));
    }

    private CpuSample.Task task(KnownThread thread) {
        TaskReading reading = thread.reading;
        String name = thread.name != null ? thread.name : JvmThreadNames.complete(reading.name());
        if (thread.kind == null) {
            boolean java = thread.place != null || thread.id != null;
            boolean ruledOut = control == null || memory != null || thread.dumped;
            thread.kind = ThreadKinds.of(name, java || !ruledOut ? ThreadKind.JAVA : ThreadKind.NATIVE);
        }
        return new CpuSample.Task(
                reading.tid(),
                reading.started(),
                name,
                thread.kind,
                reading.times(),
                thread.kind == ThreadKind.JAVA ? thread.allocated : null);
    }
}
