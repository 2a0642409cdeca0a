package dev.tidemark.internal.runtime.hotspot.heap;

/**
 * What the collector has done so far. Objects are where they were as long as this stays the same, except under Shenandoah,
 * which moves them without counting.
 *
 * @param active whether it is moving objects in a pause right now
 * @param major the collections that may have moved any object, and not only young ones
 */
public record CollectorState(boolean active, long collections, long major) {}
