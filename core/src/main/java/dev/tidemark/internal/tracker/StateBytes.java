package dev.tidemark.internal.tracker;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.HexFormat;
import org.jspecify.annotations.Nullable;

/** A copy of a state. It may be torn or made up, so every figure is bounded; what a short file lacks reads as zeros. */
final class StateBytes {
    /** More than an address space holds, and little enough that all rows together cannot overflow. */
    private static final long MAX_FIGURE = 1L << 48;

    private final ByteBuffer bytes;

    /** The array has {@link StateLayout#SIZE} bytes. */
    StateBytes(byte[] bytes) {
        this.bytes = ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN);
    }

    long word(int at) {
        return bytes.getLong(at);
    }

    long u32(int at) {
        return Integer.toUnsignedLong(bytes.getInt(at));
    }

    int u16(int at) {
        return bytes.getChar(at);
    }

    int u8(int at) {
        return Byte.toUnsignedInt(bytes.get(at));
    }

    /** A counter that may be below zero until the threads' rows are added. */
    long signed(int at) {
        long value = word(at);
        return value < -MAX_FIGURE || value > MAX_FIGURE ? 0 : value;
    }

    long figure(int at) {
        return Math.max(0, signed(at));
    }

    @Nullable
    Long known(int at) {
        return figure(at) == 0 ? null : figure(at);
    }

    /** Reads text up to the first NUL. */
    String text(int at, int most) {
        int length = 0;
        while (length < most && bytes.get(at + length) != 0) {
            length++;
        }
        return new String(bytes.array(), at, length, UTF_8);
    }

    String hex(int at, int length) {
        return HexFormat.of().formatHex(bytes.array(), at, at + length);
    }

    String ownerName(int index) {
        return text(StateLayout.OWNERS.at(index % StateLayout.OWNERS.rows()) + 128, 128);
    }
}
