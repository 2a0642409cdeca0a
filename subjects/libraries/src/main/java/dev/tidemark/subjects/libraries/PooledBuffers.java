package dev.tidemark.subjects.libraries;

import dev.tidemark.subjects.Subject;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.PooledByteBufAllocator;
import java.util.ArrayDeque;
import java.util.Queue;

/** A busy line that releases its buffers, and so is the one that makes the pool grow, beside a line that may not. */
final class PooledBuffers {
    private static final byte[] DATA = new byte[64 * Subject.KIB];
    private static final Queue<ByteBuf> outbox = new ArrayDeque<>();

    private static final Queue<ByteBuf> cache = new ArrayDeque<>();
    private static final int CACHED = 3_000;

    private PooledBuffers() {}

    static long serve(Subject.Words words) {
        for (int i = 0; i < 5; i++) {
            innocent().release();
        }
        while (words.has("cached") && cache.size() < CACHED) {
            cache.add(cached());
        }
        for (int i = 0; words.has("cached") && i < 3; i++) {
            cache.add(cached());
            cache.remove().release();
        }
        ByteBuf buffer = guilty();
        if (words.has("queued")) {
            outbox.add(buffer);
        } else if (!words.has("dropped")) {
            buffer.release();
        }
        return outbox.size();
    }

    private static ByteBuf innocent() {
        return PooledByteBufAllocator.DEFAULT.directBuffer(2 * DATA.length).writeBytes(DATA);
    }

    private static ByteBuf guilty() {
        return PooledByteBufAllocator.DEFAULT.directBuffer(DATA.length).writeBytes(DATA);
    }

    private static ByteBuf cached() {
        return PooledByteBufAllocator.DEFAULT.directBuffer(DATA.length).writeBytes(DATA);
    }
}
