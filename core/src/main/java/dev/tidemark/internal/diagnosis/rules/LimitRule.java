package dev.tidemark.internal.diagnosis.rules;

import static dev.tidemark.internal.base.Sizes.MIB;

import dev.tidemark.internal.evidence.Events;
import dev.tidemark.internal.evidence.Evidence;
import dev.tidemark.internal.evidence.Exhaustion;
import dev.tidemark.internal.evidence.Meter;
import dev.tidemark.internal.evidence.Series;
import dev.tidemark.internal.ledger.Kind;
import dev.tidemark.internal.linux.Cgroup;
import dev.tidemark.internal.linux.Container;
import dev.tidemark.internal.linux.OomKill;
import dev.tidemark.internal.tracker.Ending;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Judges the process against its limits: the container's, those that it ran out of, and the one that it died at. */
public final class LimitRule {
    /** In percent of the time. */
    private static final double HIGH_PRESSURE = 20;

    /** The smallest JVM needs about this much beside its heap. */
    private static final long LEAST_BESIDE_THE_HEAP = 64 * MIB;

    private final Evidence evidence;
    private final List<Shortage> found = new ArrayList<>();

    private LimitRule(Evidence evidence) {
        this.evidence = evidence;
    }

    /** An OOM kill gets no shortage of its own if it is {@code explained} by the judgement of an account. */
    public static List<Shortage> of(Evidence evidence, LiveHeap heap, @Nullable Death death, boolean explained) {
        LimitRule rule = new LimitRule(evidence);
        rule.heap();
        Container container = evidence.limits().container();
        Cgroup.Ceiling ceiling = container == null ? null : container.cgroup().ceiling();
        if (container != null
                && (ceiling != null
                        || (evidence.meter(Meter.RSS).isEmpty()
                                && evidence.events().ending() == null))) {
            rule.neighbours(container, ceiling);
        }
        if (container != null && ceiling != null && !hasEnded(evidence)) {
            rule.container(container.cgroup(), ceiling);
        }
        rule.exhaustion(heap);
        if (death != null && death.isOomKill()) {
            rule.oomKill(death, explained);
        }
        return rule.found;
    }

    private static boolean hasEnded(Evidence evidence) {
        Ending ending = evidence.events().ending();
        return ending != null && ending.how() != Ending.How.STOPPED;
    }

    /** Whether the container had next to no room left at the end. */
    static boolean isFull(Evidence evidence) {
        Container container = evidence.limits().container();
        Cgroup.Ceiling ceiling = container == null ? null : container.cgroup().ceiling();
        Long limit = evidence.limits().memory();
        return (ceiling != null && ceiling.left() < ceiling.size() / 40)
                || (limit != null
                        && Math.max(
                                        lately(evidence, Meter.RSS)
                                                - evidence.program().repeated(),
                                        lately(evidence, Meter.CONTAINER))
                                >= limit - limit / 25);
    }

    /** The highest of the last readings, since the very last can be from after the death. */
    private static long lately(Evidence evidence, Meter meter) {
        Series series = evidence.meter(meter);
        return series.points().subList(Math.max(0, series.size() - 3), series.size()).stream()
                .mapToLong(Series.Reading::value)
                .max()
                .orElse(0);
    }

    private void add(boolean holds, Shortage.Cause cause, long bytes) {
        if (holds) {
            found.add(new Shortage(cause, bytes));
        }
    }

    /** Of a process that is gone, this is only said if the heap was much of it. */
    private void heap() {
        HeapFit.of(evidence)
                .filter(fit -> (evidence.limits().container() != null && !hasEnded(evidence))
                        || evidence.heapResident() >= fit.sizing().own())
                .ifPresent(fit ->
                        add(fit.needed() > fit.limit(), Shortage.Cause.HEAP_TOO_LARGE, fit.needed() - fit.limit()));
    }

    /** A file with no limit in it is judged by its usage. */
    private void neighbours(Container container, Cgroup.@Nullable Ceiling ceiling) {
        Cgroup cgroup = container.cgroup();
        Cgroup.Shares shares = container.shares();
        long much = ceiling == null
                ? Math.max(Thresholds.NOTABLE, cgroup.usage() / 5)
                : Objects.requireNonNullElse(cgroup.limit(), ceiling.size()) / 5;
        boolean tight = ceiling == null || ceiling.left() < ceiling.size() / 4;
        long kernel = shares.kernel() - cgroup.charges().kernelCache();
        add(shares.tmpfs() >= much, Shortage.Cause.TMPFS, shares.tmpfs());
        add(
                shares.otherProcesses() >= much && tight && container.tellsProcessesApart(),
                Shortage.Cause.OTHER_PROCESSES,
                shares.otherProcesses());
        add(kernel >= much && tight, Shortage.Cause.KERNEL, kernel);
    }

    private void container(Cgroup cgroup, Cgroup.Ceiling ceiling) {
        long limit = Objects.requireNonNullElse(cgroup.limit(), ceiling.size());
        boolean tight = ceiling.left() < ceiling.size() / 4;
        boolean full = ceiling.left() < ceiling.size() / 40;
        if (ceiling.throttles() && full) {
            found.add(new Shortage(Shortage.Cause.THROTTLED, ceiling.used()));
        } else if (cgroup.swap() != null && cgroup.swap().used() >= limit / 20 && tight) {
            found.add(new Shortage(Shortage.Cause.SWAPPING, cgroup.swap().used()));
        } else if (found.isEmpty() && full) {
            found.add(new Shortage(Shortage.Cause.FULL, ceiling.size() - ceiling.left()));
        } else {
            boolean waits = cgroup.pressure() != null && cgroup.pressure() >= HIGH_PRESSURE;
            add(
                    waits && ceiling.used() + cgroup.reclaimable() >= ceiling.size() - ceiling.size() / 20,
                    Shortage.Cause.RECLAIMING,
                    ceiling.size());
        }
    }

    private void exhaustion(LiveHeap heap) {
        Long most = evidence.limits().mappings();
        add(
                most != null && evidence.now(evidence.meter(Meter.MAPPINGS)) >= most / 5 * 4,
                Shortage.Cause.MAPPINGS,
                evidence.resident(Kind.MAPPED_FILES));
        Events events = evidence.events();
        add(events.exhausted() == Exhaustion.BESIDE_THE_HEAP, Shortage.Cause.ERROR_WITH_ROOM, 0);
        add(events.exhausted() == Exhaustion.THREADS, Shortage.Cause.THREAD_REFUSED, 0);
        add(
                events.exhausted() == Exhaustion.METASPACE,
                Shortage.Cause.METASPACE_FULL,
                evidence.resident(Kind.METASPACE));
        add(events.exhausted() == Exhaustion.SYSTEM_MEMORY, Shortage.Cause.MEMORY_REFUSED, 0);
        // Garbage fills a heap too, so this is only said of a program that failed. A kill has nothing to do with how
        // full the heap is.
        int status = events.ending() == null
                ? 0
                : Objects.requireNonNullElse(events.ending().code(), 0);
        Long max = evidence.limits().heap();
        long used = evidence.meter(Meter.HEAP_USED).last();
        boolean failedFull = status != 0 && !Ending.isSignal(status) && max != null && used >= max / 4 * 3;
        if ((failedFull && events.exhausted() == null) || events.exhausted() == Exhaustion.HEAP) {
            found.add(new Shortage(Shortage.Cause.HEAP_FULL, Objects.requireNonNullElse(heap.live(), used)));
        } else {
            add(heap.isTooSmall(), Shortage.Cause.HEAP_TOO_SMALL, Objects.requireNonNullElse(heap.live(), used));
        }
    }

    private void oomKill(Death death, boolean explained) {
        OomKill kill = evidence.events().signs().kill();
        Long limit = death.limit();
        Long heap = evidence.limits().heap();
        long rss = Objects.requireNonNullElse(death.rss(), 0L);
        if (kill != null && kill.scope() == OomKill.Scope.MACHINE) {
            found.add(new Shortage(Shortage.Cause.MACHINE_FULL, rss));
        } else if (death.filler() == Death.Filler.SOMETHING_ELSE && limit != null) {
            found.add(new Shortage(Shortage.Cause.DIED_BESIDE_OTHERS, limit - rss));
        } else if (evidence.ledger() == null
                && limit != null
                && heap != null
                && limit - heap < Math.max(LEAST_BESIDE_THE_HEAP, limit / 10)) {
            found.add(new Shortage(Shortage.Cause.HEAP_TAKES_THE_LIMIT, heap));
        } else if (!explained
                && (found.isEmpty() || death.filler() == Death.Filler.PROCESS)
                && found.stream().noneMatch(other -> other.cause() == Shortage.Cause.HEAP_TOO_LARGE)) {
            found.add(new Shortage(Shortage.Cause.DIED_AT_LIMIT, Objects.requireNonNullElse(limit, rss)));
        }
    }
}
