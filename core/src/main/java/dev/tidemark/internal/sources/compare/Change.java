package dev.tidemark.internal.sources.compare;

import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One account in both runs. A side is absent if its file has no accounts of this kind, and 0 if it has others but not this one.
 *
 * @param id such as {@code rss > malloc-in-use}
 */
public record Change(
        Group group,
        String id,
        String label,
        @Nullable Level before,
        @Nullable Level after) {
    /** The ids are a contract. */
    public enum Group {
        TOTAL,
        ROW,
        OWNER,
        STACK,
        HOLDER,
        CATEGORY
    }

    /**
     * What an account held in one run.
     *
     * @param peak absent if it was read only once
     * @param perHour how fast it grew in the later half of the run
     */
    public record Level(
            long bytes, @Nullable Long peak, @Nullable Long perHour) {
        static final Level NOTHING = new Level(0, null, null);

        Level plus(Level other) {
            return new Level(bytes + other.bytes, sum(peak, other.peak), sum(perHour, other.perHour));
        }

        private static @Nullable Long sum(@Nullable Long one, @Nullable Long other) {
            return one == null ? other : Long.valueOf(one + Objects.requireNonNullElse(other, 0L));
        }

        public long highest() {
            return Math.max(bytes, Objects.requireNonNullElse(peak, 0L));
        }
    }

    public boolean isOfBoth() {
        return before != null && after != null;
    }

    /** At the end. It is 0 unless both sides are known. */
    public long difference() {
        return before == null || after == null ? 0 : after.bytes() - before.bytes();
    }

    /** It is 0 unless both sides have a peak. */
    public long peakDifference() {
        return before == null
                        || after == null
                        || (before.peak() == null && before.bytes() > 0)
                        || (after.peak() == null && after.bytes() > 0)
                ? 0
                : after.highest() - before.highest();
    }

    /** By how much it changed either way, at the end or at its peak. */
    public long magnitude() {
        return Math.max(Math.abs(difference()), Math.abs(peakDifference()));
    }

    public long highest() {
        return Stream.of(before, after)
                .filter(Objects::nonNull)
                .mapToLong(Level::highest)
                .max()
                .orElse(0);
    }
}
