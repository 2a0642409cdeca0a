package dev.tidemark.internal.diagnosis.catalogue;

import static dev.tidemark.internal.base.Sizes.KIB;

import dev.tidemark.internal.allocator.Malloc;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Block sizes that belong to one kind of object.
 *
 * @param entry absent if the sizes only go together because their counts agree
 * @param certain whether the sizes prove the entry, as zlib's do, or only suggest it
 * @param objects how many such objects there are
 * @param sizes the one that holds the most comes first
 * @param reason a sentence on why they are taken for the entry's, or empty if the sizes say it all
 */
public record BlockGroup(
        @Nullable Entry entry, boolean certain, long objects, List<Malloc.Blocks> sizes, String reason) {
    public BlockGroup {
        sizes = List.copyOf(sizes);
    }

    /** Whether two counts are within 2% of each other, or off by one. */
    public static boolean near(long count, long other) {
        return Math.abs(count - other) <= Math.max(1, other / 50);
    }

    public Malloc.Blocks leader() {
        return sizes.get(0);
    }

    /** Whether the leading size is a power of two of at least {@code least}, plus headers and alignment. */
    public boolean round(long least) {
        long power = Long.highestOneBit(leader().size());
        return power >= least && leader().size() - power <= (power < Malloc.Blocks.MAY_BE_MAPPED ? 48 : 8 * KIB);
    }
}
