package dev.tidemark.internal.diagnosis.catalogue;

import static dev.tidemark.internal.base.Sizes.MIB;

import dev.tidemark.internal.allocator.Malloc;
import dev.tidemark.internal.runtime.Vm;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** Recognises malloc's blocks by their sizes and counts, where no stack is known. */
final class BlockGroups {
    /** Smaller counts agree by chance. */
    private static final long TELLING_COUNT = 50;

    /** Fewer blocks than this agree with the size of some thread pool by chance. */
    private static final int TELLING_THREADS = 16;

    /** The chunks that HotSpot's compilers work in, without NMT's header and with it. */
    private static final Set<Long> ARENA_CHUNKS = Set.of(32_752L, 32_768L, 32_784L);

    private BlockGroups() {}

    /** @param sizes the one that holds the most comes first */
    static List<BlockGroup> of(List<Malloc.Blocks> sizes, Setting setting) {
        // As a stand-in for zlib, its file is named like libz.so.1.3.1.zlib-ng.
        boolean zlibNg = setting.hasLibrary(".zlib-ng") || setting.hasLibrary("libz-ng.so");
        List<Malloc.Blocks> left = new ArrayList<>(sizes);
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
                            || (leader.count() >= TELLING_COUNT && BlockGroup.near(blocks.count(), leader.count())))
                    .toList();
            remove(left, members);
            groups.add(guessed(new BlockGroup(null, false, leader.count(), members, ""), setting));
        }
        return groups;
    }

    private static BlockGroup guessed(BlockGroup group, Setting setting) {
        long size = group.leader().size();
        long power = Long.highestOneBit(size);
        if (ARENA_CHUNKS.contains(size) && (size == 32_752) != setting.traits().contains(Vm.Trait.NMT)) {
            return new BlockGroup(
                    RuntimeEntries.JVM,
                    false,
                    group.objects(),
                    group.sizes(),
                    "HotSpot's compilers work in chunks of this size.");
        } else if (group.round(4 * MIB)
                && (power == 4 * MIB || power == 16 * MIB)
                && setting.traits().contains(Vm.Trait.USES_NETTY)) {
            return new BlockGroup(
                    byId("netty"),
                    false,
                    group.objects(),
                    group.sizes(),
                    "Netty is loaded, and its chunks have this size.");
        }
        boolean nio = setting.hasLibrary("libnio.so")
                && !setting.traits().contains(Vm.Trait.NIO_CACHE_LIMITED)
                && size >= Malloc.Blocks.MAY_BE_MAPPED
                && (setting.classes().isEmpty()
                        ? group.objects() >= TELLING_THREADS
                        : group.objects() >= 4
                                && setting.classes().getOrDefault("sun.nio.ch.Util$BufferCache", 0L)
                                        >= group.objects() - 1);
        return setting.threads().entrySet().stream()
                .filter(threads -> nio && BlockGroup.near(threads.getValue(), group.objects()))
                .findFirst()
                .map(threads -> new BlockGroup(
                        byId("nio-cache"),
                        false,
                        group.objects(),
                        group.sizes(),
                        "As many threads are named " + threads.getKey() + "."))
                .orElse(group);
    }

    static Entry byId(String id) {
        return Entries.ALL.stream()
                .filter(entry -> entry.id().equals(id))
                .findFirst()
                .orElseThrow();
    }

    /** By size, which is unique in a list. A record's own {@code equals} takes 20 ms to link on first use. */
    static void remove(List<Malloc.Blocks> sizes, List<Malloc.Blocks> taken) {
        sizes.removeIf(blocks -> taken.stream().anyMatch(other -> other.size() == blocks.size()));
    }
}
