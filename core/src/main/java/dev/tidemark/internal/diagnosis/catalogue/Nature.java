package dev.tidemark.internal.diagnosis.catalogue;

/** How the memory of a library or an API behaves. It explains the evidence, and never overrules it. */
public enum Nature {
    /** Nothing is known of it, so a collection may free it, or it may be a cache. */
    UNKNOWN,
    /** Each object has memory that only a call such as {@code close} frees. */
    FREED_BY_CALLER,
    /** Each object has memory that a cleaner frees some time after the object has become garbage. */
    FREED_BY_CLEANER,
    /** A pool keeps it, and grows without end if what it lends is not given back. Who makes it grow is chance. */
    POOL,
    /** A cache keeps it, and stops growing at a capacity. */
    CAPPED_CACHE,
    /** It is the JVM's own working memory. */
    JVM;

    /** Whether the memory is meant to stay. */
    public boolean keptOnPurpose() {
        return this == POOL || this == CAPPED_CACHE;
    }

    /** Whether it may be garbage that waits for a collection. */
    public boolean mayAwaitCollection() {
        return this == UNKNOWN || this == FREED_BY_CLEANER;
    }
}
