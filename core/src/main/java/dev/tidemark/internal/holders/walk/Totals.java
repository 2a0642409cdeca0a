package dev.tidemark.internal.holders.walk;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** The children of each node of a finished tree, and its bytes with theirs. */
final class Totals {
    private final long[] heap;
    private final long[] outside;
    private final Map<Node, List<Node>> children = new HashMap<>();

    Totals(PathTree tree) {
        List<Node> nodes = tree.nodes();
        heap = new long[nodes.size()];
        outside = new long[nodes.size()];
        for (int id = nodes.size() - 1; id >= 0; id--) {
            Node node = nodes.get(id);
            heap[id] += node.heap;
            outside[id] += node.malloc + node.mapped;
            if (node.parent != null) {
                heap[node.parent.id] += heap[id];
                outside[node.parent.id] += outside[id];
                children.computeIfAbsent(node.parent, key -> new ArrayList<>(2)).add(node);
            }
        }
    }

    long heap(Node node) {
        return heap[node.id];
    }

    long outside(Node node) {
        return outside[node.id];
    }

    long bytes(Node node) {
        return heap[node.id] + outside[node.id];
    }

    List<Node> children(Node node) {
        return children.getOrDefault(node, List.of());
    }

    /** A node, its child that has at least half of its bytes, and so on. */
    List<Node> spine(Node node) {
        List<Node> spine = new ArrayList<>();
        for (Node next = node; next != null; ) {
            spine.add(next);
            long half = (bytes(next) + 1) / 2;
            next = children(next).stream()
                    .filter(child -> bytes(child) >= half)
                    .findFirst()
                    .orElse(null);
        }
        return spine;
    }
}
