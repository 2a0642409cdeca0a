package dev.tidemark.internal.cpu;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.tidemark.internal.cpu.CpuSample.Times;
import dev.tidemark.internal.linux.Fields;
import dev.tidemark.internal.linux.Proc;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Reads the CPU time of each thread, again and again. A thread's {@code schedstat} has it to the nanosecond and is cheap,
 * so its {@code stat}, for the name and the user's share, is read only when it has run for a tick.
 */
public final class Tasks {
    /**
     * One reading of a thread.
     *
     * @param ownTid its id as the process itself sees it
     * @param started in ticks since boot
     * @param name as the kernel has it, cut to 15 bytes
     * @param ran whether it may have run since the reading before
     * @param totalAtStat its time when the rest was last read
     */
    public record TaskReading(
            int tid, long ownTid, long started, String name, Times times, boolean ran, long totalAtStat) {}

    private final Proc process;
    private final String folder;
    private final boolean otherNamespace;
    private final byte[] buffer = new byte[1024];
    private Map<Integer, TaskReading> last = Map.of();

    public Tasks(Proc process) {
        this.process = process;
        this.folder = process.path("task") + "/";
        this.otherNamespace = process.ownPid() != process.pid();
    }

    public List<TaskReading> read() {
        // A listing can skip a thread when another exits meanwhile, so those of last time are asked for by name.
        Set<Integer> tids = new LinkedHashSet<>(last.keySet());
        tids.addAll(Proc.ids(process.path("task")));
        Map<Integer, TaskReading> now = new LinkedHashMap<>();
        for (int tid : tids) {
            TaskReading reading = read(tid, last.get(tid));
            if (reading != null) {
                now.put(tid, reading);
            }
        }
        last = now;
        return List.copyOf(now.values());
    }

    private @Nullable TaskReading read(int tid, @Nullable TaskReading old) {
        String schedule = text(tid, "/schedstat");
        long total =
                Objects.requireNonNullElse(Fields.count(schedule.substring(0, Math.max(0, schedule.indexOf(' ')))), 0L);
        if (old != null
                && total > 0
                && total >= old.times().total()
                && total - old.totalAtStat() < CpuSample.TICK_NANOS) {
            Times times = new Times(total, old.times().userTicks(), old.times().systemTicks());
            return new TaskReading(
                    tid,
                    old.ownTid(),
                    old.started(),
                    old.name(),
                    times,
                    total > old.times().total(),
                    old.totalAtStat());
        }
        Proc.Stat stat = Proc.Stat.parse(text(tid, "/stat")).orElse(null);
        if (stat == null) {
            return null;
        }
        long ownTid = tid;
        if (old != null && old.started() == stat.started()) {
            ownTid = old.ownTid();
        } else if (otherNamespace) {
            ownTid = Proc.innermostId(Fields.parse(Proc.text(Path.of(folder + tid + "/status"))), -tid);
        }
        // Some kernels, and gVisor, keep no schedstat.
        Times times =
                total > 0 ? new Times(total, stat.user(), stat.system()) : Times.ofTicks(stat.user(), stat.system());
        // A new thread has its parent's name until it sets its own, so its stat is read once more.
        long totalAtStat = old == null && total < CpuSample.TICK_NANOS ? total + 1 - CpuSample.TICK_NANOS : total;
        return new TaskReading(tid, ownTid, stat.started(), stat.command(), times, true, totalAtStat);
    }

    /** The kernel gives such a file in one read. */
    private String text(int tid, String file) {
        try (InputStream in = new FileInputStream(folder + tid + file)) {
            return new String(buffer, 0, Math.max(0, in.read(buffer)), UTF_8);
        } catch (IOException ended) {
            return "";
        }
    }
}
