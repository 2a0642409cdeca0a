package dev.tidemark;

/** What {@link Jvm#reset} can start afresh. */
public enum Statistic {
    PEAK_THREADS,
    PEAK_POOL_USAGE,
    /** How long each thread has blocked and waited. */
    CONTENTION_TIME,
    /** How often each thread has blocked and waited. */
    CONTENTION_COUNT,
    /** Both how often and how long. */
    CONTENTION,
    /** Each collector's count, time and last collection. */
    GC;

    /** Whether the JVM itself resets it, for all its clients. The JDK exposes no way to reset the others, so Tidemark keeps a baseline. */
    public boolean inJvm() {
        return this == PEAK_THREADS || this == PEAK_POOL_USAGE || this == CONTENTION_TIME;
    }
}
