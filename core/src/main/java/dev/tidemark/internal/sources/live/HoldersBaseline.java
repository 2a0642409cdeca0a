package dev.tidemark.internal.sources.live;

import dev.tidemark.internal.base.Basis;
import dev.tidemark.internal.base.Identity;
import dev.tidemark.internal.holders.Holder;
import java.time.Instant;
import java.util.List;

/** The part of a walk that a later one is compared with. */
public record HoldersBaseline(Identity process, Instant time, Basis basis, List<Holder> holders) {
    public HoldersBaseline {
        holders = List.copyOf(holders);
    }
}
