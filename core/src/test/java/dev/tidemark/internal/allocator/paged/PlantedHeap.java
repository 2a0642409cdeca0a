package dev.tidemark.internal.allocator.paged;

import static dev.tidemark.internal.base.Sizes.KIB;
import static dev.tidemark.internal.base.Sizes.MIB;

import dev.tidemark.internal.allocator.AllocatorWalk;
import dev.tidemark.internal.allocator.BlockIndex;
import dev.tidemark.internal.allocator.BlockListener;
import dev.tidemark.internal.allocator.WalkRequest;
import dev.tidemark.internal.base.Deadline;
import dev.tidemark.internal.image.MemoryReader;
import dev.tidemark.internal.ledger.Claims;
import dev.tidemark.internal.linux.FakeProcess;
import dev.tidemark.internal.linux.Library;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Random;

/** The memory of an allocator with random runs of pages, and what is planted in them. */
final class PlantedHeap {
    private static final long LIBRARY = 0x7e00_0000_0000L;
    private static final long VARIABLES = LIBRARY + 4 * KIB;
    private static final long TABLES = 0x7e10_0000_0000L;
    private static final long LEAF = TABLES + 4 * MIB;
    private static final long DESCRIPTIONS = TABLES + 8 * MIB;
    private static final long HEAP = 0x7f00_0000_0000L;
    private static final long SLICE = 64 * KIB;
    private static final int RUNS = 40;

    enum Layout {
        JEMALLOC_5_2,
        JEMALLOC_5_3,
        TCMALLOC,
        MIMALLOC_2,
        MIMALLOC_3
    }

    final FakeProcess process = new FakeProcess()
            .map(LIBRARY, 4 * MIB, "/lib/liballocator.so")
            .map(TABLES, 12 * MIB, "")
            .map(HEAP, 32 * MIB, "");

    /** The places of the words that describe the heap. */
    final List<Long> words = new ArrayList<>();

    long inUse;
    long inFreeRuns;

    private final Layout layout;
    private final Random random;

    PlantedHeap(Layout layout, Random random) {
        this.layout = layout;
        this.random = random;
        // An ELF header, and one writable segment.
        process.put(LIBRARY, 0x0102464c457fL);
        process.put(LIBRARY + 32, 64);
        process.put(LIBRARY + 56, 1);
        process.put(LIBRARY + 64, 6L << 32 | 1);
        process.put(LIBRARY + 64 + 16, VARIABLES - LIBRARY);
        process.put(LIBRARY + 64 + 40, 3 * MIB);
        for (long page = LIBRARY + 4 * KIB; page < LIBRARY + 4 * MIB; page += 4 * KIB) {
            process.put(page, 0);
        }
        for (int run = 1; run <= RUNS; run++) {
            plant(run);
        }
    }

    private void put(long address, long value) {
        process.put(address, value);
        words.add(address);
    }

    /** Each run is one slice, with blocks of 512, 1,024 or 2,048 bytes. One in four is free. */
    private void plant(int run) {
        long start = HEAP + run * SLICE;
        for (long page = start; page < start + SLICE; page += 4 * KIB) {
            process.put(page, 0);
        }
        int doublings = random.nextInt(3);
        long size = 512L << doublings;
        long used = run % 4 == 0 ? 0 : 1 + random.nextLong(SLICE / size);
        inUse += size * used;
        inFreeRuns += used == 0 ? SLICE : 0;
        switch (layout) {
            case JEMALLOC_5_2, JEMALLOC_5_3 -> extent(run, 16 + 4L * doublings, SLICE / size - used, used == 0);
            case TCMALLOC -> span(run, 6 + doublings, used);
            case MIMALLOC_2 -> slice(run, size, used);
            case MIMALLOC_3 -> page(run, size, used);
        }
    }

    private void extent(int run, long sizeClass, long free, boolean dirty) {
        long start = HEAP + run * SLICE;
        long extent = DESCRIPTIONS + 128L * run;
        int shift = layout == Layout.JEMALLOC_5_2 ? 18 : 20;
        put(VARIABLES + 8 * (HEAP >>> 30), LEAF);
        put(extent, dirty ? 1L << (shift == 18 ? 16 : 17) : 0x1000 | sizeClass << shift | free << (shift + 8));
        put(extent + 8, start);
        put(extent + 16, SLICE);
        put(extent + Extent.BITMAP, free >= 64 ? -1 : (1L << free) - 1);
        put(extent + Extent.BITMAP + 8, free <= 64 ? 0 : (1L << (free - 64)) - 1);
        put(LEAF + 8 * ((start - HEAP) >>> 12), dirty ? extent : sizeClass << 48 | extent | 1);
    }

    private void span(int run, long sizeClass, long used) {
        long start = HEAP + run * SLICE;
        long span = DESCRIPTIONS + 48L * run;
        long[] sizes = {0, 8, 16, 32, 48, 64, 512, 1024, 2048, 0};
        for (int i = 0; i < sizes.length; i += 2) {
            put(VARIABLES + 4L * i, sizes[i + 1] << 32 | sizes[i]);
        }
        put(VARIABLES + 64 + 8 * (HEAP >>> 31), LEAF);
        put(span, start >>> 13);
        put(span + 8, SLICE >>> 13);
        put(span + 40, used == 0 ? 1 << 24 : sizeClass << 16 | used);
        put(LEAF + 8 * ((start - HEAP) >>> 13), span);
    }

    private void slice(int run, long size, long used) {
        long fields = HEAP + 128;
        long slice = fields + 40 + 96L * run;
        put(fields, RUNS + 1);
        put(fields + 8, 1);
        put(fields + 24, RUNS + 1);
        put(fields + 40, 1);
        put(DESCRIPTIONS + 64, VARIABLES);
        put(slice, 1);
        put(slice + 8, (SLICE / size) << 32);
        put(slice + 32, used);
        put(slice + 40, used == 0 ? 0 : size);
        put(slice + 64, DESCRIPTIONS);
    }

    private void page(int run, long size, long used) {
        long page = DESCRIPTIONS + 160L * run;
        put(VARIABLES, TABLES);
        put(TABLES + 8 * (HEAP >>> 29), LEAF);
        put(HEAP, HEAP);
        put(HEAP + 8, 32 * MIB);
        if (used > 0) {
            put(page + 16, (SLICE / size) << 32 | used);
            put(page + 40, size);
            put(page + 96, HEAP);
            put(page + 104, 1L << 32 | run);
            put(LEAF + 8L * run, page);
        }
    }

    Optional<AllocatorWalk> walk(Claims claims, BlockIndex blocks) {
        try (MemoryReader reader = process.reader()) {
            WalkRequest request =
                    new WalkRequest(reader, claims, Deadline.after(Duration.ofMinutes(1)), blocks, BlockListener.NONE);
            return Library.find(reader, name -> true).flatMap(library -> switch (layout) {
                case JEMALLOC_5_2, JEMALLOC_5_3 -> Jemalloc.walk(request, library);
                case TCMALLOC -> Tcmalloc.walk(request, library);
                case MIMALLOC_2 -> Mimalloc2.walk(request, library);
                case MIMALLOC_3 -> Mimalloc3.walk(request, library);
            });
        }
    }
}
