package dev.tidemark.internal.process;

import dev.tidemark.internal.base.Problem;
import dev.tidemark.internal.base.Sizes;
import dev.tidemark.internal.linux.Cgroup;
import dev.tidemark.internal.linux.Cgroups;
import dev.tidemark.internal.linux.Fields;
import dev.tidemark.internal.linux.Proc;
import dev.tidemark.internal.linux.Smaps;
import dev.tidemark.internal.runtime.hotspot.JavaCommand;
import dev.tidemark.internal.runtime.hotspot.PerfData;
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
import java.util.Set;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Finds the JVMs on this machine from what {@code /proc} shows to every user. It does not attach. */
public final class Jvms {
    /** HotSpot starts its VM thread early, after the collector's workers. */
    private static final int THREADS_SEARCHED = 300;

    private static final int NAMES_SHOWN = 5;

    /** Shells, tini and the like hold less memory of their own than this. */
    private static final long LARGEST_WRAPPER = 16 * Sizes.MIB;

    /** The name under which our own command is listed. */
    public static final String TIDEMARK = "dev.tidemark.cli.Main";

    private Jvms() {}

    /** Lists every JVM but our own, with its CPU use over {@code interval}. */
    public static List<ListedJvm> list(Duration interval, @Nullable Path cgroup) {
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

        List<ListedJvm> listed = new ArrayList<>();
        cores.forEach((jvm, cpu) -> {
            Long limit = Cgroups.locate(jvm, cgroup)
                    .flatMap(Cgroups::read)
                    .map(Cgroup::limit)
                    .orElse(null);
            Long rss = jvm.status().number("VmRSS");
            if (rss != null) {
                listed.add(new ListedJvm(jvm.pid(), name(jvm), rss, limit, cpu));
            }
        });
        return listed;
    }

    /** The process that a pid names, or the one JVM whose main class or jar has {@code text} in its name. A mere wrapper of a JVM is refused. */
    public static Proc resolve(String text) {
        requireLinux();
        if (!text.isEmpty() && text.chars().allMatch(c -> c >= '0' && c <= '9')) {
            Proc process =
                    Optional.ofNullable(Fields.count(text)).flatMap(Proc::find).orElseThrow(() -> noSuchPid(text));
            refuseWrapper(process);
            return process;
        }
        List<Proc> matches = all().stream()
                .filter(jvm ->
                        !text.isEmpty() && name(jvm).toLowerCase(Locale.ROOT).contains(text.toLowerCase(Locale.ROOT)))
                .toList();
        if (matches.isEmpty()) {
            throw new Problem(
                    "no JVM has '" + text + "' in the name of its main class or jar", "'tidemark ps' lists them");
        }
        if (matches.size() > 1) {
            throw new Problem(
                    "'" + text + "' matches " + matches.size() + " JVMs (" + some(matches) + ")", "give a pid");
        }
        return matches.get(0);
    }

    private static String some(List<Proc> jvms) {
        return jvms.stream()
                        .limit(NAMES_SHOWN)
                        .map(jvm -> jvm.pid() + " " + name(jvm))
                        .collect(Collectors.joining(", "))
                + (jvms.size() > NAMES_SHOWN ? ", ..." : "");
    }

    /** An answer about the shell or init that started a JVM would be taken for an answer about the JVM. */
    private static void refuseWrapper(Proc process) {
        if (isSmall(process)) {
            pointerBelow(process).ifPresent(pointer -> {
                throw new Problem(notAJvm(process), pointer);
            });
        }
    }

    /** Points to the JVMs below a process that is worth a look of its own, since one of them may be what was meant. */
    public static Optional<String> hint(String pid) {
        return Optional.ofNullable(Fields.count(pid))
                .flatMap(Proc::find)
                .filter(process -> !isSmall(process))
                .flatMap(process -> pointerBelow(process).map(pointer -> notAJvm(process) + "; " + pointer + "."));
    }

    private static boolean isSmall(Proc process) {
        return process.status().number("RssAnon", 0) < LARGEST_WRAPPER;
    }

    private static String notAJvm(Proc process) {
        return "pid " + process.pid() + " ("
                + process.stat().map(Proc.Stat::command).orElse("ended") + ") is not a JVM";
    }

    /** Names the JVMs among the descendants of a process that is not a JVM itself. */
    static Optional<String> pointerBelow(Proc process) {
        if (isJvm(process)) {
            return Optional.empty();
        }
        Set<Long> descendants = ProcessHandle.of(process.pid()).stream()
                .flatMap(ProcessHandle::descendants)
                .map(ProcessHandle::pid)
                .collect(Collectors.toSet());
        // Where a pod's containers share their pids, pid 1 is the parent of none of them.
        List<Proc> jvms = all().stream()
                .filter(jvm -> process.pid() == 1 || descendants.contains((long) jvm.pid()))
                .filter(jvm -> !name(jvm).equals(TIDEMARK))
                .toList();
        return switch (jvms.size()) {
            case 0 -> Optional.empty();
            case 1 ->
                Optional.of("for the JVM below it, " + name(jvms.get(0)) + ", give pid "
                        + jvms.get(0).pid());
            default -> Optional.of("give the pid of one of the JVMs below it (" + some(jvms) + ")");
        };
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

    public static boolean isJvm(Proc process) {
        Optional<Proc.Stat> stat = process.stat().filter(found -> found.threads() > 1);
        return stat.isPresent()
                && (stat.get().command().equals("java")
                        || Proc.ids(process.path("task")).stream()
                                .limit(THREADS_SEARCHED)
                                .anyMatch(tid -> Proc.text(process.path("task/" + tid + "/comm"))
                                        .equals("VM Thread\n")));
    }

    public static String name(Proc jvm) {
        return JavaCommand.name(jvm.commandLine(), jvm.command(), () -> {
            try (InputStream maps = new FileInputStream(jvm.path("maps").toFile())) {
                return PerfData.read(jvm, Smaps.read(maps).space());
            } catch (IOException anotherUsers) {
                return PerfData.NONE;
            }
        });
    }
}
