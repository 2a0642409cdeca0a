package dev.tidemark.internal.allocator.glibc;

import dev.tidemark.internal.allocator.Malloc;
import dev.tidemark.internal.base.Basis;
import dev.tidemark.internal.image.AddressSpace;
import dev.tidemark.internal.image.Mapping;
import dev.tidemark.internal.ledger.Kind;
import dev.tidemark.internal.ledger.Region;
import java.util.ArrayList;
import java.util.List;

/** Tells which allocator a process uses, and finds its memory from the mappings' shapes alone. */
public final class Allocator {
    public static final String LARGE_BLOCKS = "large blocks, each in its own mapping";
    static final String MAIN_ARENA = "main arena";

    /** Neither glibc nor musl is mapped, as in a statically linked program. */
    public static final String UNKNOWN = "unknown";

    private static final List<String> REPLACEMENTS = List.of("jemalloc", "tcmalloc", "mimalloc");

    private Allocator() {}

    static boolean isGlibc(String fileName) {
        return fileName.startsWith("libc.so.6") || fileName.startsWith("libc-2.");
    }

    /**
     * A replacement that is loaded but not preloaded may only serve the library that brought it. It is the process's
     * allocator if glibc has made no arenas.
     */
    public static Malloc identify(AddressSpace space, String preload) {
        for (String name : REPLACEMENTS) {
            if (space.first(mapping -> mapping.fileName().startsWith("lib" + name))
                            .isPresent()
                    && (preload.contains(name) || HeapShapes.certain(space).isEmpty())) {
                return Malloc.named(name);
            }
        }
        if (space.first(mapping -> mapping.fileName().startsWith("ld-musl")).isPresent()) {
            return Malloc.named("musl");
        }
        return Malloc.named(space.first(mapping -> isGlibc(mapping.fileName())).isPresent() ? Malloc.GLIBC : UNKNOWN);
    }

    /** The {@code brk} area, and under glibc the ranges that are surely its heaps. */
    public static List<Region> byShape(AddressSpace space, Malloc malloc) {
        List<Region> regions = new ArrayList<>(malloc.glibc() ? HeapShapes.certain(space) : List.of());
        for (Mapping mapping : space.mappings()) {
            if (mapping.path().equals("[heap]")) {
                regions.add(new Region(
                        mapping.start(),
                        mapping.end(),
                        Kind.MALLOC,
                        malloc.glibc() ? MAIN_ARENA : "brk area",
                        Basis.MEASURED));
            } else if (mapping.path().startsWith("[anon: glibc: malloc")
                    || mapping.path().equals("[anon:mimalloc]")) {
                regions.add(new Region(mapping.start(), mapping.end(), Kind.MALLOC, mapping.path(), Basis.MEASURED));
            }
        }
        return regions;
    }
}
