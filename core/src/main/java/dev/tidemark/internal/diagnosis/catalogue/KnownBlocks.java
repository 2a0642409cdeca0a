package dev.tidemark.internal.diagnosis.catalogue;

import dev.tidemark.internal.allocator.Malloc;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;

/** Allocations that their sizes give away. Sizes include glibc's header, and some differ between zlib's releases. */
enum KnownBlocks {
    /** The state, and four tables of 64 KiB. */
    DEFLATE("deflate", 5_952, 5_984, 65_552),
    /** The state, and a window that is only allocated when the data is not read in one go. */
    INFLATE("inflate", 7_168, 7_168, 32_784),
    /** What {@code opendir} allocates. */
    DIRECTORY("directory", 32_832, 32_832, 0);

    private static final long LEAST_OBJECTS = 20;

    private final String entry;
    private final long leastState;
    private final long mostState;
    private final long bufferSize;

    KnownBlocks(String entry, long leastState, long mostState, long bufferSize) {
        this.entry = entry;
        this.leastState = leastState;
        this.mostState = mostState;
        this.bufferSize = bufferSize;
    }

    /**
     * From 2.2, zlib-ng makes one block for a stream. One size says little, so this is only for a process that has it. glibc
     * may round the deflate block up to pages, and adds up to 112 bytes to align either.
     */
    Optional<BlockGroup> takeOfZlibNg(List<Malloc.Blocks> sizes) {
        List<Malloc.Blocks> streams = sizes.stream()
                .filter(blocks -> switch (this) {
                    case DEFLATE -> (blocks.size() >= 350_336 && blocks.size() <= 350_592) || blocks.size() == 352_256;
                    case INFLATE -> blocks.size() >= 42_112 && blocks.size() <= 42_304;
                    case DIRECTORY -> false;
                })
                .toList();
        if (count(streams) < LEAST_OBJECTS) {
            return Optional.empty();
        }
        BlockGroups.remove(sizes, streams);
        return Optional.of(new BlockGroup(BlockGroups.byId(entry), true, count(streams), streams, ""));
    }

    /** Removes this kind's blocks from the list, if it has them in the right proportions. */
    Optional<BlockGroup> take(List<Malloc.Blocks> sizes) {
        // glibc hands out 16 bytes more when the rest of a free chunk would be too small to keep.
        List<Malloc.Blocks> states = sizes.stream()
                .filter(blocks -> blocks.size() >= leastState && blocks.size() <= mostState + 16)
                .toList();
        List<Malloc.Blocks> buffers = sizes.stream()
                .filter(blocks -> bufferSize > 0 && (blocks.size() == bufferSize || blocks.size() == bufferSize + 16))
                .toList();
        long objects = count(states);
        boolean exact = states.stream().anyMatch(blocks -> blocks.size() <= mostState && 2 * blocks.count() > objects);
        if (objects < LEAST_OBJECTS || !exact || (this == DEFLATE && count(buffers) < 3 * objects)) {
            return Optional.empty();
        }
        List<Malloc.Blocks> members = new ArrayList<>(states);
        // Far more buffers than these streams can have belong to someone else.
        if (count(buffers) <= (this == DEFLATE ? 6 : 2) * objects) {
            members.addAll(buffers);
        }
        members.sort(Comparator.comparingLong(blocks -> -blocks.bytes()));
        BlockGroups.remove(sizes, members);
        return Optional.of(new BlockGroup(BlockGroups.byId(entry), true, objects, members, ""));
    }

    private static long count(List<Malloc.Blocks> sizes) {
        return sizes.stream().mapToLong(Malloc.Blocks::count).sum();
    }
}
