package dev.tidemark.internal.image;

/** Tells how much of a range within one mapping is resident. */
public interface Residency {
    long resident(Mapping mapping, long start, long end);
}
