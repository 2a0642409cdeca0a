package dev.tidemark.internal.tracing;

import java.time.Instant;

/** A tracepoint that fired. {@code threadName} is empty where it is not known. */
public record TraceLine(Instant time, long thread, String threadName, Definition point, String text) {}
