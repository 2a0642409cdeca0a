package dev.tidemark.internal.cpu;

import dev.tidemark.CpuLoad;
import dev.tidemark.CpuLoad.ThreadLoad;
import dev.tidemark.ThreadKind;
import dev.tidemark.internal.cpu.CpuSample.Task;
import dev.tidemark.internal.cpu.CpuSample.Times;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.ToDoubleFunction;
import org.jspecify.annotations.Nullable;

/** Turns two samples into a load. Whatever they hold, no figure is negative or more than the interval allows. */
public final class Loads {
    static final String ENDED = "(threads that ended)";

    /** The process's user and system ticks are each rounded down, at both ends. */
    private static final long ROUNDING = 2 * CpuSample.TICK_NANOS;

    private final CpuSample before;
    private final CpuSample after;
    private final double nanos;

    private Loads(CpuSample before, CpuSample after) {
        this.before = before;
        this.after = after;
        this.nanos = (double) Math.max(1, after.nanos() - before.nanos());
    }

    public static CpuLoad between(CpuSample before, CpuSample after) {
        return new Loads(before, after).load();
    }

    private CpuLoad load() {
        Map<Integer, Task> earlier = new HashMap<>();
        before.tasks().forEach(task -> earlier.put(task.tid(), task));
        List<ThreadLoad> threads = new ArrayList<>();
        int survivors = 0;
        int newJavaThreads = 0;
        for (Task task : after.tasks()) {
            Task old = earlier.get(task.tid());
            boolean same = old != null && old.started() == task.started();
            survivors += same ? 1 : 0;
            newJavaThreads += !same && task.kind() == ThreadKind.JAVA ? 1 : 0;
            threads.add(thread(same ? old : null, task));
        }
        ended(threads, threads.isEmpty() || survivors < earlier.size() || javaThreadsStarted() > newJavaThreads)
                .ifPresent(threads::add);

        int processors = Math.max(1, Math.max(before.processors(), after.processors()));
        double total = sum(threads, ThreadLoad::cores);
        if (total > processors) {
            threads.replaceAll(thread -> scaled(thread, processors / total));
        }
        threads.sort(Comparator.comparingDouble(ThreadLoad::cores).reversed().thenComparingInt(ThreadLoad::tid));
        double user = Math.min(processors, sum(threads, ThreadLoad::user));
        double system = Math.min(processors - user, sum(threads, ThreadLoad::system));
        int machineProcessors = Math.max(
                processors, after.machine() == null ? 0 : after.machine().processors());
        return new CpuLoad(
                Duration.ofNanos((long) nanos),
                user,
                system,
                processors,
                quota(),
                throttling(machineProcessors),
                machine(user + system, machineProcessors),
                machineProcessors,
                threads);
    }

    private long javaThreadsStarted() {
        Long first = before.threadsStarted();
        Long last = after.threadsStarted();
        return first == null || last == null ? 0 : last - first;
    }

    private ThreadLoad thread(@Nullable Task old, Task task) {
        // A thread can be missed while others exit. One that has run for longer than the interval is not new.
        Task start = old != null || task.times().total() <= 2 * nanos + ROUNDING ? old : task;
        Times from = start == null ? Times.ZERO : start.times();
        double cores = clamp((task.times().total() - from.total()) / nanos, 1);
        double user = cores * task.times().userShare(from);
        Long allocated = task.allocated();
        Long allocatedBefore = start == null ? Long.valueOf(0) : start.allocated();
        return new ThreadLoad(
                task.name(),
                task.tid(),
                task.kind(),
                user,
                cores - user,
                task.times().user(),
                task.times().system(),
                allocated,
                allocated == null || allocatedBefore == null
                        ? null
                        : Math.round(Math.max(0, allocated - allocatedBefore) / nanos * 1e9));
    }

    /**
     * Makes a row of the CPU time that the process used beyond its live threads. The two are read at different moments
     * and in different units, so a small remainder counts only if some thread is known to have ended.
     */
    private Optional<ThreadLoad> ended(List<ThreadLoad> live, boolean known) {
        double process = Math.max(0, after.process().total() - before.process().total()) / nanos;
        double rest = Math.max(0, process - sum(live, ThreadLoad::cores));
        if (!known && rest <= ROUNDING / nanos + process / 20) {
            return Optional.empty();
        }
        double user = clamp(process * after.process().userShare(before.process()) - sum(live, ThreadLoad::user), rest);
        return Optional.of(new ThreadLoad(ENDED, 0, ThreadKind.ENDED, user, rest - user, null, null, null, null));
    }

    private static ThreadLoad scaled(ThreadLoad thread, double factor) {
        return new ThreadLoad(
                thread.name(),
                thread.tid(),
                thread.kind(),
                thread.user() * factor,
                thread.system() * factor,
                thread.userTime(),
                thread.systemTime(),
                thread.allocated(),
                thread.allocationRate());
    }

    /** If either sample has no quota, the process was free to use every processor for some of the time. */
    private @Nullable Double quota() {
        CpuSample.Quota first = before.quota();
        CpuSample.Quota last = after.quota();
        return first == null || last == null ? null : Math.max(first.cores(), last.cores());
    }

    private CpuLoad.@Nullable Throttling throttling(int machineProcessors) {
        CpuSample.Quota first = before.quota();
        CpuSample.Quota last = after.quota();
        if (first == null || last == null) {
            return null;
        }
        double periods = (double) Math.max(1, last.periods() - first.periods());
        return new CpuLoad.Throttling(
                clamp((last.throttledPeriods() - first.throttledPeriods()) / periods, 1),
                clamp((last.throttledNanos() - first.throttledNanos()) / nanos, machineProcessors));
    }

    /** The machine's ticks are samples, and can miss some of what the process is known to have used. */
    private @Nullable Double machine(double process, int processors) {
        CpuSample.Machine first = before.machine();
        CpuSample.Machine last = after.machine();
        if (first == null || last == null || last.total() <= first.total()) {
            return null;
        }
        double share = (double) (last.busy() - first.busy()) / (last.total() - first.total());
        return clamp(Math.max(process, share * processors), processors);
    }

    private static double sum(List<ThreadLoad> threads, ToDoubleFunction<ThreadLoad> part) {
        double sum = 0;
        for (ThreadLoad thread : threads) {
            sum += part.applyAsDouble(thread);
        }
        return sum;
    }

    private static double clamp(double value, double most) {
        return Math.max(0, Math.min(most, value));
    }
}
