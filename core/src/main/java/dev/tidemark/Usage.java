package dev.tidemark;

import org.jspecify.annotations.Nullable;

/** The size of a pool, or of several together, at one moment. */
public record Usage(
        @Nullable Long initial,
        long used,
        long committed,
        @Nullable Long max) {}
