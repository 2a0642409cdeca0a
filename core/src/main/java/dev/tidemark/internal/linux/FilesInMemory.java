package dev.tidemark.internal.linux;

import static dev.tidemark.internal.base.Sizes.MIB;

import dev.tidemark.internal.base.Names;
import dev.tidemark.internal.base.Sizes;
import java.io.File;
import java.io.IOException;
import java.nio.file.FileVisitResult;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.SimpleFileVisitor;
import java.nio.file.attribute.BasicFileAttributes;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** The files on the file systems in memory that a process can write to. They count against its container's limit, and are in no RSS. */
public final class FilesInMemory {
    private static final int MAX_MOUNTS = 32;
    private static final int MAX_DEPTH = 32;
    private static final int MAX_FILES = 50_000;

    private final Proc process;
    private final Instant start = Instant.now();
    private final List<Mount> mounts = new ArrayList<>();

    private record Mount(String point, long device, long bytesAtStart) {}

    public FilesInMemory(Proc process) {
        this.process = process;
        for (String point : Mounts.writableInMemory(process)) {
            long device = number(process.inRoot(point), "unix:dev");
            // One file system can be mounted at several places.
            if (device >= 0
                    && mounts.size() < MAX_MOUNTS
                    && mounts.stream().noneMatch(other -> other.device == device)) {
                mounts.add(new Mount(point, device, used(point)));
            }
        }
    }

    /** The bytes of all files on these file systems, whoever wrote them. */
    public long bytes() {
        return mounts.stream().mapToLong(mount -> used(mount.point)).sum();
    }

    private long used(String point) {
        File top = process.inRoot(point).toFile();
        return Math.max(0, top.getTotalSpace() - top.getFreeSpace());
    }

    /** The most that the process can have added to files so far. Each write can take a page, and those to sockets count too. */
    public long written() {
        Fields io = Fields.parse(Proc.text(process.path("io")));
        return io.number("wchar", 0) + io.number("syscw", 0) * PageSize.BYTES;
    }

    /** The bytes of its user's files that have changed, by the pattern of their folder. Only a file system that has grown is listed. */
    public Map<String, Long> changed() {
        Map<String, Long> folders = new HashMap<>();
        for (Mount mount : mounts) {
            try {
                if (used(mount.point) - mount.bytesAtStart >= MIB) {
                    Files.walkFileTree(process.inRoot(mount.point), Set.of(), MAX_DEPTH, new Lister(mount, folders));
                    addDeleted(mount, folders);
                }
            } catch (IOException unreadable) {
                // The folders that were read until then still count.
            }
        }
        return folders;
    }

    /** A file that is deleted takes its memory for as long as it is open. */
    private void addDeleted(Mount mount, Map<String, Long> folders) {
        for (int descriptor : Proc.ids(process.path("fd"))) {
            Path link = process.path("fd/" + descriptor);
            String target = Proc.link(link);
            if (target.startsWith(mount.point + "/")
                    && target.endsWith(" (deleted)")
                    && link.toFile().lastModified() > start.toEpochMilli()) {
                add(folders, target, link.toFile().length());
            }
        }
    }

    private static void add(Map<String, Long> folders, String path, long size) {
        folders.merge(
                Names.pattern(path.substring(0, path.lastIndexOf('/') + 1)),
                Sizes.alignUp(size, PageSize.BYTES),
                Long::sum);
    }

    /** It follows no link, and stays on its file system. */
    private final class Lister extends SimpleFileVisitor<Path> {
        private final Mount mount;
        private final Map<String, Long> folders;
        private final long user = process.uid();
        private int seen;

        Lister(Mount mount, Map<String, Long> folders) {
            this.mount = mount;
            this.folders = folders;
        }

        @Override
        public FileVisitResult preVisitDirectory(Path folder, BasicFileAttributes attributes) {
            return ++seen < MAX_FILES && number(folder, "unix:dev") == mount.device
                    ? FileVisitResult.CONTINUE
                    : FileVisitResult.SKIP_SUBTREE;
        }

        @Override
        public FileVisitResult visitFile(Path file, BasicFileAttributes attributes) {
            if (attributes.isRegularFile()
                    && attributes.lastModifiedTime().toInstant().isAfter(start)
                    && number(file, "unix:uid") == user) {
                String path = Path.of(mount.point)
                        .resolve(process.inRoot(mount.point).relativize(file))
                        .toString();
                add(folders, path, attributes.size());
            }
            return ++seen < MAX_FILES ? FileVisitResult.CONTINUE : FileVisitResult.TERMINATE;
        }

        @Override
        public FileVisitResult visitFileFailed(Path file, IOException goneOrForbidden) {
            return FileVisitResult.CONTINUE;
        }
    }

    /** It is -1 if the file is gone, or may not be read. */
    private static long number(Path file, String attribute) {
        try {
            return ((Number) Files.getAttribute(file, attribute, LinkOption.NOFOLLOW_LINKS)).longValue();
        } catch (IOException goneOrForbidden) {
            return -1;
        }
    }
}
