package dev.tidemark.internal.findings;

import static dev.tidemark.internal.base.Sizes.KIB;

import dev.tidemark.internal.allocator.Malloc;
import dev.tidemark.internal.base.Basis;
import dev.tidemark.internal.base.Sizes;
import dev.tidemark.internal.ledger.Kind;
import dev.tidemark.internal.sources.live.Memory;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Block sizes that belong to one kind of object, because their counts agree.
 *
 * @param objects how many such objects there are
 * @param sizes the largest holder first
 */
record BlockGroup(@Nullable KnownBlocks known, long objects, List<Malloc.Blocks> sizes) {
    /** glibc may give a block of this size or more a mapping of its own, rounded up to pages. */
    static final long MAY_BE_MAPPED = 128 * KIB;

    /** Smaller counts agree by chance. */
    private static final long TELLING_COUNT = 50;

    static List<BlockGroup> of(Memory memory) {
        // As a stand-in for zlib, its file is named like libz.so.1.3.1.zlib-ng.
        boolean zlibNg = memory.ledger().children(Kind.LIBRARIES).stream()
                .anyMatch(library ->
                        library.name().endsWith(".zlib-ng") || library.name().startsWith("libz-ng.so"));
        return of(memory.malloc().sizes(), zlibNg);
    }

    static List<BlockGroup> of(List<Malloc.Blocks> sizes, boolean zlibNg) {
        List<Malloc.Blocks> left = new ArrayList<>(merged(sizes));
        List<BlockGroup> groups = new ArrayList<>();
        for (KnownBlocks known : KnownBlocks.values()) {
            known.take(left)
                    .or(() -> zlibNg ? known.takeOfZlibNg(left) : Optional.empty())
                    .ifPresent(groups::add);
        }
        while (!left.isEmpty()) {
            Malloc.Blocks leader = left.get(0);
            List<Malloc.Blocks> members = left.stream()
                    .filter(blocks -> blocks.size() == leader.size()
                            || (leader.count() >= TELLING_COUNT && near(blocks.count(), leader.count())))
                    .toList();
            remove(left, members);
            groups.add(new BlockGroup(null, leader.count(), members));
        }
        return groups;
    }

    /** One request can be in an arena or in a mapping, at two sizes; they are joined under the commoner one. */
    private static List<Malloc.Blocks> merged(List<Malloc.Blocks> sizes) {
        Map<Long, Malloc.Blocks> merged = new HashMap<>();
        for (Malloc.Blocks blocks : sizes) {
            merged.merge(
                    key(blocks.size()),
                    blocks,
                    (a, b) -> new Malloc.Blocks(
                            a.count() >= b.count() ? a.size() : b.size(),
                            a.count() + b.count(),
                            a.resident() + b.resident()));
        }
        return merged.values().stream()
                .sorted(Comparator.<Malloc.Blocks>comparingLong(blocks -> -blocks.resident())
                        .thenComparingLong(Malloc.Blocks::size))
                .toList();
    }

    private static long key(long size) {
        return size < MAY_BE_MAPPED ? size : Sizes.alignUp(size, 4 * KIB);
    }

    /** By size, which is unique in a list; a record's own {@code equals} takes 20 ms to link on first use. */
    static void remove(List<Malloc.Blocks> sizes, List<Malloc.Blocks> taken) {
        sizes.removeIf(blocks -> taken.stream().anyMatch(other -> other.size() == blocks.size()));
    }

    /** Within 2%, or off by one. */
    static boolean near(long count, long other) {
        return Math.abs(count - other) <= Math.max(1, other / 50);
    }

    Malloc.Blocks leader() {
        return sizes.get(0);
    }

    long resident() {
        return sizes.stream().mapToLong(Malloc.Blocks::resident).sum();
    }

    /** What these sizes hold in another look. */
    long residentIn(List<Malloc.Blocks> other) {
        return other.stream()
                .filter(blocks -> sizes.stream().anyMatch(own -> key(own.size()) == key(blocks.size())))
                .mapToLong(Malloc.Blocks::resident)
                .sum();
    }

    /** How many of the objects another look still has. */
    long objectsIn(List<Malloc.Blocks> other) {
        long count = other.stream()
                .filter(blocks -> key(blocks.size()) == key(leader().size()))
                .mapToLong(Malloc.Blocks::count)
                .sum();
        return Sizes.share(objects, count, leader().count());
    }

    /** Whether the leading size is a power of two of at least {@code least}, plus headers and alignment. */
    boolean round(long least) {
        long power = Long.highestOneBit(leader().size());
        return power >= least && leader().size() - power <= (power < MAY_BE_MAPPED ? 48 : 8 * KIB);
    }

    /** {@code 2,000 blocks of 69,616 bytes and 2,000 of 7,168}. */
    String describe() {
        StringBuilder text = new StringBuilder(
                Sizes.count(leader().count(), "block") + " of " + Sizes.count(leader().size()) + " bytes");
        for (Malloc.Blocks blocks : sizes.subList(1, Math.min(3, sizes.size()))) {
            text.append(" and ")
                    .append(Sizes.count(blocks.count()))
                    .append(" of ")
                    .append(Sizes.count(blocks.size()));
        }
        return text.toString();
    }

    String share(Memory memory) {
        return (memory.malloc().basis() == Basis.ESTIMATED ? "An estimated " : "") + Findings.share(memory, resident());
    }
}
