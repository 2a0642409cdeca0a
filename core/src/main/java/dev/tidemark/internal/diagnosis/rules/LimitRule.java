package dev.tidemark.internal.diagnosis.rules;

import dev.tidemark.internal.evidence.Events;
import dev.tidemark.internal.evidence.Evidence;
import dev.tidemark.internal.evidence.Exhaustion;
import dev.tidemark.internal.evidence.Meter;
import dev.tidemark.internal.evidence.Series;
import dev.tidemark.internal.ledger.Kind;
import dev.tidemark.internal.linux.Cgroup;
import dev.tidemark.internal.linux.Container;
import dev.tidemark.internal.tracker.Ending;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;

/** Judges the process against its limits: the container's, those that it ran out of, and the one that it died at. */
public final class LimitRule {
    /** In percent of the time. */
    private static final double HIGH_PRESSURE = 20;

    private final Evidence evidence;
    private final List<Shortage> found = new ArrayList<>();

    private LimitRule(Evidence evidence) {
        this.evidence = evidence;
    }

    /** A death at the limit is left out if it is {@code explained} by the judgement of an account. */
    public static List<Shortage> of(Evidence evidence, LiveHeap heap, boolean explained) {
        LimitRule rule = new LimitRule(evidence);
        rule.heap();
        Container container = evidence.limits().container();
        Cgroup.Ceiling ceiling = container == null ? null : container.cgroup().ceiling();
        if (container != null && ceiling != null) {
            rule.container(container, ceiling);
        }
        rule.exhaustion(heap);
        rule.death(explained);
        return rule.found;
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
                .filter(fit -> evidence.limits().container() != null
                        || evidence.heapResident() >= fit.sizing().own())
                .ifPresent(fit ->
                        add(fit.needed() > fit.limit(), Shortage.Cause.HEAP_TOO_LARGE, fit.needed() - fit.limit()));
    }

    private void container(Container container, Cgroup.Ceiling ceiling) {
        Cgroup cgroup = container.cgroup();
        Cgroup.Shares shares = container.shares();
        long limit = Objects.requireNonNullElse(cgroup.limit(), ceiling.size());
        boolean tight = ceiling.left() < ceiling.size() / 4;
        boolean full = ceiling.left() < ceiling.size() / 40;
        long kernel = shares.kernel() - cgroup.charges().kernelCache();
        add(shares.tmpfs() >= limit / 5, Shortage.Cause.TMPFS, shares.tmpfs());
        add(shares.otherProcesses() >= limit / 5 && tight, Shortage.Cause.OTHER_PROCESSES, shares.otherProcesses());
        add(kernel >= limit / 5 && tight, Shortage.Cause.KERNEL, kernel);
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
        add(events.exhausted() == Exhaustion.SYSTEM_MEMORY, Shortage.Cause.MEMORY_REFUSED, 0);
        // Garbage fills a heap too, so this is only said of a program that failed. A kill has nothing to do with how
        // full the heap is.
        int status = events.ending() == null
                ? 0
                : Objects.requireNonNullElse(events.ending().code(), 0);
        Long max = evidence.limits().heap();
        long used = evidence.meter(Meter.HEAP_USED).last();
        boolean failedFull = status != 0 && !Ending.isSignal(status) && max != null && used >= max / 4 * 3;
        if ((failedFull && events.exhausted() != Exhaustion.BESIDE_THE_HEAP) || events.exhausted() == Exhaustion.HEAP) {
            found.add(new Shortage(Shortage.Cause.HEAP_FULL, Objects.requireNonNullElse(heap.live(), used)));
        } else {
            add(heap.isTooSmall(), Shortage.Cause.HEAP_TOO_SMALL, Objects.requireNonNullElse(heap.live(), used));
        }
    }

    private void death(boolean explained) {
        Long limit = evidence.limits().memory();
        long usage = lately(evidence, Meter.CONTAINER);
        if (evidence.events().endedAbruptly()
                && limit != null
                && usage >= limit - limit / 20
                && !explained
                && found.isEmpty()) {
            long others = usage - evidence.size();
            found.add(
                    others < limit / 5
                            ? new Shortage(Shortage.Cause.DIED_AT_LIMIT, usage)
                            : new Shortage(Shortage.Cause.DIED_BESIDE_OTHERS, others));
        }
    }
}
