package dev.tidemark.internal.linux;

import java.io.Closeable;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.FileSystemLoopException;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.LinkOption;
import java.nio.file.NoSuchFileException;
import java.nio.file.NotDirectoryException;
import java.nio.file.Path;
import java.nio.file.SecureDirectoryStream;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.PosixFileAttributeView;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;

/**
 * An open folder in a process's own file system. The kernel would follow an absolute link there from our root, so a target
 * could lead root anywhere. Here each step is opened from the one before with links refused, and a link is read and
 * resolved within the process's root.
 */
public final class Folder implements Closeable {
    private static final int MAX_LINKS = 16;

    private final Proc process;
    private final Path name;
    private final SecureDirectoryStream<Path> stream;

    private Folder(Proc process, Path name, SecureDirectoryStream<Path> stream) {
        this.process = process;
        this.name = name;
        this.stream = stream;
    }

    /** Resolves the links in a path, whether or not its last part exists. */
    public static Path resolve(Proc process, String path) throws IOException {
        Path resolved = Path.of("/");
        Deque<Path> left = new ArrayDeque<>();
        parse(withoutChroot(process, path)).forEach(left::add);
        for (int links = 0; !left.isEmpty(); ) {
            Path next = resolved.resolve(left.remove()).normalize();
            String link = Files.isSymbolicLink(process.inRoot(next.toString()))
                    ? Proc.link(process.inRoot(next.toString()))
                    : "";
            if (link.isEmpty()) {
                resolved = next;
            } else if (++links > MAX_LINKS) {
                throw new FileSystemLoopException(path);
            } else {
                resolved = link.startsWith("/") ? Path.of("/") : resolved;
                Path target = parse(link);
                for (int i = target.getNameCount() - 1; i >= 0; i--) {
                    left.push(target.getName(i));
                }
            }
        }
        return resolved;
    }

    /** The kernel names the mapped files of a process in a chroot as they are seen from outside it. */
    public static String withoutChroot(Proc process, String path) {
        String root = Proc.link(process.path("root"));
        return root.length() > 1 && path.startsWith(root + "/") ? path.substring(root.length()) : path;
    }

    private static Path parse(String path) throws IOException {
        try {
            return Path.of(path);
        } catch (InvalidPathException unnameable) {
            throw new NoSuchFileException(path);
        }
    }

    /** Resolves the links in the path of a folder. The result is empty if there is no such folder. */
    public static Optional<String> find(Proc process, String path) {
        try {
            return Optional.of(resolve(process, path).toString())
                    .filter(name -> Files.isDirectory(process.inRoot(name)));
        } catch (IOException loop) {
            return Optional.empty();
        }
    }

    public static Folder open(Proc process, String path) throws IOException {
        return open(process, resolve(process, path));
    }

    private static Folder open(Proc process, Path resolved) throws IOException {
        SecureDirectoryStream<Path> stream = root(process);
        for (Path part : resolved) {
            try (SecureDirectoryStream<Path> parent = stream) {
                // Opening a pipe would wait for a writer.
                if (!attributes(parent, part).readAttributes().isDirectory()) {
                    throw new NotDirectoryException(resolved.toString());
                }
                stream = parent.newDirectoryStream(part, LinkOption.NOFOLLOW_LINKS);
            }
        }
        return new Folder(process, resolved, stream);
    }

    @SuppressWarnings("StreamResourceLeak") // The caller closes it.
    private static SecureDirectoryStream<Path> root(Proc process) throws IOException {
        return (SecureDirectoryStream<Path>) Files.newDirectoryStream(process.path("root"));
    }

    private static PosixFileAttributeView attributes(SecureDirectoryStream<Path> folder, Path file) {
        return folder.getFileAttributeView(file, PosixFileAttributeView.class, LinkOption.NOFOLLOW_LINKS);
    }

    /** Opens a regular file by the path that the process knows. */
    public static FileChannel read(Proc process, String path) throws IOException {
        Path file = resolve(process, path);
        try (Folder folder = open(process, Objects.requireNonNullElse(file.getParent(), file))) {
            Path last = Objects.requireNonNullElse(file.getFileName(), file);
            if (!attributes(folder.stream, last).readAttributes().isRegularFile()) {
                throw new NoSuchFileException(path);
            }
            return (FileChannel)
                    folder.stream.newByteChannel(last, Set.of(StandardOpenOption.READ, LinkOption.NOFOLLOW_LINKS));
        }
    }

    /** The folder's path as the process knows it. */
    public Path name() {
        return name;
    }

    /** Creates a file that belongs to the process's user, and that nobody else can open. */
    public FileChannel create(String file) throws IOException {
        FileChannel channel = (FileChannel) stream.newByteChannel(
                Path.of(file),
                Set.of(StandardOpenOption.CREATE_NEW, StandardOpenOption.WRITE),
                PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("r--------")));
        try {
            if (Proc.self().uid() != process.uid()) {
                attributes(stream, Path.of(file))
                        .setOwner(FileSystems.getDefault()
                                .getUserPrincipalLookupService()
                                .lookupPrincipalByName(String.valueOf(process.uid())));
            }
            return channel;
        } catch (IOException failure) {
            channel.close();
            delete(file);
            throw failure;
        }
    }

    /** Deletes a file, if it is there. */
    public void delete(String file) throws IOException {
        try {
            stream.deleteFile(Path.of(file));
        } catch (NoSuchFileException gone) {
            // There is nothing to delete.
        }
    }

    @Override
    public void close() throws IOException {
        stream.close();
    }
}
