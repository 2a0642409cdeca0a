package dev.tidemark.internal.evidence;

import dev.tidemark.internal.runtime.HeapCounts;

/** The figures of a process that are read as one number each. */
public enum Meter {
    RSS,
    THREADS,
    /** Loaded classes, less those that were unloaded. */
    CLASSES,
    MAPPINGS,
    DESCRIPTORS,
    /** The processes that it has started, and that those have. */
    CHILDREN,
    /** How many collections have run. */
    COLLECTIONS,
    /** The bytes that count against {@code MaxDirectMemorySize}. */
    DIRECT,
    /** What the container is charged for. Page cache is left out wherever the source can tell it. */
    CONTAINER,
    /** The part of RSS that is in transparent huge pages. */
    HUGE_PAGES,
    SWAP,
    /** What malloc has handed out, resident or not. */
    MALLOC_IN_USE,
    /** The part of that which the tracker had counted at the moment of the same look. */
    MALLOC_TRACKED,
    HEAP_USED,
    HEAP_COMMITTED,
    /** The used heap outside eden. This and the next three are as in {@link HeapCounts}. */
    HEAP_SURVIVED,
    OLD_COLLECTIONS,
    FULL_COLLECTIONS,
    PAUSED_MILLIS,
    /** All that NMT counts as committed. */
    JVM_COMMITTED,
    /** All files on the file systems in memory that the process can write to. */
    FILES_IN_MEMORY,
    /** The most that the process can have added to files so far. */
    WRITTEN
}
