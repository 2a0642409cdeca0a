package dev.tidemark.internal.linux;

import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Finds a process's memory cgroup, version 1 or 2. */
public final class Cgroups {
    private Cgroups() {}

    /** The folder of the process's cgroup, through our own mounts or else through its container's. */
    public static Optional<Path> locate(Proc process) {
        return folders(process, "memory").flatMap(Cgroups::charged).findFirst();
    }

    /** The folder that the user has {@code named}, or else the one that is found. */
    public static Optional<Path> locate(Proc process, @Nullable Path named) {
        return named != null ? Optional.of(named) : locate(process);
    }

    /** The folders that hold the process and may have this controller. */
    public static Stream<Path> folders(Proc process, String controller) {
        String membership = Proc.text(process.path("cgroup"));
        List<Path> candidates = candidates(controller, membership, Proc.text(Path.of("/proc/self/mountinfo")));
        // A sidecar's mount shows only its own cgroup; the target's container has the target's at this place.
        Stream.of("/sys/fs/cgroup/" + controller, "/sys/fs/cgroup")
                .flatMap(place -> Folder.find(process, place).stream())
                .forEach(place -> candidates.add(process.inRoot(place)));
        return candidates.stream().filter(folder -> holds(folder, process.pid()));
    }

    /** Where the mounts in {@code mountinfo} show the cgroup that {@code membership} names for a controller. */
    public static List<Path> candidates(String controller, String membership, String mountinfo) {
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

    private static boolean holds(Path folder, int pid) {
        return ("\n" + text(folder, "cgroup.procs")).contains("\n" + pid + "\n");
    }

    /** The cgroup in {@code folder}, or the ancestor that leaves it less headroom, as a pod's limit can. */
    public static Optional<Cgroup> read(Path folder) {
        return read(folder, Path.of("/proc"));
    }

    static Optional<Cgroup> read(Path folder, Path proc) {
        return new CgroupLimits(proc).read(folder);
    }

    /** Under version 2, a cgroup without the memory controller is charged to the nearest ancestor that has it. */
    private static Stream<Path> charged(Path folder) {
        return Stream.iterate(
                        folder,
                        level -> level != null && Files.isRegularFile(level.resolve("cgroup.procs")),
                        Path::getParent)
                .filter(level -> CgroupLimits.version(level) != 0);
    }

    /** The folder may lie in the target's file system, where a pipe under this name would never answer. */
    public static String text(Path folder, String name) {
        Path file = folder.resolve(name);
        return Files.isRegularFile(file, LinkOption.NOFOLLOW_LINKS) ? Proc.text(file) : "";
    }
}
