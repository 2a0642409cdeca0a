package dev.tidemark.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/** A small core of x86-64, with one thread, one library and some anonymous pages. */
final class MadeUpCore {
    static final int PAGE = 4096;
    static final long LIBRARY = 0x7f00_0000_0000L;
    static final long DATA = 0x7f10_0000_0000L;
    private static final int PT_LOAD = 1;
    private static final int PT_NOTE = 4;

    private MadeUpCore() {}

    static byte[] of(int dataPages, int signal) {
        ByteBuffer notes = buffer(PAGE);
        note(notes, 1, buffer(336).putShort(12, (short) signal).putInt(32, 77).putLong(112 + 8 * 19, DATA + 512));
        note(notes, 3, buffer(136).putInt(24, 77));
        note(notes, 6, buffer(32).putLong(6).putLong(PAGE));
        note(
                notes,
                0x46494c45,
                buffer(64)
                        .putLong(1)
                        .putLong(PAGE)
                        .putLong(LIBRARY)
                        .putLong(LIBRARY + PAGE)
                        .putLong(0)
                        .put("/opt/lib/libjvm.so".getBytes(UTF_8)));

        byte[] bytes = new byte[(3 + dataPages) * PAGE];
        ByteBuffer core = ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN);
        core.put("\u007fELF\2\1\1".getBytes(UTF_8))
                .putShort(16, (short) 4)
                .putShort(18, (short) 62)
                .putLong(32, 64)
                .putShort(54, (short) 56)
                .putShort(56, (short) 3);
        core.position(64);
        segment(core, PT_NOTE, 0, PAGE, 0, notes.position());
        segment(core, PT_LOAD, 5, 2 * PAGE, LIBRARY, PAGE);
        segment(core, PT_LOAD, 6, 3 * PAGE, DATA, dataPages * PAGE);
        core.put(PAGE, notes, 0, notes.position());
        for (int page = 2; page < 3 + dataPages; page++) {
            core.putLong(page * PAGE + 64, DATA);
        }
        return bytes;
    }

    private static ByteBuffer buffer(int size) {
        return ByteBuffer.allocate(size).order(ByteOrder.LITTLE_ENDIAN);
    }

    private static void note(ByteBuffer notes, int type, ByteBuffer content) {
        notes.putInt(5)
                .putInt(content.capacity())
                .putInt(type)
                .put("CORE\0\0\0\0".getBytes(UTF_8))
                .put(content.clear());
    }

    private static void segment(ByteBuffer core, int type, int access, int offset, long address, int size) {
        core.putInt(type)
                .putInt(access)
                .putLong(offset)
                .putLong(address)
                .putLong(0)
                .putLong(size)
                .putLong(size)
                .putLong(PAGE);
    }
}
