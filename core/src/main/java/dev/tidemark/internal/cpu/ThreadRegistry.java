package dev.tidemark.internal.cpu;

import dev.tidemark.ThreadKind;
import dev.tidemark.internal.base.Deadline;
import dev.tidemark.internal.base.Problem;
import dev.tidemark.internal.cpu.Tasks.TaskReading;
import dev.tidemark.internal.process.Connection;
import dev.tidemark.internal.runtime.JvmThreadNames;
import dev.tidemark.internal.runtime.KernelName;
import dev.tidemark.internal.runtime.hotspot.Control;
import dev.tidemark.internal.runtime.hotspot.JavaThreads;
import dev.tidemark.internal.runtime.hotspot.ThreadDump;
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
 * Who each thread is, and how much it has allocated. Only a thread that has run is looked at again.
 *
 * <p>The JVM's memory has both, and reading it costs the JVM nothing. Failing that, a thread dump gives the names, now
 * and then, and JMX the bytes.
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
    private Map<Integer, KnownThread> members = Map.of();
    private @Nullable Control control;
    private @Nullable JavaThreads memory;
    private Deadline nextList = now();
    private Deadline nextRemap = now();
    private Deadline nextDump = now();
    private Deadline nextQuestion = now();
    private boolean listed;
    private String failure = "";

    ThreadRegistry(Connection connection) {
        this.connection = connection;
    }

    private static Deadline now() {
        return Deadline.after(Duration.ZERO);
    }

    List<CpuSample.Task> describe(List<TaskReading> readings) {
        Map<Integer, KnownThread> current = new LinkedHashMap<>();
        for (TaskReading reading : readings) {
            KnownThread old = members.get(reading.tid());
            KnownThread member =
                    old != null && old.reading.started() == reading.started() ? old : new KnownThread(reading);
            member.kind = member.reading.name().equals(reading.name()) ? member.kind : null;
            member.reading = reading;
            member.samples++;
            current.put(reading.tid(), member);
        }
        members = current;
        Control found = connection.findControl().orElse(null);
        if (found == null) {
            connection.note("Full thread names and allocation are missing: "
                    + connection.whyNoControl().getMessage() + ".");
        } else {
            if (!found.equals(control)) {
                control = found;
                memory = found.javaThreads().orElse(null);
                nextList = now();
                members.values().forEach(member -> member.place = null);
            }
            if (memory != null) {
                readMemory(memory);
            }
            ask(found);
        }
        return members.values().stream().map(this::task).toList();
    }

    private void readMemory(JavaThreads threads) {
        threads.refresh();
        boolean list = nextList.passed()
                || members.values().stream().anyMatch(each -> each.place == null && each.samples <= YOUNG_SAMPLES);
        if (list) {
            list(threads);
        }
        for (KnownThread member : members.values()) {
            JavaThreads.ThreadAddress place = member.place;
            if (place == null || !(member.reading.ran() || member.allocated == null || (list && member.name == null))) {
                continue;
            }
            member.allocated = threads.allocated(place);
            if (member.allocated == null) {
                member.place = null;
                continue;
            }
            // Some servers rename a thread for each request. That matters only for one that does some work.
            if (member.name == null || member.reading.times().total() - member.totalWhenNamed > CpuSample.TICK_NANOS) {
                member.totalWhenNamed = member.reading.times().total();
                threads.name(place, member.reading.name()).ifPresent(name -> rename(member, name));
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
        for (KnownThread member : members.values()) {
            JavaThreads.ThreadAddress place = places.get(member.reading.ownTid());
            if (place != null && !place.equals(member.place)) {
                member.place = place;
                member.kind = null;
                // The first thread with a long name shows where names are, and the main thread comes before it.
                if (KernelName.of(member.reading.name()).mayBeCut()) {
                    threads.name(place, member.reading.name()).ifPresent(name -> rename(member, name));
                }
            }
        }
        listed = true;
        nextList = Deadline.after(BETWEEN_LISTS);
    }

    private static void rename(KnownThread member, String name) {
        member.kind = name.equals(member.name) ? member.kind : null;
        member.name = name;
    }

    private void ask(Control jvm) {
        boolean unnamed = members.values().stream()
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
                members.values().forEach(member -> member.allocated = null);
            }
        }
    }

    /** A JVM that is too old to name its threads leaves them all with the name of the program. */
    private boolean mayDiffer(KnownThread member) {
        KnownThread first = members.get(connection.process().pid());
        return KernelName.of(member.reading.name()).mayBeCut()
                || (first != null && first.reading.name().equals(member.reading.name()));
    }

    private void dump(Control jvm) {
        boolean first = members.values().stream().noneMatch(member -> member.dumped);
        long start = System.nanoTime();
        Map<Long, ThreadDump.DumpedThread> entries = new HashMap<>();
        jvm.threadDump().forEach(entry -> entries.put(entry.tid(), entry));
        // Attaching starts threads of its own, so the first dump is soon out of date.
        nextDump = first ? nextDump : restAfter(start, BETWEEN_DUMPS);
        for (KnownThread member : members.values()) {
            ThreadDump.DumpedThread entry = entries.get(member.reading.ownTid());
            member.dumped = true;
            member.kind = null;
            if (entry != null) {
                member.id = entry.id();
                member.name = entry.name() == null ? member.name : entry.name();
            }
        }
    }

    private void askAllocated() {
        List<KnownThread> changed = members.values().stream()
                .filter(each -> each.id != null && (each.reading.ran() || each.allocated == null))
                .toList();
        if (!changed.isEmpty()) {
            Map<Long, Long> bytes = new ThreadBeans(connection.beans())
                    .allocated(changed.stream()
                            .mapToLong(each -> Objects.requireNonNull(each.id))
                            .toArray());
            changed.forEach(member -> member.allocated = bytes.get(member.id));
        }
    }

    private static Deadline restAfter(long startNanos, Duration least) {
        return Deadline.after(Duration.ofNanos(Math.max(least.toNanos(), REST * (System.nanoTime() - startNanos))));
    }

    private CpuSample.Task task(KnownThread member) {
        TaskReading reading = member.reading;
        String name = member.name != null ? member.name : JvmThreadNames.complete(reading.name());
        if (member.kind == null) {
            boolean java = member.place != null || member.id != null;
            boolean ruledOut = control == null || memory != null || member.dumped;
            member.kind = ThreadKinds.of(name, java || !ruledOut ? ThreadKind.JAVA : ThreadKind.NATIVE);
        }
        return new CpuSample.Task(
                reading.tid(),
                reading.started(),
                name,
                member.kind,
                reading.times(),
                member.kind == ThreadKind.JAVA ? member.allocated : null);
    }
}
