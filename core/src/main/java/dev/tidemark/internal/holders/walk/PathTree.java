package dev.tidemark.internal.holders.walk;

import dev.tidemark.internal.base.LongIntMap;
import dev.tidemark.internal.holders.Holder;
import dev.tidemark.internal.holders.Holders;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Collections;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * The paths from the roots, with one node for all that the same steps and types lead to. It grows with the number of different
 * paths and not with the number of objects, which is why a walk needs so little memory.
 */
final class PathTree {
    static final int NODE_BITS = 20;
    static final int STEP_BITS = 22;

    /** From here on, a field of the user's or a library's has one node, whichever path leads to it. */
    private static final int MANY_NODES = 120_000;

    private static final int DEEP = 24;
    /** From here on, what is new is counted at its parent. */
    private static final int MAX_NODES = 250_000;

    private static final int MAX_DEPTH = 100;
    private static final int BYTES_PER_NODE = 160;

    private final List<Node> nodes = new ArrayList<>();
    private final Map<Holder.State, Node> tops = new EnumMap<>(Holder.State.class);
    private final List<Step> steps = new ArrayList<>();
    private final Map<String, Step> stepsByName = new HashMap<>();
    private final Map<String, NodeType> types = new HashMap<>();
    private final Map<String, Origin> knownOrigins = new HashMap<>();
    private final LongIntMap children = new LongIntMap();
    private final BitSet threadLocals = new BitSet();
    private final Function<String, Origin> origins;

    /** Leads to an element of a collection, or from one native block to the next. */
    final Step element = step("", true);

    final Step softly = step("java.lang.ref.SoftReference.referent", false);

    PathTree(Function<String, Origin> origins) {
        this.origins = origins;
        for (Holder.State state : Holder.State.values()) {
            nodes.add(new Node(nodes.size(), null, element, type(""), state, false));
            tops.put(state, nodes.get(nodes.size() - 1));
        }
    }

    /** The node above all roots of one state. */
    Node top(Holder.State state) {
        return Objects.requireNonNull(tops.get(state));
    }

    Node node(int id) {
        return nodes.get(id);
    }

    /** Each node comes after its parent. */
    List<Node> nodes() {
        return Collections.unmodifiableList(nodes);
    }

    Step step(String name, boolean untyped) {
        if (steps.size() == 1 << STEP_BITS) {
            return element;
        }
        return stepsByName.computeIfAbsent(name, key -> {
            steps.add(new Step(steps.size(), name, untyped));
            return steps.get(steps.size() - 1);
        });
    }

    void noteThreadLocal(Step field) {
        threadLocals.set(field.id());
    }

    /** Whether a step is a static field that has a {@code ThreadLocal}, or a thread's own map of them. */
    boolean isThreadLocal(Step step) {
        return threadLocals.get(step.id()) || step.name().equals("java.lang.Thread.threadLocals");
    }

    Origin origin(String name) {
        return knownOrigins.computeIfAbsent(name, origins);
    }

    /** A type that is no Java class. */
    NodeType type(String name) {
        return types.computeIfAbsent(name, key -> new NodeType(types.size(), name, Origin.LIBRARY, false, null, false));
    }

    /** One of the JVM's own tables, whose entries count as a collection's elements do. */
    NodeType tableType(String name) {
        return classType(name, true, null, false);
    }

    NodeType classType(String name, boolean collection, Holders.@Nullable Kept kept, boolean evicts) {
        return types.computeIfAbsent(
                name, key -> new NodeType(types.size(), name, origin(name), collection, kept, evicts));
    }

    /** The node for what a step leads to from another. */
    Node child(Node parent, Step step, NodeType type) {
        long key = key(parent.id, step, type);
        int id = children.get(key);
        if (id >= 0) {
            return nodes.get(id);
        } else if (nodes.size() >= MAX_NODES || children.size() >= 2 * MAX_NODES) {
            return parent;
        }
        Node child = repeated(parent, step, type).orElseGet(() -> added(parent, step, type));
        children.put(key, child.id);
        return child;
    }

    private static long key(int parent, Step step, NodeType type) {
        return ((parent + 1L) << (Long.SIZE - NODE_BITS)) | ((long) step.id() << STEP_BITS) | type.id();
    }

    /** A list, a tree or a cycle leads back to the node that it came through before. */
    private Optional<Node> repeated(Node parent, Step step, NodeType type) {
        if (parent.depth == 0 || step.equals(softly)) {
            return Optional.empty();
        } else if (parent.type.id() == type.id() && (!type.collection() || parent.step.id() == step.id())) {
            return Optional.of(parent);
        }
        // Elements of one type can be in collections that have nothing to do with each other.
        boolean inCollection = step.id() == element.id() && parent.type.collection();
        for (Node above = parent; !inCollection && above != null && above.soft == parent.soft; above = above.parent) {
            if (above.step.id() == step.id() && above.type.id() == type.id()) {
                return Optional.of(above);
            }
        }
        return Optional.empty();
    }

    private Node added(Node parent, Step step, NodeType type) {
        boolean soft = parent.soft || step.equals(softly);
        boolean byField = (nodes.size() >= MANY_NODES || parent.depth >= DEEP)
                && parent.depth > 0
                && !step.name().isEmpty()
                && origin(step.name()) != Origin.JDK;
        // These keys have a parent that no node is.
        long key = key(MAX_NODES + 2 * top(parent.state).id + (soft ? 1 : 0), step, type);
        if (byField && children.get(key) >= 0) {
            return nodes.get(children.get(key));
        } else if (parent.depth >= MAX_DEPTH) {
            return parent;
        }
        Node node = new Node(nodes.size(), parent, step, type, parent.state, soft);
        nodes.add(node);
        if (byField) {
            children.put(key, node.id);
        }
        return node;
    }

    long footprint() {
        return (long) BYTES_PER_NODE * (nodes.size() + steps.size());
    }

    /** A node and a step in 42 bits, to wait in a queue with the address that they lead to. */
    static long tag(Node from, Step step) {
        return ((long) from.id << STEP_BITS) | step.id();
    }

    Node nodeOf(long tag) {
        return nodes.get((int) (tag >>> STEP_BITS));
    }

    Step stepOf(long tag) {
        return steps.get((int) tag & ((1 << STEP_BITS) - 1));
    }
}
