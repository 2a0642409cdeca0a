package dev.tidemark.internal.diagnosis.catalogue;

import dev.tidemark.internal.allocator.Malloc;
import dev.tidemark.internal.runtime.Vm;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;

/** Recognises malloc's blocks by their sizes and counts, where no stack is known. */
final class BlockGroups {
    /** Smaller counts agree by chance. */
    private static final long TELLING_COUNT = 50;

    /** The chunks that HotSpot's compilers work in, without NMT's header and with it. */
    private static final Set<Long> ARENA_CHUNKS = Set.of(32_752L, 32_768L, 32_784L);

    private BlockGroups() {}

    /** @param sizes the one that holds the most comes first */
    static List<BlockGroup> of(List<Malloc.Blocks> sizes, Setting setting) {
        List<Malloc.Blocks> left = new ArrayList<>(sizes);
        List<BlockGroup> groups = new ArrayList<>();
        for (Entry entry : Entries.ALL) {
            for (BlockSign sign : entry.signs().blocks()) {
                sign.find(entry, left, setting).ifPresent(group -> move(group, left, groups));
            }
        }
        while (!left.isEmpty()) {
            move(withLeader(left, setting), left, groups);
        }
        return groups;
    }

    /** The first size, with those that have as many blocks. */
    private static BlockGroup withLeader(List<Malloc.Blocks> sizes, Setting setting) {
        Malloc.Blocks leader = sizes.get(0);
        List<Malloc.Blocks> members = sizes.stream()
                .filter(blocks -> blocks.size() == leader.size()
                        || (leader.count() >= TELLING_COUNT && BlockGroup.near(blocks.count(), leader.count())))
                .toList();
        return ARENA_CHUNKS.contains(leader.size())
                        && (leader.size() == 32_752) != setting.traits().contains(Vm.Trait.NMT)
                ? new BlockGroup(
                        RuntimeEntries.JVM,
                        false,
                        leader.count(),
                        members,
                        "HotSpot's compilers work in chunks of this size.")
                : new BlockGroup(null, false, leader.count(), members, "");
    }

    /** By size, which is unique in a list. A record's own {@code equals} takes 20 ms to link on first use. */
    private static void move(BlockGroup group, List<Malloc.Blocks> left, List<BlockGroup> groups) {
        left.removeIf(blocks -> group.sizes().stream().anyMatch(taken -> taken.size() == blocks.size()));
        groups.add(group);
    }
}
