package dev.tidemark.cli.common;

import dev.tidemark.internal.base.Problem;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.AccessDeniedException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;

/** The files that commands write. */
public final class SavedFiles {
    private SavedFiles() {}

    /** Fails at once if the file could not be written later, so that no work is lost. */
    public static void checkWritable(Path file, boolean replace) {
        Path folder = file.toAbsolutePath().getParent();
        if (file.toString().equals("-")) {
            throw new Problem(
                    "an output cannot be standard output, which has the answer", "give the name of a new file");
        } else if (Files.exists(file, LinkOption.NOFOLLOW_LINKS)
                && !Files.isRegularFile(file, LinkOption.NOFOLLOW_LINKS)) {
            throw new Problem(file + " is a link, folder or device", "give the name of a new file");
        } else if (!replace && Files.exists(file, LinkOption.NOFOLLOW_LINKS)) {
            throw exists(file);
        } else if (folder == null || !Files.isDirectory(folder) || !Files.isWritable(folder)) {
            throw new Problem("cannot save " + file + ": its folder is missing or read-only", "choose another place");
        }
    }

    /** Not even --force lets an output replace one of the command's other files. */
    public static void checkWritable(List<Path> outputs, List<Path> others, boolean replace) {
        Set<Path> taken = others.stream().map(SavedFiles::real).collect(Collectors.toCollection(HashSet::new));
        for (Path output : outputs) {
            if (!taken.add(real(output))) {
                throw new Problem(output + " is named twice", "give each output a file of its own");
            }
            checkWritable(output, replace);
        }
    }

    private static Path real(Path file) {
        try {
            return file.toRealPath();
        } catch (IOException notYet) {
            return file.toAbsolutePath().normalize();
        }
    }

    public static Problem exists(Path file) {
        return new Problem(file + " exists already", "choose another name, or add --force to replace it");
    }

    /** The file appears whole or not at all, and only its owner can read it. */
    public static void write(Path file, ByteBuffer content, boolean replace) {
        try {
            Path draft = Files.createTempFile(
                    Objects.requireNonNull(file.toAbsolutePath().getParent()), ".tidemark", ".tmp");
            try {
                try (FileChannel out = FileChannel.open(draft, StandardOpenOption.WRITE)) {
                    while (content.hasRemaining()) {
                        out.write(content);
                    }
                }
                if (replace) {
                    Files.move(draft, file, StandardCopyOption.ATOMIC_MOVE);
                } else {
                    Files.move(draft, file);
                }
            } finally {
                Files.deleteIfExists(draft);
            }
        } catch (FileAlreadyExistsException meanwhile) {
            throw exists(file);
        } catch (IOException failure) {
            throw new Problem(
                    "cannot save " + file + ": " + reason(failure), "free some space, or choose another place");
        }
    }

    public static String reason(IOException failure) {
        if (failure instanceof NoSuchFileException) {
            return "no such file";
        } else if (failure instanceof AccessDeniedException) {
            return "permission denied";
        }
        return String.valueOf(
                failure instanceof FileSystemException system ? system.getReason() : failure.getMessage());
    }
}
