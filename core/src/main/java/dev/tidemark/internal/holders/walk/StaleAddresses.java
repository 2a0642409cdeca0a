package dev.tidemark.internal.holders.walk;

import static dev.tidemark.internal.base.Sizes.KIB;

import dev.tidemark.internal.allocator.BlockIndex;
import dev.tidemark.internal.holders.Holder;
import dev.tidemark.internal.image.AddressSet;
import dev.tidemark.internal.image.PageCache;

/** The signs that an address in a block is only left over from the block's last use. */
final class StaleAddresses {
    private static final long LEAST_BUFFER = 16 * KIB;

    private final PageCache memory;
    private final NativeMemory ranges;
    private final BlockIndex blocks;
    private final NativeTypes types;
    private final AddressSet refused;

    StaleAddresses(PageCache memory, NativeMemory ranges, BlockIndex blocks, NativeTypes types) {
        this.memory = memory;
        this.ranges = ranges;
        this.blocks = blocks;
        this.types = types;
        this.refused = new AddressSet(blocks.spacingBits());
    }

    /** Whether an address of this block has been taken for stale. */
    boolean wasRefused(long start) {
        return refused.contains(start);
    }

    /** The JVM and the libraries do not keep each other's objects, so an address that says otherwise is stale. */
    boolean mayHold(Node node, long start) {
        boolean jvm = node.isJvm();
        // Looking at very many blocks out of order would take long, and stale addresses seldom lead to so many.
        if ((!jvm && node.visits > NativeMarker.MANY)
                || !memory.resident(start)
                || node.step.name().equals(Holder.STACKS)) {
            return true;
        }
        for (long at = start; at < start + (jvm ? 3L : 1L) * Long.BYTES; at += Long.BYTES) {
            NativeTypes.Code code = types.codeAt(memory.word(at));
            if (code != NativeTypes.Code.NEITHER) {
                boolean fits = jvm == (code == NativeTypes.Code.JVM);
                if (!fits) {
                    refused.add(start);
                }
                return fits;
            }
        }
        return true;
    }

    /** A block that still starts with the link that it had when it was free may have nothing but what its last user left. */
    boolean startsAsIfFree(long start) {
        long first = memory.resident(start) ? memory.word(start) : 0;
        return first != 0
                && blocks.hasHeaders()
                && (blocks.looksCached(start, first)
                        || (ranges.mayBeAddress(first) && blocks.smallAt(first) == 0 && ranges.largeAt(first) == null));
    }

    /** A dead object's buffer may never have been filled. It may then still be a list of small objects, such as the collector's pages. */
    boolean mayBeLeftInBuffer(Node node, long size, long next) {
        return node.state == Holder.State.AWAITING_GC
                && size >= LEAST_BUFFER
                && blocks.startsSmall(next)
                && blocks.sizeOfSmall(next) <= ListLinks.JVM_MEMBER;
    }

    /** The JVM's scratch memory is chunks that start with the next one and their length. It never clears them, and keeps nothing by them. */
    boolean isArenaChunk(long start, long size) {
        return memory.resident(start) && isLengthOfChunk(memory.word(start + Long.BYTES), size);
    }

    /** Whether a chunk of this length, with its header, would get a block of this size. */
    static boolean isLengthOfChunk(long length, long size) {
        long unused = size - length;
        // The smallest chunks have about 256 bytes and the next about 1,024. A count in any other block can be near its
        // size too.
        boolean hasSuchASize = size > 900 || (size > 200 && size < 300);
        return hasSuchASize && unused % Long.BYTES == 0 && unused >= 16 && unused <= 40;
    }
}
