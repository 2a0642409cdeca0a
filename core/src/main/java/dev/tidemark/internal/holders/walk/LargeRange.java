package dev.tidemark.internal.holders.walk;

import dev.tidemark.internal.allocator.BlockIndex;
import dev.tidemark.internal.base.Sizes;
import dev.tidemark.internal.image.Pages;
import java.util.BitSet;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** A large block or a mapping. Several holders can each have slices of it, and the rest belongs to whoever points at the whole. */
final class LargeRange {
    private static final int MAX_UNITS = 1 << 18;
    private static final int LEAST_UNIT = 64;

    final long start;
    final long end;
    final Kind kind;
    /** A block's usable bytes, or a mapping's resident ones. */
    final long bytes;

    private final NavigableMap<Long, Node> owners = new TreeMap<>();
    private final BitSet sliced = new BitSet(0);
    private final long unit;
    private @Nullable Node firstSlice;

    enum Kind {
        BLOCK,
        ANONYMOUS,
        FILE,
        /** Memory of an allocator whose blocks are not known, of which only slices can be told apart. */
        UNKNOWN_BLOCKS
    }

    LargeRange(long start, long end, Kind kind, long bytes) {
        this.start = start;
        this.end = end;
        this.kind = kind;
        this.bytes = bytes;
        this.unit = Math.max(LEAST_UNIT, Long.highestOneBit((end - start) / MAX_UNITS));
    }

    /** The kernel merges anonymous mappings that touch, so each page that something points at may be the start of another. */
    void own(long address, Node node) {
        boolean page = address % Pages.PAGE == 0;
        if (kind == Kind.BLOCK || kind == Kind.FILE || (kind == Kind.ANONYMOUS && page)) {
            owners.putIfAbsent(kind == Kind.ANONYMOUS ? address : start, node);
        }
    }

    /** A pointer from native memory counts only for a range of which no Java object has any part. */
    void ownIfUnclaimed(Node node) {
        if (owners.isEmpty() && firstSlice == null) {
            own(start, node);
        }
    }

    /** Gives a node the part of a slice that no other has. */
    void slice(long address, long length, Node node) {
        int from = (int) ((address - start + unit / 2) / unit);
        int to = (int) ((address + length - start + unit / 2) / unit);
        long taken = unit * (to - from - sliced.get(from, to).cardinality());
        sliced.set(from, to);
        firstSlice = firstSlice == null ? node : firstSlice;
        node.sliced += kind == Kind.BLOCK ? taken : 0;
        credit(node, taken);
    }

    /** Gives what is in no slice to the owners. Call it once, at the end. */
    void settle(BlockIndex blocks) {
        if (owners.isEmpty() && firstSlice != null && (kind == Kind.BLOCK || kind == Kind.FILE)) {
            owners.put(start, firstSlice);
        }
        owners.forEach((from, node) -> {
            long to = Objects.requireNonNullElse(owners.higherKey(from), end);
            if (kind == Kind.BLOCK && firstSlice == null) {
                node.addBlock(bytes, blocks);
            } else {
                credit(
                        node,
                        Math.max(
                                0,
                                to
                                        - from
                                        - unit
                                                * sliced.get(
                                                                (int) ((from - start) / unit),
                                                                (int) ((to - start) / unit) + 1)
                                                        .cardinality()));
            }
        });
    }

    private void credit(Node node, long length) {
        if (kind == Kind.BLOCK || kind == Kind.UNKNOWN_BLOCKS) {
            node.malloc += length;
        } else {
            node.mapped += Sizes.share(bytes, length, end - start);
        }
    }
}
