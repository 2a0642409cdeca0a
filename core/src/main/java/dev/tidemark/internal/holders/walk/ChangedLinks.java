package dev.tidemark.internal.holders.walk;

import static dev.tidemark.internal.base.Sizes.KIB;

import dev.tidemark.internal.allocator.BlockIndex;
import dev.tidemark.internal.holders.Holder;
import dev.tidemark.internal.image.PageCache;
import dev.tidemark.internal.ledger.Claims;
import java.util.ArrayList;
import java.util.List;

/**
 * Follows the addresses that the program has written since the walk read their places. In a queue, one link that was read too early
 * cuts off all the members behind it. Those keep their first words, so a second walk would confirm that they are lost.
 */
record ChangedLinks(NativeMarker marker, NativeRoots roots, PathTree tree) {
    private static final int MOST_ROUNDS = 4;
    private static final int MOST_TRIES = 8;

    /** A round finds some blocks in any running JVM, which frees blocks and takes them again. */
    private static final long QUIET = 256 * KIB;

    /** A member has its links this near to its start. */
    private static final long BYTES_READ = KIB;

    /**
     * Returns false if each round still found much, so that more may have been cut off.
     *
     * @param inDoubt the bytes of the linked blocks that the earlier walk did not reach
     */
    boolean follow(long inDoubt) {
        for (int round = 0; round < MOST_ROUNDS; round++) {
            long before = marker.bytes();
            marker.scanner().memory().forget();
            roots.forEachLibraryRange(this::followVariables);
            followBlocks();
            if (marker.bytes() - before < Math.max(QUIET, inDoubt / 16)) {
                return true;
            }
        }
        return false;
    }

    private void followVariables(Claims.Range range, Node library) {
        for (long at = range.start(); at < range.end(); at += BYTES_READ) {
            long end = Math.min(range.end(), at + BYTES_READ);
            if (!unreachedFrom(at, end).isEmpty()) {
                followAtOnce(at, end, library);
            }
        }
    }

    /** The walk only remembers who has the blocks at the top of each structure, so what the others lead to has no holder. */
    private void followBlocks() {
        BlockScanner scanner = marker.scanner();
        BlockIndex.FreedTest test = scanner.blocks().freedTest(scanner.memory());
        marker.tops()
                .forEach((start, node) -> followBlock(start, scanner.blocks().sizeOfSmall(start), node, test));
        Node nobody = tree.top(Holder.State.NATIVE);
        scanner.forEachBlock((start, size) -> followBlock(start, size, nobody, test));
    }

    private void followBlock(long start, long size, Node node, BlockIndex.FreedTest test) {
        long end = start + Math.min(size, BYTES_READ);
        if (marker.isMarked(start)
                && !unreachedFrom(start, end).isEmpty()
                && !test.wasFreed(start, size)
                && !marker.stale().startsAsIfFree(start)
                && !marker.stale().isArenaChunk(start, size)) {
            followAtOnce(start, end, node);
        }
    }

    /** The head of a queue is the next block to be freed, so it only leads to the rest if it is read right after its address. */
    private void followAtOnce(long start, long end, Node node) {
        PageCache memory = marker.scanner().memory();
        for (int tries = 0; tries < MOST_TRIES; tries++) {
            memory.forget(start);
            memory.forget(end - 1);
            List<Long> unreached = unreachedFrom(start, end);
            if (unreached.isEmpty()) {
                return;
            }
            for (long block : unreached) {
                memory.forget(block);
                marker.take(block, node);
            }
            marker.followCertain();
        }
    }

    private List<Long> unreachedFrom(long start, long end) {
        List<Long> unreached = new ArrayList<>();
        marker.scanner().scan(start, end, (block, near) -> {
            if (near && !marker.isMarked(block) && !marker.stale().wasRefused(block)) {
                unreached.add(block);
            }
        });
        return unreached;
    }
}
