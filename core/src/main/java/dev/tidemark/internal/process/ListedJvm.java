package dev.tidemark.internal.process;

import org.jspecify.annotations.Nullable;

/** A JVM in the list that {@code ps} gives. {@code cpu} is in cores. */
public record ListedJvm(
        int pid, String name, long rss, @Nullable Long limit, double cpu) {}
