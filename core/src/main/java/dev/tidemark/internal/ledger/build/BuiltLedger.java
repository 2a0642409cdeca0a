package dev.tidemark.internal.ledger.build;

import dev.tidemark.internal.allocator.AllocatorWalk;
import dev.tidemark.internal.allocator.Malloc;
import dev.tidemark.internal.ledger.Ledger;
import dev.tidemark.internal.ledger.Row;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A ledger, and what else was learnt while it was built.
 *
 * @param walk null if the allocator was not walked
 * @param deletedFiles the mappings of deleted data files by pattern, the most numerous first
 * @param repeated the bytes that RSS counts more than once
 */
public record BuiltLedger(
        Ledger ledger, Malloc malloc, @Nullable AllocatorWalk walk, List<Row.Child> deletedFiles, long repeated) {
    public BuiltLedger {
        deletedFiles = List.copyOf(deletedFiles);
    }
}
