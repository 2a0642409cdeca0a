package dev.tidemark;

/**
 * Two marks on a figure. It is crossed upward at the high mark or above, and can be again once it has been below the low
 * mark.
 *
 * @param subject the pool or category as it was given; empty for the other gauges
 */
public record Threshold(Gauge gauge, String subject, Mark high, Mark low) {
    /** What is watched. */
    public enum Gauge {
        POOL_USAGE,
        POOL_AFTER_COLLECTION,
        RSS,
        /** What the kernel could not reclaim of the memory cgroup's usage. */
        CONTAINER,
        /** The committed bytes of a category of Native Memory Tracking. */
        NMT
    }

    /** A level in bytes, or as a share of the pool's maximum or the container's limit. */
    public record Mark(double value, boolean share) {
        public Mark {
            if (!(value > 0 && value <= (share ? 1 : Long.MAX_VALUE))) {
                throw new IllegalArgumentException(
                        share ? "a share has to be above 0 and at most 100%" : "a mark has to be above 0");
            }
        }

        public static Mark bytes(long bytes) {
            return new Mark((double) bytes, false);
        }

        /** A mark at a share of the limit, from 0 to 1. */
        public static Mark share(double share) {
            return new Mark(share, true);
        }
    }

    /** On the pool with this name, or with this as a unique part of its name, in any case. */
    public static Threshold poolUsage(String pool, Mark high, Mark low) {
        return new Threshold(Gauge.POOL_USAGE, pool, high, low);
    }

    public static Threshold poolAfterCollection(String pool, Mark high, Mark low) {
        return new Threshold(Gauge.POOL_AFTER_COLLECTION, pool, high, low);
    }

    public static Threshold rss(Mark high, Mark low) {
        return new Threshold(Gauge.RSS, "", high, low);
    }

    public static Threshold container(Mark high, Mark low) {
        return new Threshold(Gauge.CONTAINER, "", high, low);
    }

    /** On a category such as {@code Thread} or {@code Other}, or on {@code Total}. */
    public static Threshold nmt(String category, Mark high, Mark low) {
        return new Threshold(Gauge.NMT, category, high, low);
    }
}
