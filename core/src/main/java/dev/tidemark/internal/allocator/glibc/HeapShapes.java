package dev.tidemark.internal.allocator.glibc;

import static dev.tidemark.internal.allocator.glibc.Arena.HEAP_SIZE;

import dev.tidemark.internal.base.Basis;
import dev.tidemark.internal.base.Sizes;
import dev.tidemark.internal.image.AddressSpace;
import dev.tidemark.internal.image.Mapping;
import dev.tidemark.internal.ledger.Claims;
import dev.tidemark.internal.ledger.Kind;
import dev.tidemark.internal.ledger.Region;
import java.util.ArrayList;
import java.util.List;

/**
 * Finds glibc's heaps by how their mappings lie. A heap is aligned, writable at its start, and inaccessible up to the next
 * boundary. A node of metaspace can have that shape too, so {@code MAP_NORESERVE} tells them apart:
 *
 * <pre>
 *                    writable part   inaccessible part
 * glibc up to 2.36   has it          has it
 * glibc from 2.37    lacks it        lacks it
 * HotSpot            lacks it        has it
 * </pre>
 */
final class HeapShapes {
    /** glibc reserves room for two heaps at a time, and the kernel merges those once the lower one is full. */
    private static final long PAIR = 2 * HEAP_SIZE;

    private HeapShapes() {}

    /**
     * Finds the heaps that cannot be mistaken for anything else. One glibc makes them all, so they are all of one kind.
     */
    static List<Region> certain(AddressSpace space) {
        List<Region> flagged = flagged(space);
        List<Region> unflagged = withTails(space);
        return unflagged.size() > flagged.size() ? unflagged : flagged;
    }

    /** Full heaps have no inaccessible part, and merge with the next one up. */
    private static List<Region> flagged(AddressSpace space) {
        List<Region> heaps = new ArrayList<>();
        for (Mapping mapping : space.mappings()) {
            long start = Sizes.alignUp(mapping.start(), HEAP_SIZE);
            long end = Sizes.alignUp(mapping.end(), HEAP_SIZE);
            boolean tail = end == mapping.end()
                    ? start == mapping.start()
                    : space.covered(mapping.end(), end, Mapping::inaccessible);
            if (mapping.data() && mapping.has(Mapping.NO_RESERVE) && start < mapping.end() && tail) {
                heaps.add(heap(start, end));
            }
        }
        return heaps;
    }

    /** Whatever lies below such a heap merges with it, so only the last stretch of the mapping is sure to be one. */
    private static List<Region> withTails(AddressSpace space) {
        return space.mappings().stream()
                .filter(mapping -> unflagged(mapping) && hasTail(space, mapping))
                .map(mapping -> mapping.end() & -HEAP_SIZE)
                .map(start -> heap(start, start + HEAP_SIZE))
                .toList();
    }

    private static boolean unflagged(Mapping mapping) {
        return mapping.data() && !mapping.has(Mapping.NO_RESERVE);
    }

    private static boolean hasTail(AddressSpace space, Mapping mapping) {
        return mapping.start() <= (mapping.end() & -HEAP_SIZE)
                && space.covered(
                        mapping.end(),
                        Sizes.alignUp(mapping.end(), HEAP_SIZE),
                        tail -> tail.anonymous() && tail.inaccessible() && !tail.has(Mapping.NO_RESERVE));
    }

    /**
     * Claims the full heaps of glibc 2.37 and later, which can only be told by their alignment. So this comes after all
     * other claims, and leaves out what may be full nodes of metaspace: those that lie just above a node, as older
     * nodes do, and as many more as the metaspace that was not found would fill.
     */
    static void claimFull(AddressSpace space, Claims claims, long metaspaceNotFound) {
        if (withTails(space).size() <= flagged(space).size()) {
            return;
        }
        List<Region> full = new ArrayList<>();
        long missing = metaspaceNotFound;
        long lastNodeEnd = 0;
        for (Mapping mapping : space.mappings()) {
            long first = Sizes.alignUp(mapping.start(), HEAP_SIZE);
            boolean aligned = unflagged(mapping)
                    && (mapping.end() % HEAP_SIZE == 0 || hasTail(space, mapping))
                    // The pair may have merged with a heap above it.
                    && mapping.end() - first < PAIR + HEAP_SIZE
                    && littleBelow(mapping, first, claims);
            for (long start = first; aligned && start + HEAP_SIZE <= mapping.end(); start += HEAP_SIZE) {
                if (!claims.free(start, start + HEAP_SIZE)) {
                    continue;
                }
                if (missing > 0 && (start == lastNodeEnd || aboveMetaspace(claims, start))) {
                    lastNodeEnd = start + HEAP_SIZE;
                    missing = Math.max(1, missing - HEAP_SIZE);
                } else {
                    full.add(heap(start, start + HEAP_SIZE));
                }
            }
        }
        full.stream().skip(Math.round((double) missing / HEAP_SIZE)).forEach(claims::add);
    }

    /** A few large blocks may have merged with a heap from below, or a table of the JVM's that is mostly untouched. */
    private static boolean littleBelow(Mapping mapping, long first, Claims claims) {
        long unclaimed = claims.gaps(mapping.start(), first).stream()
                .mapToLong(Claims.Range::size)
                .sum();
        return unclaimed <= HEAP_SIZE / 4 || Math.abs(mapping.rss() - (mapping.end() - first)) <= HEAP_SIZE / 16;
    }

    private static boolean aboveMetaspace(Claims claims, long address) {
        return claims.between(address - 1, address).stream().anyMatch(region -> region.kind() == Kind.METASPACE);
    }

    private static Region heap(long start, long end) {
        return new Region(start, end, Kind.MALLOC, "heap at 0x" + Long.toHexString(start), Basis.ESTIMATED);
    }
}
