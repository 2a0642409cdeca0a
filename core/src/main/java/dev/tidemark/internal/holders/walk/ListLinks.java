package dev.tidemark.internal.holders.walk;

import dev.tidemark.internal.allocator.BlockIndex;
import dev.tidemark.internal.image.AddressSet;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.LongConsumer;

/** Knows the links of intrusive lists and trees. Their members have one size and point into each other, as few stale addresses do. */
final class ListLinks {
    /** The JVM links some objects of up to this size by a field deep within them. It follows no links between larger blocks. */
    static final long JVM_MEMBER = 512;

    private final BlockIndex blocks;
    private final AddressSet marked;
    private final AddressSet seen;
    /** The neighbours of each member that the JVM has taken, most likely by a stale address. */
    private final Map<Long, List<Long>> neighbours = new HashMap<>();

    ListLinks(BlockIndex blocks, AddressSet marked) {
        this.blocks = blocks;
        this.marked = marked;
        this.seen = new AddressSet(blocks.spacingBits());
    }

    /** Whether a block of this size leads to a further member of its list. That is true once for each member. */
    boolean leadsToNewMember(long size, long next) {
        return !marked.contains(next) && hasSize(next, size) && seen.add(next);
    }

    /** Remembers where a block of the JVM's points, in case it turns out to be a member of somebody's list. */
    void noteOfJvm(long start, long size, long next) {
        if (size > JVM_MEMBER && hasSize(next, size) && neighbours.size() < NativeMarker.MANY) {
            neighbours.computeIfAbsent(start, member -> new ArrayList<>()).add(next);
        }
    }

    /** Gives the members that follow those which the JVM has taken. The list would otherwise end there, and its rest seem lost. */
    void pastJvm(long size, long taken, LongConsumer members) {
        if (!hasSize(taken, size) || !neighbours.containsKey(taken)) {
            return;
        }
        for (Deque<Long> left = new ArrayDeque<>(List.of(taken)); !left.isEmpty(); ) {
            long member = left.pop();
            List<Long> next = neighbours.remove(member);
            if (next != null) {
                left.addAll(next);
            } else if (leadsToNewMember(size, member)) {
                members.accept(member);
            }
        }
    }

    private boolean hasSize(long start, long size) {
        return blocks.startsSmall(start) && blocks.sizeOfSmall(start) == size;
    }
}
