package dev.tidemark.internal.holders.walk;

import dev.tidemark.internal.holders.Holder;
import dev.tidemark.internal.runtime.hotspot.heap.JavaClass;
import dev.tidemark.internal.runtime.hotspot.heap.JavaHeap;
import java.util.stream.Stream;

/** Follows soft, weak and phantom references, and keeps all that is put off until the roots have been followed. */
final class PutOff {
    private static final int[] NO_FIELDS = {};

    /** References that are followed only when no root has a better path: from a buffer to its pool, or between cleaners. */
    final EntryQueue late = new EntryQueue();

    /** A boxed address is often only the key by which a library finds the object that owns the block, which may be dead. */
    final EntryQueue boxedAddresses = new EntryQueue();

    final EntryQueue softReferents = new EntryQueue();
    final EntryQueue weakReferents = new EntryQueue();

    /** The cleaners whose referents were not known to be alive when they were met. */
    final EntryQueue cleaners = new EntryQueue();

    private final JavaHeap heap;
    private final PathTree tree;
    private final Shapes shapes;
    private final Statics statics;
    private final long cleanerLink;
    private final long[] searched = new long[16];

    PutOff(JavaHeap heap, PathTree tree, Shapes shapes, Statics statics) {
        this.heap = heap;
        this.tree = tree;
        this.shapes = shapes;
        this.statics = statics;
        this.cleanerLink = PathTree.tag(cleanersNode(tree), tree.element);
    }

    /** Where the cleaners are counted that are only reached from each other. */
    static Node cleanersNode(PathTree tree) {
        return tree.child(
                tree.top(Holder.State.REACHABLE), tree.step(Holder.CLEANERS, false), tree.tableType("the JVM's lists"));
    }

    void followReference(long reference, Shape shape, Node node, HeapMarker marker) {
        long referent = heap.reference(reference + shape.special);
        Step named = shape.kind == Shape.Kind.THREAD_LOCAL_ENTRY ? statics.threadLocal(referent) : null;
        if (named != null && node.parent != null) {
            // The field that has the ThreadLocal says more than the thread's map does.
            for (int i = 0; i < shape.references.length; i++) {
                boolean value = shape.steps[i].untyped();
                marker.reach(
                        heap.reference(reference + shape.references[i]),
                        value ? node.parent : node,
                        value ? named : shape.steps[i]);
            }
        } else {
            marker.followFields(reference, shape, node);
        }
        if (referent != 0 && !marker.isMarkedHere(referent)) {
            (shape.kind == Shape.Kind.SOFT ? softReferents : weakReferents)
                    .add(referent, PathTree.tag(node, tree.softly));
        }
    }

    /** What a cleaner holds is alive only if its referent is. That is certain at once if the referent itself has it in a field. */
    void followCleaner(long cleaner, Shape shape, Node node, Step step, HeapMarker marker) {
        for (int offset : shape.links) {
            long next = heap.reference(cleaner + offset);
            if (next != 0 && !marker.isMarkedHere(next)) {
                late.add(next, cleanerLink);
            }
        }
        if (!step.untyped() && node.depth > 1 && marker.isMarked(heap.reference(cleaner + shape.special))) {
            marker.followFields(cleaner, shape, node);
        } else {
            cleaners.add(cleaner, PathTree.tag(node, step));
        }
    }

    /** Whether what a cleaner would run leads back to its referent, which then never dies. Only its nearest objects are searched. */
    boolean keepsItsReferent(long cleaner, HeapMarker marker) {
        long referent = heap.contains(referent(cleaner)) ? heap.forwardee(referent(cleaner)) : 0;
        searched[0] = cleaner;
        for (int next = 0, found = 1; referent != 0 && next < found; next++) {
            JavaClass type = heap.classOf(searched[next]);
            for (int offset : type == null ? NO_FIELDS : shapes.of(type).references) {
                long field = heap.reference(searched[next] + offset);
                long object = heap.contains(field) ? heap.forwardee(field) : 0;
                if (object == referent) {
                    return true;
                } else if (object != 0 && found < searched.length && !marker.isMarkedHere(object)) {
                    searched[found++] = object;
                }
            }
        }
        return false;
    }

    /** Whether a library's or the user's own reference has been cleared, and is still there. No collection does any more for it. */
    boolean isOverdue(long cleaner) {
        JavaClass type = heap.classOf(cleaner);
        return type != null && shapes.of(type).type.origin() != Origin.JDK && referent(cleaner) == 0;
    }

    /** Whether a cleaner is a finalizer that waits only for its thread. No collection frees its referent before that has run it. */
    boolean waitsForFinalizerThread(long cleaner) {
        JavaClass type = heap.classOf(cleaner);
        return type != null && shapes.of(type).enqueued != 0 && heap.reference(cleaner + shapes.of(type).enqueued) != 0;
    }

    /** The referent of a cleaner, or 0. */
    long referent(long cleaner) {
        JavaClass type = heap.classOf(cleaner);
        return type == null ? 0 : heap.reference(cleaner + shapes.of(type).special);
    }

    long footprint() {
        return Stream.of(late, boxedAddresses, softReferents, weakReferents, cleaners)
                .mapToLong(EntryQueue::footprint)
                .sum();
    }
}
