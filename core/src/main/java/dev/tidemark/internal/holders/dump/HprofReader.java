package dev.tidemark.internal.holders.dump;

import dev.tidemark.internal.base.Magic;
import dev.tidemark.internal.base.Problem;
import dev.tidemark.internal.holders.Holders;
import dev.tidemark.internal.tracker.Frame;
import java.io.EOFException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.zip.ZipException;
import org.jspecify.annotations.Nullable;

/**
 * Reads the records of an HPROF file. Each has a tag, a time and a length. Those of the heap have records of their own inside,
 * which {@link HeapRecords} reads.
 */
public final class HprofReader {
    private static final String MAGIC = "JAVA PROFILE 1.0";
    private static final int MAX_NAME = 500;
    private static final int MAX_FRAMES = 1_024;
    /** About what a name, a frame or a stack takes in the tables here. */
    private static final int BYTES_PER_ENTRY = 96;

    private static final int NAME = 0x01;
    private static final int CLASS = 0x02;
    private static final int FRAME = 0x04;
    private static final int STACK = 0x05;
    private static final int HEAP = 0x0c;
    private static final int HEAP_SEGMENT = 0x1c;
    private static final int HEAP_END = 0x2c;

    private final HprofInput in;
    private final long room;
    private final DumpNames names = new DumpNames();
    private final HeapRecords heap;
    private final Map<Long, Long> classIds = new HashMap<>();
    private final Map<Frame, Frame> sameFrames = new HashMap<>();
    private final Map<Long, Frame> frames = new HashMap<>();
    private final Map<List<Frame>, List<Frame>> sameStacks = new HashMap<>();
    private final Map<Long, List<Frame>> stacks = new HashMap<>();
    private boolean ended;

    private HprofReader(HprofInput in, long room) {
        this.in = in;
        this.room = room;
        this.heap = new HeapRecords(in, names);
    }

    public static boolean reads(ByteBuffer start) {
        return Magic.starts(start, MAGIC);
    }

    /** A file that is cut short or damaged gives what came before, and so does one that would take more memory than {@code room}. */
    public static HeapDump read(Path file, long room) throws IOException {
        try (HprofInput in = new HprofInput(file)) {
            HprofReader reader = new HprofReader(in, room);
            Instant time = reader.header(file);
            Holders.Doubt damage = reader.records();
            HeapRecords heap = reader.heap;
            heap.graph.index(heap.classes);
            Map<Long, String> threadNames = ThreadNameReader.read(file, in.idSize(), heap);
            Map<Long, HeapDump.DumpThread> threads = new LinkedHashMap<>();
            heap.threads.forEach((serial, thread) -> threads.put(
                    serial,
                    new HeapDump.DumpThread(
                            thread.object(),
                            threadNames.getOrDefault(thread.object(), ""),
                            reader.stacks.getOrDefault(thread.stack(), List.of()))));
            return new HeapDump(time, heap.classes, heap.graph, heap.roots, threads, heap.nativeBlocks, damage);
        }
    }

    private Instant header(Path file) throws IOException {
        try {
            in.skip(MAGIC.length() + ".2".length() + 1L);
            long idSize = in.u4();
            if (idSize == Integer.BYTES || idSize == Long.BYTES) {
                in.idSize((int) idSize);
                return Instant.ofEpochMilli(in.u8() & ((1L << 44) - 1));
            }
        } catch (EOFException cut) {
            throw new Problem(
                    file + " is a heap dump that ends in its header", "take it again, onto a disk that has room");
        }
        throw new Problem(file + " is a heap dump with a damaged header", "copy it again, as binary");
    }

    private Holders.@Nullable Doubt records() throws IOException {
        try {
            while (!ended) {
                int tag = in.u1();
                in.skip(Integer.BYTES);
                long length = in.u4();
                long end = in.position() + length;
                if (tag == HEAP || tag == HEAP_SEGMENT) {
                    // JDK 8 writes the length last, so a JVM that was killed meanwhile has left 0.
                    if (!heap.read(length == 0 ? Long.MAX_VALUE : end, room - footprint())) {
                        return Holders.Doubt.OUT_OF_ROOM;
                    }
                } else {
                    record(tag, length);
                }
                if (in.position() > end || tag == 0) {
                    return Holders.Doubt.DAMAGED;
                } else if (footprint() > room) {
                    return Holders.Doubt.OUT_OF_ROOM;
                }
                in.skip(end - in.position());
                ended = tag == HEAP || tag == HEAP_END;
            }
            return null;
        } catch (EOFException cut) {
            return Holders.Doubt.CUT_SHORT;
        } catch (ZipException | HeapRecords.Damaged damaged) {
            return Holders.Doubt.DAMAGED;
        }
    }

    private long footprint() {
        return names.footprint()
                + (long) BYTES_PER_ENTRY * (classIds.size() + frames.size() + stacks.size() + 4L * sameStacks.size());
    }

    private void record(int tag, long length) throws IOException {
        if (tag == NAME && length >= in.idSize() && length <= in.idSize() + MAX_NAME) {
            names.add(in.id(), in.bytes((int) length - in.idSize()));
        } else if (tag == CLASS) {
            long serial = in.u4();
            long id = in.id();
            in.skip(Integer.BYTES);
            names.nameClass(id, in.id());
            classIds.put(serial, id);
        } else if (tag == FRAME) {
            long id = in.id();
            String method = names.text(in.id());
            in.skip(2L * in.idSize());
            Frame frame = new Frame.Java(
                    names.ofClass(classIds.getOrDefault(in.u4(), 0L)) + "." + method, Math.max(0, (int) in.u4()));
            frames.put(id, sameFrames.computeIfAbsent(frame, key -> key));
        } else if (tag == STACK) {
            long serial = in.u4();
            in.skip(Integer.BYTES);
            List<Frame> stack = new ArrayList<>();
            for (long left = in.u4(); left > 0 && stack.size() < MAX_FRAMES; left--) {
                stack.add(Objects.requireNonNullElseGet(frames.remove(in.id()), () -> new Frame.Java("", 0)));
            }
            stacks.put(serial, sameStacks.computeIfAbsent(List.copyOf(stack), key -> key));
        }
    }
}
