package dev.tidemark.internal.diagnosis.catalogue;

import static dev.tidemark.internal.base.Sizes.KIB;
import static dev.tidemark.internal.base.Sizes.MIB;

import dev.tidemark.internal.allocator.Malloc;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.function.LongPredicate;
import java.util.function.Predicate;

/** A pattern of block sizes that gives an entry's memory away. Sizes include glibc's header. */
interface BlockSign {
    /** Fewer blocks than this have a given size by chance. */
    int LEAST_OBJECTS = 20;

    /** Looks among the sizes that no other entry has taken, of which the one that holds the most comes first. */
    Optional<BlockGroup> find(Entry entry, List<Malloc.Blocks> sizes, Setting setting);

    /** A size says little of a process that does not have the library. */
    default BlockSign where(Predicate<Setting> applies) {
        return (entry, sizes, setting) -> applies.test(setting) ? find(entry, sizes, setting) : Optional.empty();
    }

    /** Objects that each have a state of a size in this range, and about so many buffers of one size. */
    static BlockSign objects(long leastState, long mostState, long buffer, int leastBuffers, int mostBuffers) {
        return (entry, sizes, setting) -> {
            if (setting.sizeClasses()) {
                return inSizeClasses(entry, sizes, leastState, buffer, Math.max(1, leastBuffers), mostBuffers);
            }
            // glibc hands out 16 bytes more when the rest of a free chunk would be too small to keep.
            List<Malloc.Blocks> states = sized(sizes, size -> size >= leastState && size <= mostState + 16);
            List<Malloc.Blocks> buffers = sized(sizes, size -> buffer > 0 && (size == buffer || size == buffer + 16));
            long objects = count(states);
            boolean exact =
                    states.stream().anyMatch(blocks -> blocks.size() <= mostState && 2 * blocks.count() > objects);
            if (objects < LEAST_OBJECTS || !exact || count(buffers) < leastBuffers * objects) {
                return Optional.empty();
            }
            List<Malloc.Blocks> members = new ArrayList<>(states);
            // Far more buffers than these objects can have belong to someone else.
            members.addAll(count(buffers) <= mostBuffers * objects ? buffers : List.of());
            members.sort(Comparator.comparingLong(blocks -> -blocks.bytes()));
            return Optional.of(new BlockGroup(entry, true, objects, members, ""));
        };
    }

    /** Many kinds of object share a size class, so only several buffers for each state prove what it is. */
    private static Optional<BlockGroup> inSizeClasses(
            Entry entry, List<Malloc.Blocks> sizes, long state, long buffer, int leastBuffers, int mostBuffers) {
        List<Malloc.Blocks> buffers = sized(sizes, size -> size == buffer - 16);
        return sized(sizes, size -> size >= state - 16 && size <= state * 5 / 4).stream()
                .filter(states -> states.count() >= LEAST_OBJECTS
                        && 10 * count(buffers) >= 9L * leastBuffers * states.count()
                        && count(buffers) <= mostBuffers * states.count())
                .findFirst()
                .map(states ->
                        new BlockGroup(entry, leastBuffers > 1, states.count(), List.of(buffers.get(0), states), ""));
    }

    /** Objects of one block each, whose size nothing else is likely to have. */
    static BlockSign objects(LongPredicate size) {
        return (entry, sizes, setting) -> Optional.of(sized(sizes, size))
                .filter(found -> !setting.sizeClasses())
                .filter(found -> count(found) >= LEAST_OBJECTS)
                .map(found -> new BlockGroup(entry, true, count(found), found, ""));
    }

    /** The chunks of a pool. */
    static BlockSign chunks(long bytes, String reason) {
        return (entry, sizes, setting) -> likely(entry, sized(sizes, size -> isRequest(size, bytes)), reason);
    }

    /** Blocks of a round size that native code takes, unless direct buffers, which often have such a size, account for them. */
    static BlockSign round(long bytes, String reason) {
        return (entry, sizes, setting) -> likely(entry, sized(sizes, size -> isRequest(size, bytes)), reason)
                .filter(group -> setting.direct() == null || setting.direct() < group.objects() * bytes / 2);
    }

    /** A cache of blocks of about 4, 8, 16, 32 or 64 KiB, which has two small records for each. */
    static BlockSign cachedBlocks(String reason) {
        return (entry, sizes, setting) -> {
            List<Malloc.Blocks> small = sized(sizes, size -> size >= 80 && size <= 128);
            for (long target = 4 * KIB; target <= 64 * KIB; target *= 2) {
                long about = target;
                // A block ends with the last value that fits, or with the first that does not.
                List<Malloc.Blocks> cached = sized(sizes, size -> size >= about * 7 / 8 && size <= about * 5 / 4);
                long count = count(cached);
                // The two records may have the same size, and the rest of the process has some blocks of any small
                // size.
                long records = small.stream()
                        .mapToLong(blocks -> 10 * blocks.count() / Math.max(1, count))
                        .map(tenths -> tenths < 9 || tenths > 40 ? 0 : tenths < 18 ? 1 : 2)
                        .sum();
                if (count * about >= 8 * MIB && records >= 2) {
                    return likely(entry, cached, reason);
                }
            }
            return Optional.empty();
        };
    }

    /** An arena that grows by doubling has one block of each power of two, up to its largest. */
    static BlockSign doubling(String reason) {
        return (entry, sizes, setting) -> {
            List<Malloc.Blocks> run = new ArrayList<>();
            for (long power = 8 * MIB; ; power *= 2) {
                long bytes = power;
                List<Malloc.Blocks> next = sized(sizes, size -> isRequest(size, bytes));
                if (next.isEmpty() || count(next) > 2) {
                    break;
                }
                run.addAll(0, next);
            }
            return run.size() < 3 ? Optional.empty() : likely(entry, run, reason);
        };
    }

    /** Objects that each have a dozen blocks or more, of sizes that vary with the release, and one of a size that does not. */
    static BlockSign manyBlocksEach(long fixedSize, String reason) {
        return (entry, sizes, setting) -> {
            long objects = sizes.isEmpty() ? 0 : sizes.get(0).count();
            List<Malloc.Blocks> members = sizes.stream()
                    .filter(blocks ->
                            BlockGroup.near(blocks.count(), objects) || BlockGroup.near(blocks.count(), 2 * objects))
                    .toList();
            return objects >= 100 && members.size() >= 12 && count(sized(members, size -> size == fixedSize)) > 0
                    ? Optional.of(new BlockGroup(entry, false, objects, members, reason))
                    : Optional.empty();
        };
    }

    /** A large block for each thread of a pool. */
    static BlockSign onePerThread() {
        return (entry, sizes, setting) -> sized(sizes, size -> size >= Malloc.Blocks.MAY_BE_MAPPED).stream()
                .filter(blocks -> blocks.count() >= 16)
                .flatMap(blocks -> setting.threads().entrySet().stream()
                        .filter(threads -> BlockGroup.near(threads.getValue(), blocks.count()))
                        .flatMap(threads ->
                                likely(entry, List.of(blocks), "As many threads are named " + threads.getKey() + ".")
                                        .stream()))
                .findFirst();
    }

    /** Whether a block is one of this many bytes, with a header, an alignment, or rounded up to pages. */
    private static boolean isRequest(long size, long bytes) {
        return size >= bytes && size - bytes <= 8 * KIB;
    }

    private static Optional<BlockGroup> likely(Entry entry, List<Malloc.Blocks> found, String reason) {
        return found.isEmpty()
                ? Optional.empty()
                : Optional.of(new BlockGroup(entry, false, count(found), found, reason));
    }

    private static List<Malloc.Blocks> sized(List<Malloc.Blocks> sizes, LongPredicate size) {
        return sizes.stream().filter(blocks -> size.test(blocks.size())).toList();
    }

    private static long count(List<Malloc.Blocks> sizes) {
        return sizes.stream().mapToLong(Malloc.Blocks::count).sum();
    }
}
