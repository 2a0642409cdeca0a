package dev.tidemark.internal.recording.jfr;

import java.io.Closeable;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.OpenOption;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.FileAttribute;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** A file of whole chunks. Whatever happens to us or to the disk, all that it has taken can be read. */
final class ChunkFile implements Closeable {
    private static final Set<OpenOption> NEW =
            Set.of(StandardOpenOption.CREATE_NEW, StandardOpenOption.READ, StandardOpenOption.WRITE);
    private static final FileAttribute<?> PRIVATE =
            PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rw-------"));

    private final Path file;
    private final @Nullable Long maxSize;
    private FileChannel channel;
    private List<Thinning.StoredChunk> entries = new ArrayList<>();
    private long size;

    ChunkFile(Path file, @Nullable Long maxSize) throws IOException {
        this.file = file;
        this.maxSize = maxSize;
        channel = FileChannel.open(file, NEW, PRIVATE);
    }

    /** A thinned copy takes up to a third of the size limit, and for a moment lies beside the file. */
    void append(ByteBuffer chunk, Thinning.Worth worth) throws IOException {
        int length = chunk.remaining();
        if (maxSize != null && size + length > maxSize / 3 * 2) {
            thin(Thinning.keep(entries, maxSize / 3));
        }
        try {
            while (chunk.hasRemaining()) {
                channel.write(chunk, size + chunk.position());
            }
        } catch (IOException full) {
            channel.truncate(size);
            throw full;
        }
        if (maxSize != null) {
            entries.add(new Thinning.StoredChunk(size, length, worth));
        }
        size += length;
    }

    private void thin(List<Thinning.StoredChunk> kept) throws IOException {
        Path draft = file.resolveSibling("." + file.getFileName() + "." + System.nanoTime() + ".tmp");
        FileChannel copy = FileChannel.open(draft, NEW, PRIVATE);
        List<Thinning.StoredChunk> moved = new ArrayList<>();
        try {
            for (Thinning.StoredChunk entry : kept) {
                moved.add(new Thinning.StoredChunk(copy.position(), entry.size(), entry.worth()));
                transfer(channel, entry.offset(), entry.size(), copy);
            }
            copy.force(false);
            Files.move(draft, file, StandardCopyOption.ATOMIC_MOVE);
        } catch (IOException failure) {
            copy.close();
            Files.deleteIfExists(draft);
            throw failure;
        }
        channel.close();
        channel = copy;
        entries = moved;
        size = copy.position();
    }

    static void transfer(FileChannel from, long offset, long length, FileChannel to) throws IOException {
        for (long done = 0, count; done < length; done += count) {
            count = from.transferTo(offset + done, length - done, to);
            if (count == 0) {
                throw new IOException("something else has cut it short");
            }
        }
    }

    @Override
    public void close() throws IOException {
        channel.close();
    }
}
