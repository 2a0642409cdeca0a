package dev.tidemark.internal.allocator.glibc;

import dev.tidemark.internal.allocator.Tally;
import dev.tidemark.internal.base.Deadline;
import dev.tidemark.internal.image.MemoryReader;

/**
 * An arena's fastbins: lists of small freed chunks whose headers still say that they are in use.
 *
 * <p>A list can hold millions of chunks in random order, each a system call away. So only a short list is followed; the
 * members of a long one are recognised during the walk, by the link that each holds.
 */
final class FastBins {
    static final int LARGEST = 16 * (Arena.FAST_BINS + 1);

    private static final int FOLLOWED = 50_000;
    private static final int FOLLOWED_WHEN_LATE = 16;

    private final long[] counts = new long[Arena.FAST_BINS];
    private final boolean[] tooLong = new boolean[Arena.FAST_BINS];
    private final MemoryReader reader;
    private boolean anyTooLong;
    private boolean mangled;

    FastBins(MemoryReader reader, Arena arena, Deadline deadline) {
        this.reader = reader;
        for (int bin = 0; bin < Arena.FAST_BINS; bin++) {
            int most = deadline.passed() ? FOLLOWED_WHEN_LATE : FOLLOWED;
            long chunk = arena.fastBin(reader, bin);
            while (member(chunk, bin) && ++counts[bin] <= most) {
                long link = reader.word(chunk + 16);
                // The last link of a list leads nowhere either way, and so says nothing of the others.
                boolean follows = member(unmangle(chunk, link), bin);
                mangled |= follows;
                chunk = follows ? unmangle(chunk, link) : link;
                if (counts[bin] == most && member(chunk, bin)) {
                    tooLong[bin] = true;
                    anyTooLong = true;
                    break;
                }
            }
        }
    }

    /** From glibc 2.32, a link is stored mixed with its own address. */
    private static long unmangle(long chunk, long link) {
        return link ^ ((chunk + 16) >>> 12);
    }

    private static long size(int bin) {
        return 32 + 16L * bin;
    }

    private boolean member(long chunk, int bin) {
        return (chunk & 15) == 0 && reader.pointsToData(chunk) && (reader.residentWord(chunk + 8) & ~7) == size(bin);
    }

    boolean anyTooLong() {
        return anyTooLong;
    }

    /** Whether chunks of this size have to be told apart by {@link #linked}. */
    boolean needsLink(long size) {
        return anyTooLong && size <= LARGEST && tooLong[(int) (size / 16 - 2)];
    }

    /** Whether a chunk's first word reads as a link to another chunk. */
    boolean linked(long chunk, long firstWord) {
        long next = mangled ? unmangle(chunk, firstWord) : firstWord;
        return (next & 15) == 0 && (((next ^ chunk) & -Arena.HEAP_SIZE) == 0 || reader.pointsToData(next));
    }

    /** Moves the chunks of the lists that were followed from in use to free. */
    void release(Tally tally) {
        for (int bin = 0; bin < Arena.FAST_BINS; bin++) {
            if (!tooLong[bin]) {
                tally.release(size(bin), counts[bin]);
            }
        }
    }
}
