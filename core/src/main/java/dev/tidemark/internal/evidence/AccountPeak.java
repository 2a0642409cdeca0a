package dev.tidemark.internal.evidence;

import org.jspecify.annotations.Nullable;

/**
 * A high mark of an account, which may lie between its readings.
 *
 * @param count live blocks then
 * @param millis absent if it came before the first reading, or at an unknown time
 */
public record AccountPeak(
        long bytes, @Nullable Long count, @Nullable Long millis) {}
