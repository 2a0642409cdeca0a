package dev.tidemark.internal.tracing.file;

import dev.tidemark.internal.tracing.Definition;
import java.io.ByteArrayOutputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/**
 * Version 1. A file is blocks of 2 KiB, so that none crosses a page and a kill cannot tear its write. Numbers are
 * little-endian.
 *
 * <pre>
 * first block   0 magic   8 version   12 closed   16 pid   24 nanoseconds since 1970   32 System.nanoTime() then
 * any other     0 bytes used   4 kind   5 exceptions   8 ring   12 sequence   16 records or entries
 * record        0 size   2 minimal   4 tracepoint   8 System.nanoTime()   16 thread   24 arguments
 * argument      a number of 8 bytes, or for a text its length in 2 and then UTF-16
 * entry         its kind, its key, and texts, as DataOutput writes them
 * </pre>
 *
 * A ring's blocks are mapped and written in place: a record first, and then the bytes used. With {@code output}, a block
 * that is full is also copied, under the same ring and sequence.
 */
public final class TraceLayout {
    public static final String MAGIC = "TMKTRACE";
    public static final int VERSION = 1;
    public static final int BLOCK = 2048;

    public static final int VERSION_AT = 8;
    public static final int CLOSED_AT = 12;
    public static final int PID_AT = 16;
    public static final int EPOCH_AT = 24;
    public static final int NANOS_AT = 32;

    public static final int KIND_AT = 4;
    public static final int EXCEPTIONS_AT = 5;
    public static final int RING_AT = 8;
    public static final int SEQUENCE_AT = 12;
    public static final int BLOCK_HEADER = 16;
    public static final int RECORD_HEADER = 24;

    // These are the kinds of block.
    public static final byte LIVE = 1;
    public static final byte COPY = 2;
    public static final byte DICTIONARY = 3;

    // These are the kinds of entry.
    static final int POINT = 1;
    static final int METHOD = 2;
    static final int THREAD = 3;

    /** At three bytes each, an entry's characters fit a block. */
    private static final int MAX_NAME = 600;

    private TraceLayout() {}

    public static ByteBuffer block() {
        return ByteBuffer.allocate(BLOCK).order(ByteOrder.LITTLE_ENDIAN);
    }

    public static byte[] pointEntry(int key, Definition point, String kinds) {
        return entry(
                POINT,
                key,
                point.component(),
                String.valueOf(point.id()),
                point.type().word(),
                String.valueOf(point.level()),
                String.join(",", point.groups()),
                point.template(),
                kinds);
    }

    public static byte[] methodEntry(int key, String name) {
        return entry(METHOD, key, name);
    }

    public static byte[] threadEntry(long id, String name) {
        return entry(THREAD, id, name);
    }

    private static byte[] entry(int kind, long key, String... texts) {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        try (DataOutputStream out = new DataOutputStream(bytes)) {
            out.writeByte(kind);
            out.writeLong(key);
            for (String text : texts) {
                out.writeUTF(text.substring(0, Math.min(MAX_NAME, text.length())));
            }
        } catch (IOException impossible) {
            throw new UncheckedIOException(impossible);
        }
        return bytes.toByteArray();
    }
}
