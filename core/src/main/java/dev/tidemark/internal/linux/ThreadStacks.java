package dev.tidemark.internal.linux;

import static dev.tidemark.internal.base.Sizes.GIB;
import static dev.tidemark.internal.base.Sizes.KIB;
import static dev.tidemark.internal.base.Sizes.MIB;
import static dev.tidemark.internal.image.Pages.PAGE;

import dev.tidemark.internal.base.Basis;
import dev.tidemark.internal.image.AddressSpace;
import dev.tidemark.internal.image.Mapping;
import dev.tidemark.internal.image.MemoryReader;
import dev.tidemark.internal.ledger.Kind;
import dev.tidemark.internal.ledger.Region;
import dev.tidemark.internal.ledger.Row;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * The stacks of a process's threads.
 *
 * @param regions one for each stack, named by its thread's pattern if {@code named}
 * @param threads the number of threads of each pattern
 * @param deep the number of stacks that have no name, and are too large to be shared out among the threads
 */
public record ThreadStacks(List<Region> regions, Map<String, Integer> threads, int deep, boolean named) {
    /** The name of the stacks that cannot be matched to threads. */
    public static final String UNNAMED = "other stacks";

    private static final String ENDED = "ended threads (glibc's stack cache)";
    private static final long MAX_GUARD = 256 * KIB;
    private static final long USUAL_STACK = MIB + PAGE;
    private static final long MAX_STACK = GIB;
    private static final long DEEP = 400 * KIB;
    private static final long LARGEST_USUAL_STACK = 9 * MIB;
    private static final long GLIBC_HEAP = 64 * MIB;

    public ThreadStacks {
        regions = List.copyOf(regions);
        threads = Map.copyOf(threads);
    }

    /** Finds the stacks of the threads in {@code patterns}. Thread ids are those that the process itself sees. */
    public static ThreadStacks find(
            long firstThread, Map<Long, String> patterns, AddressSpace space, @Nullable MemoryReader reader) {
        Map<String, Integer> threads = new HashMap<>();
        patterns.values().forEach(pattern -> threads.merge(pattern, 1, Integer::sum));
        List<Mapping> candidates = aboveGuards(space);
        List<Region> regions = new ArrayList<>();
        // A stack whose control block is in swap still has its shape.
        List<Mapping> swapped = new ArrayList<>();
        for (Mapping mapping : reader == null ? List.<Mapping>of() : candidates) {
            List<Region> found = byControlBlocks(Objects.requireNonNull(reader), mapping, patterns);
            regions.addAll(found);
            if (found.isEmpty() && mapping.has(Mapping.HAS_SWAP)) {
                swapped.add(mapping);
            }
        }
        boolean named = !regions.isEmpty() || patterns.size() == 1;
        regions.addAll(byShape(named ? swapped : candidates, space));
        int deep = (int) regions.stream()
                .filter(region -> region.name().equals(Row.Child.DEEP_STACKS))
                .count();
        String first = named ? patterns.getOrDefault(firstThread, UNNAMED) : UNNAMED;
        space.first(mapping -> mapping.path().equals("[stack]"))
                .ifPresent(stack ->
                        regions.add(new Region(stack.start(), stack.end(), Kind.THREAD_STACKS, first, Basis.MEASURED)));
        return new ThreadStacks(regions, threads, deep, named);
    }

    /** Data mappings that sit on a guard, or that the kernel marks as it marks stacks. */
    private static List<Mapping> aboveGuards(AddressSpace space) {
        List<Mapping> found = new ArrayList<>();
        Mapping below = null;
        for (Mapping mapping : space.mappings()) {
            boolean guarded = below != null
                    && below.end() == mapping.start()
                    && below.inaccessible()
                    && below.anonymous()
                    && isGuard(below);
            if (mapping.data() && !mapping.has(Mapping.NO_RESERVE) && (guarded || mapping.has(Mapping.NO_HUGE))) {
                found.add(mapping);
            }
            below = mapping;
        }
        return found;
    }

    /** The unused part of a heap of glibc's ends at such a boundary, or just past it if a guard has merged with it. */
    private static boolean isGuard(Mapping inaccessible) {
        long past = inaccessible.end() % GLIBC_HEAP;
        return past > 0 && (Math.min(past, inaccessible.size()) <= MAX_GUARD || !inaccessible.has(Mapping.NO_RESERVE));
    }

    /**
     * From glibc 2.42 on Linux 6.13 a guard needs no mapping of its own, so one mapping can hold many stacks. They are taken
     * from the top. Before Linux 6.7 a stack can be merged with other memory above it; then it is at the mapping's start.
     */
    private static List<Region> byControlBlocks(MemoryReader reader, Mapping mapping, Map<Long, String> patterns) {
        List<Region> regions = new ArrayList<>();
        for (long top = mapping.end(); top > mapping.start(); ) {
            long end = top;
            ControlBlock block = highest(reader, Math.max(mapping.start(), end - ControlBlock.MAX_DEPTH), end)
                    .or(() -> highest(reader, mapping.start(), Math.min(end, mapping.start() + 16 * MIB + PAGE)))
                    .orElse(null);
            if (block == null) {
                break;
            }
            String name = block.tid() <= 0 ? ENDED : patterns.getOrDefault(block.tid(), UNNAMED);
            top = Math.max(mapping.start(), Math.min(block.start(), end - PAGE));
            regions.add(new Region(top, Math.min(end, block.end()), Kind.THREAD_STACKS, name, Basis.MEASURED));
        }
        return regions;
    }

    private static Optional<ControlBlock> highest(MemoryReader reader, long start, long end) {
        BitSet present = reader.pages().present(start, end, false);
        Optional<ControlBlock> block = Optional.empty();
        for (int page = present.length() - 1; page >= 0 && block.isEmpty(); page = present.previousSetBit(page - 1)) {
            block = ControlBlock.in(reader, start + (long) page * PAGE);
        }
        return block;
    }

    /** Where the kernel does not mark stacks, a size that no other stack has is a merge, and only its start is a stack. */
    private static List<Region> byShape(List<Mapping> candidates, AddressSpace space) {
        Map<Long, Integer> sizes = new HashMap<>();
        candidates.forEach(mapping -> sizes.merge(mapping.size(), 1, Integer::sum));
        boolean marked = 2
                        * candidates.stream()
                                .filter(mapping -> mapping.has(Mapping.NO_HUGE))
                                .count()
                > candidates.size();
        List<Region> regions = new ArrayList<>();
        for (Mapping mapping : candidates) {
            long stacks = marked ? merged(mapping, space) : 1;
            if ((mapping.has(Mapping.NO_HUGE) || !marked) && mapping.size() / stacks <= MAX_STACK) {
                // A stack fills from the top and always leaves room above its guard, so it is never wholly resident.
                boolean whole = sizes.getOrDefault(mapping.size(), 0) > 1 || (marked && mapping.rss() < mapping.size());
                long size = whole ? mapping.size() : Math.min(mapping.size(), USUAL_STACK);
                String name = whole && mapping.rss() / stacks > DEEP ? Row.Child.DEEP_STACKS : UNNAMED;
                regions.add(
                        new Region(mapping.start(), mapping.start() + size, Kind.THREAD_STACKS, name, Basis.ESTIMATED));
            }
        }
        return regions;
    }

    /**
     * About how many stacks a mapping holds. Those that merge are usually whole MiB and one page of guard, so the odd pages
     * count them. The lowest may be a Java thread's, whose guard is a mapping of its own.
     */
    private static long merged(Mapping mapping, AddressSpace space) {
        Mapping below = space.at(mapping.start() - 1);
        long guard = below != null && below.inaccessible() ? Math.min(below.size(), below.end() % GLIBC_HEAP) : 0;
        long size = mapping.size() + (guard <= MAX_GUARD ? guard : 0);
        long stacks = size % MIB / PAGE;
        long wrap = MIB / PAGE;
        while (stacks > 0 && size / stacks > LARGEST_USUAL_STACK && size / (stacks + wrap) >= MIB) {
            stacks += wrap;
        }
        return Math.max(1, Math.min(stacks, size / USUAL_STACK));
    }
}
