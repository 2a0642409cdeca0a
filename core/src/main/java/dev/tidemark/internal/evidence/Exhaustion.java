package dev.tidemark.internal.evidence;

/** What a JVM crashed for want of. */
public enum Exhaustion {
    HEAP,
    THREADS,
    SYSTEM_MEMORY
}
