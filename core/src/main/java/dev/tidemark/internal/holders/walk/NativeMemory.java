package dev.tidemark.internal.holders.walk;

import static dev.tidemark.internal.base.Sizes.MIB;

import dev.tidemark.internal.base.Names;
import dev.tidemark.internal.image.AddressMap;
import dev.tidemark.internal.image.AddressSpace;
import dev.tidemark.internal.image.Mapping;
import dev.tidemark.internal.image.PageCache;
import dev.tidemark.internal.ledger.Claims;
import dev.tidemark.internal.ledger.Region;
import dev.tidemark.internal.tracker.StateFile;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** The memory outside the heap, divided into what can be held and what holds: blocks and mappings, and roots. */
final class NativeMemory {
    static final String JVM = "the JVM's own variables";

    /** A heap goes on growing during a walk, and {@link GrowingLists} follows addresses in its new part. */
    private static final long GROWTH = 16 * MIB;

    private final List<LargeRange> large = new ArrayList<>();
    private final long[] starts;
    private final AddressMap<Boolean> holdable = new AddressMap<>();
    private final boolean[] holdableUpperBits = new boolean[(int) (AddressMap.END >>> Integer.SIZE)];
    private final Map<String, List<Claims.Range>> variables = new TreeMap<>();
    private final List<Claims.Range> stacks = new ArrayList<>();
    private final WalkInput input;

    NativeMemory(WalkInput input) {
        this.input = input;
        AddressSpace space = input.structs().reader().space();
        Set<String> programs = space.mappings().stream()
                .filter(mapping -> mapping.has(Mapping.EXECUTE) && !mapping.has(Mapping.SHARED))
                .map(Mapping::path)
                .collect(Collectors.toSet());
        for (Mapping mapping : space.mappings()) {
            if (mapping.start() > 0
                    && mapping.end() <= AddressMap.END
                    && !mapping.inaccessible()
                    && !mapping.zgcHeap()) {
                input.claims().between(mapping.start(), mapping.end()).forEach(region -> addClaimed(mapping, region));
                input.claims()
                        .gaps(mapping.start(), mapping.end())
                        .forEach(gap -> addUnclaimed(mapping, gap, programs));
            }
        }
        if (input.blocks() != null) {
            input.blocks()
                    .large()
                    .forEach(block ->
                            add(new LargeRange(block.start(), block.end(), LargeRange.Kind.BLOCK, block.size())));
        }
        large.sort(Comparator.comparingLong(range -> range.start));
        starts = large.stream().mapToLong(range -> range.start).toArray();
    }

    /** The tracker's memory is no root, since it has the address of every block that it has sampled. */
    private void addClaimed(Mapping mapping, Region region) {
        Claims.Range range = new Claims.Range(region.start(), region.end());
        switch (region.kind()) {
            case METASPACE, CODE_CACHE -> addVariables(JVM, range);
            case LIBRARIES -> addVariables(variablesOf(region.name()), range);
            case THREAD_STACKS -> stacks.add(range);
            case NATIVE_MAPPINGS -> addAnonymous(mapping, range);
            case MALLOC -> {
                if (input.blocks() == null) {
                    addAnonymous(mapping, range);
                } else {
                    mayHold(range.start(), Math.min(AddressMap.END, range.end() + GROWTH));
                }
            }
            default -> {}
        }
    }

    private void addUnclaimed(Mapping mapping, Claims.Range range, Set<String> programs) {
        if (mapping.classArchive() || (mapping.file() && programs.contains(mapping.path()))) {
            if (mapping.has(Mapping.WRITE)) {
                addVariables(mapping.classArchive() ? JVM : variablesOf(Names.library(mapping.fileName())), range);
            }
        } else if (mapping.anonymous()) {
            addAnonymous(mapping, range);
        } else if (mapping.file() && !StateFile.mayBe(mapping)) {
            add(new LargeRange(
                    range.start(),
                    range.end(),
                    LargeRange.Kind.FILE,
                    input.residency().resident(mapping, range.start(), range.end())));
        }
    }

    private static String variablesOf(String library) {
        return library.equals("libjvm.so") ? JVM : library + "'s own variables";
    }

    private void addVariables(String name, Claims.Range range) {
        variables.computeIfAbsent(name, key -> new ArrayList<>()).add(range);
    }

    private void addAnonymous(Mapping mapping, Claims.Range range) {
        if (mapping.rss() > 0) {
            add(new LargeRange(
                    range.start(),
                    range.end(),
                    input.blocks() == null ? LargeRange.Kind.UNKNOWN_BLOCKS : LargeRange.Kind.ANONYMOUS,
                    input.residency().resident(mapping, range.start(), range.end())));
        }
    }

    private void add(LargeRange range) {
        large.add(range);
        mayHold(range.start, range.end);
    }

    private void mayHold(long start, long end) {
        for (long segment = start & -AddressMap.SEGMENT; segment < end; segment += AddressMap.SEGMENT) {
            holdable.put(segment, true);
            holdableUpperBits[(int) (segment >>> Integer.SIZE)] = true;
        }
    }

    /** A quick test that nearly every word which is no such address fails. */
    boolean mayBeAddress(long word) {
        return holdable.get(word) != null;
    }

    /** Skips within a page to the next word that may pass that test, or to {@code end}. */
    long nextCandidate(PageCache memory, long from, long end) {
        return memory.nextWord(from, end, holdableUpperBits);
    }

    /** A block's last word is also the first of the next one's header, to which the allocator itself points. */
    @Nullable
    LargeRange largeAt(long address) {
        int found = Arrays.binarySearch(starts, address);
        LargeRange range = found == -1 ? null : large.get(found >= 0 ? found : -found - 2);
        return range != null && address < (range.end & -16) ? range : null;
    }

    List<LargeRange> large() {
        return Collections.unmodifiableList(large);
    }

    /** The global variables of each library, by the name that a path has for them. */
    Map<String, List<Claims.Range>> variables() {
        return Collections.unmodifiableMap(variables);
    }

    List<Claims.Range> stacks() {
        return Collections.unmodifiableList(stacks);
    }
}
