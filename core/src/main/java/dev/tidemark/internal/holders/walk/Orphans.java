package dev.tidemark.internal.holders.walk;

import static dev.tidemark.internal.base.Sizes.MIB;

import dev.tidemark.internal.allocator.BlockIndex;
import dev.tidemark.internal.base.Sizes;
import dev.tidemark.internal.holders.Holder;
import dev.tidemark.internal.image.AddressSet;
import dev.tidemark.internal.image.PageCache;
import java.util.BitSet;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The blocks that no root has reached. While the process runs, a block can seem so only because its address was being moved. So
 * it takes a second walk that finds the same block with the same first words, which nobody can change once they have lost it.
 */
public final class Orphans {
    /** Less than this is not worth the work of making sure. */
    static final long FEW = 2 * MIB;

    /** glibc keeps freed blocks of up to this size in caches, where they look used. */
    private static final long LARGEST_CACHED = 1032;

    private static final int WORDS_COMPARED = 3;
    private static final int BITS_PER_BLOCK = 16;
    private static final long MAX_BITS = 1L << 30;

    /** One bit for each block, by a hash of its address and its first words. */
    private final BitSet fingerprints = new BitSet();

    private long bits;

    private long cached;
    private long freed;

    /** The bytes of the unreached blocks that point at others, as the members of a list do. */
    private long linked;

    private boolean noneInArrays;

    Orphans() {}

    /** The usable bytes of freed blocks that the allocator counts as used. */
    long cached() {
        return cached;
    }

    /** The usable bytes of the blocks that were freed after they had been listed. Whatever took their place is in no row. */
    long freed() {
        return freed;
    }

    /** Whether byte arrays were searched, and had no address. The walk that confirms this one need not search them again. */
    boolean noneInArrays() {
        return noneInArrays;
    }

    /**
     * Counts the unreached blocks at the tree's orphaned nodes, or with {@code earlier} only those that it has too. Call it when the
     * certain addresses have been followed. It follows the doubtful ones itself, after those from blocks that are surely lost.
     */
    static Orphans find(
            NativeMarker marker, NativeRoots roots, PathTree tree, @Nullable Orphans earlier, boolean noneInArrays) {
        BlockIndex blocks = marker.scanner().blocks();
        PageCache memory = marker.scanner().memory();
        boolean linksKeepChanging = earlier != null
                && earlier.linked >= FEW / 2
                && !new ChangedLinks(marker, roots, tree).follow(earlier.linked);
        Orphans orphans = new Orphans();
        orphans.noneInArrays = noneInArrays;
        marker.scanner().forEachBlock((start, size) -> orphans.bits += marker.isMarked(start) ? 0 : BITS_PER_BLOCK);
        orphans.bits = Math.min(MAX_BITS, orphans.bits + 1024);
        memory.forget();
        BlockIndex.FreedTest test = blocks.freedTest(memory);
        AddressSet pointedAt = new AddressSet(blocks.spacingBits());
        AddressSet unconfirmed = new AddressSet(blocks.spacingBits());
        // These have neither a type nor an address, so they need not be read again.
        AddressSet plain = new AddressSet(blocks.spacingBits());
        Map<Long, Long> confirmedLessOthers = new HashMap<>();
        marker.scanner().forEachBlock((start, size) -> {
            if (marker.isMarked(start)) {
                return;
            } else if (test.wasFreed(start, size)) {
                marker.discard(start);
                orphans.freed += size;
                return;
            } else if (size <= LARGEST_CACHED && blocks.looksCached(start, memory.word(start))) {
                marker.discard(start);
                orphans.cached += size;
                return;
            }
            long hash = hash(memory, start, size);
            orphans.fingerprints.set(orphans.bit(hash));
            boolean hasAddresses = marker.scanner().hasCandidate(start, start + size);
            boolean confirmed = (earlier == null || earlier.fingerprints.get(earlier.bit(hash)))
                    && !(linksKeepChanging && hasAddresses);
            if (!confirmed) {
                unconfirmed.add(start);
                marker.spare(start);
            }
            confirmedLessOthers.merge(size, confirmed ? 1L : -1L, Long::sum);
            if (hasAddresses || marker.typeOf(start).isPresent()) {
                orphans.linked += scanForTargets(marker, start, start + size, pointedAt) ? size : 0;
            } else {
                plain.add(start);
            }
        });
        // Where a program keeps replacing blocks of one size, both walks miss some of the same ones by chance.
        marker.scanner().forEachBlock((start, size) -> {
            if (!marker.isMarked(start) && confirmedLessOthers.getOrDefault(size, 0L) < 0) {
                unconfirmed.add(start);
                marker.spare(start);
            }
        });
        marker.scanner().forEachBlock((start, size) -> {
            if (unconfirmed.contains(start)) {
                keepOlderMembers(marker, tree, unconfirmed, start, size);
            }
        });
        marker.followCertain();
        marker.scanner().ranges().large().stream()
                .filter(range -> range.kind == LargeRange.Kind.ANONYMOUS && !marker.isMarked(range.start))
                .forEach(range -> scanForTargets(marker, range.start, range.end, pointedAt));
        marker.scanner().forEachBlock((start, size) -> {
            if (!pointedAt.contains(start) && !marker.mayBeHeld(start)) {
                take(marker, tree, start, size, plain.contains(start));
            }
        });
        marker.followCertain();
        marker.followDoubtful();
        marker.followOrphans();
        // What is left is in cycles, or has changed since the earlier walk.
        marker.scanner().forEachBlock((start, size) -> {
            if (!unconfirmed.contains(start)) {
                take(marker, tree, start, size, plain.contains(start));
                marker.followOrphans();
            } else if (!marker.isMarked(start)) {
                tree.top(Holder.State.NATIVE).addBlock(size, blocks);
            }
        });
        return orphans;
    }

    /**
     * A list that grows at its head always starts at a block that is newer than the index, so no root seems to lead to it. But a new
     * block has the address of an older one of its size, which shows that the program had not lost that one.
     */
    private static void keepOlderMembers(
            NativeMarker marker, PathTree tree, AddressSet unconfirmed, long start, long size) {
        BlockIndex blocks = marker.scanner().blocks();
        if (blocks.startsSmall(start)) {
            marker.scanner().scan(start, start + size, (next, near) -> {
                if (near
                        && !unconfirmed.contains(next)
                        && blocks.startsSmall(next)
                        && blocks.sizeOfSmall(next) == size) {
                    marker.take(next, tree.top(Holder.State.NATIVE));
                }
            });
        }
    }

    /** Returns whether the range points at some other block that no root has reached. */
    private static boolean scanForTargets(NativeMarker marker, long start, long end, AddressSet pointedAt) {
        boolean[] found = {false};
        marker.scanner().scan(start, end, (next, near) -> {
            if (next != start && !marker.isMarked(next)) {
                pointedAt.add(next);
                found[0] = true;
            }
        });
        return found[0];
    }

    private static void take(NativeMarker marker, PathTree tree, long start, long size, boolean plain) {
        if (!marker.isMarked(start)) {
            String type = !plain && marker.typeOf(start).isPresent()
                    ? Rows.BLOCKS
                    : "blocks of " + Sizes.count(marker.scanner().blocks().shownSize(size)) + " bytes";
            Node node = tree.child(tree.top(Holder.State.ORPHANED), tree.step(Rows.ORPHANED, false), tree.type(type));
            node.count++;
            if (plain) {
                marker.takeUnread(start, node);
            } else {
                marker.take(start, node);
            }
        }
    }

    private static long hash(PageCache memory, long start, long size) {
        long hash = start + (size << 40);
        for (int i = 0; i < Math.min(WORDS_COMPARED, size / Long.BYTES); i++) {
            hash = (Long.rotateLeft(hash, 29) ^ memory.word(start + 8L * i)) * 0x9E3779B97F4A7C15L;
        }
        return hash;
    }

    private int bit(long hash) {
        return (int) ((hash >>> 20) % bits);
    }
}
