package dev.tidemark.internal.runtime.hotspot.malloc;

import static dev.tidemark.internal.base.Sizes.KIB;

import dev.tidemark.internal.base.Deadline;
import dev.tidemark.internal.base.Sizes;
import dev.tidemark.internal.image.AddressMap;
import dev.tidemark.internal.image.AddressSet;
import dev.tidemark.internal.image.MemoryReader;
import dev.tidemark.internal.image.Pages;
import dev.tidemark.internal.linux.Library;
import dev.tidemark.internal.runtime.hotspot.structs.VmStructs;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Deque;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.function.LongUnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.LongStream;

/**
 * The size of G1's remembered sets. Their layout changes with most releases, so this only adds up the blocks that each region's
 * own structure leads to. A large heap is sampled.
 */
final class RememberedSets {
    private static final int MOST_REGIONS = 1 << 20;
    private static final int LEAST_SAMPLE = 256;
    private static final int MOST_BLOCKS = 400_000;

    /** Further on in a block there are only bits, cards, and addresses that its start has too. */
    private static final int SCANNED = 4096;

    private final MemoryReader reader;
    private final LongUnaryOperator usableAt;
    private final int header;
    private final AddressSet seen = new AddressSet(4);
    private int blocks;

    private RememberedSets(MemoryReader reader, LongUnaryOperator usableAt, boolean nmt) {
        this.reader = reader;
        this.usableAt = usableAt;
        this.header = nmt ? 16 : 0;
    }

    static long bytes(VmStructs structs, LongUnaryOperator usableAt, boolean nmt, Deadline deadline) {
        MemoryReader reader = structs.reader();
        long heap = structs.word("Universe::_collectedHeap");
        long table = structs.address(
                structs.address(heap, "G1CollectedHeap::_hrm"),
                structs.has("G1HeapRegionManager::_regions")
                        ? "G1HeapRegionManager::_regions"
                        : "HeapRegionManager::_regions");
        long base = structs.word(table, "G1HeapRegionTable::_base");
        List<Long> regions = LongStream.range(
                        0, Math.min(MOST_REGIONS, structs.word(table, "G1HeapRegionTable::_length")))
                .map(index -> reader.word(base + 8 * index))
                .filter(reader::pointsToData)
                .boxed()
                .collect(Collectors.toCollection(ArrayList::new));
        RememberedSets sets = new RememberedSets(reader, usableAt, nmt);
        // Regions point to each other and to the collector, and neither is theirs.
        regions.forEach(sets.seen::add);
        LongStream.concat(LongStream.of(heap), LongStream.range(0, 256).map(index -> reader.word(heap + 8 * index)))
                .filter(reader::pointsToData)
                .forEach(sets.seen::add);
        Collections.shuffle(regions, new Random(1));
        long bytes = 0;
        int tried = 0;
        while (tried < regions.size() && (tried < LEAST_SAMPLE || !deadline.passed()) && sets.blocks < MOST_BLOCKS) {
            bytes += sets.reachedFrom(regions.get(tried++));
        }
        return Sizes.share(bytes, regions.size(), tried)
                + (structs.has("BasicHashtable<mtInternal>::_buckets")
                        ? sets.spareTables(structs.library(), Set.copyOf(regions))
                        : sets.spareSegments(heap));
    }

    /** Up to JDK 17 a variable leads to a list of the tables that are not in use. Each still starts with its last region. */
    private long spareTables(Library library, Set<Long> regions) {
        return library
                .globals(value -> value % 16 == 0 && !library.contains(value) && reader.pointsToData(value))
                .stream()
                .map(reader::word)
                .filter(table -> regions.contains(reader.word(table)) && seen.add(table))
                .mapToLong(this::reachedFrom)
                .sum();
    }

    /** From JDK 18 the sets are made of segments, and the collector has lists of those that it has taken back. */
    private long spareSegments(long heap) {
        long bytes = 0;
        for (long field = heap; field < heap + Pages.PAGE; field += Long.BYTES) {
            long lists = reader.word(field);
            for (long head = lists; reader.pointsToData(lists) && head < lists + KIB; head += Long.BYTES) {
                for (long segment = reader.word(head);
                        isSegment(segment) && seen.add(segment);
                        segment = reader.word(segment + 8)) {
                    bytes += Math.max(0, usableAt.applyAsLong(segment - header) - header);
                }
            }
        }
        return bytes;
    }

    /** A segment has the size and number of its slots, the next one, a count, and where its slots start. */
    private boolean isSegment(long address) {
        if (address >= AddressMap.END
                || !reader.pointsToData(address)
                || reader.int32(address) <= 0
                || reader.int32(address + 4) <= 0) {
            return false;
        }
        long slots = reader.word(address + 24) - address;
        return slots >= 32 && slots <= 256;
    }

    private long reachedFrom(long region) {
        Deque<Long> waiting = new ArrayDeque<>(List.of(region));
        long bytes = 0;
        while (!waiting.isEmpty() && blocks++ < 2 * MOST_BLOCKS) {
            long start = waiting.pop();
            long size = usableAt.applyAsLong(start - header) - header;
            bytes += Math.max(0, size);
            long end = start + Math.min(size, size > 0 && isSegment(start) ? 16 : SCANNED);
            for (long at = start; at < end; at += Long.BYTES) {
                long word = reader.word(at);
                if (word % 16 == 0 && word < AddressMap.END && reader.pointsToData(word) && seen.add(word)) {
                    waiting.push(word);
                }
            }
        }
        return bytes;
    }
}
