package dev.tidemark.internal.management;

import dev.tidemark.Collector;
import dev.tidemark.Deadlock;
import dev.tidemark.MemoryPools;
import dev.tidemark.Statistic;
import dev.tidemark.Switch;
import dev.tidemark.VmThread;
import dev.tidemark.internal.process.Connection;
import dev.tidemark.internal.runtime.jmx.Beans;
import dev.tidemark.internal.runtime.jmx.MemoryBeans;
import dev.tidemark.internal.runtime.jmx.RuntimeBeans;
import dev.tidemark.internal.runtime.jmx.ThreadBeans;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/** Reads the parts of the management interface that have statistics, and keeps the baselines of their resets. */
public final class Management {
    private final Connection connection;
    private Resets resets;

    public Management(Connection connection, Resets resets) {
        this.connection = connection;
        this.resets = resets;
    }

    public VmFacts facts() {
        return new VmFacts(connection);
    }

    public Settings settings() {
        return new Settings(connection);
    }

    public Resets resets() {
        return resets;
    }

    public MemoryPools pools() {
        return new MemoryBeans(connection.beans()).read();
    }

    public List<Collector> collectors() {
        return new MemoryBeans(connection.beans())
                .collectors().stream().map(resets::apply).toList();
    }

    public List<VmThread> threads(int depth, boolean allLocks) {
        ThreadBeans beans = new ThreadBeans(connection.beans());
        long[] ids = beans.ids();
        return new ThreadLook(connection, resets, ids).all(beans.read(ids, depth, allLocks, limitsDepth()));
    }

    public List<Deadlock> deadlocks() {
        ThreadBeans beans = new ThreadBeans(connection.beans());
        if (beans.deadlocked().length == 0) {
            return List.of();
        }
        // The JVM leaves out some of the threads that are stuck behind a cycle.
        long[] stuck = Cycles.among(beans.withoutStacks(beans.ids())).stream()
                .flatMap(deadlock -> Stream.concat(deadlock.cycle().stream(), deadlock.behind().stream()))
                .mapToLong(thread -> Objects.requireNonNull(thread.id()))
                .toArray();
        Set<Long> confirmed = LongStream.of(beans.deadlocked()).boxed().collect(Collectors.toSet());
        List<VmThread> threads = new ThreadLook(connection, resets, beans.ids())
                .only(beans.read(stuck, ThreadLook.DEEP, false, limitsDepth()));
        return Cycles.among(threads).stream()
                .filter(deadlock -> deadlock.cycle().stream().allMatch(thread -> confirmed.contains(thread.id())))
                .toList();
    }

    private boolean limitsDepth() {
        return connection.control().major() >= 10;
    }

    public void reset(Statistic statistic) {
        Beans beans = connection.beans();
        RuntimeBeans runtime = new RuntimeBeans(beans);
        switch (statistic) {
            case PEAK_THREADS -> runtime.resetPeakThreads();
            case PEAK_POOL_USAGE -> new MemoryBeans(beans).resetPeaks();
            case CONTENTION_TIME -> {
                // Switching it on is what resets the times. While it is off there are none.
                if (runtime.isOn(Switch.THREAD_CONTENTION_MONITORING)) {
                    runtime.set(Switch.THREAD_CONTENTION_MONITORING, false);
                    runtime.set(Switch.THREAD_CONTENTION_MONITORING, true);
                }
                resets = resets.withoutTimes();
            }
            case CONTENTION_COUNT, CONTENTION -> {
                ThreadBeans threads = new ThreadBeans(beans);
                Map<Long, VmThread.Contention> now = new HashMap<>();
                threads.withoutStacks(threads.ids()).forEach(thread -> now.put(thread.id(), thread.contention()));
                resets = resets.ofContention(Instant.now(), now, statistic == Statistic.CONTENTION);
            }
            case GC -> resets = resets.ofCollectors(Instant.now(), new MemoryBeans(beans).collectors());
        }
    }
}
