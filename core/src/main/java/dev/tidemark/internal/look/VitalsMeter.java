package dev.tidemark.internal.look;

import dev.tidemark.Counter;
import dev.tidemark.Usage;
import dev.tidemark.internal.hotspot.Control;
import dev.tidemark.internal.hotspot.CounterValues;
import dev.tidemark.internal.hotspot.PerfData;
import dev.tidemark.internal.jmx.MemoryBeans;
import dev.tidemark.internal.linux.Fields;
import dev.tidemark.internal.model.Cgroup;
import dev.tidemark.internal.model.Deadline;
import dev.tidemark.internal.model.Problem;
import dev.tidemark.internal.model.Vitals;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** Reads the figures that are cheap enough for every second. */
final class VitalsMeter {
    private static final Duration BETWEEN_LOOKS_FOR_A_LIMIT = Duration.ofSeconds(10);

    private final Connection connection;
    private Deadline nextQuestion = Deadline.after(Duration.ZERO);
    private Deadline nextCgroup = Deadline.after(Duration.ZERO);
    private @Nullable Cgroup cgroup;

    VitalsMeter(Connection connection) {
        this.connection = connection;
    }

    /** As of the last reading. One with no limit is read only now and then. */
    @Nullable
    Cgroup cgroup() {
        return cgroup;
    }

    /** The heap and the collections. */
    private record Inside(
            Vitals.@Nullable Heap heap,
            @Nullable Long collections,
            @Nullable Long millis) {
        static final Inside UNKNOWN = new Inside(null, null, null);
    }

    /** Without counters, the beans are asked if they are open for the threads' sake. */
    private Inside inside(Control control) {
        PerfData data = control.counters();
        Long used = data.usedHeap();
        if (!data.numbers().isEmpty()) {
            CounterValues counters = new CounterValues(data, control.major());
            return new Inside(
                    used == null ? null : new Vitals.Heap(used, data.committedHeap(), data.maxHeap()),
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
                        new Vitals.Heap(heap.used(), heap.committed(), heap.max()),
                        beans.pauses("CollectionCount"),
                        beans.pauses("CollectionTime"));
            }
        } catch (Problem hung) {
            nextQuestion = Deadline.after(Roster.AFTER_FAILURE);
        }
        connection.note("The heap and GC are missing, since the JVM's counters are off or out of reach; 'tidemark vm "
                + connection.process().pid() + " pools' and 'gc' give them.");
        return Inside.UNKNOWN;
    }

    Vitals read() {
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
                cgroup == null || cgroup.ceiling() == null ? null : cgroup,
                inside.heap(),
                inside.collections(),
                inside.millis());
    }
}
