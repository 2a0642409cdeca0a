package dev.tidemark.internal.holders.walk;

import static dev.tidemark.internal.base.Sizes.MIB;

import dev.tidemark.internal.image.PageCache;
import java.util.BitSet;

/**
 * What a walk remembers of the blocks that no root has reached. While the process runs, a block can seem so only because its address
 * was being moved. So it takes a second walk that finds the same block with the same first words, which nobody can change once they
 * have lost it.
 */
public final class Orphans {
    /** Less than this is not worth the work of making sure. */
    static final long FEW = 2 * MIB;

    private static final int WORDS_COMPARED = 3;
    private static final int BITS_PER_BLOCK = 16;
    private static final long MAX_BITS = 1L << 30;

    /** One bit for each block, by its fingerprint. */
    private final BitSet fingerprints = new BitSet();

    private final long bits;

    /** Whether byte arrays were searched, and had no address. The walk that confirms this one need not search them again. */
    final boolean noneInArrays;

    /** The usable bytes of freed blocks that the allocator counts as used. */
    long cached;

    /** The usable bytes of the blocks that were freed after they had been listed. Whatever took their place is in no row. */
    long freed;

    /** The bytes of the unreached blocks that point at others, as the members of a list do. */
    long linked;

    Orphans(long blocks, boolean noneInArrays) {
        this.bits = Math.min(MAX_BITS, BITS_PER_BLOCK * blocks + 1024);
        this.noneInArrays = noneInArrays;
    }

    /** A hash of a block's address, its size and its first words. */
    static long fingerprint(PageCache memory, long start, long size) {
        long hash = start + (size << 40);
        for (int i = 0; i < Math.min(WORDS_COMPARED, size / Long.BYTES); i++) {
            hash = (Long.rotateLeft(hash, 29) ^ memory.word(start + 8L * i)) * 0x9E3779B97F4A7C15L;
        }
        return hash;
    }

    void add(long fingerprint) {
        fingerprints.set(bit(fingerprint));
    }

    /** About one in sixteen other blocks passes too. */
    boolean mayContain(long fingerprint) {
        return fingerprints.get(bit(fingerprint));
    }

    private int bit(long fingerprint) {
        return (int) ((fingerprint >>> 20) % bits);
    }
}
