package dev.tidemark;

/** The JVM's boolean attributes. */
public enum Switch {
    /** Logs each collection to the JVM's standard output. */
    VERBOSE_GC,
    /** Logs each class that is loaded to the JVM's standard output. */
    VERBOSE_CLASS,
    /** Times how long threads block and wait. They are always counted. */
    THREAD_CONTENTION_MONITORING,
    THREAD_CPU_TIME,
    THREAD_ALLOCATED_MEMORY
}
