package dev.tidemark.internal.cpu;

import dev.tidemark.Counter;
import dev.tidemark.CpuLoad;
import dev.tidemark.CpuMeter;
import dev.tidemark.internal.linux.Proc;
import dev.tidemark.internal.process.Connection;
import dev.tidemark.internal.runtime.hotspot.CounterValues;
import java.nio.file.Path;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Samples a process's CPU and allocation. */
public final class LoadMeter implements CpuMeter {
    private final Connection connection;
    private final @Nullable Tasks tasks;
    private final ThreadRegistry registry;
    private final List<Path> cgroups;
    private CpuSample last;

    public LoadMeter(Connection connection) {
        this(connection, new Tasks(connection.process()));
    }

    /**
     * Samples only the whole process, which is far cheaper. All that it uses is then in the row of the threads that
     * ended.
     */
    public static LoadMeter ofProcess(Connection connection) {
        return new LoadMeter(connection, null);
    }

    private LoadMeter(Connection connection, @Nullable Tasks tasks) {
        this.connection = connection;
        this.tasks = tasks;
        registry = new ThreadRegistry(connection);
        Path named = connection.permits().look().cgroup();
        cgroups = named == null ? Processors.cgroups(connection.process()) : List.of(named);
        // Getting to know the threads takes a while, and an interval has to start at one moment for all of them.
        sample();
        last = sample();
    }

    @Override
    public CpuLoad read() {
        CpuSample before = last;
        last = sample();
        return Loads.between(before, last);
    }

    private CpuSample sample() {
        Proc process = connection.process();
        long start = System.nanoTime();
        List<Tasks.TaskReading> readings = tasks == null ? List.of() : tasks.read();
        Proc.Stat stat = process.stat().orElseThrow(process::ended);
        long end = System.nanoTime();
        CpuSample.Machine machine = Processors.machine();
        int allowed = Processors.allowed(process.status());
        int online = machine == null ? Runtime.getRuntime().availableProcessors() : machine.processors();
        return new CpuSample(
                start + (end - start) / 2,
                CpuSample.Times.ofTicks(stat.user(), stat.system()),
                allowed == 0 ? online : Math.min(allowed, online),
                machine,
                tasks == null ? null : Processors.quota(cgroups),
                tasks == null
                        ? null
                        : connection
                                .findControl()
                                .map(control -> new CounterValues(control.counters(), control.major())
                                        .of(Counter.THREADS_STARTED))
                                .orElse(null),
                tasks == null ? List.of() : registry.describe(readings));
    }
}
