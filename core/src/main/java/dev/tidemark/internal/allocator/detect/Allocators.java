package dev.tidemark.internal.allocator.detect;

import dev.tidemark.internal.allocator.AllocatorWalk;
import dev.tidemark.internal.allocator.BlockIndex;
import dev.tidemark.internal.allocator.Malloc;
import dev.tidemark.internal.allocator.NativeAllocator;
import dev.tidemark.internal.allocator.glibc.Glibc;
import dev.tidemark.internal.base.Deadline;
import dev.tidemark.internal.image.AddressSpace;
import dev.tidemark.internal.image.MemoryReader;
import dev.tidemark.internal.ledger.Claims;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Chooses the {@link NativeAllocator} for a process. */
public final class Allocators {
    /** Neither glibc nor musl is mapped, as in a statically linked program. */
    public static final String UNKNOWN = "unknown";

    private static final List<String> REPLACEMENTS = List.of("jemalloc", "tcmalloc", "mimalloc");

    private Allocators() {}

    /**
     * A replacement that is loaded but not preloaded may only serve the library that brought it. It is the process's
     * allocator if glibc has made no arenas.
     */
    public static NativeAllocator identify(AddressSpace space, String preload) {
        for (String name : REPLACEMENTS) {
            if (space.first(mapping -> mapping.fileName().startsWith("lib" + name))
                            .isPresent()
                    && (preload.contains(name) || !Glibc.hasArenas(space))) {
                return named(name);
            }
        }
        if (space.first(mapping -> mapping.fileName().startsWith("ld-musl")).isPresent()) {
            return named("musl");
        }
        return named(space.first(mapping -> Glibc.isLibrary(mapping.fileName())).isPresent() ? Malloc.GLIBC : UNKNOWN);
    }

    public static NativeAllocator named(String name) {
        return name.equals(Malloc.GLIBC) ? new Glibc() : new Unwalked(name);
    }

    /** An allocator whose structures and shapes we do not know. */
    private record Unwalked(String name) implements NativeAllocator {
        @Override
        public Optional<AllocatorWalk> walk(
                MemoryReader reader, Claims claims, Deadline deadline, @Nullable BlockIndex blocks) {
            return Optional.empty();
        }

        @Override
        public void claimCertain(AddressSpace space, Claims claims) {
            NativeAllocator.claimLabelled(space, claims, "brk area");
        }

        @Override
        public void claimProbable(AddressSpace space, Claims claims, long ofRuntime) {}
    }
}
