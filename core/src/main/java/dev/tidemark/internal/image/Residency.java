package dev.tidemark.internal.image;

/** How much of a range within one mapping is resident. */
public interface Residency {
    long resident(Mapping mapping, long start, long end);
}
