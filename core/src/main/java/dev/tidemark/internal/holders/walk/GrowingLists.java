package dev.tidemark.internal.holders.walk;

import dev.tidemark.internal.allocator.BlockIndex;
import dev.tidemark.internal.image.PageCache;
import dev.tidemark.internal.ledger.Claims;
import java.util.function.LongConsumer;

/**
 * Finds the lists that a library's variables start, and that grow at their heads. The first members of such a list are newer than the
 * index of blocks, so the variable seems to point at nothing.
 */
final class GrowingLists {
    /** The link is within this many bytes of a member's start. */
    private static final int MOST_OFFSET = 128;

    /** A stale address can lead into an allocator's free lists, so all searches together have a cap. */
    private static final int MOST_STEPS = 200_000;

    private final BlockScanner scanner;
    private final PageCache memory;
    private final BlockIndex blocks;
    private int steps;

    GrowingLists(BlockScanner scanner) {
        this.scanner = scanner;
        this.memory = scanner.memory();
        this.blocks = scanner.blocks();
    }

    /** Gives the first member that the index has, of each such list. */
    void find(Claims.Range variables, LongConsumer member) {
        scanner.forEachAddress(variables.start(), variables.end(), head -> {
            for (int offset = 0; offset < MOST_OFFSET && isNewer(head); offset += Long.BYTES) {
                long next = firstOlder(head, offset);
                if (continuesAt(next, offset)) {
                    member.accept(next);
                }
            }
        });
    }

    /** A cycle is noticed when it comes back to the member at the last power of two. */
    private long firstOlder(long head, int offset) {
        long member = head;
        long marker = head;
        for (int length = 1; isNewer(member); length++) {
            steps++;
            member = memory.word(member + offset);
            if (member == marker) {
                return 0;
            }
            marker = Integer.bitCount(length) == 1 ? member : marker;
        }
        return member;
    }

    private boolean isNewer(long address) {
        return address % 16 == 0
                && steps < MOST_STEPS
                && scanner.ranges().mayBeAddress(address)
                && blocks.smallAt(address) == 0
                && scanner.ranges().largeAt(address) == null;
    }

    private boolean continuesAt(long member, int offset) {
        if (!scanner.ranges().mayBeAddress(member)
                || !blocks.startsSmall(member)
                || offset >= blocks.sizeOfSmall(member)) {
            return false;
        }
        long next = memory.word(member + offset);
        return next != member
                && scanner.ranges().mayBeAddress(next)
                && blocks.startsSmall(next)
                && blocks.sizeOfSmall(next) == blocks.sizeOfSmall(member);
    }
}
