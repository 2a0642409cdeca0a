package dev.tidemark;

/** What {@link Jvm#reset} can start afresh. The JVM resets the first three for all its clients, and for the rest Tidemark keeps a baseline. */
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
    GC
}
