package dev.tidemark.internal.recording.jfr;

import dev.tidemark.internal.base.Problem;
import dev.tidemark.internal.base.Sizes;
import java.io.Closeable;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The part of a recording that the JDK's reader can be given. That reader fails on a chunk that is cut short, and waits for
 * ever on one that a killed JVM left unfinished, so it gets a mended copy of such a file.
 *
 * @param damage what is missing, if anything is
 */
record WholeChunks(Path file, boolean copied, @Nullable String damage) implements Closeable {
    private static final int SIZE_AT = 8;
    private static final int POOLS_AT = 16;
    private static final int METADATA_AT = 24;
    private static final int START_AT = 32;
    private static final int DURATION_AT = 40;
    private static final int STATE_AT = 64;

    static WholeChunks of(Path file) throws IOException {
        try (FileChannel in = FileChannel.open(file)) {
            long length = in.size();
            List<Long> unfinished = new ArrayList<>();
            long whole = 0;
            long until = 0;
            for (ByteBuffer header = header(in, 0, length); header != null; header = header(in, whole, length)) {
                if (header.get(STATE_AT) != 0) {
                    unfinished.add(whole);
                }
                until = header.getLong(START_AT) + header.getLong(DURATION_AT);
                whole += header.getLong(SIZE_AT);
            }
            if (whole == 0) {
                throw new Problem(
                        file + " is a recording that ends before its first chunk does, at " + Sizes.count(length)
                                + " bytes",
                        "copy it again, whole; if its JVM was killed, look for older chunks in its JFR repository");
            }
            String time = Instant.EPOCH
                    .plusNanos(until)
                    .truncatedTo(ChronoUnit.SECONDS)
                    .toString();
            if (whole < length) {
                return new WholeChunks(
                        mended(in, whole, unfinished),
                        true,
                        file.getFileName() + " is cut short: its last " + Sizes.count(length - whole)
                                + " bytes are no whole chunk, so what came after " + time + " is missing.");
            }
            // A file that is still being recorded may grow by half a chunk while it is read, which only ends the
            // reading.
            return unfinished.isEmpty()
                    ? new WholeChunks(file, false, null)
                    : new WholeChunks(
                            mended(in, whole, unfinished),
                            true,
                            "The JVM did not finish " + file.getFileName() + ", so what came after " + time
                                    + " is missing.");
        }
    }

    private static @Nullable ByteBuffer header(FileChannel in, long at, long length) throws IOException {
        ByteBuffer header = ByteBuffer.allocate(Chunks.HEADER);
        if (in.read(header, at) < Chunks.HEADER || header.getInt(0) != Chunks.MAGIC) {
            return null;
        }
        if (header.getShort(4) == 0) {
            throw new Problem(
                    "this recording is of Oracle's JDK 7 or 8, whose format only JDK Mission Control reads",
                    "record with OpenJDK 8u262 or later");
        }
        long size = header.getLong(SIZE_AT);
        boolean sound = size <= length - at
                && Stream.of(POOLS_AT, METADATA_AT)
                        .map(header::getLong)
                        .allMatch(offset -> offset >= Chunks.HEADER && offset < size);
        return sound ? header : null;
    }

    private static Path mended(FileChannel in, long length, List<Long> unfinished) throws IOException {
        Path copy = Files.createTempFile("tidemark", ".jfr");
        try (FileChannel out = FileChannel.open(copy, StandardOpenOption.WRITE)) {
            ChunkFile.transfer(in, 0, length, out);
            for (long chunk : unfinished) {
                out.write(ByteBuffer.allocate(1), chunk + STATE_AT);
            }
        } catch (IOException full) {
            Files.delete(copy);
            throw new Problem(
                    "this recording is cut short, and a copy of its whole chunks did not fit " + copy.getParent(),
                    "free " + Sizes.of(length) + " there");
        }
        return copy;
    }

    @Override
    public void close() throws IOException {
        if (copied) {
            Files.delete(file);
        }
    }
}
