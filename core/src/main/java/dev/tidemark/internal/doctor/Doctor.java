package dev.tidemark.internal.doctor;

import dev.tidemark.internal.allocator.Malloc;
import dev.tidemark.internal.base.Problem;
import dev.tidemark.internal.doctor.Check.Obstacle;
import dev.tidemark.internal.image.Mapping;
import dev.tidemark.internal.linux.Capability;
import dev.tidemark.internal.linux.Folder;
import dev.tidemark.internal.linux.Mounts;
import dev.tidemark.internal.linux.Proc;
import dev.tidemark.internal.process.Connection;
import dev.tidemark.internal.process.OpenedMemory;
import dev.tidemark.internal.process.Target;
import dev.tidemark.internal.process.TrackerLibraries;
import dev.tidemark.internal.runtime.hotspot.Control;
import dev.tidemark.internal.runtime.hotspot.HotSpot;
import dev.tidemark.internal.tracker.Owner;
import dev.tidemark.internal.tracker.StateFile;
import dev.tidemark.internal.tracker.Tracking;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Tries each way into a process. Of those that would change it, only attaching is tried; the rest are judged from outside. */
public final class Doctor {

    private static final String PTRACE =
            "run as root with the capabilities SYS_PTRACE and DAC_OVERRIDE (docker --user 0 --cap-add=SYS_PTRACE; kubectl debug --profile=general, with runAsUser 0 in --custom)";
    private static final String AT_START = "start it with the option from 'tidemark jvm-options --state FILE'";

    private final Proc process;
    private final Connection connection;
    private final List<Check> checks = new ArrayList<>();

    private Doctor(Connection connection) {
        this.process = connection.process();
        this.connection = connection;
    }

    public static List<Check> examine(Connection connection, TrackerLibraries trackers) {
        Doctor doctor = new Doctor(connection);
        doctor.examine(trackers);
        return List.copyOf(doctor.checks);
    }

    private void add(String name, String gives, @Nullable Obstacle obstacle) {
        checks.add(new Check(name, gives, obstacle));
    }

    private static Obstacle of(Problem problem) {
        String[] parts = String.valueOf(problem.getMessage()).split("; ", 2);
        return new Obstacle(parts[0], parts[1]);
    }

    private static @Nullable Obstacle attempt(Runnable step) {
        try {
            step.run();
            return null;
        } catch (Problem problem) {
            return of(problem);
        }
    }

    private void examine(TrackerLibraries trackers) {
        add(
                "cpu",
                "ps, and CPU by thread in top, record and serve",
                process.threadNames().isEmpty() ? new Obstacle("its threads are hidden", PTRACE) : null);
        add(
                "cgroup",
                "the limit and the headroom",
                connection.cgroup().isPresent()
                        ? null
                        : new Obstacle(
                                "its memory cgroup is out of sight",
                                "mount the host's /sys/fs/cgroup read-only, or name its folder in TIDEMARK_CGROUP"));
        Target target;
        try {
            target = Target.withoutSizes(process, connection.permits().look().readMemory());
        } catch (Problem closed) {
            add("map", "memory, and all the rest", new Obstacle(of(closed).reason(), asItsUser() + ", or " + PTRACE));
            return;
        }
        try (target) {
            add("map", "the ledger of memory", null);
            add(
                    "memory",
                    "block sizes, measured rows, and thread names and allocation with no pause",
                    target.reader() != null ? null : memoryClosed(target));
            String allocator = target.allocator().name();
            add(
                    "malloc",
                    "what malloc has in use, and what it keeps",
                    List.of(Malloc.GLIBC, Malloc.JEMALLOC, Malloc.TCMALLOC, Malloc.MIMALLOC)
                                    .contains(allocator)
                            ? null
                            : new Obstacle(
                                    "its allocator is " + allocator + ", whose blocks cannot be walked",
                                    "the tracker counts what is in use: " + AT_START));
            HotSpot jvm = target.hotSpot(true).orElse(null);
            Control control = connection.findControl().orElse(null);
            if (jvm == null || control == null) {
                add("hotspot", "vm, leaks, NMT, and the JVM's own rows", of(connection.whyNoControl()));
            } else {
                ofJvm(target, jvm, control, trackers);
            }
        }
    }

    private String asItsUser() {
        List<String> groups = process.status().words("Gid");
        String gid = groups.size() < 2 ? "GID" : groups.get(1);
        return "run as its user and group (setpriv --reuid=" + process.uid() + " --regid=" + gid
                + " --clear-groups; docker --user " + process.uid() + ":" + gid + ")";
    }

    private Obstacle memoryClosed(Target target) {
        if (!connection.permits().look().readMemory()) {
            return new Obstacle("--no-read-memory was given", "leave it out");
        }
        Optional<String> lacking = Capability.lacking(process, Capability.SYS_PTRACE, Capability.DAC_OVERRIDE);
        if (lacking.isPresent()) {
            return new Obstacle("it belongs to another user", "add the capability " + lacking.get());
        }
        String scope = Proc.text(Path.of("/proc/sys/kernel/yama/ptrace_scope")).strip();
        if (scope.equals("3") || Capability.SYS_PTRACE.held()) {
            return new Obstacle(
                    "the kernel or a security module forbids it",
                    "allow ptrace in the AppArmor or SELinux profile, with kernel.yama.ptrace_scope under 3");
        }
        if (scope.equals("1")
                && OpenedMemory.obstacle(process).isEmpty()
                && OpenedMemory.obstacle(
                                target.hotSpot(connection.permits().look().attach())
                                        .orElse(null))
                        .isEmpty()) {
            return new Obstacle(
                    "kernel.yama.ptrace_scope is 1",
                    "'tidemark memory " + process.pid() + " --open' has the JVM open it for that one look; or "
                            + PTRACE);
        }
        return new Obstacle(
                scope.matches("[12]") ? "kernel.yama.ptrace_scope is " + scope : "the kernel refuses", PTRACE);
    }

    private void ofJvm(Target target, HotSpot jvm, Control control, TrackerLibraries trackers) {
        boolean readOnly = Mounts.of(process, process.tmp()).readOnly();
        add(
                "counters",
                "heap and GC, and vm info",
                !control.counters().numbers().isEmpty()
                        ? null
                        : readOnly
                                ? new Obstacle(
                                        "its /tmp is read-only, and its memory is closed or it keeps none",
                                        "mount a writable volume at /tmp")
                                : Capability.lacking(process, Capability.DAC_OVERRIDE)
                                        .map(name -> new Obstacle(
                                                "their file belongs to another user", "add the capability " + name))
                                        .orElse(new Obstacle(
                                                "it keeps none, or only in memory that is closed",
                                                "start it without -XX:-UsePerfData and -XX:+PerfDisableSharedMem")));
        Obstacle attach = attach(control);
        Obstacle noAttach = attach == null ? null : new Obstacle("it needs attach", "see above");
        add("attach", "vm flags, set and heapdump; memory --trim", attach);
        add(
                "nmt",
                "the JVM's own categories, with peaks",
                control.tracksNativeMemory()
                        ? noAttach
                        : new Obstacle("it is off", "start it with -XX:NativeMemoryTracking=summary"));
        add("jmx", "vm pools, gc, threads and deadlocks", jmx(target, control, noAttach));
        boolean running = target.tracking()
                .filter(tracking -> tracking.run().status() == Tracking.Status.RUNNING)
                .isPresent();
        add("tracker", "leaks, and record --track", running ? null : tracker(jvm, noAttach, trackers));
        add("state", "a report after the kill", state(target));
    }

    /** The JVM's reason ends with its remedy, in parentheses. */
    private @Nullable Obstacle attach(Control control) {
        String reason = control.attachClosed()
                .or(() -> Optional.ofNullable(attempt(() -> control.execute("VM.version")))
                        .map(Obstacle::reason))
                .orElse(null);
        if (reason == null) {
            return null;
        }
        Matcher parts = Pattern.compile("(?:cannot ask pid \\d+: )?(.*?)(?: \\(([^()]*)\\))?", Pattern.DOTALL)
                .matcher(reason);
        String remedy = parts.matches()
                ? Objects.requireNonNullElse(
                        parts.group(2),
                        reason.startsWith("--")
                                ? "leave it out"
                                : reason.contains("-XX:") ? "start it without that" : asItsUser())
                : "";
        return new Obstacle(parts.group(1), remedy.startsWith("run as") ? asItsUser() : remedy);
    }

    private @Nullable Obstacle jmx(Target target, Control control, @Nullable Obstacle noAttach) {
        Optional<Problem> obstacle = connection.obstacleToJmx();
        if (obstacle.isPresent() || (!control.counters().numbers().isEmpty() && connection.agentRuns())) {
            return obstacle.map(Doctor::of).orElse(null);
        }
        String agent = target.space()
                .first(mapping -> mapping.fileName().equals(Owner.JVM) && !mapping.has(Mapping.DELETED))
                .map(library -> library.path().replaceFirst("[^/]*/libjvm.so$", "libmanagement_agent.so"))
                .orElse(null);
        if (control.major() > 8 && agent != null) {
            try {
                Folder.read(process, agent).close();
            } catch (IOException absent) {
                return new Obstacle(
                        "its runtime has no management agent",
                        "add the modules jdk.management.agent and jdk.management to jlink");
            }
        }
        return noAttach != null ? noAttach : attempt(connection::requireRoomForAgent);
    }

    private @Nullable Obstacle tracker(HotSpot jvm, @Nullable Obstacle noAttach, TrackerLibraries trackers) {
        Obstacle unbuilt = attempt(() -> trackers.of(process));
        if (unbuilt != null) {
            return unbuilt;
        } else if (noAttach != null || jvm.actions().refusesAgents()) {
            return new Obstacle(
                    noAttach != null ? "loading it needs attach" : "it runs with -XX:-EnableDynamicAgentLoading",
                    AT_START);
        }
        return !TrackerLibraries.places(process).isEmpty() || TrackerLibraries.sees(process, trackers.of(process))
                ? null
                : new Obstacle(
                        "it has no folder that it can enter, that has room, and that is not read-only or noexec",
                        "mount one at /tmp, or " + AT_START);
    }

    private @Nullable Obstacle state(Target target) {
        Optional<Mapping> mapping = StateFile.library(target.space())
                .flatMap(library -> target.space().first(StateFile::mayBe));
        // The first release mapped its file.
        Optional<String> file =
                mapping.filter(state -> !state.has(Mapping.DELETED)).map(Mapping::path);
        if (mapping.isPresent() && file.isEmpty()) {
            try (StateFile state = StateFile.of(process, target.space()).orElseThrow(IOException::new)) {
                state.read();
                file = state.keptIn();
            } catch (IOException | Problem closed) {
                return new Obstacle("its tracker's state cannot be read from here", "run this as its user to find out");
            }
        }
        if (file.isEmpty()) {
            return new Obstacle("the tracker keeps no file of it", AT_START + ", with FILE on a volume");
        }
        Mounts.Mount mount = Mounts.of(process, file.get());
        String trouble = mount.inMemory()
                ? "counts against its limit"
                : mount.remote()
                        ? "may be too slow for its last moments"
                        : mount.type().equals("overlay") ? "goes with the container" : null;
        return trouble == null
                ? null
                : new Obstacle(
                        "its state is on " + mount.type() + ", which " + trouble,
                        "keep it on a volume of a local disk, such as an emptyDir");
    }
}
