package dev.tidemark.internal.holders.walk;

import dev.tidemark.internal.base.LongIntMap;
import dev.tidemark.internal.holders.Holder;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;

/**
 * Notices when a second holder reaches what is counted at a first, since clearing only one of them would free nothing. It keeps the
 * addresses of a few instances of each node: the first, the second, the fourth and so on.
 */
final class Sharing {
    private static final int MAX_SAMPLES = 150_000;

    private final PathTree tree;
    private final LongIntMap samples = new LongIntMap();
    private final Map<Node, Second> seconds = new HashMap<>();

    /** The first other place to reach a node's samples, and how many of them it reached. */
    private record Second(Node from, Step step, Set<Long> reached) {}

    Sharing(PathTree tree) {
        this.tree = tree;
    }

    void counted(long object, Node node) {
        if ((node.count & (node.count - 1)) == 0 && samples.size() < MAX_SAMPLES) {
            samples.put(object, node.id);
        }
    }

    void reachedAgain(long object, Node from, Step step) {
        int id = samples.get(object);
        if (id < 0 || from.state != Holder.State.REACHABLE || from.soft || step.id() == tree.softly.id()) {
            return;
        }
        Node node = tree.node(id);
        Node parent = Objects.requireNonNull(node.parent);
        // A member that points back to its collection, or to a neighbour, is no second holder.
        boolean inside = from.isWithin(parent.type.collection() ? parent : node)
                || (from.equals(parent) && step.equals(node.step));
        if (!inside) {
            Second second = seconds.computeIfAbsent(node, key -> new Second(from, step, new HashSet<>()));
            if (second.from.equals(from) && second.step.equals(step)) {
                second.reached.add(object);
            }
        }
    }

    /** The nearest field or root of a second holder that reaches most of a node's instances, and is not on its own path. */
    Optional<String> secondHolder(Node node, List<String> path) {
        Second second = seconds.get(node);
        int sampled = Long.SIZE - Long.numberOfLeadingZeros(node.count);
        if (second == null || 3 * second.reached.size() < 2 * sampled) {
            return Optional.empty();
        }
        String name = second.step.name();
        for (Node above = second.from;
                (!tells(name) || path.contains(name)) && above != null && above.depth > 0;
                above = above.parent) {
            name = above.step.name();
        }
        // A back reference from within the same root is no second holder, nor is a method that only works with it for a
        // moment.
        boolean lasting = true;
        Node root = second.from;
        for (Node above = second.from; above.parent != null; above = above.parent) {
            lasting &= !above.step.name().startsWith(HeapMarker.LOCAL);
            root = above;
        }
        boolean other = lasting
                && !second.step.name().startsWith(HeapMarker.LOCAL)
                && (root.depth == 0 || !node.isWithin(root));
        return Optional.of(name).filter(step -> other && tells(step) && !path.contains(step));
    }

    /** Whether a step is a field outside the JDK. */
    private boolean tells(String step) {
        return step.contains(".") && tree.origin(step) != Origin.JDK;
    }
}
