package dev.tidemark.internal.process;

import static dev.tidemark.internal.base.Sizes.MIB;

import dev.tidemark.internal.linux.Folder;
import dev.tidemark.internal.linux.Mounts;
import dev.tidemark.internal.linux.Proc;
import dev.tidemark.internal.tracker.Builds;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;

/** Picks the build of the tracker that a process can load, and a place from which it can. */
public record TrackerLibraries(Path folder) {
    public Path forLibc(boolean musl) {
        return new Builds(folder).forLibc(musl);
    }

    public Path player() {
        return new Builds(folder).player();
    }

    public Path of(Proc process) {
        return forLibc(usesMusl(process));
    }

    public Path openerOf(Proc process) {
        return new Builds(folder).opener(usesMusl(process));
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
