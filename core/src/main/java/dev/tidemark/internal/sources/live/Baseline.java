package dev.tidemark.internal.sources.live;

import dev.tidemark.internal.allocator.Malloc;
import dev.tidemark.internal.base.Identity;
import dev.tidemark.internal.ledger.Ledger;
import java.time.Instant;
import java.util.List;

/** The part of an earlier look that a later one is compared with. */
public record Baseline(
        Identity process,
        Instant time,
        long rss,
        Ledger ledger,
        List<Malloc.Blocks> sizes,
        boolean readMemory,
        boolean attach) {
    public Baseline {
        sizes = List.copyOf(sizes);
    }

    /** Whether both looks divided memory by the same means. Attaching adds nothing to the ledger when memory is read. */
    public boolean comparable(Memory now) {
        return readMemory == now.access().readMemory()
                && (readMemory || attach == now.access().attach());
    }

    /** Whether both looks are of one run of the program; only then can growth be a leak. */
    public boolean sameProcess(Memory now) {
        return process.pid() == now.pid() && process.started() == now.process().started();
    }
}
