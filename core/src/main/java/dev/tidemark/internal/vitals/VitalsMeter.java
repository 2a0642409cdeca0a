package dev.tidemark.internal.vitals;

import dev.tidemark.Counter;
import dev.tidemark.Usage;
import dev.tidemark.internal.base.Deadline;
import dev.tidemark.internal.base.Problem;
import dev.tidemark.internal.cpu.ThreadRegistry;
import dev.tidemark.internal.linux.Cgroup;
import dev.tidemark.internal.linux.Fields;
import dev.tidemark.internal.process.Connection;
import dev.tidemark.internal.runtime.HeapCounts;
import dev.tidemark.internal.runtime.hotspot.Control;
import dev.tidemark.internal.runtime.hotspot.CounterValues;
import dev.tidemark.internal.runtime.hotspot.PerfData;
import dev.tidemark.internal.runtime.jmx.MemoryBeans;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** Reads the figures that are cheap enough for every second. */
public final class VitalsMeter {
    private static final Duration BETWEEN_LOOKS_FOR_A_LIMIT = Duration.ofSeconds(10);

    private final Connection connection;
    private final CollectedLevel level = new CollectedLevel();
    private Deadline nextQuestion = Deadline.now();
    private Deadline nextCgroup = Deadline.now();
    private @Nullable Cgroup cgroup;

    public VitalsMeter(Connection connection) {
        this.connection = connection;
    }

    /** The cgroup as of the last reading. One with no limit is read only now and then, and is null in between. */
    public @Nullable Cgroup cgroup() {
        return cgroup;
    }

    /** The figures that only the JVM can give: its heap and its collections. */
    private record Inside(
            Vitals.@Nullable Heap heap,
            @Nullable Long collections,
            @Nullable Long millis) {
        static final Inside UNKNOWN = new Inside(null, null, null);
    }

    /** A JVM without counters is asked through JMX, but only if that was opened already to read its threads. */
    private Inside inside(Control control) {
        PerfData data = control.counters();
        Long used = data.usedHeap();
        if (!data.numbers().isEmpty()) {
            CounterValues counters = new CounterValues(data, control.major());
            HeapCounts counts = data.heapCounts();
            if (counts != null) {
                level.add(System.nanoTime() / 1_000_000, counts);
            }
            return new Inside(
                    used == null
                            ? null
                            : new Vitals.Heap(
                                    used,
                                    data.committedHeap(),
                                    data.maxHeap(),
                                    counts,
                                    level.live(),
                                    level.bytesPerSecond()),
                    counters.of(Counter.GC_COUNT),
                    counters.of(Counter.GC_TIME));
        }
        MemoryBeans beans = connection
                .openBeans()
                .filter(open -> nextQuestion.passed())
                .map(MemoryBeans::new)
                .orElse(null);
        try {
            if (beans != null) {
                Usage heap = beans.heap();
                return new Inside(
                        new Vitals.Heap(heap.used(), heap.committed(), heap.max(), null, null, null),
                        beans.pauses("CollectionCount"),
                        beans.pauses("CollectionTime"));
            }
        } catch (Problem hung) {
            nextQuestion = Deadline.after(ThreadRegistry.AFTER_FAILURE);
        }
        connection.note("The heap and GC are missing, since the JVM's counters are off or out of reach; 'tidemark vm "
                + connection.process().pid() + " pools' and 'gc' give them.");
        return Inside.UNKNOWN;
    }

    public Vitals read() {
        Fields status = connection.process().status();
        Long rss = status.number("VmRSS");
        if (rss == null) {
            throw connection.process().alive()
                    ? connection.whyNoControl()
                    : connection.process().ended();
        }
        cgroup = nextCgroup.passed() ? connection.cgroup().orElse(null) : null;
        if (cgroup != null && cgroup.ceiling() == null) {
            nextCgroup = Deadline.after(BETWEEN_LOOKS_FOR_A_LIMIT);
        }
        Inside inside = connection.findControl().map(this::inside).orElse(Inside.UNKNOWN);
        return new Vitals(
                rss,
                Math.max(rss, status.number("VmHWM", 0)),
                status.number("RssAnon", 0) + status.number("RssShmem", 0),
                cgroup == null || cgroup.ceiling() == null ? null : cgroup,
                inside.heap(),
                inside.collections(),
                inside.millis());
    }
}
