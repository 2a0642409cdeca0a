package dev.tidemark.internal.runtime;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A Native Memory Tracking summary.
 *
 * @param malloced all that HotSpot took from malloc, NMT's headers included
 */
public record Nmt(long reserved, long committed, long malloced, List<NmtCategory> categories) {
    public Nmt {
        categories = List.copyOf(categories);
    }

    /**
     * One category. A peak adds the peaks of the category's malloc, arenas and mappings, which may have come at different
     * times, so it is an upper bound. It is absent where HotSpot keeps no peak for one of those parts.
     *
     * @param malloced its malloc and arena bytes
     * @param count live malloc blocks
     * @param countAtPeak live malloc blocks at the malloc peak
     */
    public record NmtCategory(
            String type,
            long reserved,
            long committed,
            long malloced,
            @Nullable Long count,
            @Nullable Long peakReserved,
            @Nullable Long peakCommitted,
            @Nullable Long countAtPeak) {}
}
