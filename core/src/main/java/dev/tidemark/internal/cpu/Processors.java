package dev.tidemark.internal.cpu;

import dev.tidemark.internal.linux.Cgroups;
import dev.tidemark.internal.linux.Fields;
import dev.tidemark.internal.linux.Proc;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Reads how much CPU a process may use, and how much the machine is using. */
public final class Processors {
    private Processors() {}

    public static CpuSample.@Nullable Machine machine() {
        return machine(Proc.text(Path.of("/proc/stat")));
    }

    /**
     * The time of guests is already part of user time. Idle time, waiting for I/O and stolen time do not count as busy.
     */
    static CpuSample.@Nullable Machine machine(String stat) {
        List<String> ticks =
                Fields.parse(stat.substring(0, stat.indexOf('\n') + 1)).words("cpu");
        long busy = 0;
        long total = 0;
        for (int i = 0; i < Math.min(8, ticks.size()); i++) {
            long count = Objects.requireNonNullElse(Fields.count(ticks.get(i)), 0L);
            total += count;
            busy += i == 3 || i == 4 || i == 7 ? 0 : count;
        }
        int processors = (int)
                stat.lines().skip(1).takeWhile(line -> line.startsWith("cpu")).count();
        return total == 0 ? null : new CpuSample.Machine(busy, total, processors);
    }

    /** The number of processors that a process may run on, or 0 if that is not known. */
    public static int allowed(Fields status) {
        return String.join("", status.words("Cpus_allowed"))
                .chars()
                .map(digit -> Integer.bitCount(Math.max(0, Character.digit(digit, 16))))
                .sum();
    }

    /** The folders that may be the process's CPU cgroup. */
    public static List<Path> cgroups(Proc process) {
        return Cgroups.folders(process, "cpu").toList();
    }

    /** The tightest quota on these cgroups and their ancestors, under version 1 or 2. */
    public static CpuSample.@Nullable Quota quota(List<Path> folders) {
        CpuSample.Quota tightest = null;
        for (Path folder : folders) {
            for (Path level = folder.toAbsolutePath();
                    level != null && (level.equals(folder.toAbsolutePath()) || Files.exists(level.resolve("cpu.stat")));
                    level = level.getParent()) {
                CpuSample.Quota quota = quota(level);
                tightest = quota != null && (tightest == null || quota.cores() < tightest.cores()) ? quota : tightest;
            }
        }
        return tightest;
    }

    private static CpuSample.@Nullable Quota quota(Path folder) {
        String[] max = Cgroups.text(folder, "cpu.max").split(" ");
        Long quota = Fields.count(max.length == 2 ? max[0] : Cgroups.text(folder, "cpu.cfs_quota_us"));
        if (quota == null || quota == 0) {
            return null;
        }
        Long period = Fields.count(max.length == 2 ? max[1] : Cgroups.text(folder, "cpu.cfs_period_us"));
        Fields stat = Fields.parse(Cgroups.text(folder, "cpu.stat"));
        return period == null || period == 0
                ? null
                : new CpuSample.Quota(
                        (double) quota / period,
                        stat.number("nr_periods", 0),
                        stat.number("nr_throttled", 0),
                        stat.number("throttled_time", stat.number("throttled_usec", 0) * 1000));
    }
}
