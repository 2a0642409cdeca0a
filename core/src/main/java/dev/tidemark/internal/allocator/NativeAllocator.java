package dev.tidemark.internal.allocator;

import dev.tidemark.internal.base.Basis;
import dev.tidemark.internal.image.AddressSpace;
import dev.tidemark.internal.image.Mapping;
import dev.tidemark.internal.ledger.Claims;
import dev.tidemark.internal.ledger.Kind;
import dev.tidemark.internal.ledger.Region;
import java.util.Optional;

/** Finds the memory of the allocator that serves a process's malloc. */
public interface NativeAllocator {
    /** The name that {@link Malloc#allocator} shows. */
    String name();

    /** Follows its blocks, and claims their ranges. The result is empty if its structures are not known or not found. */
    Optional<AllocatorWalk> walk(WalkRequest request);

    /** In place of a walk, claims the mappings whose shape or label is surely this allocator's. */
    void claimCertain(AddressSpace space, Claims claims);

    /**
     * In place of a walk, and after every other source, claims the mappings that are probably this allocator's.
     *
     * @param ofRuntime the bytes that the runtime may have in mappings of the same shape, which must be left to it
     */
    void claimProbable(AddressSpace space, Claims claims, long ofRuntime);

    /** Claims the {@code brk} area under the given name, and the mappings that an allocator has labelled as its own. */
    static void claimLabelled(AddressSpace space, Claims claims, String brkName) {
        for (Mapping mapping : space.mappings()) {
            String path = mapping.path();
            boolean brk = path.equals("[heap]");
            if (brk || path.startsWith("[anon: glibc: malloc") || path.equals("[anon:mimalloc]")) {
                claims.add(
                        new Region(mapping.start(), mapping.end(), Kind.MALLOC, brk ? brkName : path, Basis.MEASURED));
            }
        }
    }
}
