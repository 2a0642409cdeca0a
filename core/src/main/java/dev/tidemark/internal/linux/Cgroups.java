package dev.tidemark.internal.linux;

import dev.tidemark.internal.model.Cgroup;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Finds and reads a process's memory cgroup, version 1 or 2. */
public final class Cgroups {
    /** Version 1 writes "no limit" as the largest number of pages. */
    private static final long UNLIMITED = 1L << 60;

    private Cgroups() {}

    /** The folder of the process's cgroup, through our own mounts or else through its container's. */
    public static Optional<Path> locate(Proc process) {
        return folders(process, "memory").flatMap(Cgroups::charged).findFirst();
    }

    /** The folders that hold the process and may have this controller. */
    static Stream<Path> folders(Proc process, String controller) {
        String membership = Proc.text(process.path("cgroup"));
        List<Path> candidates = candidates(controller, membership, Proc.text(Path.of("/proc/self/mountinfo")));
        // A sidecar's mount shows only its own cgroup; the target's container has the target's at this place.
        Stream.of("/sys/fs/cgroup/" + controller, "/sys/fs/cgroup")
                .flatMap(place -> Folder.find(process, place).stream())
                .forEach(place -> candidates.add(process.inRoot(place)));
        return candidates.stream().filter(folder -> holds(folder, process.pid()));
    }

    /** Where the mounts in {@code mountinfo} show the cgroup that {@code membership} names for a controller. */
    static List<Path> candidates(String controller, String membership, String mountinfo) {
        List<Path> folders = new ArrayList<>();
        for (String mount : mountinfo.split("\n")) {
            int dash = mount.indexOf(" - cgroup");
            if (dash < 0) {
                continue;
            }
            String[] fields = mount.substring(0, dash).split(" ");
            boolean unified = mount.startsWith(" - cgroup2 ", dash);
            if (fields.length < 5 || !(unified || lists(controller, mount.substring(mount.lastIndexOf(' ') + 1)))) {
                continue;
            }
            for (String line : membership.split("\n")) {
                String[] parts = line.split(":", 3);
                if (parts.length == 3 && (unified ? parts[1].isEmpty() : lists(controller, parts[1]))) {
                    below(unescape(fields[4]), unescape(fields[3]), parts[2]).ifPresent(folders::add);
                }
            }
        }
        return folders;
    }

    /** Where a mount of {@code root} shows the group, if it does and this locale can name that. */
    private static Optional<Path> below(String mount, String root, String group) {
        try {
            return Path.of(group).startsWith(root) && !group.startsWith("/..")
                    ? Optional.of(Path.of(mount).resolve(Path.of(root).relativize(Path.of(group))))
                    : Optional.empty();
        } catch (InvalidPathException unnameable) {
            return Optional.empty();
        }
    }

    static String unescape(String mountPath) {
        return mountPath.replace("\\040", " ").replace("\\134", "\\");
    }

    private static boolean lists(String controller, String controllers) {
        return List.of(controllers.split(",")).contains(controller);
    }

    private static int version(Path folder) {
        if (Files.isRegularFile(folder.resolve("memory.current"))) {
            return 2;
        }
        return Files.isRegularFile(folder.resolve("memory.usage_in_bytes")) ? 1 : 0;
    }

    private static boolean holds(Path folder, int pid) {
        return ("\n" + text(folder, "cgroup.procs")).contains("\n" + pid + "\n");
    }

    /** The cgroup in {@code folder}, or the ancestor that leaves it less headroom, as a pod's limit can. */
    public static Optional<Cgroup> read(Path folder) {
        Cgroup binding = null;
        for (Path level = folder.toAbsolutePath(); level != null && version(level) != 0; level = level.getParent()) {
            Cgroup group = version(level) == 2 ? readVersion2(level) : readVersion1(level);
            if (group != null && (binding == null || headroom(group) < headroom(binding))) {
                // Version 1 counts a kill only in the cgroup of the process that was killed.
                binding = binding == null ? group : group.withAtLeastOomKills(binding.oomKills());
            }
        }
        return Optional.ofNullable(binding);
    }

    /** Under version 2, a cgroup without the memory controller is charged to the nearest ancestor that has it. */
    private static Stream<Path> charged(Path folder) {
        return Stream.iterate(
                        folder,
                        level -> level != null && Files.isRegularFile(level.resolve("cgroup.procs")),
                        Path::getParent)
                .filter(level -> version(level) != 0);
    }

    private static long headroom(Cgroup group) {
        Long headroom = group.headroom();
        return headroom == null ? Long.MAX_VALUE : headroom;
    }

    private static @Nullable Cgroup readVersion2(Path folder) {
        Long usage = number(folder, "memory.current");
        Fields stat = Fields.parse(text(folder, "memory.stat"));
        long shared = stat.number("shmem", 0);
        // "kernel" came with Linux 5.18, and leaves out socket buffers.
        long kernel = stat.number(
                "kernel",
                stat.number("slab", 0)
                        + stat.number("kernel_stack", 0)
                        + stat.number("pagetables", 0)
                        + stat.number("percpu", 0));
        return usage == null
                ? null
                : new Cgroup(
                        2,
                        number(folder, "memory.max"),
                        usage,
                        number(folder, "memory.peak"),
                        stat.number("anon", 0),
                        shared,
                        Math.max(0, stat.number("file", 0) - shared),
                        stat.number("active_file", 0) + stat.number("inactive_file", 0),
                        kernel + stat.number("sock", 0),
                        Fields.parse(text(folder, "memory.events")).number("oom_kill"));
    }

    private static @Nullable Cgroup readVersion1(Path folder) {
        Long usage = number(folder, "memory.usage_in_bytes");
        Fields stat = Fields.parse(text(folder, "memory.stat"));
        Long own = number(folder, "memory.limit_in_bytes");
        // The inherited limit shows even where the ancestor that sets it is out of sight.
        long limit = Math.min(own == null ? UNLIMITED : own, stat.number("hierarchical_memory_limit", UNLIMITED));
        long shared = stat.number("total_shmem", 0);
        return usage == null
                ? null
                : new Cgroup(
                        1,
                        limit >= UNLIMITED ? null : limit,
                        usage,
                        number(folder, "memory.max_usage_in_bytes"),
                        stat.number("total_rss", 0),
                        shared,
                        Math.max(0, stat.number("total_cache", 0) - shared),
                        stat.number("total_active_file", 0) + stat.number("total_inactive_file", 0),
                        number(folder, "memory.kmem.usage_in_bytes"),
                        Fields.parse(text(folder, "memory.oom_control")).number("oom_kill"));
    }

    private static @Nullable Long number(Path folder, String name) {
        return Fields.count(text(folder, name));
    }

    /** The folder may lie in the target's file system, where a pipe under this name would never answer. */
    static String text(Path folder, String name) {
        Path file = folder.resolve(name);
        return Files.isRegularFile(file, LinkOption.NOFOLLOW_LINKS) ? Proc.text(file) : "";
    }
}
