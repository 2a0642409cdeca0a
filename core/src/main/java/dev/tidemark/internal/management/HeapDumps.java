package dev.tidemark.internal.management;

import static dev.tidemark.internal.base.Sizes.MIB;

import dev.tidemark.internal.base.Problem;
import dev.tidemark.internal.base.Sizes;
import dev.tidemark.internal.linux.Cgroup;
import dev.tidemark.internal.linux.Folder;
import dev.tidemark.internal.linux.Mounts;
import dev.tidemark.internal.linux.Proc;
import dev.tidemark.internal.process.Connection;
import dev.tidemark.internal.runtime.hotspot.Control;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Objects;

/** Has a JVM dump its heap, where that will not fill a disk or the container's memory. */
public final class HeapDumps {
    private static final Duration LEAST_PATIENCE = Duration.ofSeconds(60);
    private static final long SLOWEST_WRITE_PER_SECOND = 20 * MIB;

    private HeapDumps() {}

    /** Returns the path by which we reach the file. */
    public static Path write(Connection connection, Path file, boolean live) {
        Proc process = connection.process();
        Control control = connection.control();
        Path own = file.toAbsolutePath();
        Path reached = check(connection, own);
        if (process.isSelf() && !own.toString().endsWith(".hprof")) {
            throw new Problem("a JVM dumps its own heap only to a file that ends in .hprof", "give such a name");
        }
        long rss = process.status().number("VmRSS", 0);
        if (!connection.permits().force()) {
            requireRoom(
                    connection,
                    own,
                    reached,
                    Objects.requireNonNullElse(control.counters().usedHeap(), 0L));
        }
        control.dumpHeap(own.toString(), live, LEAST_PATIENCE.plusSeconds(rss / SLOWEST_WRITE_PER_SECOND));
        return reached;
    }

    /** Fails if the file exists or its folder does not. Returns the path by which we would reach it. */
    public static Path check(Connection connection, Path file) {
        Proc process = connection.process();
        boolean elsewhere = process.inOtherNamespace("mnt");
        Path reached = elsewhere ? inRoot(process, file.toAbsolutePath()) : file.toAbsolutePath();
        if (Files.exists(reached, LinkOption.NOFOLLOW_LINKS)) {
            throw new Problem(reached + " exists already, and a heap dump never replaces anything", "name a new file");
        } else if (!Files.isDirectory(Objects.requireNonNull(reached.getParent()))) {
            throw new Problem(
                    "there is no folder " + file.toAbsolutePath().getParent()
                            + (elsewhere ? " in the JVM's own file system" : ""),
                    "name a file in a folder that the JVM can write to");
        }
        return reached;
    }

    private static Path inRoot(Proc process, Path file) {
        try {
            Path folder = Folder.resolve(process, String.valueOf(file.getParent()));
            return process.inRoot(
                    folder.resolve(String.valueOf(file.getFileName())).toString());
        } catch (IOException loop) {
            throw new Problem(
                    file + " leads through too many links in the JVM's own file system", "name another folder");
        }
    }

    private static void requireRoom(Connection connection, Path own, Path reached, long heap) {
        long free = Objects.requireNonNull(reached.getParent()).toFile().getUsableSpace();
        if (free < heap) {
            throw new Problem(
                    "the heap holds " + Sizes.of(heap) + ", and " + own.getParent() + " has only " + Sizes.of(free)
                            + " free",
                    "choose another disk, or add --force");
        }
        Long headroom = connection.cgroup().map(Cgroup::headroomWithSwap).orElse(null);
        // A dump widens every reference to eight bytes, so it can be much larger than the heap.
        if (headroom != null
                && headroom < 2 * heap
                && Mounts.of(connection.process(), own.toString()).inMemory()) {
            throw new Problem(
                    own.getParent() + " is kept in memory, and a dump of " + Sizes.of(heap)
                            + " there could get the JVM killed, with " + Sizes.of(headroom) + " left under its limit",
                    "choose a folder on a disk, or add --force");
        }
    }
}
