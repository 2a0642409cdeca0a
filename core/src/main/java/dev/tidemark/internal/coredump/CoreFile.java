package dev.tidemark.internal.coredump;

import static dev.tidemark.internal.image.Pages.PAGE;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.tidemark.internal.base.Problem;
import dev.tidemark.internal.base.Sizes;
import dev.tidemark.internal.image.AddressMap;
import dev.tidemark.internal.image.Mapping;
import dev.tidemark.internal.linux.Smaps;
import java.io.Closeable;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.LongStream;

/** The headers and notes of a 64-bit ELF core. Every figure in it is untrusted, and the file may end early. */
public final class CoreFile implements Closeable {
    private static final int HEADER = 64;
    private static final int SEGMENT_HEADER = 56;
    private static final int ET_CORE = 4;
    private static final int X86_64 = 62;
    private static final int ARM64 = 183;
    private static final int PT_LOAD = 1;
    private static final int PT_NOTE = 4;

    /** With this for their number, the true one is in the header of the first section. */
    private static final int MANY_SEGMENTS = 0xffff;

    private static final int NT_PRSTATUS = 1;
    private static final int NT_PRPSINFO = 3;
    private static final int NT_AUXV = 6;
    private static final int NT_FILE = 0x46494c45;
    private static final int MAX_NOTE = 256 << 20;
    private static final int MAX_THREADS = 100_000;
    private static final int REGISTERS_AT = 112;

    /** A mapping, of which the first {@code dumped} bytes were to be written at {@code offset} in the file. */
    record Segment(long start, long end, int flags, long offset, long dumped) {}

    /** A mapping of a file. */
    record MappedFile(long start, long end, long offset, String path) {}

    /** A thread as it was stopped. */
    public record CoreThread(long tid, int signal, long stackPointer, List<Long> registers) {
        public CoreThread {
            registers = List.copyOf(registers);
        }
    }

    private final FileChannel channel;
    private final long size;
    private final boolean arm;
    private final List<Segment> segments = new ArrayList<>();
    private final List<MappedFile> files = new ArrayList<>();
    private final List<CoreThread> threads = new ArrayList<>();
    private final Map<Long, Long> auxiliary = new HashMap<>();
    private long fullSize;
    private long pid;
    private boolean byKernel;

    public static boolean reads(ByteBuffer start) {
        return start.limit() >= 18
                && start.getInt(0) == 0x7f454c46
                && (start.get(16) == ET_CORE || start.get(17) == ET_CORE);
    }

    public static CoreFile open(Path file) throws IOException {
        FileChannel channel = FileChannel.open(file);
        try {
            return new CoreFile(file, channel);
        } catch (IOException | RuntimeException failure) {
            channel.close();
            throw failure;
        }
    }

    private CoreFile(Path file, FileChannel channel) throws IOException {
        this.channel = channel;
        this.size = channel.size();
        ByteBuffer header = bytes(0, HEADER);
        if (header.limit() == HEADER
                && (header.getShort(4) != 0x0102 || (header.getShort(18) != X86_64 && header.getShort(18) != ARM64))) {
            throw new Problem(
                    file + " is a core of another processor than x86-64 or arm64",
                    "read it with 'jhsdb' of its own JDK");
        }
        arm = header.limit() == HEADER && header.getShort(18) == ARM64;
        ByteBuffer table = header.limit() < HEADER
                ? header.limit(0)
                : bytes(header.getLong(32), SEGMENT_HEADER * segmentCount(header));
        for (int at = 0; at + SEGMENT_HEADER <= table.limit(); at += SEGMENT_HEADER) {
            segment(table.slice(at, SEGMENT_HEADER).order(ByteOrder.LITTLE_ENDIAN));
        }
        if (!byKernel && namesFiles()) {
            // gdb writes what is only reserved as readable zeros. A JVM keeps nothing in anonymous memory that is
            // read-only.
            Set<Long> ofFiles = files.stream().map(MappedFile::start).collect(Collectors.toSet());
            segments.replaceAll(segment -> segment.flags() == Mapping.READ && !ofFiles.contains(segment.start())
                    ? new Segment(segment.start(), segment.end(), 0, segment.offset(), 0)
                    : segment);
        }
        segments.sort(Comparator.comparingLong(Segment::start));
        if (segments.isEmpty()) {
            throw new Problem(
                    file + " is a core that ends or is damaged before its list of mappings", "copy it again, whole");
        }
    }

    private int segmentCount(ByteBuffer header) throws IOException {
        int count = header.getChar(56);
        ByteBuffer section = count == MANY_SEGMENTS ? bytes(header.getLong(40), HEADER) : null;
        return section == null || section.limit() < HEADER
                ? count
                : Math.max(0, Math.min(Smaps.MAX_MAPPINGS, section.getInt(44)));
    }

    private void segment(ByteBuffer header) throws IOException {
        long offset = header.getLong(8);
        long start = header.getLong(16);
        long dumped = header.getLong(32);
        long length = header.getLong(40);
        if (!LongStream.of(offset, dumped).allMatch(figure -> figure >= 0 && figure < AddressMap.END)) {
            return;
        }
        fullSize = Math.max(fullSize, offset + dumped);
        int access = header.getInt(4);
        if (header.getInt(0) == PT_NOTE) {
            notes(offset, Math.min(size, offset + dumped));
        } else if (header.getInt(0) == PT_LOAD && isRange(start, start + length) && dumped <= length) {
            int flags = ((access & 4) == 0 ? 0 : Mapping.READ)
                    | ((access & 2) == 0 ? 0 : Mapping.WRITE)
                    | ((access & 1) == 0 ? 0 : Mapping.EXECUTE);
            segments.add(new Segment(start, start + length, flags, offset, dumped & -PAGE));
        }
    }

    private static boolean isRange(long start, long end) {
        return start >= 0 && end > start && end < AddressMap.END && (start | end) % PAGE == 0;
    }

    private void notes(long from, long to) throws IOException {
        for (long at = from, count = 0; at + 12 <= to && count < 10L * MAX_THREADS; count++) {
            ByteBuffer header = bytes(at, 12);
            long content = at + 12 + Sizes.alignUp(Integer.toUnsignedLong(header.getInt(0)), 4);
            long length = Integer.toUnsignedLong(header.getInt(4));
            int type = header.getInt(8);
            if (header.getInt(0) == 0 || content + length > to || length > MAX_NOTE) {
                return;
            }
            // The kernel starts with a thread, and gdb with the process.
            byKernel |= at == from && type == NT_PRSTATUS;
            switch (type) {
                case NT_PRSTATUS -> thread(bytes(content, (int) length));
                case NT_PRPSINFO ->
                    pid = length < 28
                            ? 0
                            : Integer.toUnsignedLong(bytes(content, 28).getInt(24));
                case NT_AUXV -> auxiliary(bytes(content, (int) Math.min(length, PAGE)));
                case NT_FILE -> files(bytes(content, (int) length));
                default -> {}
            }
            at = content + Sizes.alignUp(length, 4);
        }
    }

    private void thread(ByteBuffer status) {
        int count = arm ? 33 : 27;
        if (status.limit() >= REGISTERS_AT + 8 * count && threads.size() < MAX_THREADS) {
            List<Long> registers = IntStream.range(0, count)
                    .mapToObj(index -> status.getLong(REGISTERS_AT + 8 * index))
                    .toList();
            threads.add(
                    new CoreThread(status.getInt(32), status.getShort(12), registers.get(arm ? 31 : 19), registers));
        }
    }

    private void auxiliary(ByteBuffer vector) {
        while (vector.remaining() >= 16) {
            auxiliary.put(vector.getLong(), vector.getLong());
        }
    }

    /** The note has a count and a unit, then three numbers for each mapping, and then their names. */
    private void files(ByteBuffer note) {
        long count = note.limit() < 16 ? 0 : note.getLong(0);
        if (count <= 0 || count > Math.min(Smaps.MAX_MAPPINGS, (note.limit() - 16) / 24) || !files.isEmpty()) {
            return;
        }
        String[] names = UTF_8.decode(note.slice().position(16 + 24 * (int) count))
                .toString()
                .split("\0", (int) count + 1);
        for (int i = 0; i < Math.min(count, names.length); i++) {
            MappedFile file = new MappedFile(
                    note.getLong(16 + 24 * i),
                    note.getLong(24 + 24 * i),
                    note.getLong(32 + 24 * i) * note.getLong(8),
                    names[i]);
            if (isRange(file.start(), file.end())
                    && file.offset() >= 0
                    && file.offset() < AddressMap.END
                    && file.path().startsWith("/")) {
                files.add(file);
            }
        }
    }

    /** The result is shorter where the file ends. */
    private ByteBuffer bytes(long offset, int length) throws IOException {
        ByteBuffer into = ByteBuffer.allocate(offset < 0 ? 0 : (int) Math.max(0, Math.min(length, size - offset)))
                .order(ByteOrder.LITTLE_ENDIAN);
        read(offset, into);
        return into.flip();
    }

    /** Returns how many bytes were read. */
    int read(long offset, ByteBuffer into) throws IOException {
        int done = 0;
        for (int count; into.hasRemaining() && (count = channel.read(into, offset + done)) > 0; ) {
            done += count;
        }
        return done;
    }

    List<Segment> segments() {
        return segments;
    }

    List<MappedFile> files() {
        return files;
    }

    /** A value that the kernel gave the program at its start, or 0. */
    long auxiliary(long type) {
        return auxiliary.getOrDefault(type, 0L);
    }

    /** The one that got the signal is first. */
    public List<CoreThread> threads() {
        return List.copyOf(threads);
    }

    /** It is 0 if the notes are missing. */
    public long pid() {
        return pid;
    }

    public boolean byKernel() {
        return byKernel;
    }

    public boolean namesFiles() {
        return !files.isEmpty();
    }

    public long size() {
        return size;
    }

    /** What its size would be, if it were not cut short. */
    public long fullSize() {
        return Math.max(size, fullSize);
    }

    @Override
    public void close() throws IOException {
        channel.close();
    }
}
