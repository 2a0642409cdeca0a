package dev.tidemark;

/** Whose thread it is. */
public enum ThreadKind {
    JAVA,
    GC,
    COMPILER,
    /** One of the JVM's other threads. */
    VM,
    /** A thread that the JVM does not know. */
    NATIVE,
    /** No thread, but the sum of those that ended within an interval. */
    ENDED
}
