package dev.tidemark.internal.holders.walk;

import dev.tidemark.internal.holders.Holder;
import dev.tidemark.internal.runtime.hotspot.heap.JavaClass;
import dev.tidemark.internal.runtime.hotspot.heap.JavaHeap;

/**
 * Reads the objects at the top of each structure a second time, since the program goes on changing them. A concurrent queue links a
 * node that it has given out to itself, so a walk that is a moment behind its head would lose all the rest.
 */
final class Rechecks {
    private static final int FIRST_INSTANCES = 16;
    private static final int MAX_WAITING = 200_000;
    private static final int MAX_TRIES = 40;

    private final JavaHeap heap;
    private final PathTree tree;
    private final boolean running;
    private final EntryQueue waiting = new EntryQueue();
    private long selfLinks;
    private boolean outrun;

    Rechecks(JavaHeap heap, PathTree tree, boolean running) {
        this.heap = heap;
        this.tree = tree;
        this.running = running;
    }

    void visited(long object, Shape shape, Node node) {
        if ((shape.linked || node.visits <= FIRST_INSTANCES)
                && running
                && shape.slice == null
                && node.state == Holder.State.REACHABLE
                && waiting.size() < MAX_WAITING) {
            waiting.add(object, node.id);
        }
    }

    void metSelfLink() {
        selfLinks++;
    }

    /** Whether the program took from some queue faster than the walk could get ahead of it. */
    boolean outrun() {
        return outrun;
    }

    /** Each object that has changed is followed to the end at once, while what was read of it is still true. */
    void run(HeapMarker marker, Shapes shapes, Monitor monitor) {
        if (waiting.size() > 0) {
            heap.memory().forget();
        }
        while (waiting.next() && monitor.goesOnAfter(16)) {
            long object = heap.forwardee(waiting.address());
            Node node = tree.node((int) waiting.tag());
            JavaClass type = heap.contains(object) ? heap.classOf(object) : null;
            if (type != null && shapes.of(type).kind == Shape.Kind.PLAIN && !monitor.isFree(object)) {
                recheck(object, shapes.of(type), node, marker);
            }
        }
    }

    private void recheck(long object, Shape shape, Node node, HeapMarker marker) {
        for (int i = 0; i < shape.references.length; i++) {
            long slot = object + shape.references[i];
            int tries = 0;
            for (long before = -1;
                    before != selfLinks && tries < MAX_TRIES && isNew(heap.reference(slot), marker);
                    tries++) {
                before = selfLinks;
                heap.memory().forget(slot);
                long reference = heap.reference(slot);
                heap.memory().forget(reference);
                marker.visitAtOnce(reference, node, shape.steps[i]);
                heap.memory().forget(slot);
            }
            outrun |= tries == MAX_TRIES && shape.linked;
        }
    }

    private boolean isNew(long reference, HeapMarker marker) {
        return heap.contains(reference) && !marker.isMarked(reference);
    }
}
