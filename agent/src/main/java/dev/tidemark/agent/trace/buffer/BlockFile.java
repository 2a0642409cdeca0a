package dev.tidemark.agent.trace.buffer;

import static dev.tidemark.internal.base.Sizes.MIB;

import dev.tidemark.internal.tracing.file.TraceLayout;
import dev.tidemark.internal.tracing.file.TraceReader;
import dev.tidemark.internal.tracing.options.Xtrace;
import java.io.Closeable;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.RandomAccessFile;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.attribute.BasicFileAttributes;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayDeque;
import java.util.List;

/**
 * A file in {@link TraceLayout}, which wraps at its limit. Callers hold the store's lock. It is written through no
 * channel, since an interrupt of the calling thread would close that.
 */
public final class BlockFile implements Closeable {
    private static final int KEPT = 3;
    private static final int LEAST_COPIES = 4;
    private static final int BLOCK = TraceLayout.BLOCK;

    final Path path;
    private final RandomAccessFile file;
    private final int limit;
    private final Object identity;

    /** The blocks of copies, oldest first. */
    private final ArrayDeque<Integer> copies = new ArrayDeque<>();

    private final ByteBuffer dictionary = TraceLayout.block();
    private int dictionaryAt;
    private int blocks;

    BlockFile(Path path, long size, byte[] header) throws IOException {
        this.path = path;
        this.limit = (int) (Math.min(size, Xtrace.MAX_FILE) / BLOCK);
        this.file = new RandomAccessFile(createPrivate(path).toFile(), "rw");
        try {
            // A stray "> FILE" would pull the mapped pages from under the program.
            Files.setPosixFilePermissions(path, PosixFilePermissions.fromString("r--------"));
            identity = identity(path);
            put(blocks++, header);
        } catch (IOException full) {
            file.close();
            Files.delete(path);
            throw full;
        }
    }

    private static Object identity(Path path) throws IOException {
        return Files.readAttributes(path, BasicFileAttributes.class).fileKey();
    }

    /** Deletes the file, unless a newer one has taken its name. */
    void delete() throws IOException {
        if (Files.exists(path) && identity.equals(identity(path))) {
            Files.delete(path);
        }
    }

    /** Creates a file that only its owner can read, since arguments and dumps may hold secrets. */
    public static Path createPrivate(Path path) throws IOException {
        return Files.createFile(
                path, PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rw-------")));
    }

    /** Refuses a name that another kind of file has. */
    static void checkReplaceable(Path path) throws IOException {
        for (int age = 0; age <= KEPT && Files.exists(aged(path, age), LinkOption.NOFOLLOW_LINKS); age++) {
            if (!Files.isRegularFile(aged(path, age), LinkOption.NOFOLLOW_LINKS) || !isOurs(aged(path, age))) {
                throw new IOException("another kind of file is at " + aged(path, age));
            }
        }
    }

    private static boolean isOurs(Path path) throws IOException {
        try (InputStream in = new FileInputStream(path.toFile())) {
            byte[] start = in.readNBytes(TraceLayout.MAGIC.length());
            return start.length == 0 || TraceReader.reads(ByteBuffer.wrap(start));
        }
    }

    /** What an earlier run left is the evidence, so it becomes FILE.1, and so on up to FILE.3. */
    static void makeWay(Path path) throws IOException {
        int free = 0;
        while (free < KEPT && Files.exists(aged(path, free), LinkOption.NOFOLLOW_LINKS)) {
            free++;
        }
        for (int age = free; age > 0; age--) {
            Files.move(aged(path, age - 1), aged(path, age), StandardCopyOption.ATOMIC_MOVE);
        }
    }

    private static Path aged(Path path, int age) {
        return age == 0 ? path : Path.of(path + "." + age);
    }

    /** Maps the largest size that the file may grow to, and some more. Only what has been written is ever touched. */
    ByteBuffer map() throws IOException {
        ByteBuffer mapped = file.getChannel()
                .map(FileChannel.MapMode.READ_WRITE, 0, Math.min(Integer.MAX_VALUE, (long) limit * BLOCK + 40 * MIB));
        file.setLength((long) blocks * BLOCK);
        return mapped.order(ByteOrder.LITTLE_ENDIAN);
    }

    boolean isFull() {
        return blocks >= limit && copies.size() >= LEAST_COPIES;
    }

    long limit() {
        return (long) limit * BLOCK;
    }

    long size() {
        return (long) blocks * BLOCK;
    }

    private int take() {
        return isFull() ? copies.remove() : blocks++;
    }

    private void put(int index, byte[] block) throws IOException {
        file.seek((long) index * BLOCK);
        file.write(block);
    }

    /**
     * Returns the offset of a new block for a ring. It is written first: a store into a hole on a full disk would be a
     * fault.
     */
    int reserve() throws IOException {
        int index = take();
        put(index, new byte[BLOCK]);
        return index * BLOCK;
    }

    void copy(byte[] block) throws IOException {
        int index = take();
        block[TraceLayout.KIND_AT] = TraceLayout.COPY;
        put(index, block);
        copies.add(index);
    }

    void define(List<byte[]> entries) throws IOException {
        for (byte[] entry : entries) {
            if (dictionaryAt == 0 || dictionary.remaining() < entry.length) {
                writeDictionary();
                dictionaryAt = take();
                dictionary.put(TraceLayout.KIND_AT, TraceLayout.DICTIONARY).position(TraceLayout.BLOCK_HEADER);
            }
            dictionary.put(entry);
        }
        writeDictionary();
    }

    @SuppressWarnings("ByteBufferBackingArray")
    private void writeDictionary() throws IOException {
        if (dictionaryAt != 0) {
            put(
                    dictionaryAt,
                    dictionary
                            .putInt(0, dictionary.position() - TraceLayout.BLOCK_HEADER)
                            .array());
        }
    }

    @Override
    public void close() throws IOException {
        try (file) {
            file.seek(TraceLayout.CLOSED_AT);
            file.write(1);
        }
    }
}
