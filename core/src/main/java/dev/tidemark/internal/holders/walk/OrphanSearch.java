package dev.tidemark.internal.holders.walk;

import dev.tidemark.internal.allocator.BlockIndex;
import dev.tidemark.internal.base.Sizes;
import dev.tidemark.internal.holders.Holder;
import dev.tidemark.internal.image.AddressSet;
import dev.tidemark.internal.image.PageCache;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Counts the blocks that no root has reached at the tree's orphaned nodes. After an earlier walk, it counts only those that both missed. */
final class OrphanSearch {
    /** glibc keeps freed blocks of up to this size in caches, where they look used. */
    private static final long LARGEST_CACHED = 1032;

    private final NativeMarker marker;
    private final PathTree tree;
    private final @Nullable Orphans earlier;
    private final BlockScanner scanner;
    private final BlockIndex blocks;

    /** The blocks that some unreached block or mapping points at. */
    private final AddressSet pointedAt;

    /** The blocks that only this walk missed. They are counted as having no known holder. */
    private final AddressSet unconfirmed;

    /** These have neither a type nor an address, so they need not be read again. */
    private final AddressSet plain;

    /** For each size, how many more of its blocks are confirmed than are not. */
    private final Map<Long, Long> majorities = new HashMap<>();

    OrphanSearch(NativeMarker marker, PathTree tree, @Nullable Orphans earlier) {
        this.marker = marker;
        this.tree = tree;
        this.earlier = earlier;
        this.scanner = marker.scanner();
        this.blocks = scanner.blocks();
        this.pointedAt = new AddressSet(blocks.spacingBits());
        this.unconfirmed = new AddressSet(blocks.spacingBits());
        this.plain = new AddressSet(blocks.spacingBits());
    }

    /**
     * Call this once, when the certain addresses have been followed. It follows the doubtful ones itself, after those from blocks
     * that are surely lost.
     */
    Orphans run(NativeRoots roots, boolean noneInArrays) {
        boolean linksKeepChanging = !followChangedLinks(roots);
        Orphans orphans = new Orphans(countUnreached(), noneInArrays);
        sortUnreached(orphans, linksKeepChanging);
        doubtSizesThatKeepChanging();
        keepOlderMembers();
        takeTopsOfStructures();
        marker.followDoubtful();
        marker.followOrphans();
        takeRest();
        return orphans;
    }

    /** Marks what a queue in use has hidden from the walk so far. Returns false if more may be hidden. */
    private boolean followChangedLinks(NativeRoots roots) {
        return earlier == null
                || earlier.linked < Orphans.FEW / 2
                || new ChangedLinks(marker, roots, tree).follow(earlier.linked);
    }

    private long countUnreached() {
        long[] count = {0};
        scanner.forEachBlock((start, size) -> count[0] += marker.isMarked(start) ? 0 : 1);
        return count[0];
    }

    /** Reads each unreached block as it is now, and leaves out those that turn out to be free. */
    private void sortUnreached(Orphans orphans, boolean linksKeepChanging) {
        PageCache memory = scanner.memory();
        memory.forget();
        BlockIndex.FreedTest test = blocks.freedTest(memory);
        scanner.forEachBlock((start, size) -> {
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
            long fingerprint = Orphans.fingerprint(memory, start, size);
            orphans.add(fingerprint);
            boolean hasAddresses = scanner.hasCandidate(start, start + size);
            boolean confirmed =
                    (earlier == null || earlier.mayContain(fingerprint)) && !(linksKeepChanging && hasAddresses);
            if (!confirmed) {
                doubt(start);
            }
            majorities.merge(size, confirmed ? 1L : -1L, Long::sum);
            if (hasAddresses || marker.typeOf(start).isPresent()) {
                orphans.linked += noteTargets(start, start + size) ? size : 0;
            } else {
                plain.add(start);
            }
        });
    }

    /** No lost block may take this one along either. */
    private void doubt(long start) {
        unconfirmed.add(start);
        marker.spare(start);
    }

    /** Where a program keeps replacing blocks of one size, both walks miss some of the same ones by chance. */
    private void doubtSizesThatKeepChanging() {
        scanner.forEachBlock((start, size) -> {
            if (!marker.isMarked(start) && majorities.getOrDefault(size, 0L) < 0) {
                doubt(start);
            }
        });
    }

    /**
     * A list that grows at its head always starts at a block that is newer than the index, so no root seems to lead to it. But a new
     * block has the address of an older one of its size, which shows that the program had not lost that one.
     */
    private void keepOlderMembers() {
        scanner.forEachBlock((start, size) -> {
            if (unconfirmed.contains(start) && blocks.startsSmall(start)) {
                scanner.scan(start, start + size, (next, near) -> {
                    if (near
                            && !unconfirmed.contains(next)
                            && blocks.startsSmall(next)
                            && blocks.sizeOfSmall(next) == size) {
                        marker.take(next, tree.top(Holder.State.NATIVE));
                    }
                });
            }
        });
        marker.followCertain();
    }

    /** A block that nothing at all points at is surely lost, and gives its name to what it leads to. */
    private void takeTopsOfStructures() {
        scanner.ranges().large().stream()
                .filter(range -> range.kind == LargeRange.Kind.ANONYMOUS && !marker.isMarked(range.start))
                .forEach(range -> noteTargets(range.start, range.end));
        scanner.forEachBlock((start, size) -> {
            if (!pointedAt.contains(start) && !marker.mayBeHeld(start)) {
                take(start, size);
            }
        });
        marker.followCertain();
    }

    /** What is left is in cycles, or has changed since the earlier walk. */
    private void takeRest() {
        scanner.forEachBlock((start, size) -> {
            if (!unconfirmed.contains(start)) {
                take(start, size);
                marker.followOrphans();
            } else if (!marker.isMarked(start)) {
                tree.top(Holder.State.NATIVE).addBlock(size, blocks);
            }
        });
    }

    /** Returns whether the range points at some other block that no root has reached. */
    private boolean noteTargets(long start, long end) {
        boolean[] found = {false};
        scanner.scan(start, end, (next, near) -> {
            if (next != start && !marker.isMarked(next)) {
                pointedAt.add(next);
                found[0] = true;
            }
        });
        return found[0];
    }

    private void take(long start, long size) {
        if (!marker.isMarked(start)) {
            boolean isPlain = plain.contains(start);
            String type = !isPlain && marker.typeOf(start).isPresent()
                    ? Rows.BLOCKS
                    : "blocks of " + Sizes.count(blocks.shownSize(size)) + " bytes";
            Node node = tree.child(tree.top(Holder.State.ORPHANED), tree.step(Rows.ORPHANED, false), tree.type(type));
            node.count++;
            if (isPlain) {
                marker.takeUnread(start, node);
            } else {
                marker.take(start, node);
            }
        }
    }
}
