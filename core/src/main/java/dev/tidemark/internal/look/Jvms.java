package dev.tidemark.internal.look;

import dev.tidemark.internal.hotspot.JavaCommand;
import dev.tidemark.internal.hotspot.PerfData;
import dev.tidemark.internal.linux.Cgroups;
import dev.tidemark.internal.linux.Fields;
import dev.tidemark.internal.linux.Proc;
import dev.tidemark.internal.linux.Smaps;
import dev.tidemark.internal.model.Cgroup;
import dev.tidemark.internal.model.Listed;
import dev.tidemark.internal.model.Problem;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Finds the JVMs on this machine from what {@code /proc} shows to every user. It does not attach. */
public final class Jvms {
    /** HotSpot starts its VM thread early, after the collector's workers. */
    private static final int THREADS_SEARCHED = 300;

    private static final int NAMES_SHOWN = 5;

    private Jvms() {}

    /** Every JVM but our own, with its CPU use over {@code interval}. */
    public static List<Listed> list(Duration interval, @Nullable Path cgroup) {
        List<Proc> jvms = all();
        Map<Proc, Long> ticks = new HashMap<>();
        long start = System.nanoTime();
        jvms.forEach(jvm -> jvm.stat().ifPresent(stat -> ticks.put(jvm, stat.cpu())));
        LockSupport.parkNanos(jvms.isEmpty() ? 0 : interval.toNanos());
        double seconds = (System.nanoTime() - start) / 1e9;
        Map<Proc, Double> cores = new LinkedHashMap<>();
        jvms.forEach(jvm -> jvm.stat()
                .ifPresent(stat -> cores.put(
                        jvm, (stat.cpu() - ticks.getOrDefault(jvm, stat.cpu())) / seconds / Proc.TICKS_PER_SECOND)));

        List<Listed> listed = new ArrayList<>();
        cores.forEach((jvm, cpu) -> {
            Long limit = Optional.ofNullable(cgroup)
                    .or(() -> Cgroups.locate(jvm))
                    .flatMap(Cgroups::read)
                    .map(Cgroup::limit)
                    .orElse(null);
            Long rss = jvm.status().number("VmRSS");
            if (rss != null) {
                listed.add(new Listed(jvm.pid(), name(jvm), rss, limit, cpu));
            }
        });
        return listed;
    }

    /** The process that a pid names, or the one JVM whose main class or jar has {@code text} in its name. */
    public static Proc resolve(String text) {
        requireLinux();
        if (!text.isEmpty() && text.chars().allMatch(c -> c >= '0' && c <= '9')) {
            return Optional.ofNullable(Fields.count(text)).flatMap(Proc::find).orElseThrow(() -> noSuchPid(text));
        }
        Map<Proc, String> matches = new LinkedHashMap<>();
        for (Proc jvm : all()) {
            String name = name(jvm);
            if (!text.isEmpty() && name.toLowerCase(Locale.ROOT).contains(text.toLowerCase(Locale.ROOT))) {
                matches.put(jvm, name);
            }
        }
        if (matches.isEmpty()) {
            throw new Problem(
                    "no JVM has '" + text + "' in the name of its main class or jar", "'tidemark ps' lists them");
        }
        if (matches.size() > 1) {
            String some = matches.entrySet().stream()
                    .limit(NAMES_SHOWN)
                    .map(match -> match.getKey().pid() + " " + match.getValue())
                    .collect(Collectors.joining(", "));
            throw new Problem(
                    "'" + text + "' matches " + matches.size() + " JVMs (" + some
                            + (matches.size() > NAMES_SHOWN ? ", ..." : "") + ")",
                    "give a pid");
        }
        return matches.keySet().iterator().next();
    }

    public static Proc byPid(long pid) {
        requireLinux();
        return Proc.find(pid).orElseThrow(() -> noSuchPid(String.valueOf(pid)));
    }

    private static Problem noSuchPid(String pid) {
        return new Problem(Problem.Reason.ENDED, "no process has pid " + pid, "'tidemark ps' lists the JVMs");
    }

    private static void requireLinux() {
        if (!System.getProperty("os.name").equals("Linux")) {
            throw new Problem(
                    "looking at a process works only on Linux",
                    "run Tidemark on the machine or in the container where the JVM runs");
        }
    }

    private static List<Proc> all() {
        requireLinux();
        long self = ProcessHandle.current().pid();
        return Proc.ids(Path.of("/proc")).stream()
                .sorted()
                .filter(pid -> pid != self)
                .flatMap(pid -> Proc.find(pid).stream())
                .filter(Jvms::isJvm)
                .toList();
    }

    static boolean isJvm(Proc process) {
        Optional<Proc.Stat> stat = process.stat().filter(found -> found.threads() > 1);
        return stat.isPresent()
                && (stat.get().command().equals("java")
                        || Proc.ids(process.path("task")).stream()
                                .limit(THREADS_SEARCHED)
                                .anyMatch(tid -> Proc.text(process.path("task/" + tid + "/comm"))
                                        .equals("VM Thread\n")));
    }

    static String name(Proc jvm) {
        return JavaCommand.name(
                jvm.commandLine(), jvm.stat().map(Proc.Stat::command).orElse(""), () -> {
                    try (InputStream maps = new FileInputStream(jvm.path("maps").toFile())) {
                        return PerfData.read(jvm, Smaps.read(maps).space());
                    } catch (IOException anotherUsers) {
                        return PerfData.NONE;
                    }
                });
    }
}
