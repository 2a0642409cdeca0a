package dev.tidemark.internal.ledger;

import dev.tidemark.internal.image.Mapping;

/** How much of a range within one mapping is resident. */
public interface Residency {
    long resident(Mapping mapping, long start, long end);
}
