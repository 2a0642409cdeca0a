package dev.tidemark.internal.holders.walk;

import dev.tidemark.internal.holders.Holder;
import dev.tidemark.internal.holders.dump.DumpClass;
import dev.tidemark.internal.holders.dump.DumpClasses;
import dev.tidemark.internal.holders.dump.HeapDump;
import dev.tidemark.internal.holders.dump.Numbers;
import dev.tidemark.internal.holders.dump.ObjectGraph;
import java.util.BitSet;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Follows the references of a heap dump into the same tree of paths as {@link HeapMarker} makes of a running JVM. */
final class DumpMarker {
    private static final int MANY = 4096;
    private static final int MAX_NESTING = 6;

    final EntryQueue late = new EntryQueue();
    final EntryQueue softReferents = new EntryQueue();
    final EntryQueue weakReferents = new EntryQueue();

    private final DumpClasses classes;
    private final ObjectGraph graph;
    private final PathTree tree;
    private final Sharing sharing;
    private final Placement placement;
    private final DumpBuffers buffers;
    private final Worklist work = new Worklist(start -> {});
    private final BitSet marked = new BitSet();
    private final BitSet markedClasses = new BitSet();
    private final BitSet repeatedClasses = new BitSet();
    private final Map<Long, Step> threadLocals = new HashMap<>();
    private final @Nullable Layout[] layouts;
    private final long cleanerLink;
    private int nesting;

    /** @param references whether each number of an instance is a reference */
    private record Layout(DumpClass type, Shape shape, long size, BitSet references) {}

    DumpMarker(HeapDump dump, PathTree tree, Sharing sharing, DumpBuffers buffers) {
        this.classes = dump.classes();
        this.graph = dump.graph();
        this.tree = tree;
        this.sharing = sharing;
        this.buffers = buffers;
        this.placement = new Placement(tree, sharing);
        this.layouts = new Layout[classes.all().size()];
        this.cleanerLink = PathTree.tag(PutOff.cleanersNode(tree), tree.element);
        Map<String, DumpClass> byName = new HashMap<>();
        for (DumpClass type : classes.all()) {
            DumpClass first = byName.putIfAbsent(type.name, type);
            if (first != null && first.loader != type.loader) {
                repeatedClasses.set(first.index);
                repeatedClasses.set(type.index);
            }
        }
    }

    /** Whether another loader has a class of the same name. */
    boolean isRepeated(DumpClass type) {
        return repeatedClasses.get(type.index);
    }

    @Nullable
    DumpClass classOf(long object) {
        int number = graph.numberOf(object);
        return number < 0 ? null : classes.get((int) graph.read(number).next());
    }

    boolean isLargeArray(long object) {
        Numbers.Cursor cursor = graph.read(graph.numberOf(object));
        return layout((int) cursor.next()).shape.kind == Shape.Kind.OBJECT_ARRAY && cursor.next() > MANY;
    }

    /** Keeps every path from an object that is a root itself. Returns false if a path has it already. */
    boolean reserve(long object) {
        int number = graph.numberOf(object);
        if (number < 0 || marked.get(number)) {
            return false;
        }
        marked.set(number);
        return true;
    }

    void reserve(DumpClass type) {
        markedClasses.set(type.index);
    }

    boolean isMarked(long object) {
        int number = graph.numberOf(object);
        return number >= 0 && marked.get(number);
    }

    void visitReserved(long object, Node from, Step step) {
        work.add(object, PathTree.tag(from, step), false);
    }

    void reach(long object, Node from, Step step) {
        if (object == 0) {
            return;
        }
        int number = graph.numberOf(object);
        if (number < 0) {
            DumpClass type = classes.withId(object);
            if (type != null && !markedClasses.get(type.index)) {
                reserve(type);
                work.add(object, PathTree.tag(from, step), false);
            }
        } else if (!marked.get(number)) {
            marked.set(number);
            if (from.visits > MANY && nesting < MAX_NESTING) {
                nesting++;
                visit(object, number, from, step);
                nesting--;
            } else {
                work.add(object, PathTree.tag(from, step), from.visits > MANY);
            }
        } else if (from.visits > MANY || !work.addInOrder(-object, PathTree.tag(from, step))) {
            // Its first path may still be queued, so where order is kept this one waits behind it, negated.
            sharing.reachedAgain(object, from, step);
        }
    }

    void drain() {
        while (work.next()) {
            long object = work.address();
            Node from = tree.nodeOf(work.tag());
            Step step = tree.stepOf(work.tag());
            int number = graph.numberOf(object);
            if (object < 0) {
                sharing.reachedAgain(-object, from, step);
            } else if (number >= 0) {
                visit(object, number, from, step);
            } else {
                Optional.ofNullable(classes.withId(object)).ifPresent(type -> followClass(type, from, step));
            }
        }
    }

    /** The statics of a class that several loaders have may be one of many that have leaked, so they stay under its holder. */
    private void followClass(DumpClass type, Node from, Step step) {
        Node node = tree.child(
                from,
                from.type.collection() && step.untyped() ? tree.element : step,
                tree.classType("java.lang.Class", false, null, false));
        node.count++;
        reach(type.loader, node, tree.step("java.lang.Class.classLoader", false));
        boolean asRoots = !isRepeated(type) && node.state == Holder.State.REACHABLE && !node.soft;
        followStatics(type, asRoots ? tree.top(node.state) : node);
        followConstants(type, node, tree.step("its constants", false));
    }

    void followStatics(DumpClass type, Node from) {
        for (DumpClass.Static field : type.statics) {
            if (!field.name().startsWith("<")) {
                Step step = tree.step(type.name + "." + field.name(), false);
                DumpClass value = classOf(field.object());
                if (value != null && classes.extendsClass(value, "java.lang.ThreadLocal")) {
                    threadLocals.putIfAbsent(field.object(), step);
                    tree.noteThreadLocal(step);
                }
                reach(field.object(), from, step);
            }
        }
    }

    /** The JVM lists what it keeps for a class among its statics, with names in angle brackets. */
    void followConstants(DumpClass type, Node from, Step step) {
        type.statics.stream()
                .filter(field -> field.name().startsWith("<"))
                .forEach(field -> reach(field.object(), from, step));
    }

    private Layout layout(int index) {
        Layout layout = layouts[index];
        if (layout == null) {
            DumpClass type = classes.get(index);
            BitSet references = classes.referenceSlots(type);
            layout = new Layout(
                    type,
                    Shapes.of(classes.viewOf(type), tree, type.asJavaClass()),
                    classes.instanceSize(type),
                    references);
            layouts[index] = layout;
        }
        return layout;
    }

    private void visit(long object, int number, Node from, Step step) {
        Numbers.Cursor cursor = graph.read(number);
        Layout layout = layout((int) cursor.next());
        Shape shape = layout.shape;
        long length = layout.type.isArray() ? cursor.next() : 0;
        long size = layout.type.isArray() ? classes.arraySize(layout.type, length) : layout.size;
        Node node = placement.of(object, from, step, shape, size);
        node.visits++;
        node.heap += size;
        if (node.state == Holder.State.REACHABLE) {
            shape.count++;
            shape.bytes += size;
        }
        if (!shape.seen) {
            shape.seen = true;
            reach(layout.type.id, node, placement.toClass);
        }
        if (shape.kind == Shape.Kind.OBJECT_ARRAY) {
            node.visits += length;
            for (long i = 0; i < length; i++) {
                reach(cursor.nextReference(object), node, tree.element);
            }
        } else if (!layout.type.isArray()) {
            followFields(object, layout, cursor, node);
        }
    }

    /** Follows the fields of an object that is a root. */
    void followFields(long object, Node node) {
        Numbers.Cursor cursor = graph.read(graph.numberOf(object));
        Layout layout = layout((int) cursor.next());
        if (!layout.type.isArray()) {
            followFields(object, layout, cursor, node);
        }
    }

    private void followFields(long object, Layout layout, Numbers.Cursor cursor, Node node) {
        // A field's offset is its index here, and 0 stands for no field.
        long[] values = new long[layout.type.kept() + 1];
        for (int i = 0; i < layout.type.kept(); i++) {
            values[i + 1] = layout.references.get(i) ? cursor.nextReference(object) : cursor.next();
        }
        Shape shape = layout.shape;
        Shape.Slice slice = shape.slice;
        // A pool reuses its buffer objects, and leaves their old addresses in them meanwhile.
        boolean lent = slice != null
                && (slice.source() == 0 || values[slice.source()] != 0)
                && buffers.claim(values[slice.address()], values[slice.length()], node);
        Step named = shape.kind == Shape.Kind.THREAD_LOCAL_ENTRY && node.parent != null
                ? threadLocals.get(values[shape.special])
                : null;
        for (int i = 0; i < shape.references.length; i++) {
            long target = values[shape.references[i]];
            if (target != 0 && (lent || shape.kind == Shape.Kind.CLEANER)) {
                late.add(target, PathTree.tag(node, shape.steps[i]));
            } else if (named != null && shape.steps[i].untyped()) {
                // The field that has the ThreadLocal says more than the thread's map does.
                reach(target, Objects.requireNonNull(node.parent), named);
            } else {
                reach(target, node, shape.steps[i]);
            }
        }
        for (int offset : shape.links) {
            if (values[offset] != 0 && !isMarked(values[offset])) {
                late.add(values[offset], cleanerLink);
            }
        }
        long referent = values[shape.special];
        if (referent != 0 && !isMarked(referent)) {
            boolean waitsForFinalizer = shape.enqueued != 0 && values[shape.enqueued] != 0;
            if (waitsForFinalizer) {
                late.add(
                        referent,
                        PathTree.tag(tree.top(Holder.State.REACHABLE), tree.step(Holder.FINALIZER_QUEUE, false)));
            } else {
                (shape.kind == Shape.Kind.SOFT ? softReferents : weakReferents)
                        .add(referent, PathTree.tag(node, tree.softly));
            }
        }
    }

    Stream<Shape> shapes() {
        return Stream.of(layouts).filter(Objects::nonNull).map(Layout::shape);
    }
}
