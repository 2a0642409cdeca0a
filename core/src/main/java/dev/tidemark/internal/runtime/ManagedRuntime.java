package dev.tidemark.internal.runtime;

import dev.tidemark.internal.allocator.AllocatorWalk;
import dev.tidemark.internal.allocator.BlockListener;
import dev.tidemark.internal.allocator.MallocTotals;
import dev.tidemark.internal.ledger.Claims;
import dev.tidemark.internal.ledger.LedgerDraft;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** What a runtime such as HotSpot adds to a ledger. The methods are called in the order in which they stand here. */
public interface ManagedRuntime {
    /** Claims the ranges that the runtime itself names, and returns malloc's totals if it gave those too. */
    Optional<MallocTotals> claimKnown(Claims claims);

    /** The whole names of those threads whose names the kernel has cut short, as far as they can be found. */
    Map<Long, String> fullThreadNames(Map<Long, String> kernelNames);

    /** Is given the blocks of the allocator's walk, among which it may know its own. */
    default BlockListener blockListener() {
        return BlockListener.NONE;
    }

    /** Claims by their shapes the ranges that are still missing. */
    void claimGuessed(Claims claims);

    /** The bytes that it may have outside the ranges that were claimed for it. */
    long notFound(Claims claims);

    /** Corrects its rows by what it counts itself, and returns the bytes of them that RSS counts more than once. */
    long adjust(LedgerDraft draft);

    /** Its parts of malloc, once the allocator's walk has ended or failed. */
    default List<JvmMalloc.Share> mallocShares(@Nullable AllocatorWalk walk) {
        return List.of();
    }
}
