package dev.tidemark.internal.allocator;

import org.jspecify.annotations.Nullable;

/** glibc's own count of the bytes that are in use and free, whether they are resident or not. */
public record MallocTotals(@Nullable String glibcVersion, long inUse, long free) {}
