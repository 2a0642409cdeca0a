package dev.tidemark.internal.runtime.hotspot.heap;

import dev.tidemark.internal.image.Mapping;
import dev.tidemark.internal.image.PageCache;
import dev.tidemark.internal.image.Pages;
import dev.tidemark.internal.runtime.hotspot.structs.Flags;
import dev.tidemark.internal.runtime.hotspot.structs.VmStructs;
import java.util.List;
import java.util.Map;
import java.util.function.LongConsumer;
import java.util.stream.Collectors;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/**
 * Turns ZGC's references into addresses. Each has a colour. One whose colour is out of date still has the address from before the
 * last collection, and the collector's forwarding tables say where that object is now.
 */
final class ZgcReferences {
    /** A null reference of generational ZGC has no higher bit set. */
    private static final int COLOUR_BITS = 16;

    private static final int REMAPPED_SHIFT = 12;
    /** Both of these bits are set in a reference from one old object to another. */
    private static final int REMEMBERED = 0x30;

    private static final int GRANULE_BITS = 21;
    private static final int MAX_PROBES = 4_096;
    // An entry of a forwarding table is a bit for being in use, the new offset, and the old place within the page.
    private static final long NEW_OFFSET = (1L << 45) - 1;
    private static final int OLD_INDEX_SHIFT = 46;
    private static final int RECENT = 256;

    private final VmStructs structs;
    private final PageCache memory;
    private final Metadata metadata;
    /** JDK 21 to 23 have two ZGCs, and name the older one X. */
    private final String prefix;

    private final long globals;
    private final boolean generational;
    private final long badColoursAddress;
    private final long badColours;
    /** Without generations, only a reference of one of these colours can have an old address. */
    private final long coloursBeforeMove;

    private final int goodShift;
    private final long goodView;
    private final long offsets;
    /** The tables of the old and of the young generation, which are the same without generations. It is empty on JDK 11. */
    private final List<Long> tables;

    private final @Nullable Forwarding[] recent = new Forwarding[RECENT];

    /** The entries for a page that the collector has emptied. There are none for any other page. */
    private record Forwarding(long slot, long start, int alignmentBits, long entries, long length) {}

    ZgcReferences(VmStructs structs, PageCache memory, Metadata metadata, Flags flags, long collector) {
        this.structs = structs;
        this.memory = memory;
        this.metadata = metadata;
        this.prefix = flags.text("ZGenerational").equals("false") ? "X" : "Z";
        this.globals = metadata.word(0, prefix + "GlobalsForVMStructs::_instance_p");
        this.generational = structs.has(global("PointerLoadShift"));
        this.badColoursAddress = metadata.word(globals, global(generational ? "PointerLoadBadMask" : "AddressBadMask"));
        this.badColours = memory.word(badColoursAddress);
        this.coloursBeforeMove = value("AddressWeakBadMask");
        this.goodShift = (int) value("PointerLoadShift");
        this.goodView = value("AddressGoodMask");
        this.offsets = value("AddressOffsetMask");
        this.tables = tables(structs.address(collector, prefix + "CollectedHeap::_heap"));
        if (!generational && !tables.isEmpty()) {
            memory.aliasViews(offsets, value("AddressMetadataMask") & ~value("AddressMetadataFinalizable"));
        }
    }

    private String global(String name) {
        return prefix + "GlobalsForVMStructs::_" + prefix + name;
    }

    private long value(String name) {
        return memory.word(metadata.word(globals, global(name)));
    }

    /** Generational ZGC does not export its two tables. They come after the page table, and are the two largest arrays of one size. */
    private List<Long> tables(long heap) {
        if (!generational) {
            long table = memory.word(structs.address(heap, prefix + "Heap::_forwarding_table") + Long.BYTES);
            return structs.has(prefix + "Heap::_forwarding_table") ? List.of(table, table) : List.of();
        }
        long pageTable = structs.address(heap, "ZHeap::_page_table");
        return LongStream.iterate(
                        pageTable + 2 * Long.BYTES, at -> at < heap + structs.size("ZHeap"), at -> at + Long.BYTES)
                .filter(at -> isArrayOf(memory.word(at + Long.BYTES), memory.word(at)))
                .boxed()
                .collect(Collectors.groupingBy(
                        memory::word, Collectors.mapping(at -> memory.word(at + Long.BYTES), Collectors.toList())))
                .entrySet()
                .stream()
                .filter(size -> size.getValue().size() == 2)
                .max(Map.Entry.comparingByKey())
                .map(Map.Entry::getValue)
                .orElse(List.of());
    }

    private boolean isArrayOf(long start, long words) {
        Mapping mapping = structs.reader().space().at(start);
        return mapping != null
                && words > 1
                && words <= (offsets + 1) >>> GRANULE_BITS
                && start % Pages.PAGE == 0
                && start + words * Long.BYTES <= mapping.end();
    }

    /** Whether references that are out of date can be followed. */
    boolean forwards() {
        return !tables.isEmpty();
    }

    boolean isGenerational() {
        return generational;
    }

    /** Reads past the cache. The colours change before the collector moves anything. */
    long colours() {
        memory.forget(badColoursAddress);
        return memory.word(badColoursAddress);
    }

    /** The result is 0 for null, and {@link JavaHeap#STALE} if the object cannot be found. */
    long address(long reference) {
        if (reference >>> COLOUR_BITS == 0) {
            return 0;
        } else if ((reference & badColours) == 0) {
            return reference >>> goodShift;
        } else if (tables.isEmpty()) {
            return JavaHeap.STALE;
        } else if (!generational) {
            return withoutGenerations(reference);
        }
        // Of the four colours, each collection of the young swaps neighbours, and each one of the old swaps the pairs.
        int colour = colour(reference);
        int good = colour(~badColours);
        long address = reference >>> (JavaFrames.ARM ? goodShift : goodShift - good + colour);
        long offset = address & offsets;
        boolean young = colour / 2 == good / 2
                || (colour % 2 != good % 2
                        && (reference & REMEMBERED) != REMEMBERED
                        && forwarding(tables.get(1), offset).length > 0);
        return colour < 0 ? JavaHeap.STALE : address - offset + moved(tables.get(young ? 1 : 0), offset);
    }

    /**
     * While the collector marks, a reference that is newer than the last move has a bad colour too. Its page may be one that was
     * emptied and then used again, so the table would lead to some other object.
     */
    private long withoutGenerations(long reference) {
        if (reference / (offsets + 1) >= 16 || reference < 0) {
            return JavaHeap.STALE;
        }
        long offset = reference & offsets;
        return goodView | ((reference & coloursBeforeMove) == 0 ? offset : moved(tables.get(0), offset));
    }

    /** A waiting thread's stack has plain addresses, which are only brought up to date by the next collection. This gives where one may have moved to. */
    void movedSince(long address, LongConsumer now) {
        long offset = address & offsets;
        for (long table : tables) {
            long moved = moved(table, offset);
            if (moved != offset) {
                now.accept(address - offset + moved);
            }
        }
    }

    /** From 0 to 3, or -1. One of four bits is set on x86, and one is clear on arm64. */
    private static int colour(long reference) {
        int bits = (int) (reference >>> REMAPPED_SHIFT) & 15;
        int one = Integer.bitCount(bits) == 3 ? bits ^ 15 : bits;
        return Integer.bitCount(one) == 1 ? Integer.numberOfTrailingZeros(one) : -1;
    }

    private Forwarding forwarding(long table, long offset) {
        long slot = table + Long.BYTES * (offset >>> GRANULE_BITS);
        int index = (int) (slot / Long.BYTES) & (RECENT - 1);
        Forwarding known = recent[index];
        if (known == null || known.slot != slot) {
            long at = memory.word(slot);
            String type = prefix + "Forwarding";
            known = at == 0
                    ? new Forwarding(slot, 0, 0, 0, 0)
                    : new Forwarding(
                            slot,
                            metadata.word(at, type + "::_virtual"),
                            metadata.int32(at, type + "::_object_alignment_shift"),
                            at + structs.size(type),
                            metadata.word(at, type + "::_entries"));
            recent[index] = known;
        }
        return known;
    }

    /** An object that is in no table has not moved. */
    private long moved(long table, long offset) {
        Forwarding page = forwarding(table, offset);
        long index = (offset - page.start) >>> page.alignmentBits;
        long place = Integer.toUnsignedLong(hash((int) index));
        for (int probes = 0; probes < Math.min(MAX_PROBES, page.length); probes++, place++) {
            long entry = memory.word(page.entries + Long.BYTES * (place & (page.length - 1)));
            if ((entry & 1) == 0) {
                break;
            } else if (entry >>> OLD_INDEX_SHIFT == index) {
                return (entry >>> 1) & NEW_OFFSET;
            }
        }
        return offset;
    }

    /** The tables are laid out by Thomas Wang's hash of 32 bits. */
    private static int hash(int key) {
        int hash = (key << 15) - key - 1;
        hash = (hash ^ (hash >>> 12)) * 5;
        hash = (hash ^ (hash >>> 4)) * 2057;
        return hash ^ (hash >>> 16);
    }
}
