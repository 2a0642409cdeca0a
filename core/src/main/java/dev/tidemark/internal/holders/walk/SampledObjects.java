package dev.tidemark.internal.holders.walk;

import dev.tidemark.internal.base.LongIntMap;
import dev.tidemark.internal.holders.Holder;
import dev.tidemark.internal.runtime.hotspot.heap.JavaHeap;
import dev.tidemark.internal.tracker.TrackedHeap;
import java.util.List;

/** Finds the tracker's samples among the objects of a walk, which ties a holder to the lines that fill it. */
final class SampledObjects {
    private final List<TrackedHeap.Sample> samples;
    private final LongIntMap byAddress = new LongIntMap();
    private final SampledBuffers buffers;

    /** A sample that the collector moves from here on is missed. */
    SampledObjects(JavaHeap heap, List<TrackedHeap.Sample> samples) {
        this.samples = samples;
        this.buffers = new SampledBuffers(heap);
        for (int i = 0; i < samples.size(); i++) {
            long object = heap.root(samples.get(i).slot());
            if (heap.contains(object)) {
                byAddress.put(object, i);
            }
        }
    }

    SampledBuffers buffers() {
        return buffers;
    }

    void visited(long object, Node node) {
        buffers.visited(object, node);
        int index = samples.isEmpty() ? -1 : byAddress.get(object);
        if (index >= 0 && node.state == Holder.State.REACHABLE) {
            node.addSample(samples.get(index));
        }
    }
}
