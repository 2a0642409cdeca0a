package dev.tidemark.internal.tracing.file;

import static dev.tidemark.internal.base.Sizes.GIB;

import dev.tidemark.internal.base.Magic;
import dev.tidemark.internal.base.Problem;
import dev.tidemark.internal.base.Sizes;
import dev.tidemark.internal.tracing.Definition;
import dev.tidemark.internal.tracing.Template;
import dev.tidemark.internal.tracing.TraceLine;
import java.io.Closeable;
import java.io.IOException;
import java.nio.BufferUnderflowException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.PriorityQueue;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Merges the records of any files in time order. It keeps only the blocks that overlap in time, and those still live. */
public final class TraceReader implements Closeable {
    private static final long MAX_SIZE = 4 * GIB;

    private final List<FileChannel> files = new ArrayList<>();
    private final Map<List<Long>, TracedRun> runs = new LinkedHashMap<>();
    private final List<Block> blocks = new ArrayList<>();
    private final Set<String> notes = new LinkedHashSet<>();
    private long skipped;

    /** One start of tracing in one process. */
    private record TracedRun(long epoch, long nanos, Dictionary dictionary) {
        long timeOf(long nanoTime) {
            return epoch + nanoTime - nanos;
        }
    }

    /** {@code bytes} are those of a live one, which may change in the file. */
    private record Block(
            TracedRun run,
            long time,
            int ring,
            int sequence,
            int used,
            FileChannel file,
            int index,
            @Nullable ByteBuffer bytes) {
        boolean sameAs(Block other) {
            return run.equals(other.run) && ring == other.ring && sequence == other.sequence;
        }
    }

    private static final class Cursor {
        final Block block;
        final ByteBuffer bytes;
        int at = TraceLayout.BLOCK_HEADER;
        long time;

        Cursor(Block block, ByteBuffer bytes) {
            this.block = block;
            this.bytes = bytes;
            this.time = block.time();
        }
    }

    /** Whether a file with these first bytes holds tracepoint records. */
    public static boolean reads(ByteBuffer start) {
        return Magic.starts(start, TraceLayout.MAGIC);
    }

    @SuppressWarnings("ByteBufferBackingArray")
    public void add(Path path) throws IOException {
        if (Files.exists(path) && !Files.isRegularFile(path)) {
            throw new Problem(path + " is a folder, pipe or device", "give the trace files themselves");
        }
        FileChannel file = FileChannel.open(path);
        files.add(file);
        TracedRun run = run(path, file);
        long count = file.size() / TraceLayout.BLOCK;
        ByteBuffer bytes = TraceLayout.block();
        for (int index = 1; index < count; index++) {
            read(file, index, bytes);
            int used = bytes.getInt(0);
            byte kind = bytes.get(TraceLayout.KIND_AT);
            if (used < 0
                    || used > TraceLayout.BLOCK - TraceLayout.BLOCK_HEADER
                    || kind < 0
                    || kind > TraceLayout.DICTIONARY) {
                skipped++;
            } else if (kind == TraceLayout.DICTIONARY) {
                skipped += run.dictionary().read(bytes.array(), used) ? 0 : 1;
            } else if (kind == TraceLayout.COPY && used > 0) {
                blocks.add(block(run, bytes, file, index, null));
            } else if (kind == TraceLayout.LIVE && used > 0) {
                // If it is of the same round after that read, it was not being overwritten during it.
                ByteBuffer copy = read(file, index, TraceLayout.block());
                Block block = block(run, bytes, file, index, copy);
                if (read(file, index, bytes).getInt(TraceLayout.SEQUENCE_AT) == block.sequence()
                        && bytes.getInt(0) >= used) {
                    blocks.add(block);
                }
            }
        }
        if (file.size() % TraceLayout.BLOCK != 0) {
            notes.add(path + " is truncated. This is its whole part.");
        }
    }

    private static Block block(
            TracedRun run, ByteBuffer bytes, FileChannel file, int index, @Nullable ByteBuffer kept) {
        return new Block(
                run,
                run.timeOf(bytes.getLong(TraceLayout.BLOCK_HEADER + 8)),
                bytes.getInt(TraceLayout.RING_AT),
                bytes.getInt(TraceLayout.SEQUENCE_AT),
                bytes.getInt(0),
                file,
                index,
                kept);
    }

    private TracedRun run(Path path, FileChannel file) throws IOException {
        ByteBuffer header = read(file, 0, TraceLayout.block());
        long version = Integer.toUnsignedLong(header.getInt(TraceLayout.VERSION_AT));
        if (!reads(header)) {
            throw new Problem(
                    path + (file.size() == 0 ? " is empty" : " is not a trace file of Tidemark's"),
                    "give the file of output=, of a snap, or the one that 'tidemark trace PID' names; OpenJ9's own need its traceformat");
        } else if (version > TraceLayout.VERSION) {
            throw new Problem(
                    path + " has format version " + version + ", and this Tidemark reads up to " + TraceLayout.VERSION,
                    "use the release that wrote it, or a later one");
        } else if (file.size() > MAX_SIZE || file.size() < TraceLayout.BLOCK) {
            throw new Problem(path + " has a size that no trace file has", "copy it again");
        }
        long pid = header.getLong(TraceLayout.PID_AT);
        long epoch = header.getLong(TraceLayout.EPOCH_AT);
        if (header.getInt(TraceLayout.CLOSED_AT) == 0) {
            notes.add(path + " was never closed: pid " + pid + " was killed, or is still tracing.");
        }
        return runs.computeIfAbsent(
                List.of(pid, epoch),
                key -> new TracedRun(epoch, header.getLong(TraceLayout.NANOS_AT), new Dictionary()));
    }

    private static ByteBuffer read(FileChannel file, int index, ByteBuffer into) throws IOException {
        into.clear();
        while (into.hasRemaining() && file.read(into, (long) index * TraceLayout.BLOCK + into.position()) >= 0) {}
        return into;
    }

    /** The tracepoints of which there may be records. */
    public List<Definition> definitions() {
        return runs.values().stream()
                .flatMap(run -> run.dictionary().definitions())
                .distinct()
                .toList();
    }

    /** What is missing, as far as has been read. */
    public List<String> notes() {
        return Stream.concat(
                        notes.stream(),
                        Stream.of("Skipped as damaged: " + Sizes.count(skipped, "record") + " or blocks.")
                                .filter(any -> skipped > 0))
                .toList();
    }

    /** Stops once {@code lines} returns false. */
    public void read(Predicate<Definition> wanted, Predicate<TraceLine> lines) throws IOException {
        Comparator<Block> inRing = Comparator.comparingInt(Block::ring).thenComparingInt(Block::sequence);
        blocks.sort(Comparator.comparingLong(Block::time)
                .thenComparing(inRing)
                .thenComparing(Block::used, Comparator.reverseOrder()));
        PriorityQueue<Cursor> open = new PriorityQueue<>(
                Comparator.comparingLong((Cursor cursor) -> cursor.time).thenComparing(cursor -> cursor.block, inRing));
        // A record may be both in its thread's ring and in that of exceptions, with the same time.
        Map<List<Long>, Byte> atThisTime = new HashMap<>();
        long now = 0;
        for (int next = 0; next < blocks.size() || !open.isEmpty(); ) {
            if (next < blocks.size() && (open.isEmpty() || blocks.get(next).time() <= open.element().time)) {
                if (next == 0 || !blocks.get(next).sameAs(blocks.get(next - 1))) {
                    cursor(blocks.get(next)).ifPresent(open::add);
                }
                next++;
                continue;
            }
            Cursor cursor = open.remove();
            int size = cursor.bytes.getChar(cursor.at);
            int end = TraceLayout.BLOCK_HEADER + cursor.block.used();
            if (size < TraceLayout.RECORD_HEADER || cursor.at + size > end) {
                skipped++;
                continue;
            }
            if (cursor.time != now) {
                now = cursor.time;
                atThisTime.clear();
            }
            ByteBuffer record = cursor.bytes.slice(cursor.at, size).order(ByteOrder.LITTLE_ENDIAN);
            byte exceptions = cursor.bytes.get(TraceLayout.EXCEPTIONS_AT);
            Byte first = atThisTime.putIfAbsent(List.of((long) record.getInt(4), record.getLong(16)), exceptions);
            TraceLine line = first != null && first != exceptions ? null : line(cursor, record, wanted);
            if (line != null && !lines.test(line)) {
                return;
            }
            cursor.at += size;
            if (cursor.at + TraceLayout.RECORD_HEADER <= end) {
                cursor.time = cursor.block.run().timeOf(cursor.bytes.getLong(cursor.at + 8));
                open.add(cursor);
            }
        }
    }

    /** A file that wraps may have lost the block since it was listed. */
    private static Optional<Cursor> cursor(Block block) throws IOException {
        ByteBuffer bytes =
                block.bytes() != null ? block.bytes() : read(block.file(), block.index(), TraceLayout.block());
        ByteBuffer again = block.bytes() != null ? bytes : read(block.file(), block.index(), TraceLayout.block());
        return Optional.of(new Cursor(block, bytes))
                .filter(any -> Stream.of(bytes, again)
                        .allMatch(each -> each.getInt(TraceLayout.RING_AT) == block.ring()
                                && each.getInt(TraceLayout.SEQUENCE_AT) == block.sequence()));
    }

    private @Nullable TraceLine line(Cursor cursor, ByteBuffer record, Predicate<Definition> wanted) {
        Dictionary dictionary = cursor.block.run().dictionary();
        Dictionary.DefinedPoint point = dictionary.point(record.getInt(4));
        if (point == null || !wanted.test(point.definition())) {
            skipped += point == null ? 1 : 0;
            return null;
        }
        try {
            long thread = record.getLong(16);
            String text = record.getChar(2) != 0
                    ? point.template().blank()
                    : text(point, record.position(TraceLayout.RECORD_HEADER), dictionary);
            return new TraceLine(
                    Instant.ofEpochSecond(0, cursor.time), thread, dictionary.thread(thread), point.definition(), text);
        } catch (BufferUnderflowException damaged) {
            skipped++;
            return null;
        }
    }

    private static String text(Dictionary.DefinedPoint point, ByteBuffer arguments, Dictionary dictionary) {
        long[] numbers = new long[point.kinds().length()];
        String[] texts = new String[numbers.length];
        for (int i = 0; i < numbers.length; i++) {
            if (point.kinds().charAt(i) == Template.TEXT) {
                char[] chars = new char[arguments.getChar()];
                arguments.asCharBuffer().get(chars);
                arguments.position(arguments.position() + 2 * chars.length);
                texts[i] = new String(chars);
            } else {
                numbers[i] = arguments.getLong();
                texts[i] = point.kinds().charAt(i) == Template.METHOD ? dictionary.method(numbers[i]) : "";
            }
        }
        return point.template().format(numbers, texts);
    }

    @Override
    public void close() throws IOException {
        for (FileChannel file : files) {
            file.close();
        }
    }
}
