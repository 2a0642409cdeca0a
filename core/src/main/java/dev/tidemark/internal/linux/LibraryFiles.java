package dev.tidemark.internal.linux;

import dev.tidemark.internal.image.Mapping;
import java.io.Closeable;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;

/** Reads the pages of a library that the process has not touched from the library's file, so that they stay out of its RSS. */
public final class LibraryFiles implements Closeable {
    private final Proc process;
    private final Map<String, Optional<FileChannel>> files = new HashMap<>();

    public LibraryFiles(Proc process) {
        this.process = process;
    }

    /** Returns false if the file is gone or is no longer the one that was mapped. */
    public boolean read(Mapping mapping, long address, ByteBuffer into) {
        Optional<FileChannel> file = files.computeIfAbsent(mapping.path(), path -> open(mapping));
        try {
            return file.isPresent() && file.get().read(into, mapping.offset() + address - mapping.start()) > 0;
        } catch (IOException unreadable) {
            return false;
        }
    }

    private Optional<FileChannel> open(Mapping mapping) {
        try {
            Path path = process.inRoot(Folder.resolve(process, mapping.path()).toString());
            boolean same = !mapping.has(Mapping.DELETED)
                    && Files.isRegularFile(path, LinkOption.NOFOLLOW_LINKS)
                    && Files.getAttribute(path, "unix:ino", LinkOption.NOFOLLOW_LINKS)
                            .equals(mapping.inode());
            return same ? Optional.of(Folder.read(process, mapping.path())) : Optional.empty();
        } catch (IOException | InvalidPathException unreadable) {
            return Optional.empty();
        }
    }

    @Override
    public void close() throws IOException {
        for (Optional<FileChannel> file : files.values()) {
            if (file.isPresent()) {
                file.get().close();
            }
        }
    }
}
