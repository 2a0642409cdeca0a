package dev.tidemark.internal.runtime.hotspot;

import static dev.tidemark.internal.image.Pages.PAGE;

import dev.tidemark.internal.allocator.glibc.GlibcHeap;
import dev.tidemark.internal.base.Basis;
import dev.tidemark.internal.base.Sizes;
import dev.tidemark.internal.image.Mapping;
import dev.tidemark.internal.image.MemoryReader;
import dev.tidemark.internal.ledger.Claims;
import dev.tidemark.internal.ledger.Kind;
import dev.tidemark.internal.ledger.Region;
import dev.tidemark.internal.linux.PageSize;
import dev.tidemark.internal.runtime.hotspot.structs.Flags;
import dev.tidemark.internal.runtime.hotspot.structs.VmStructs;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/** The ranges of the Java heap, the code cache and the collector's tables, from HotSpot's own structures. */
final class VmRegions {
    private static final int MAX_CODE_HEAPS = 16;
    private static final int MAX_OBJECT = 4096;
    private static final int NEIGHBOUR_BYTES = 768;
    private static final int MAX_OBJECTS = 2_000;

    private final VmStructs structs;
    private final MemoryReader reader;
    private final List<Region> regions = new ArrayList<>();
    private long heapSize;
    private long shenandoahBitmap;

    private VmRegions(VmStructs structs) {
        this.structs = structs;
        this.reader = structs.reader();
    }

    static List<Region> find(VmStructs structs, Flags flags) {
        VmRegions found = new VmRegions(structs);
        // ZGC's heap is a file, known by its name.
        if (!flags.on("UseZGC")) {
            found.heap(flags);
        }
        found.code();
        return found.regions;
    }

    private void heap(Flags flags) {
        long heap = structs.word("Universe::_collectedHeap");
        long reserved = structs.address(heap, "CollectedHeap::_reserved");
        long start = structs.word(reserved, "MemRegion::_start");
        heapSize = 8 * structs.word(reserved, "MemRegion::_word_size");
        if (!add(start, start + heapSize, Kind.JAVA_HEAP, Parts.HEAP)) {
            return;
        }
        if (flags.on("UseShenandoahGC")) {
            // The bitmap has one bit for each word up to JDK 11, and two since.
            shenandoahBitmap = heapSize / (structs.has("Threads::_thread_list") ? 64 : 32);
        }
        long barriers = structs.has("BarrierSet::_barrier_set")
                ? structs.word("BarrierSet::_barrier_set")
                : structs.word(heap, "CollectedHeap::_barrier_set");
        boolean separate = structs.has("CardTable::_byte_map");
        long cards = separate ? structs.word(barriers, "CardTableBarrierSet::_card_table") : barriers;
        String type = separate ? "CardTable" : "CardTableModRefBS";
        table(structs.word(cards, type + "::_byte_map"), structs.word(cards, type + "::_byte_map_size"));

        List<Claims.Range> roots = new ArrayList<>(List.of(new Claims.Range(heap, heap + MAX_OBJECT)));
        if (flags.on("UseParallelGC")) {
            // Its generations and its mark bitmap hang off global variables.
            for (String generation : List.of("ParallelScavengeHeap::_old_gen", "ParallelScavengeHeap::_young_gen")) {
                roots.add(new Claims.Range(structs.word(generation), structs.word(generation) + NEIGHBOUR_BYTES));
            }
            parallelBitmap(start);
        }
        searchTables(roots);
    }

    /**
     * Only the card table is exported. The collector's other tables are found in its own objects, up to two pointers
     * away from the heap's, as a range of the size that such a table takes for a heap of this size.
     */
    private void searchTables(List<Claims.Range> roots) {
        Set<Long> seen = new HashSet<>();
        List<Claims.Range> level = roots;
        for (int depth = 0; depth <= 2; depth++) {
            List<Claims.Range> next = new ArrayList<>();
            for (Claims.Range object : level) {
                for (long at = object.start(); at < object.end(); at += 8) {
                    long value = reader.word(at);
                    if (value != 0 && value % PAGE == 0) {
                        tableAt(at);
                    } else if (depth < 2
                            && seen.size() < MAX_OBJECTS
                            && reader.pointsToData(value)
                            && !inRegion(value)
                            && seen.add(value)) {
                        next.add(new Claims.Range(value, value + (depth == 0 ? NEIGHBOUR_BYTES : 128)));
                    }
                }
            }
            level = next;
        }
    }

    /** The bitmap's global starts with the heap's range, and holds the address and length of its bits. */
    private void parallelBitmap(long heapStart) {
        for (long global : structs.library().globals(value -> value == heapStart)) {
            for (long field = global + 16; field < global + 64 && reader.word(global + 8) == heapSize / 8; field += 8) {
                if (reader.word(field + 8) == heapSize / 8) {
                    table(reader.word(field), heapSize / 64);
                }
            }
        }
    }

    private boolean inRegion(long address) {
        Region heap = regions.get(0);
        return address >= heap.start() && address < heap.end();
    }

    /**
     * A range is stored as its two ends. Only Shenandoah's bitmaps are stored as a start and a length in words, which
     * elsewhere would take a card table and its length in bytes for a bitmap.
     */
    private void tableAt(long at) {
        long start = reader.word(at);
        long second = reader.word(at + 8);
        if (second > start) {
            table(start, second - start);
        } else if (8 * second == shenandoahBitmap) {
            table(start, shenandoahBitmap);
        }
    }

    private void table(long start, long size) {
        // A card table has a byte for each 512 of the heap, or of its old generation. A bitmap has one or two bits for
        // each word.
        boolean cards = size >= heapSize / 512 / 4 && size <= inPages(heapSize / 512 + PageSize.BYTES);
        boolean bitmap = size == inPages(heapSize / 64) || size == inPages(heapSize / 32);
        long end = start + inPages(size);
        if ((cards || bitmap)
                && reader.space().covered(start, end, Mapping::anonymous)
                && !GlibcHeap.holds(reader, start)) {
            add(start, end, Kind.GC, cards ? Parts.CARD_TABLES : Parts.MARK_BITMAPS);
        }
    }

    private static long inPages(long bytes) {
        return Sizes.alignUp(bytes, PageSize.BYTES);
    }

    private void code() {
        List<Long> heaps = new ArrayList<>();
        if (structs.has("CodeCache::_heap")) {
            heaps.add(structs.word("CodeCache::_heap"));
        } else {
            // A GrowableArray starts with its length.
            long array = structs.word("CodeCache::_heaps");
            for (int i = 0; i < Math.min(MAX_CODE_HEAPS, reader.int32(array)); i++) {
                heaps.add(reader.word(structs.word(array, "GrowableArray<int>::_data") + 8L * i));
            }
        }
        for (long heap : heaps) {
            virtualSpace(structs.address(heap, "CodeHeap::_memory"), Parts.CODE);
            virtualSpace(structs.address(heap, "CodeHeap::_segmap"), Parts.CODE_MAPS);
        }
    }

    private void virtualSpace(long space, String name) {
        add(
                structs.word(space, "VirtualSpace::_low_boundary"),
                structs.word(space, "VirtualSpace::_high_boundary"),
                Kind.CODE_CACHE,
                name);
    }

    private boolean add(long start, long end, Kind kind, String name) {
        boolean real = start > 0
                && end > start
                && (start | end) % PAGE == 0
                && reader.space().at(start) != null
                && reader.space().at(end - 1) != null;
        if (real) {
            regions.add(new Region(start, end, kind, name, Basis.MEASURED));
        }
        return real;
    }
}
