package dev.tidemark.internal.process;

import static dev.tidemark.internal.base.Sizes.MIB;
import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.tidemark.internal.base.Problem;
import dev.tidemark.internal.linux.Folder;
import dev.tidemark.internal.linux.Mounts;
import dev.tidemark.internal.linux.Proc;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * Picks the build of a native agent that a process can load, and a place from which it can. Which platform a build is
 * for is read from its file.
 */
public record TrackerLibraries(Path folder) {
    private static final int MACHINE_AT = 18;
    private static final Map<String, Integer> MACHINES = Map.of("amd64", 62, "aarch64", 183);

    /** The launcher says where the builds are. */
    public static TrackerLibraries installed() {
        return new TrackerLibraries(Path.of(System.getProperty("tidemark.trackers", "."))
                .toAbsolutePath()
                .normalize());
    }

    /** Every process here has the machine's architecture, but a container may have another libc. */
    public Path forLibc(boolean musl) {
        return find("tracker", "libtidemark.*\\.so", musl);
    }

    /** The agent of {@code --open}. */
    public Path openerOf(Proc process) {
        return find("agent of --open", "tidemark-opener.*\\.so", usesMusl(process));
    }

    /** The agent that has an allocator other than glibc's give memory back. */
    public Path trimmerOf(Proc process) {
        return find("agent of --trim", "tidemark-trimmer.*\\.so", usesMusl(process));
    }

    public Path player() {
        return find("player", "tidemark-player.*", false);
    }

    /** It runs beside us, so it needs our own libc. */
    Path pauser() {
        return find("program of --pause", "tidemark-pauser.*", usesMusl(Proc.self()));
    }

    /** The program that lists the data in a sparse file. The result is empty where it cannot run, as on another system than Linux. */
    public Optional<Path> extentLister() {
        try {
            return Optional.of(find(
                    "lister of extents",
                    "tidemark-extents.*",
                    Proc.text(Path.of("/proc/self/maps")).contains("/ld-musl-")));
        } catch (Problem missing) {
            return Optional.empty();
        }
    }

    public Path of(Proc process) {
        return forLibc(usesMusl(process));
    }

    private Path find(String what, String pattern, boolean musl) {
        String arch = System.getProperty("os.arch");
        return Stream.of(Objects.requireNonNullElse(folder.toFile().listFiles(), new File[0]))
                .filter(file -> file.getName().matches(pattern))
                .map(File::toPath)
                .sorted()
                .filter(file -> fits(file, MACHINES.getOrDefault(arch, -1), musl))
                .findFirst()
                .orElseThrow(() -> new Problem(
                        "the " + what + " is not built for " + arch + " with " + (musl ? "musl" : "glibc") + ": "
                                + folder + " has none",
                        "use a release, or in a checkout install gcc and run 'mvn package"
                                + (musl ? " -Prelease'" : "'")));
    }

    private static boolean fits(Path file, int machine, boolean musl) {
        try {
            String bytes = Files.readString(file, ISO_8859_1);
            return bytes.length() > MACHINE_AT
                    && bytes.charAt(MACHINE_AT) == machine
                    && bytes.contains("\0libc.so.6\0") != musl;
        } catch (IOException unreadable) {
            return false;
        }
    }

    private static boolean usesMusl(Proc process) {
        return Proc.text(process.path("maps")).contains("/ld-musl-");
    }

    /** The process's folders that may take a copy and let it be mapped, the likeliest first. */
    public static List<String> places(Proc process) {
        return Stream.of("/tmp", "/var/tmp", "/dev/shm", Proc.link(process.path("cwd")))
                .filter(place -> !place.isEmpty())
                .flatMap(place -> Folder.find(process, place).stream())
                .distinct()
                .filter(place -> !Mounts.of(process, place).noExec() && Files.isWritable(process.inRoot(place)))
                .filter(place -> process.inRoot(place).toFile().getUsableSpace() >= MIB && canEnter(process, place))
                .toList();
    }

    private static boolean canEnter(Proc process, String place) {
        try {
            Map<String, Object> folder = Files.readAttributes(process.inRoot(place), "unix:uid,gid,mode");
            int mode = (Integer) Objects.requireNonNull(folder.get("mode"));
            boolean inGroup = Stream.of("Gid", "Groups")
                    .anyMatch(field -> process.status().words(field).contains(String.valueOf(folder.get("gid"))));
            return process.uid() == 0
                    || (mode & (Objects.equals(folder.get("uid"), (int) process.uid()) ? 0100 : inGroup ? 010 : 1))
                            != 0;
        } catch (IOException gone) {
            return false;
        }
    }

    /** Whether the process has our own file at the same path, as from a volume. */
    public static boolean sees(Proc process, Path library) {
        try {
            return Files.isSameFile(
                    process.inRoot(Folder.resolve(process, library.toString()).toString()), library);
        } catch (IOException absent) {
            return false;
        }
    }
}
