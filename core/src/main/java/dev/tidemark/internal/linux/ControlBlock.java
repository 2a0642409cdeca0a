package dev.tidemark.internal.linux;

import static dev.tidemark.internal.image.Pages.PAGE;

import dev.tidemark.internal.image.MemoryReader;
import java.nio.ByteBuffer;
import java.util.Optional;

/**
 * glibc's {@code struct pthread}, which lies near the top of its thread's stack. Its header differs between architectures,
 * and its end between releases. The part between is the same on x86-64 and arm64, from 2.17 to 2.43:
 *
 * <pre>
 * tid | robust mutexes: previous, list, offset of a lock (-32), pending | 3 words | 32 keys of 2 words | address of the keys
 * </pre>
 *
 * @param start with {@code end}, the whole stack as it was allocated, guard included
 * @param tid 0 or less once the thread has ended
 */
record ControlBlock(long start, long end, long tid) {
    /** How far below the top it is looked for. On arm64 the thread's local variables lie above it. */
    static final long MAX_DEPTH = 1 << 20;

    private static final long LOCK_OFFSET = -32;
    private static final int TID_BEFORE = 24;
    private static final int KEYS_AFTER = 40;
    private static final int KEYS_SIZE = 512;
    private static final int MAX_REST = 1024;

    /** Finds the control block whose offset of a lock lies in this page. */
    static Optional<ControlBlock> in(MemoryReader reader, long page) {
        ByteBuffer words = reader.page(page);
        for (int at = 8; at < PAGE; at += 16) {
            if (words.getLong(at) == LOCK_OFFSET) {
                long keys = page + at + KEYS_AFTER;
                if (reader.word(keys + KEYS_SIZE) == keys) {
                    return Optional.of(withStack(reader, keys, reader.int32(page + at - TID_BEFORE)));
                }
                words = reader.page(page);
            }
        }
        return Optional.empty();
    }

    /**
     * The stack's address and size are further on in the block. They are recognised by describing a range with the
     * block near its top.
     */
    private static ControlBlock withStack(MemoryReader reader, long keys, long tid) {
        long rest = keys + KEYS_SIZE;
        for (long at = rest; at < rest + MAX_REST; at += 8) {
            long start = reader.word(at);
            long end = start + reader.word(at + 8);
            if (start > 0 && start < keys && start % PAGE == 0 && end > at && end - at < MAX_DEPTH) {
                return new ControlBlock(start, (end + PAGE - 1) & -PAGE, tid);
            }
        }
        return new ControlBlock(0, (rest & -PAGE) + PAGE, tid);
    }
}
