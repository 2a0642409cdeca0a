package dev.tidemark.internal.holders.walk;

import dev.tidemark.internal.allocator.BlockIndex;
import dev.tidemark.internal.holders.Holder;
import dev.tidemark.internal.tracker.TrackedHeap;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** All that was first reached by one path. Its sums leave out its children. */
final class Node {
    private static final int MAX_SIZES = 64;

    final int id;
    final @Nullable Node parent;
    final Step step;
    final NodeType type;
    final Holder.State state;
    final boolean soft;
    final int depth;

    /** The instances of its type. */
    long count;
    /** About how many objects, elements or blocks have gone through it. */
    long visits;

    long heap;
    long malloc;
    long mapped;
    /** The part of its native bytes that is in slices of larger blocks. */
    long sliced;
    /** The number of its blocks of each size. */
    @Nullable
    Map<Long, Long> sizes;
    /** The tracker's samples among its objects. */
    @Nullable
    List<TrackedHeap.Sample> samples;

    /** For threads, the class of what one of them runs. */
    @Nullable
    String task;

    Node(int id, @Nullable Node parent, Step step, NodeType type, Holder.State state, boolean soft) {
        this.id = id;
        this.parent = parent;
        this.step = step;
        this.type = type;
        this.state = state;
        this.soft = soft;
        this.depth = parent == null ? 0 : parent.depth + 1;
    }

    void addBlock(long usable, BlockIndex blocks) {
        malloc += usable;
        if (sizes == null) {
            sizes = new HashMap<>();
        }
        long size = blocks.shownSize(usable);
        if (sizes.size() < (size < BlockIndex.LARGE ? MAX_SIZES : 2 * MAX_SIZES) || sizes.containsKey(size)) {
            sizes.merge(size, 1L, Long::sum);
        }
    }

    void addSample(TrackedHeap.Sample sample) {
        if (samples == null) {
            samples = new ArrayList<>();
        }
        samples.add(sample);
    }

    /** Whether it is the root of the JVM's own variables. */
    boolean isJvm() {
        return state == Holder.State.NATIVE && step.name().equals(NativeMemory.JVM);
    }

    boolean isWithin(Node other) {
        Node node = this;
        while (node != null && node.depth > other.depth) {
            node = node.parent;
        }
        return other.equals(node);
    }
}
