package dev.tidemark.internal.holders.walk;

import dev.tidemark.internal.holders.Holder;
import dev.tidemark.internal.image.AddressMap;
import dev.tidemark.internal.image.AddressSet;
import dev.tidemark.internal.runtime.hotspot.heap.JavaClass;
import dev.tidemark.internal.runtime.hotspot.heap.JavaHeap;
import java.util.ArrayDeque;
import java.util.Deque;

/**
 * Follows the elements of arrays. Those of long arrays wait until there is nothing else to do, and then as a bitmap: a queue of them
 * could be as large as the arrays, and their order in an array is seldom that of their addresses.
 */
final class LongArrays {
    static final int AT_ONCE = 4096;

    private static final int SHORT = 64;
    /** With this many objects wanted in a MiB, most of its pages are. */
    private static final int DENSE = 200;

    private final JavaHeap heap;
    private final PathTree tree;
    private final NativeMarker natives;
    private final Monitor monitor;
    private final Worklist work;
    private final long mostWaiting;
    private final Deque<Rest> waiting = new ArrayDeque<>();
    private final AddressSet elements = new AddressSet(3);
    private Node ofElements;

    private record Rest(long array, JavaClass type, Node node, int from) {}

    LongArrays(JavaHeap heap, PathTree tree, NativeMarker natives, Monitor monitor, Worklist work) {
        this.heap = heap;
        this.tree = tree;
        this.natives = natives;
        this.monitor = monitor;
        this.work = work;
        this.mostWaiting = 1_500_000 + monitor.heapUsed() / 1024;
        this.ofElements = tree.top(Holder.State.REACHABLE);
    }

    /** Follows an array of references or of longs. */
    void follow(long array, JavaClass type, Node node, HeapMarker marker) {
        if (work.size() < mostWaiting || heap.length(array) < SHORT) {
            followPart(array, type, node, 0, false, marker);
        } else {
            waiting.push(new Rest(array, type, node, 0));
        }
    }

    /** Does some of what waits. Returns false if nothing does. */
    boolean advance(HeapMarker marker) {
        if (!elements.isEmpty()) {
            visitElements(marker);
            return true;
        } else if (waiting.isEmpty()) {
            return false;
        }
        ofElements = waiting.element().node;
        while (!waiting.isEmpty() && waiting.element().node.equals(ofElements) && monitor.goesOnAfterMuch()) {
            Rest rest = waiting.pop();
            long array = heap.forwardee(rest.array);
            if (heap.contains(array) && rest.type.equals(heap.classOf(array))) {
                followPart(array, rest.type, rest.node, rest.from, true, marker);
            } else {
                marker.countBad(rest.node);
            }
        }
        return true;
    }

    private void followPart(long array, JavaClass type, Node node, int from, boolean intoBitmap, HeapMarker marker) {
        int length = heap.length(array);
        int end = (int) Math.min(length, (long) from + AT_ONCE);
        long first = array + type.headerSize();
        if (type.isObjectArray()) {
            node.visits += from == 0 ? length / 2 : 0;
            for (long i = from; i < end; i++) {
                long element = heap.reference(first + (i << type.elementShift()));
                if (intoBitmap && marker.reserve(element)) {
                    elements.add(element);
                } else {
                    marker.reach(element, node, tree.element);
                }
            }
        } else {
            for (long i = from; i < end; i++) {
                natives.claim(heap.memory().word(first + 8 * i), node);
            }
        }
        if (end < length) {
            waiting.push(new Rest(array, type, node, end));
        }
    }

    /** What the elements lead to elsewhere in the heap waits as long as there is room, so that it is read in one sweep too. */
    private void visitElements(HeapMarker marker) {
        while (!elements.isEmpty() && work.size() < mostWaiting && monitor.goesOnAfterMuch()) {
            long[] next = elements.takeLowest();
            long segment = next[0] & -AddressMap.SEGMENT;
            if (next.length >= DENSE) {
                heap.memory().prefetch(segment);
            }
            for (int i = 0; i < next.length && monitor.goesOn(); i++) {
                marker.visit(next[i], ofElements, tree.element);
            }
            while (monitor.goesOn() && work.nextIn(segment)) {
                marker.visit(work.address(), tree.nodeOf(work.tag()), tree.stepOf(work.tag()));
            }
        }
    }

    long footprint() {
        return elements.footprint() + 40L * waiting.size();
    }
}
