package dev.tidemark.internal.allocator.glibc;

import dev.tidemark.internal.allocator.AllocatorWalk;
import dev.tidemark.internal.allocator.Malloc;
import dev.tidemark.internal.allocator.NativeAllocator;
import dev.tidemark.internal.allocator.WalkRequest;
import dev.tidemark.internal.image.AddressSpace;
import dev.tidemark.internal.ledger.Claims;
import java.util.Optional;

/** glibc's malloc, which is walked if memory can be read, and otherwise told by the shapes of its heaps. */
public final class Glibc implements NativeAllocator {
    static final String MAIN_ARENA = "main arena";

    public static boolean isLibrary(String fileName) {
        return fileName.startsWith("libc.so.6") || fileName.startsWith("libc-2.");
    }

    /** Whether some mappings can only be heaps of an arena other than the main one. */
    public static boolean hasArenas(AddressSpace space) {
        return !HeapShapes.certain(space).isEmpty();
    }

    @Override
    public String name() {
        return Malloc.GLIBC;
    }

    @Override
    public Optional<AllocatorWalk> walk(WalkRequest request) {
        return GlibcHeap.walk(request);
    }

    @Override
    public void claimCertain(AddressSpace space, Claims claims) {
        claims.addAll(HeapShapes.certain(space));
        NativeAllocator.claimLabelled(space, claims, MAIN_ARENA);
    }

    @Override
    public void claimProbable(AddressSpace space, Claims claims, long ofRuntime) {
        HeapShapes.claimFull(space, claims, ofRuntime);
    }
}
