package dev.tidemark.internal.evidence;

import dev.tidemark.internal.linux.Container;
import org.jspecify.annotations.Nullable;

/**
 * What the process may not exceed. Each is absent if it is unknown or not set.
 *
 * @param memory the container's limit
 * @param container all that its cgroup says, or said last
 * @param unreclaimable the part of RSS that counts against the limit for good
 */
public record Limits(
        @Nullable Long memory,
        @Nullable Container container,
        @Nullable Long unreclaimable,
        @Nullable Long heap,
        @Nullable Long direct,
        @Nullable Long mappings,
        @Nullable Long descriptors) {}
