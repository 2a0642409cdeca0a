package dev.tidemark.internal.holders.dump;

import java.io.Closeable;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.file.Path;

/** The numbers of a heap dump, in order. Every method throws {@link EOFException} at the end of the file. */
final class HprofInput implements Closeable {
    private final InputStream in;
    private final ByteBuffer buffer = ByteBuffer.allocate(1 << 17).limit(0);
    private long beforeBuffer;
    private int idSize = Long.BYTES;

    HprofInput(Path file) throws IOException {
        this.in = Gzipped.open(file);
    }

    void idSize(int bytes) {
        idSize = bytes;
    }

    int idSize() {
        return idSize;
    }

    long position() {
        return beforeBuffer + buffer.position();
    }

    private ByteBuffer next(int count) throws IOException {
        if (buffer.remaining() < count) {
            fill(count);
        }
        return buffer;
    }

    private void fill(int count) throws IOException {
        beforeBuffer += buffer.position();
        buffer.compact().flip();
        while (buffer.remaining() < count) {
            int read = in.read(buffer.array(), buffer.limit(), buffer.capacity() - buffer.limit());
            if (read < 0) {
                throw new EOFException();
            }
            buffer.limit(buffer.limit() + read);
        }
    }

    int u1() throws IOException {
        return Byte.toUnsignedInt(next(1).get());
    }

    int u2() throws IOException {
        return next(2).getChar();
    }

    long u4() throws IOException {
        return Integer.toUnsignedLong(next(4).getInt());
    }

    long u8() throws IOException {
        return next(8).getLong();
    }

    long id() throws IOException {
        return idSize == Long.BYTES ? u8() : u4();
    }

    /** At most 64 KiB. */
    byte[] bytes(int count) throws IOException {
        byte[] bytes = new byte[count];
        next(count).get(bytes);
        return bytes;
    }

    void skip(long count) throws IOException {
        if (count <= buffer.remaining()) {
            buffer.position(buffer.position() + (int) count);
            return;
        }
        // A file can be skipped past its end, so the last byte is read.
        in.skipNBytes(count - buffer.remaining() - 1);
        beforeBuffer = position() + count - 1;
        buffer.limit(0);
        u1();
    }

    @Override
    public void close() throws IOException {
        in.close();
    }
}
