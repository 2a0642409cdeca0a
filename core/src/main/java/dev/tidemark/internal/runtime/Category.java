package dev.tidemark.internal.runtime;

import dev.tidemark.internal.base.Basis;
import org.jspecify.annotations.Nullable;

/**
 * One line of a breakdown of memory, whoever made it.
 *
 * @param count live blocks
 * @param peak absent if it is neither kept nor was ever seen
 */
public record Category(
        String type,
        @Nullable Long reserved,
        long committed,
        @Nullable Long count,
        @Nullable Peak peak) {
    /**
     * A high mark.
     *
     * @param basis estimated if it is only the highest sample
     * @param count the live blocks at that time
     * @param millis when it was first reported, since the epoch; absent if that was before anyone looked
     */
    public record Peak(
            @Nullable Long reserved,
            long committed,
            @Nullable Long count,
            Basis basis,
            @Nullable Long millis) {}

    public static Category of(Nmt.NmtCategory category) {
        Long peak = category.peakCommitted();
        return new Category(
                category.type(),
                category.reserved(),
                category.committed(),
                category.count(),
                peak == null
                        ? null
                        : new Peak(category.peakReserved(), peak, category.countAtPeak(), Basis.MEASURED, null));
    }

    public long highest() {
        return peak == null ? committed : Math.max(committed, peak.committed());
    }

    public Category with(@Nullable Peak high) {
        return new Category(type, reserved, committed, count, high);
    }
}
