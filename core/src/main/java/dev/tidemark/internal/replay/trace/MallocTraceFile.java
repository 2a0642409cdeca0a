package dev.tidemark.internal.replay.trace;

import static dev.tidemark.internal.base.Sizes.GIB;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.tidemark.internal.base.Magic;
import dev.tidemark.internal.base.Names;
import dev.tidemark.internal.base.Problem;
import dev.tidemark.internal.base.Sizes;
import java.io.Closeable;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.PriorityQueue;
import java.util.function.DoubleConsumer;
import java.util.function.LongConsumer;
import java.util.stream.IntStream;

/** An open malloc trace. It is read and never mapped, so that nothing done to the file can crash us. */
public final class MallocTraceFile implements Closeable {
    static final int CHUNK = 16 << 10;
    static final int CHUNK_HEADER = 24;

    private static final String MAGIC = "TMKMALLC";
    private static final int VERSION = 1;
    private static final int HEADER = 2 * CHUNK;
    private static final int MAX_LANES = 2048;
    private static final long MAX_SIZE = 256 * GIB;

    /** These are in the order of their numbers in the file, which start at 1. */
    private static final List<MallocTrace.End> ENDS = List.of(
            MallocTrace.End.OPEN,
            MallocTrace.End.STOPPED,
            MallocTrace.End.EXITED,
            MallocTrace.End.FULL,
            MallocTrace.End.FAILED);

    private final FileChannel channel;
    private final ByteBuffer header = ByteBuffer.allocate(HEADER).order(ByteOrder.LITTLE_ENDIAN);
    private final long size;
    private int damaged;

    private MallocTraceFile(FileChannel channel) throws IOException {
        this.channel = channel;
        read(header, 0);
        this.size = channel.size();
    }

    public static MallocTraceFile open(Path file) throws IOException {
        if (Files.exists(file) && !Files.isRegularFile(file)) {
            throw new Problem(file + " is a folder, pipe or device", "give the file of a malloc trace");
        }
        MallocTraceFile trace = new MallocTraceFile(FileChannel.open(file));
        try {
            trace.check(file);
            return trace;
        } catch (Problem problem) {
            trace.close();
            throw problem;
        }
    }

    /** Whether a file with these first bytes is a malloc trace. */
    public static boolean reads(ByteBuffer start) {
        return Magic.starts(start, MAGIC);
    }

    private void check(Path file) {
        if (!reads(header)) {
            throw new Problem(
                    file + (size == 0 ? " is empty" : " is not a malloc trace"),
                    "record one with 'tidemark run --malloc-trace FILE -- java ...', and unpack it if it is compressed");
        }
        long version = Integer.toUnsignedLong(header.getInt(8));
        if (version > VERSION) {
            throw new Problem(
                    file + " has format version " + version + ", and this Tidemark reads up to " + VERSION,
                    "use the release that wrote it, or a later one");
        } else if (version == 0 || size < HEADER || header.getInt(12) != CHUNK || header.getLong(56) < 1000) {
            throw new Problem(
                    file + " ends or is damaged before it holds anything", "copy it again, or record another");
        } else if (size > MAX_SIZE) {
            throw new Problem(file + " is over the " + Sizes.of(MAX_SIZE) + " that are read", "record a shorter one");
        }
    }

    private boolean truncated() {
        return size < header.getLong(64);
    }

    private String text(int at, int length) {
        String text = new String(header.array(), at, length, UTF_8);
        return text.contains("\0") ? text.substring(0, text.indexOf(0)) : text;
    }

    private List<String> texts(int at, int count, int length) {
        return IntStream.range(0, count)
                .mapToObj(i -> text(at + i * length, length))
                .toList();
    }

    private long millis(long ticks) {
        return (long) (Math.max(0, Math.min(ticks, 1L << 48)) * 1000.0 / header.getLong(56));
    }

    /** Describes the trace as its header has it. Only {@link #play} finds the true duration. */
    public MallocTrace about() {
        return about(header.getLong(48));
    }

    private MallocTrace about(long ticks) {
        long status = header.getLong(16);
        int overhead = header.getInt(72);
        String main = text(384, 512);
        return new MallocTrace(
                header.getInt(24),
                main.endsWith(".jar") ? main.substring(main.lastIndexOf('/') + 1) : main,
                Names.javaVersion(text(320, 64)),
                text(256, 64),
                Instant.ofEpochMilli(header.getLong(40)),
                Duration.ofMillis(millis(ticks)),
                header.getLong(32) != 0,
                truncated()
                        ? MallocTrace.End.TRUNCATED
                        : damaged > 0
                                ? MallocTrace.End.DAMAGED
                                : ENDS.get(status >= 1 && status <= ENDS.size() ? (int) status - 1 : 0),
                size,
                overhead == 16 || overhead == 18 ? overhead : 0,
                texts(896, 64, 48),
                texts(CHUNK, 128, 128));
    }

    /** What is missing, as far as it has been played. */
    public List<String> notes() {
        List<String> notes = new ArrayList<>();
        if (truncated()) {
            notes.add("The trace is truncated, at " + Sizes.count(size) + " of " + Sizes.count(header.getLong(64))
                    + " bytes. Its whole part is replayed; each thread's last 2,000 or so operations may be missing.");
        }
        if (damaged > 0) {
            notes.add("The trace is damaged in " + Sizes.count(damaged, "place") + ", where operations are missing.");
        }
        if (header.getLong(80) > 0) {
            notes.add("It lacks " + Sizes.count(header.getLong(80), "operation") + " made in signal handlers.");
        }
        if (header.getLong(96) > 0) {
            notes.add("It lacks " + Sizes.count(header.getLong(96), "operation")
                    + " that its disk was too slow for, so its sums are not exact. Record it again on a faster disk.");
        }
        if (header.getLong(88) > 0) {
            notes.add("A library with an allocator of its own was not recorded.");
        }
        return notes;
    }

    /** Gives every operation to the listener, and {@code progress} the share that is done. */
    public MallocTrace play(MallocTrace.Operations listener, DoubleConsumer progress) throws IOException {
        long chunks = (size - HEADER) / CHUNK;
        Map<Integer, LaneCursor> lanes = new HashMap<>();
        ByteBuffer start = ByteBuffer.allocate(CHUNK_HEADER).order(ByteOrder.LITTLE_ENDIAN);
        long lastWritten = 0;
        for (int index = 0; index < chunks; index++) {
            read(start, position(index));
            int number = start.getInt(4);
            if (number < 0 || number >= MAX_LANES) {
                damaged++;
            } else if (start.getInt(0) != 0) {
                lanes.computeIfAbsent(number, key -> new LaneCursor(this, key)).add(start.getInt(8), index);
                lastWritten = Math.max(lastWritten, start.getLong(16));
            }
        }
        // Chunks that were begun early reach beyond the time of the first that was cut off.
        long cut = truncated() ? lastWritten : Long.MAX_VALUE;
        long last = merge(lanes.values(), cut, listener, done -> progress.accept((double) done / chunks));
        return about(truncated() ? last : Math.max(last, header.getLong(48)));
    }

    /** Returns the time of the last record. */
    private long merge(Collection<LaneCursor> lanes, long cut, MallocTrace.Operations listener, LongConsumer chunksDone)
            throws IOException {
        PriorityQueue<LaneCursor> waiting = new PriorityQueue<>(Comparator.comparingLong(LaneCursor::time));
        for (LaneCursor lane : lanes) {
            if (lane.advance()) {
                waiting.add(lane);
            }
        }
        long step = header.getLong(56) / 1000;
        long last = 0;
        long told = -step;
        long records = 0;
        for (LaneCursor lane = waiting.poll(); lane != null && lane.time() <= cut; lane = waiting.poll()) {
            LaneCursor next = waiting.peek();
            long until = next == null ? cut : Math.min(cut, next.time());
            listener.thread(lane.thread(), 0);
            boolean more;
            do {
                last = Math.max(last, lane.time());
                if (last - told >= step) {
                    told = last;
                    listener.time(millis(last));
                }
                if ((++records & 0xfffff) == 0) {
                    chunksDone.accept(
                            lanes.stream().mapToLong(LaneCursor::chunksRead).sum());
                }
                lane.tell(listener);
                more = lane.advance();
            } while (more && lane.time() <= until);
            if (more) {
                waiting.add(lane);
            }
        }
        return last;
    }

    static long position(int index) {
        return HEADER + (long) index * CHUNK;
    }

    /** A gap is no damage if the file was cut short, or if its process goes on writing. */
    void noteGap() throws IOException {
        damaged += truncated() || channel.size() > size ? 0 : 1;
    }

    void noteDamage() {
        damaged++;
    }

    /** What lies past the end of the file reads as zeros. */
    void read(ByteBuffer into, long position) throws IOException {
        into.clear();
        while (into.hasRemaining() && channel.read(into, position + into.position()) >= 0) {}
        into.put(new byte[into.remaining()]).clear();
    }

    @Override
    public void close() throws IOException {
        channel.close();
    }
}
