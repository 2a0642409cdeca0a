package dev.tidemark.internal.sources.files;

import static dev.tidemark.internal.base.Sizes.MIB;

import dev.tidemark.internal.base.Problem;
import dev.tidemark.internal.holders.dump.Gzipped;
import java.io.ByteArrayInputStream;
import java.io.Closeable;
import java.io.EOFException;
import java.io.FilterInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.RandomAccessFile;
import java.io.SequenceInputStream;
import java.nio.ByteBuffer;
import java.nio.file.AccessMode;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Objects;
import java.util.Optional;
import java.util.zip.GZIPInputStream;
import org.jspecify.annotations.Nullable;

/** A file that may be gzipped or a pipe. A reader that has to seek gets a plain copy, which goes when this is closed. */
public final class InputFile implements Closeable {
    private static final int START = 512;
    private static final int BUFFER = 1 << 16;
    private static final long LEFT_FREE = 64 * MIB;

    private final Path name;
    private final InputStream in;
    private final boolean plain;
    private final byte[] start;
    private @Nullable Path copy;
    private boolean cutShort;

    /** Reads a file, and may fail as that does. */
    public interface Reading<T> {
        T of(Path file) throws IOException;
    }

    /** {@code -} stands for standard input. */
    public InputFile(Path given) throws IOException {
        name = given.toString().equals("-") ? Path.of("/dev/stdin") : given;
        // The stream's own failure would not say why.
        name.getFileSystem().provider().checkAccess(name, AccessMode.READ);
        if (Files.isDirectory(name)) {
            throw new Problem(name + " is a folder", "name a file in it");
        }
        InputStream opened = Gzipped.open(name);
        plain = Files.isRegularFile(name) && !(opened instanceof GZIPInputStream);
        in = new FilterInputStream(opened) {
            @Override
            public int read(byte[] into, int offset, int length) throws IOException {
                try {
                    return cutShort ? -1 : super.read(into, offset, length);
                } catch (EOFException ended) {
                    cutShort = true;
                    return -1;
                }
            }
        };
        try {
            start = in.readNBytes(START);
        } catch (IOException damaged) {
            opened.close();
            throw damaged;
        }
    }

    public Path name() {
        return name;
    }

    /** Whether it can be read in place, and so is as it was written. */
    public boolean isPlain() {
        return plain;
    }

    /** Its first bytes, unpacked. */
    public ByteBuffer start() {
        return ByteBuffer.wrap(start);
    }

    /** Says so if the gzip stream ended early. Ask after reading. */
    public Optional<String> damage() {
        return Optional.of(name.getFileName() + " is gzipped and cut short. This is what came before.")
                .filter(note -> cutShort);
    }

    /** The result is null if there are more than so many. */
    public byte @Nullable [] bytes(int most) throws IOException {
        if (plain && Files.size(name) > most) {
            return null;
        }
        byte[] bytes = plain
                ? Files.readAllBytes(name)
                : new SequenceInputStream(new ByteArrayInputStream(start), in).readNBytes(most + 1);
        return bytes.length > most ? null : bytes;
    }

    /** Gives the reader a file that it can seek in. */
    public <T> T read(Reading<T> reading) throws IOException {
        Path file = plain ? name : copy();
        try {
            return reading.of(file);
        } catch (Problem problem) {
            throw problem.naming(file.toString(), name.toString());
        }
    }

    /** Stretches of zeros are left as holes, since they are most of a core. */
    private Path copy() throws IOException {
        Path place = Path.of(Objects.requireNonNullElse(System.getenv("TMPDIR"), "/tmp"));
        Problem noRoom = new Problem(
                "cannot unpack " + name + " into " + place + ", which is full or read-only",
                "set TMPDIR to a folder with room, or give it as a plain file");
        if (!Files.isWritable(place)) {
            throw noRoom;
        }
        Path file = Files.createTempDirectory(place, "tidemark").resolve(String.valueOf(name.getFileName()));
        copy = file;
        Objects.requireNonNull(file.getParent()).toFile().deleteOnExit();
        file.toFile().deleteOnExit();
        try (RandomAccessFile out = new RandomAccessFile(file.toFile(), "rw")) {
            out.write(start);
            byte[] buffer = new byte[BUFFER];
            byte[] zeros = new byte[BUFFER];
            for (int count; (count = in.readNBytes(buffer, 0, BUFFER)) > 0; ) {
                if (Arrays.equals(buffer, zeros)) {
                    out.seek(out.getFilePointer() + count);
                } else if (place.toFile().getUsableSpace() < Math.min(LEFT_FREE, out.getFilePointer())) {
                    throw noRoom;
                } else {
                    out.write(buffer, 0, count);
                }
            }
            out.setLength(out.getFilePointer());
        }
        return file;
    }

    @Override
    public void close() throws IOException {
        in.close();
        if (copy != null) {
            Files.deleteIfExists(copy);
            Files.deleteIfExists(Objects.requireNonNull(copy.getParent()));
        }
    }
}
