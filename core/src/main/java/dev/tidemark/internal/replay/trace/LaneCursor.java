package dev.tidemark.internal.replay.trace;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/** A cursor over the records of one lane, which is the stream that one thread at a time writes. */
final class LaneCursor {
    // These are the values of {@code enum record} in trace.h.
    private static final int FREE = 1;
    private static final int MALLOC = 2;
    private static final int CALLOC = 3;
    private static final int ALIGNED = 4;
    private static final int REALLOC_FROM = 5;
    private static final int REALLOC_TO = 6;
    private static final int REALLOC_FAILED = 7;
    private static final int MAP = 8;
    private static final int UNMAP = 9;
    private static final int PROTECT = 10;
    private static final int THREAD = 11;
    private static final int NAME = 12;
    private static final int END = 13;

    private static final int NAME_LENGTH = 16;

    /** A damaged record may run this far past its chunk. */
    private static final int SPILL = 64;

    /** No block is of 1 TiB, which keeps sums from overflowing. */
    private static final int SIZE_BITS = 40;

    private static final long ADDRESS = (1L << 48) - 1;

    private final MallocTraceFile file;
    private final int number;
    private final ByteBuffer chunk =
            ByteBuffer.allocate(MallocTraceFile.CHUNK + SPILL).order(ByteOrder.LITTLE_ENDIAN);
    private final LongStream.Builder found = LongStream.builder();

    /** Each entry is {@code sequence << 32 | index}. */
    private long @Nullable [] chunks;

    private int chunksRead;
    private int at;
    private int end;
    private int thread;

    // The present record.
    private int kind;
    private long time;
    private long address;
    private long size;
    private long slack;
    private int bytesAt;

    LaneCursor(MallocTraceFile file, int number) {
        this.file = file;
        this.number = number;
    }

    void add(int sequence, int index) {
        found.add((long) sequence << 32 | index);
    }

    long time() {
        return time;
    }

    int thread() {
        return thread;
    }

    int chunksRead() {
        return chunksRead;
    }

    /** Moves to the next record; false if there is none. */
    boolean advance() throws IOException {
        while (true) {
            while (at >= end) {
                if (!nextChunk()) {
                    return false;
                }
            }
            if (decode() && at <= end) {
                return true;
            }
            file.noteDamage();
            at = end;
        }
    }

    private boolean nextChunk() throws IOException {
        if (chunks == null) {
            chunks = found.build().sorted().toArray();
        }
        if (chunksRead == chunks.length) {
            return false;
        }
        int sequence = (int) (chunks[chunksRead] >> 32);
        int before = chunksRead == 0 ? 0 : (int) (chunks[chunksRead - 1] >> 32);
        boolean copy = chunksRead > 0 && before == sequence;
        if (sequence > before + 1) {
            file.noteGap();
        }
        file.read(chunk, MallocTraceFile.position((int) chunks[chunksRead++]));
        int used = chunk.getInt(0);
        boolean fits = used >= 0 && used <= MallocTraceFile.CHUNK - MallocTraceFile.CHUNK_HEADER;
        if (!fits) {
            file.noteDamage();
        }
        // The buffer of a process that still runs may have moved on.
        boolean same = chunk.getInt(4) == number && chunk.getInt(8) == sequence;
        at = MallocTraceFile.CHUNK_HEADER;
        end = fits && same && !copy ? at + used : at;
        thread = chunk.getInt(12);
        time = 0;
        address = 0;
        return true;
    }

    private long number() {
        long word = chunk.getLong(at);
        int length = Long.numberOfTrailingZeros(word | 0x80) + 1;
        at += length;
        return word << (64 - 8 * length) >>> (64 - 7 * length);
    }

    private void address() {
        long zigzag = number();
        address = (address + ((zigzag >>> 1) ^ -(zigzag & 1))) & ADDRESS;
    }

    private void skip(int bytes) {
        bytesAt = at;
        at += bytes;
    }

    private boolean decode() {
        kind = chunk.get(at++);
        time += number() & ADDRESS;
        switch (kind) {
            case FREE, REALLOC_FROM, REALLOC_FAILED -> address();
            case MALLOC, CALLOC, ALIGNED, REALLOC_TO -> {
                address();
                size = number();
                slack = number();
                skip(kind == ALIGNED ? 3 : 2);
                return size >> SIZE_BITS == 0
                        && slack <= Integer.MAX_VALUE
                        && (address != 0 || kind == REALLOC_TO)
                        && (kind != ALIGNED || unsigned(2) < SIZE_BITS);
            }
            case MAP, UNMAP, PROTECT -> {
                address();
                size = number() & ADDRESS;
                skip(2);
            }
            case THREAD -> {
                size = number();
                slack = number();
            }
            case NAME -> skip(NAME_LENGTH);
            default -> {
                return kind == END;
            }
        }
        return true;
    }

    private int unsigned(int index) {
        return chunk.get(bytesAt + index) & 0xff;
    }

    void tell(MallocTrace.Operations listener) {
        switch (kind) {
            case FREE -> listener.free(address);
            case MALLOC -> allocate(listener, MallocTrace.Call.MALLOC);
            case CALLOC -> allocate(listener, MallocTrace.Call.CALLOC);
            case ALIGNED -> allocate(listener, MallocTrace.Call.ALIGNED);
            case REALLOC_TO -> allocate(listener, MallocTrace.Call.REALLOC);
            case REALLOC_FROM -> listener.reallocFrom(address);
            case REALLOC_FAILED -> listener.reallocFailed(address);
            case MAP -> listener.map(address, size, owner(), unsigned(1) != 0);
            case UNMAP -> listener.unmap(address, size);
            case PROTECT -> listener.protect(address, size, unsigned(1) != 0);
            case THREAD -> {
                thread = (int) size;
                listener.thread(thread, (int) slack);
            }
            case NAME -> listener.threadName(new String(chunk.array(), bytesAt, NAME_LENGTH, UTF_8).replace("\0", ""));
            default -> listener.threadEnd();
        }
    }

    private int owner() {
        return unsigned(0) & 0x7f;
    }

    private void allocate(MallocTrace.Operations listener, MallocTrace.Call call) {
        listener.allocate(call, address, size, size + slack, owner(), unsigned(1), kind == ALIGNED ? unsigned(2) : 0);
    }
}
