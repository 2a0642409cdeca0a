package dev.tidemark.internal.runtime.hotspot.heap;

import dev.tidemark.internal.image.Pages;
import dev.tidemark.internal.runtime.hotspot.structs.Flags;
import dev.tidemark.internal.runtime.hotspot.structs.VmStructs;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/**
 * The parts of the heap that the collector has not handed out. They are full of the remains of dead objects, to which a dead
 * variable on a stack may still point.
 */
public final class HeapSpaces {
    private static final int MAX_REGIONS = 1 << 20;

    private final Metadata metadata;
    private final NavigableMap<Long, Long> free = new TreeMap<>();
    private final Map<Long, Long> handedOut = new HashMap<>();
    private long used;

    /** Under ZGC and Epsilon nothing is known to be free. */
    public HeapSpaces(JavaHeap heap, Flags flags) {
        this.metadata = heap.metadata();
        heap.memory().forget();
        if (flags.on("UseG1GC")) {
            g1(heap);
        } else if (flags.on("UseShenandoahGC")) {
            shenandoah(heap);
        } else if (flags.on("UseParallelGC")) {
            parallel(heap);
        } else if (flags.on("UseSerialGC")) {
            serial(heap);
        }
    }

    private void g1(JavaHeap heap) {
        VmStructs structs = heap.structs();
        String prefix = structs.has("G1HeapRegion::_top") ? "G1HeapRegion" : "HeapRegion";
        long table = structs.address(
                structs.address(heap.collector(), "G1CollectedHeap::_hrm"), prefix + "Manager::_regions");
        String bottom = metadata.either(prefix + "::_bottom", "Space::_bottom");
        String top = metadata.either(
                prefix + "::_top",
                "G1ContiguousSpace::_top",
                "G1OffsetTableContigSpace::_top",
                "ContiguousSpace::_top");
        long size = metadata.word(0, prefix + "::GrainBytes");
        long regions = metadata.word(table, "G1HeapRegionTable::_base");
        for (long i = 0; i < Math.min(MAX_REGIONS, metadata.word(table, "G1HeapRegionTable::_length")); i++) {
            long region = heap.memory().word(regions + 8 * i);
            long start = metadata.word(region, bottom);
            // On JDK 8 the first region of a huge object reaches to the object's end.
            add(start, Math.min(start + size, metadata.word(region, top)), start + size);
        }
    }

    private void shenandoah(JavaHeap heap) {
        long regions = metadata.word(heap.collector(), "ShenandoahHeap::_regions");
        for (long i = 0;
                i < Math.min(MAX_REGIONS, metadata.word(heap.collector(), "ShenandoahHeap::_num_regions"));
                i++) {
            space(heap.memory().word(regions + 8 * i), "ShenandoahHeapRegion", "ShenandoahHeapRegion");
        }
    }

    private void parallel(JavaHeap heap) {
        // Up to JDK 26 the generations are static.
        boolean statics = heap.structs().address(0, "ParallelScavengeHeap::_old_gen") > Pages.PAGE;
        long owner = statics ? 0 : heap.collector();
        long young = metadata.word(owner, "ParallelScavengeHeap::_young_gen");
        for (String space : List.of("eden", "from", "to")) {
            space(metadata.word(young, "PSYoungGen::_" + space + "_space"), "MutableSpace", "ImmutableSpace");
        }
        space(
                metadata.word(metadata.word(owner, "ParallelScavengeHeap::_old_gen"), "PSOldGen::_object_space"),
                "MutableSpace",
                "ImmutableSpace");
    }

    private void serial(JavaHeap heap) {
        String youngField =
                metadata.either("SerialHeap::_young_gen", "GenCollectedHeap::_young_gen", "GenCollectedHeap::_gens");
        long slot = heap.structs().address(heap.collector(), youngField);
        long young = heap.memory().word(slot);
        for (String space : List.of("eden", "from", "to")) {
            space(metadata.word(young, "DefNewGeneration::_" + space + "_space"), "ContiguousSpace", "Space");
        }
        long old = heap.memory().word(slot + Long.BYTES);
        space(
                metadata.word(
                        old,
                        metadata.either("TenuredGeneration::_the_space", "OneContigSpaceCardGeneration::_the_space")),
                "ContiguousSpace",
                "Space");
    }

    private void space(long space, String type, String olderBase) {
        add(
                metadata.word(space, metadata.either(type + "::_bottom", olderBase + "::_bottom")),
                metadata.word(space, type + "::_top"),
                metadata.word(space, metadata.either(type + "::_end", olderBase + "::_end")));
    }

    private void add(long bottom, long top, long end) {
        if (bottom > 0 && bottom <= top && top <= end) {
            used += top - bottom;
            handedOut.put(bottom, top);
            free.put(top, end);
        }
    }

    /** Gives the start and the end of each part that is in use. */
    public void eachUsed(BiConsumer<Long, Long> range) {
        handedOut.forEach(range);
    }

    public boolean isFree(long address) {
        Map.Entry<Long, Long> below = free.floorEntry(address);
        return below != null && address < below.getValue();
    }

    /** The bytes that were handed out, garbage included, or null if that is not known. */
    public @Nullable Long used() {
        return used == 0 ? null : used;
    }
}
