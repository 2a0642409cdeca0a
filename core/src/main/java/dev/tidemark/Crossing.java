package dev.tidemark;

import java.time.Instant;

/**
 * A figure has passed a mark.
 *
 * @param subject the full name of the pool or category; empty for the other gauges
 * @param high whether it has reached the high mark, or else fallen below the low one
 * @param mark in bytes
 */
public record Crossing(Instant time, Threshold threshold, String subject, boolean high, long value, long mark) {}
