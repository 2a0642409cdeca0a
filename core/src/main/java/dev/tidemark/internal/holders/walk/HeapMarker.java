package dev.tidemark.internal.holders.walk;

import static dev.tidemark.internal.base.Sizes.KIB;
import static dev.tidemark.internal.base.Sizes.MIB;

import dev.tidemark.internal.holders.Holder;
import dev.tidemark.internal.image.AddressMap;
import dev.tidemark.internal.image.AddressSet;
import dev.tidemark.internal.image.PageCache;
import dev.tidemark.internal.runtime.hotspot.heap.JavaClass;
import dev.tidemark.internal.runtime.hotspot.heap.JavaHeap;
import dev.tidemark.internal.runtime.hotspot.heap.StackChunks;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/** Follows references, and counts each object at the node of the first path that reaches it. */
final class HeapMarker {
    static final String LOCAL = "a local variable";

    /** Once a node has this many objects, the length of their paths no longer matters. */
    private static final int MANY = 4096;

    private static final int ELEMENTS_AT_ONCE = 4096;
    /** With this many objects wanted in a MiB, most of its pages are. */
    private static final int DENSE = 200;

    private static final int MAX_NESTING = 6;
    private static final long LARGE_VALUE = 16 * KIB;
    private static final long LARGEST_CLASS = MIB;
    private static final String VIRTUAL_THREAD = "java.lang.VirtualThread";

    private final JavaHeap heap;
    private final PageCache memory;
    private final PathTree tree;
    private final Shapes shapes;
    private final Sharing sharing;
    private final NativeMarker natives;
    private final Monitor monitor;
    private final Statics statics;
    private final StackChunks chunks;
private final Rechecks rechecks;
private final ByteArrays byteArrays = new ByteArrays();
    private final AddressSet marked;
    private final Worklist work;

    private final long mostWaiting;
    private final Step toClass;
    private final Step local;
private final Step ofString;

    /** Long arrays wait here until there is nothing else to do. */
    private final Deque<ArrayRest> arrays = new ArrayDeque<>();

    /**
     * The elements of the long arrays of one node, as a bitmap. A queue of them could be as large as the arrays, and their order in an
     * array is seldom that of their addresses.
     */
    private final AddressSet elements;

    private Node ofElements;

    /** References that are followed only when no root has a better path: from a buffer to its pool, or between cleaners. */
    final EntryQueue late = new EntryQueue();

    /** A boxed address is often only the key by which a library finds the object that owns the block, which may be dead. */
    final EntryQueue boxedAddresses = new EntryQueue();

    final EntryQueue softReferents = new EntryQueue();
    final EntryQueue weakReferents = new EntryQueue();
    /** The cleaners whose referents were not known to be alive when they were met. */
    final EntryQueue cleaners = new EntryQueue();

    private final long cleanerLink;
    private int nesting;
    private long bytes;
    private long bad;
    private long stale;
    private long chunksSeen;

    private record ArrayRest(long array, JavaClass type, Node node, int from) {}

    HeapMarker(JavaHeap heap, PathTree tree, Sharing sharing, NativeMarker natives, Statics statics, Monitor monitor) {
        this.heap = heap;
        this.memory = heap.memory();
        this.work = new Worklist(memory::prefetch);
        this.tree = tree;
        this.shapes = new Shapes(heap.classes(), tree);
        this.sharing = sharing;
        this.natives = natives;
        this.monitor = monitor;
        this.statics = statics;
this.rechecks = new Rechecks(heap, tree, monitor.isRunning());
        this.chunks = new StackChunks(heap);
        this.marked = new AddressSet(heap.spacingBits());
        this.mostWaiting = 1_500_000 + monitor.heapUsed() / 1024;
        this.elements = new AddressSet(3);
        this.ofElements = tree.top(Holder.State.REACHABLE);
        this.ofString = tree.step("java.lang.String.value", false);
this.toClass = tree.step("its class", false);
        this.local = tree.step(LOCAL, false);
        Node registry = tree.child(
                tree.top(Holder.State.REACHABLE),
                tree.step("cleaners and finalizers", false),
                tree.classType("the JVM's lists", true, null));
        this.cleanerLink = PathTree.tag(registry, tree.element);
    }

    /** Keeps every path from an object that is a root itself, and is visited as one. Returns false if a path has it already. */
    boolean reserve(long object) {
        return heap.contains(object) && marked.add(object);
    }

    void visitReserved(long object, Node from, Step step) {
        work.add(object, PathTree.tag(from, step), false);
    }

    boolean isMarked(long object) {
        return heap.contains(object) && (marked.contains(object) || marked.contains(heap.forwardee(object)));
    }

    void reach(long object, Node from, Step step) {
        if (object == 0) {
            return;
        } else if (object == JavaHeap.STALE) {
            stale++;
        } else if (!heap.contains(object)) {
            countBad(from);
        } else if (marked.add(object)) {
            if (from.visits > MANY && nesting < MAX_NESTING && memory.has(object)) {
                // Most objects lie next to the one that holds them, and need not wait in a queue.
                nesting++;
                visit(object, from, step);
                nesting--;
            } else {
                work.add(object, PathTree.tag(from, step), from.visits > MANY);
            }
        } else if (from.visits > MANY || !work.addInOrder(-object, PathTree.tag(from, step))) {
            // Its first path may still be in the queue, so where order is kept this one waits behind it, with a minus
            // sign.
            sharing.reachedAgain(object, from, step);
        }
    }

    /** Reaches a word of a stack if it is, to all appearances, a reference to an object that is not dead. */
    void reachIfObject(long word, Node from, Step step) {
        heap.readings(word, candidate -> {
            if (marked.contains(candidate) && from.visits > MANY) {
                return;
            }
            long object = heap.forwardee(candidate);
            if (heap.contains(object) && heap.classOf(object) != null && !monitor.isFree(object)) {
                if (heap.isNativeAddress(word)) {
                    late.add(object, PathTree.tag(from, step));
                } else {
                    reach(object, from, step);
                }
            }
        });
    }

    /** Garbage, and so a dead local variable, may point to what the collector has reused. That says nothing of the walk. */
    private void countBad(Node from) {
        Node above = from;
        while (above != null && !above.step.name().startsWith(LOCAL)) {
            above = above.parent;
        }
        bad += above == null && from.state == Holder.State.REACHABLE ? 1 : 0;
    }

    /** Visits all that has been reached, and all that it leads to. */
    void drain() {
        drainQueued();
        rechecks.run(this, shapes, monitor);
    }

    void visitAtOnce(long object, Node from, Step step) {
        if (reserve(object)) {
            visit(object, from, step);
            drainQueued();
        }
    }

    private void drainQueued() {
        while (monitor.goesOnAfter(4)) {
            if (work.next()) {
                if (work.address() < 0) {
                    sharing.reachedAgain(-work.address(), tree.nodeOf(work.tag()), tree.stepOf(work.tag()));
                } else {
                    visit(work.address(), tree.nodeOf(work.tag()), tree.stepOf(work.tag()));
                }
            } else if (!elements.isEmpty()) {
                visitElements();
            } else if (arrays.isEmpty()) {
                return;
            } else {
                ofElements = arrays.element().node;
                while (!arrays.isEmpty() && arrays.element().node.equals(ofElements) && monitor.goesOnAfterMuch()) {
                    resume(arrays.pop());
                }
            }
        }
    }

    /** What the elements lead to elsewhere in the heap waits as long as there is room, so that it is read in one sweep too. */
    private void visitElements() {
        while (!elements.isEmpty() && work.size() < mostWaiting && monitor.goesOnAfterMuch()) {
            long[] next = elements.takeLowest();
            if (next.length >= DENSE) {
                memory.prefetch(next[0] & -AddressMap.SEGMENT);
            }
            for (int i = 0; i < next.length && monitor.goesOn(); i++) {
                visit(next[i], ofElements, tree.element);
            }
            while (monitor.goesOn() && work.nextIn(next[0] & -AddressMap.SEGMENT)) {
                visit(work.address(), tree.nodeOf(work.tag()), tree.stepOf(work.tag()));
            }
        }
    }

    private void visit(long object, Node from, Step step) {
        long moved = heap.forwardee(object);
        if (moved != object) {
            reach(moved, from, step);
            return;
        }
        JavaClass type = heap.classOf(object);
        if (type == null) {
            // The object may be younger than our copy of its page.
            memory.forget(object);
            type = heap.classOf(object);
        }
        Shape shape = type == null ? null : shapes.of(type);
        long size = shape == null ? 0 : size(object, shape);
        if (shape == null || size <= 0 || (size > LARGEST_CLASS && !monitor.fits(object, size))) {
            countBad(from);
            return;
        }
        Node node = place(object, from, step, shape, size);
        node.visits++;
        node.heap += size;
        bytes += size;
        if (node.state == Holder.State.REACHABLE) {
            shape.count++;
            shape.bytes += size;
        }
        if (!shape.seen) {
            shape.seen = true;
            if (!statics.isRoot(shape.javaClass) && !(shape.javaClass.isArray() && shape.type.origin() == Origin.JDK)) {
                reach(heap.mirror(shape.javaClass), node, toClass);
            }
        }
        follow(object, shape, node, step);
    }

    private long size(long object, Shape shape) {
        JavaClass type = shape.javaClass;
        if (type.isArray()) {
            int length = heap.length(object);
            return length < 0 || (length > ELEMENTS_AT_ONCE && type.isObjectArray() && endsInNoise(object, type, length)) ? 0 : heap.arraySize(type, length);
        } else if (shape.kind == Shape.Kind.STACK_CHUNK) {
            // After its frames, a chunk has a bit for each place where a reference could be.
            long frames = 8L * chunks.words(object, type);
            return heap.aligned(type.instanceSize() + frames + frames / heap.referenceSize() / 8);
        }
        return shape.kind == Shape.Kind.CLASS ? heap.mirrorSize(object) : type.instanceSize();
    }

    /** An array whose length was overwritten reaches into its neighbours, whose headers are no references. */
    private boolean endsInNoise(long array, JavaClass type, int length) {
        return LongStream.range(length - 64L, length)
                        .map(i -> heap.reference(array + type.headerSize() + (i << type.elementShift())))
                        .filter(element -> element != 0 && element != JavaHeap.STALE && (!heap.contains(element) || heap.classOf(heap.forwardee(element)) == null))
                        .count()
                > 4 && !monitor.disturbed();
    }

    /** The parts of a collection and small values count at the node that has them. Anything else has a node of its own. */
    private Node place(long object, Node from, Step step, Shape shape, long size) {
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

    private void follow(long object, Shape shape, Node node, Step step) {
        switch (shape.kind) {
            case PLAIN -> {
rechecks.visited(object, shape, node);
followFields(object, shape, node);
}
            case OBJECT_ARRAY, LONG_ARRAY -> {
                if (work.size() < mostWaiting || heap.length(object) < 64) {
                    followElements(object, shape.javaClass, node, 0, false);
                } else {
                    arrays.push(new ArrayRest(object, shape.javaClass, node, 0));
                }
            }
            case OTHER_ARRAY -> {
 if (shape.javaClass.elementShift() == 0 && step.id() != ofString.id()) {
 byteArrays.add(object, heap.length(object), node);
 }
}
            case CLASS -> {
                followFields(object, shape, node);
                statics.followUnlessRoot(object, node, this::reach);
            }
            case THREAD -> followThread(object, shape, node);
            case STACK_CHUNK -> {
                chunksSeen++;
                followFields(object, shape, node);
                chunks.frames(object, shape.javaClass, word -> {
                    reachIfObject(word, node, local);
                    natives.noteWord(word, node);
                });
            }
            case SOFT, WEAK, THREAD_LOCAL_ENTRY -> followReference(object, shape, node);
            case CLEANER -> followCleaner(object, shape, node, step);
        }
    }

    /** A live platform thread is a root, so that what it holds is not counted for whoever has a reference to it. */
    private void followThread(long thread, Shape shape, Node node) {
        if (Long.bitCount(node.count) == 1) {
            long task = shape.type.name().equals(VIRTUAL_THREAD)
                    ? heap.field(heap.field(heap.field(thread, "cont"), "target"), "val$task")
                    : Math.max(heap.field(thread, "target"), heap.field(heap.field(thread, "holder"), "task"));
            JavaClass type = task == 0 ? null : heap.classOf(task);
            node.task = type == null ? node.task : type.name();
        }
        if (memory.word(thread + shape.special) == 0) {
            followFields(thread, shape, node);
        }
    }

    /** Follows the fields of an object that is a root. */
    void followFields(long object, Node node) {
        JavaClass type = heap.contains(object) ? heap.classOf(object) : null;
        if (type != null) {
            followFields(object, shapes.of(type), node);
        }
    }

    private void followFields(long object, Shape shape, Node node) {
        Shape.Slice slice = shape.slice;
        boolean lent = slice != null && claimSlice(object, slice, node);
        for (int offset : shape.longs) {
            if (slice == null || offset != slice.address()) {
                long word = memory.word(object + offset);
                if (natives.mayBeAddress(word) && shape.type.name().equals("java.lang.Long")) {
                    boxedAddresses.add(word, node.id);
                } else {
                    natives.claim(word, node);
                }
            }
        }
        for (int i = 0; i < shape.references.length; i++) {
            long reference = heap.reference(object + shape.references[i]);
            if (reference == object) {
 rechecks.metSelfLink();
} else if (!lent) { reach(reference, node, shape.steps[i]);
            } else if (reference != 0 && !isMarked(reference)) {
                late.add(reference, PathTree.tag(node, shape.steps[i]));
            }
        }
    }

    /** Returns true if the object stands for only a part of a block, as a buffer from a pool does. */
    private boolean claimSlice(long object, Shape.Slice slice, Node node) {
        long address = memory.word(object + slice.address());
        long length = slice.longLength() ? memory.word(object + slice.length()) : memory.int32(object + slice.length());
        // A pool reuses its buffer objects, and leaves their old addresses in them meanwhile.
        boolean returned = slice.source() != 0 && heap.reference(object + slice.source()) == 0;
        // A buffer of no length is a handle that native code made, so the memory is that of whatever has the handle.
        Node owner = length == 0 && node.parent != null && node.depth > 1 && !node.parent.type.collection() ? node.parent : node;
        return !returned && natives.claimSlice(address, length, owner);
    }

    private void resume(ArrayRest rest) {
        long array = heap.forwardee(rest.array);
        if (heap.contains(array) && rest.type.equals(heap.classOf(array))) {
            followElements(array, rest.type, rest.node, rest.from, true);
        } else {
            countBad(rest.node);
        }
    }

    private void followElements(long array, JavaClass type, Node node, int from, boolean resumed) {
        int length = heap.length(array);
        int end = (int) Math.min(length, (long) from + ELEMENTS_AT_ONCE);
        long first = array + type.headerSize();
        if (type.isObjectArray()) {
            node.visits += from == 0 ? length / 2 : 0;
            for (long i = from; i < end; i++) {
                long element = heap.reference(first + (i << type.elementShift()));
                if (resumed && heap.contains(element) && marked.add(element)) {
                    elements.add(element);
                } else {
                    reach(element, node, tree.element);
                }
            }
        } else {
            for (long i = from; i < end; i++) {
                natives.claim(memory.word(first + 8 * i), node);
            }
        }
        if (end < length) {
            arrays.push(new ArrayRest(array, type, node, end));
        }
    }

    private void followReference(long reference, Shape shape, Node node) {
        long referent = heap.reference(reference + shape.special);
        Step named = shape.kind == Shape.Kind.THREAD_LOCAL_ENTRY ? statics.threadLocal(referent) : null;
        if (named != null && node.parent != null) {
            // The field that has the ThreadLocal says more than the thread's map does.
            for (int i = 0; i < shape.references.length; i++) {
                boolean value = shape.steps[i].untyped();
                reach(
                        heap.reference(reference + shape.references[i]),
                        value ? node.parent : node,
                        value ? named : shape.steps[i]);
            }
        } else {
            followFields(reference, shape, node);
        }
        if (referent != 0 && !marked.contains(referent)) {
            (shape.kind == Shape.Kind.SOFT ? softReferents : weakReferents)
                    .add(referent, PathTree.tag(node, tree.softly));
        }
    }

    /** What a cleaner holds is alive only if its referent is. That is certain at once if the referent itself has it in a field. */
    private void followCleaner(long cleaner, Shape shape, Node node, Step step) {
        for (int offset : shape.links) {
            long next = heap.reference(cleaner + offset);
            if (next != 0 && !marked.contains(next)) {
                late.add(next, cleanerLink);
            }
        }
        if (!step.untyped() && node.depth > 1 && isMarked(heap.reference(cleaner + shape.special))) {
            followFields(cleaner, shape, node);
        } else {
            cleaners.add(cleaner, PathTree.tag(node, step));
        }
    }

    /** Whether a cleaner is a finalizer that waits only for its thread. No collection frees its referent before that has run it. */
    boolean waitsForFinalizerThread(long cleaner) {
        JavaClass type = heap.classOf(cleaner);
        return type != null && shapes.of(type).enqueued != 0 && heap.reference(cleaner + shapes.of(type).enqueued) != 0;
    }

    ByteArrays byteArrays() {
        return byteArrays;
    }

    /** Whether the program changed a queue faster than the walk could follow it. */
    boolean outrun() {
        return rechecks.outrun();
    }

    /** The referent of a cleaner, or 0. */
    long referent(long cleaner) {
        JavaClass type = heap.classOf(cleaner);
        return type == null ? 0 : heap.reference(cleaner + shapes.of(type).special);
    }

    Stream<Shape> shapes() {
        return shapes.all();
    }

    /** The bytes of all objects so far, garbage included. */
    long bytes() {
        return bytes;
    }

    /** The references that led to no object. Virtual threads share their nodes, so what their dead variables lead to is allowed for. */
    long bad() {
        return Math.max(0, bad - chunksSeen / 20);
    }

    /** The references that ZGC has not brought up to date. Dead objects keep such references for good. */
    long stale() {
        return stale;
    }

    long footprint() {
        return marked.footprint() + byteArrays.footprint() + boxedAddresses.footprint() + elements.footprint()
                + work.footprint()
                + late.footprint()
                + softReferents.footprint()
                + weakReferents.footprint()
                + cleaners.footprint();
    }
}
