package dev.tidemark.internal.holders.walk;

import static dev.tidemark.internal.base.Sizes.KIB;

/** Chooses the node at which an object is counted. */
final class Placement {
    private static final long LARGE_VALUE = 16 * KIB;

    final Step toClass;

    private final PathTree tree;
    private final Sharing sharing;

    Placement(PathTree tree, Sharing sharing) {
        this.tree = tree;
        this.sharing = sharing;
        this.toClass = tree.step("its class", false);
    }

    /** The parts of a collection and small values count at the node that has them. Anything else has a node of its own. */
    Node of(long object, Node from, Step step, Shape shape, long size) {
        boolean element = from.type.collection() && step.untyped();
        boolean part = from.type.collection()
                ? shape.isPartOf(from.type, element)
                : shape.value && size < LARGE_VALUE && !step.untyped();
        if (part && step.id() != tree.softly.id() && step.id() != toClass.id()) {
            return from;
        }
        Node node = tree.child(from, element ? tree.element : step, shape.type);
        if (node.type.id() == shape.type.id()) {
            node.count++;
            sharing.counted(object, node);
        }
        return node;
    }
}
