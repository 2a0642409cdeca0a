package dev.tidemark.internal.ledger;

import dev.tidemark.internal.base.Basis;

/** A source's claim that a range of addresses belongs in a row, under the child {@code name}. */
public record Region(long start, long end, Kind kind, String name, Basis basis) {
    public long size() {
        return end - start;
    }

    /** The part of this claim between two addresses. */
    public Region part(long from, long to) {
        return new Region(from, to, kind, name, basis);
    }
}
