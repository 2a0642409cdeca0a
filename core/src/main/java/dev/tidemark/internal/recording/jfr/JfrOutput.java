package dev.tidemark.internal.recording.jfr;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayOutputStream;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/** JFR's encodings of numbers and text. */
final class JfrOutput extends ByteArrayOutputStream {
    private static final int UTF8 = 3;

    /** Writes seven bits a byte, lowest first. The ninth byte has eight. */
    JfrOutput number(long value) {
        long rest = value;
        for (int i = 0; i < 8 && (rest & ~0x7fL) != 0; i++, rest >>>= 7) {
            write((int) rest | 0x80);
        }
        write((int) rest);
        return this;
    }

    JfrOutput flag(boolean value) {
        write(value ? 1 : 0);
        return this;
    }

    JfrOutput real(float value) {
        writeBytes(ByteBuffer.allocate(Float.BYTES).putFloat(value).array());
        return this;
    }

    JfrOutput text(@Nullable String value) {
        // The JDK reads an empty text in UTF-8 as null, if that is the first that it meets.
        if (value == null || value.isEmpty()) {
            return number(value == null ? 0 : 1);
        }
        byte[] bytes = value.getBytes(UTF_8);
        number(UTF8).number(bytes.length).writeBytes(bytes);
        return this;
    }

    JfrOutput append(JfrOutput other) {
        write(other.buf, 0, other.count);
        return this;
    }

    /** An event starts with its size, which counts its own bytes. */
    JfrOutput event(JfrOutput body) {
        int digits = 1;
        while (body.size() + digits >= 1L << (7 * digits)) {
            digits++;
        }
        return number((long) body.size() + digits).append(body);
    }
}
