package dev.tidemark.internal.allocator.detect;

import dev.tidemark.internal.allocator.AllocatorWalk;
import dev.tidemark.internal.allocator.Malloc;
import dev.tidemark.internal.allocator.NativeAllocator;
import dev.tidemark.internal.allocator.WalkRequest;
import dev.tidemark.internal.allocator.glibc.Glibc;
import dev.tidemark.internal.allocator.paged.Jemalloc;
import dev.tidemark.internal.allocator.paged.Mimalloc2;
import dev.tidemark.internal.allocator.paged.Mimalloc3;
import dev.tidemark.internal.allocator.paged.Tcmalloc;
import dev.tidemark.internal.image.AddressSpace;
import dev.tidemark.internal.image.MemoryReader;
import dev.tidemark.internal.ledger.Claims;
import dev.tidemark.internal.linux.Library;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Chooses the {@link NativeAllocator} for a process. */
public final class Allocators {
    /** Neither glibc nor musl is mapped, as in a statically linked program. */
    public static final String UNKNOWN = "unknown";

    static final List<String> REPLACEMENTS = List.of(Malloc.JEMALLOC, Malloc.TCMALLOC, Malloc.MIMALLOC);

    private Allocators() {}

    /**
     * A replacement that is loaded but not preloaded may only serve the library that brought it. It is the process's allocator if glibc has made no arenas. Some builds do not replace malloc even when they are preloaded.
     */
    public static NativeAllocator identify(AddressSpace space, String preload, @Nullable MemoryReader reader) {
        for (String name : REPLACEMENTS) {
            if (space.first(mapping -> mapping.fileName().startsWith("lib" + name))
                            .isPresent()
                    && (preload.contains(name) || !Glibc.hasArenas(space))
                    && (reader == null || exportsMalloc(reader, name))) {
                return named(name);
            }
        }
        if (space.first(mapping -> mapping.fileName().startsWith("ld-musl")).isPresent()) {
            return named("musl");
        }
        // A saved map may have only its largest rows.
        boolean glibc =
                space.first(mapping -> Glibc.isLibrary(mapping.fileName())).isPresent()
                        || (reader == null && Glibc.hasArenas(space));
        return named(glibc ? Malloc.GLIBC : UNKNOWN);
    }

    private static boolean exportsMalloc(MemoryReader reader, String name) {
        return Library.find(reader, file -> file.startsWith("lib" + name))
                .map(library -> library.symbol("malloc") != 0)
                .orElse(true);
    }

    public static NativeAllocator named(String name) {
        return name.equals(Malloc.GLIBC) ? new Glibc() : new Other(name);
    }

    /** Walks the allocator of this name that is in a library. The result is empty if none proves itself there. */
    static Optional<AllocatorWalk> walk(String name, WalkRequest request, Library library) {
        return switch (name) {
            case Malloc.JEMALLOC -> Jemalloc.walk(request, library);
            case Malloc.TCMALLOC -> Tcmalloc.walk(request, library);
            case Malloc.MIMALLOC -> Mimalloc3.walk(request, library).or(() -> Mimalloc2.walk(request, library));
            default -> Optional.empty();
        };
    }

    /** An allocator whose mappings have no shape to know them by. */
    private record Other(String name) implements NativeAllocator {
        @Override
        public Optional<AllocatorWalk> walk(WalkRequest request) {
            return Library.find(request.reader(), file -> file.startsWith("lib" + name))
                    .flatMap(library -> Allocators.walk(name, request, library));
        }

        @Override
        public void claimCertain(AddressSpace space, Claims claims) {
            NativeAllocator.claimLabelled(space, claims, "brk area");
        }

        @Override
        public void claimProbable(AddressSpace space, Claims claims, long ofRuntime) {}
    }
}
