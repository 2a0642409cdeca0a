package dev.tidemark.cli.command;

import dev.tidemark.internal.base.Problem;
import dev.tidemark.internal.linux.Proc;
import dev.tidemark.internal.process.OpenedMemory;
import dev.tidemark.internal.process.TrackerLibraries;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** The settings that come from environment variables. */
final class Environment {
    private Environment() {}

    static TrackerLibraries trackers() {
        return TrackerLibraries.installed();
    }

    /** Has the JVM let us read its memory, if {@code wanted} and if the kernel would refuse otherwise. */
    static @Nullable OpenedMemory open(Proc process, boolean wanted) {
        return wanted ? OpenedMemory.open(process, () -> trackers().openerOf(process)) : null;
    }

    static Path agent() {
        Path jar = Path.of(System.getProperty("tidemark.agent", "tidemark-agent.jar"))
                .toAbsolutePath()
                .normalize();
        if (!Files.isRegularFile(jar)) {
            throw new Problem(jar + " is missing", "use a release, or in a checkout run 'mvn package'");
        }
        return jar;
    }

    /** Where the baselines of {@code vm reset} are kept. The name cannot come again, even after a reboot. */
    static ResetsFile resets(Proc process) {
        String state = Objects.requireNonNullElse(System.getenv("XDG_STATE_HOME"), "");
        Path folder = state.isEmpty()
                ? Path.of("/tmp", "tidemark-resets-" + Proc.self().uid())
                : Path.of(state, "tidemark");
        String boot = Proc.text(Path.of("/proc/sys/kernel/random/boot_id")).strip();
        return new ResetsFile(folder.resolve(process.pid() + "-" + process.started() + "-" + boot + ".resets"));
    }

    /** The memory cgroup to use for every process, where the user has named one. */
    static @Nullable Path cgroup() {
        String folder = System.getenv("TIDEMARK_CGROUP");
        if (folder == null || folder.isEmpty()) {
            return null;
        }
        if (!Files.isRegularFile(Path.of(folder, "memory.stat"))) {
            throw new Problem(
                    "TIDEMARK_CGROUP is " + folder + ", which has no memory.stat",
                    "point it at the folder of a memory cgroup, or unset it");
        }
        return Path.of(folder);
    }
}
