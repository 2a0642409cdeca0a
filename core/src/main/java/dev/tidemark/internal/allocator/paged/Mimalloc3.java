package dev.tidemark.internal.allocator.paged;

import static dev.tidemark.internal.base.Sizes.MIB;
import static dev.tidemark.internal.image.Pages.PAGE;

import dev.tidemark.internal.allocator.AllocatorWalk;
import dev.tidemark.internal.allocator.Malloc;
import dev.tidemark.internal.allocator.WalkRequest;
import dev.tidemark.internal.image.AddressMap;
import dev.tidemark.internal.image.Mapping;
import dev.tidemark.internal.image.MemoryReader;
import dev.tidemark.internal.linux.Library;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;

/** Walks mimalloc 3 by its map from slices to pages. What no page has of an arena is free. */
public final class Mimalloc3 {
    private static final int SLICE_BITS = 16;
    private static final long SLICE = 1L << SLICE_BITS;
    private static final int LEAF_BITS = 13;
    private static final long ROOT_SIZE = 2 * MIB;

    // Where a page has these fields.
    private static final int USED = 16;
    private static final int RESERVED = 20;
    private static final int BLOCK_SIZE = 40;

    // Its record of where its memory came from lies between these, by the release.
    private static final int FIRST_ORIGIN = 80;
    private static final int LAST_ORIGIN = 128;

    private final WalkRequest request;
    private final MemoryReader reader;
    private final Runs runs;
    private final Set<Long> arenas = new TreeSet<>();
    private int misses;

    private Mimalloc3(WalkRequest request) {
        this.request = request;
        this.reader = request.reader();
        this.runs = new Runs(request);
    }

    public static Optional<AllocatorWalk> walk(WalkRequest request, Library library) {
        MemoryReader reader = request.reader();
        return library
                .globals(value -> value % PAGE == 0
                        && reader.pointsToData(value)
                        && request.claims().free(value, value + ROOT_SIZE)
                        && reader.space().covered(value, value + ROOT_SIZE, Mapping::anonymous))
                .stream()
                .map(reader::word)
                .distinct()
                .flatMap(root -> new Mimalloc3(request).walk(new PageMap(reader, root, SLICE_BITS, LEAF_BITS)).stream())
                .findFirst();
    }

    private Optional<AllocatorWalk> walk(PageMap map) {
        map.forEach(request.claims(), this::visit);
        if (runs.isProved()) {
            arenas.forEach(this::claimRest);
            runs.tables(map.root(), map.root() + ROOT_SIZE);
        }
        return runs.finish(Malloc.MIMALLOC, null, start -> 0);
    }

    private long visit(long slice, long page) {
        long end = end(slice, page);
        long size = reader.word(page + BLOCK_SIZE);
        long used = reader.uint16(page + USED);
        if (end > slice
                && size > 0
                && size % 8 == 0
                && size <= end - slice
                && used <= reader.uint16(page + RESERVED)
                && size * used <= end - slice
                && runs.isPossible(slice, end)) {
            runs.blocks(slice, end, size, used);
            return end;
        }
        runs.broken();
        // What is no such map is given up early.
        return ++misses > 64 && !runs.isProved() ? AddressMap.END : slice;
    }

    /** A page is some slices of an arena, or a mapping of its own. Returns 0 unless it says that it starts at this slice. */
    private long end(long slice, long page) {
        for (long at = page + FIRST_ORIGIN; at <= page + LAST_ORIGIN; at += Long.BYTES) {
            long base = reader.word(at);
            long slices = reader.int32(at + 12);
            if (slices > 0 && base + reader.int32(at + 8) * SLICE == slice && reader.pointsToData(base)) {
                arenas.add(base);
                return slice + slices * SLICE;
            } else if (base > 0
                    && base <= slice
                    && slice - base <= 32 * MIB
                    && base % PAGE == 0
                    && reader.word(at + 8) % PAGE == 0
                    && base + reader.word(at + 8) > slice) {
                return base + reader.word(at + 8);
            }
        }
        return 0;
    }

    /** An arena starts with the address and the size of its mapping. Its tables are there too, and hardly count. */
    private void claimRest(long arena) {
        long base = reader.word(arena);
        long end = base + reader.word(arena + 8);
        if (base <= arena && arena < end && runs.isPossible(arena, end)) {
            runs.left(arena, end).forEach(gap -> runs.unused(gap.start(), gap.end()));
        }
    }
}
