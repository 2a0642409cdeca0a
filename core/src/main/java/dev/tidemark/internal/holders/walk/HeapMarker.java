package dev.tidemark.internal.holders.walk;

import dev.tidemark.internal.holders.Holder;
import dev.tidemark.internal.image.AddressSet;
import dev.tidemark.internal.image.PageCache;
import dev.tidemark.internal.runtime.hotspot.heap.JavaClass;
import dev.tidemark.internal.runtime.hotspot.heap.JavaHeap;
import dev.tidemark.internal.runtime.hotspot.heap.StackChunks;
import dev.tidemark.internal.runtime.hotspot.heap.ThreadTasks;
import dev.tidemark.internal.runtime.hotspot.heap.WaitingThreads;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** Follows references, and counts each object at the node of the first path that reaches it. */
final class HeapMarker {
    static final String LOCAL = "a local variable";

    /** Once a node has this many objects, the length of their paths no longer matters. */
    private static final int MANY = 4096;

    private static final int MAX_NESTING = 6;

    private final JavaHeap heap;
    private final PageCache memory;
    private final PathTree tree;
    private final Shapes shapes;
    private final Sharing sharing;
    private final NativeMarker natives;
    private final Monitor monitor;
    private final Statics statics;
    private final StackChunks chunks;
    private final WaitingThreads waiting;
    private final SampledObjects sampled;
    private final Rechecks rechecks;
    private final ByteArrays byteArrays = new ByteArrays();
    private final AddressSet marked;
    private final Worklist work;

    private final ObjectSizes sizes;
    private final LongArrays arrays;
    private final PutOff putOff;
    private final Placement placement;
    private final Step local;
    private final Step ofString;

    private final List<Counted> large = new ArrayList<>();
    private int nesting;
    private long bytes;
    private long bad;
    private long stale;
    private long chunksSeen;

    private record Counted(long object, long size, Shape shape, Node node) {}

    HeapMarker(
            JavaHeap heap,
            PathTree tree,
            Sharing sharing,
            NativeMarker natives,
            Statics statics,
            Monitor monitor,
            SampledObjects sampled) {
        this.sampled = sampled;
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
        this.waiting = new WaitingThreads(heap, chunks);
        this.marked = new AddressSet(heap.spacingBits());
        this.sizes = new ObjectSizes(heap, chunks, monitor);
        this.arrays = new LongArrays(heap, tree, natives, monitor, work);
        this.putOff = new PutOff(heap, tree, shapes, statics);
        this.ofString = tree.step("java.lang.String.value", false);
        this.placement = new Placement(tree, sharing);
        this.local = tree.step(LOCAL, false);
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

    /** The same, without reading the object to see whether it has moved. */
    boolean isMarkedHere(long object) {
        return marked.contains(object);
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
            // Its first path may still be queued, so where order is kept this one waits behind it, negated.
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
                    putOff.late.add(object, PathTree.tag(from, step));
                } else {
                    reach(object, from, step);
                }
            }
        });
    }

    /** Garbage, and so a dead local variable, may point to what the collector has reused. That says nothing of the walk. */
    void countBad(Node from) {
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
            } else if (!arrays.advance(this)) {
                return;
            }
        }
    }

    /** Counts an object that has been marked, and follows it. */
    void visit(long object, Node from, Step step) {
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
        long size = shape == null ? 0 : sizes.of(object, shape);
        if (shape == null || size == 0) {
            // A dead word of a stack can point at bytes that only start like an object.
            if (!step.name().startsWith(LOCAL)) {
                countBad(from);
            }
            return;
        }
        Node node = placement.of(object, from, step, shape, size);
        node.visits++;
        node.heap += size;
        sampled.visited(object, node);
        bytes += size;
        if (node.state == Holder.State.REACHABLE) {
            shape.count++;
            shape.bytes += size;
            if (size > ObjectSizes.LARGEST_PLAIN) {
                large.add(new Counted(object, size, shape, node));
            }
        }
        if (!shape.seen) {
            shape.seen = true;
            if (!statics.isRoot(shape.javaClass) && !(shape.javaClass.isArray() && shape.type.origin() == Origin.JDK)) {
                reach(heap.mirror(shape.javaClass), node, placement.toClass);
            }
        }
        follow(object, shape, node, step);
    }

    private void follow(long object, Shape shape, Node node, Step step) {
        switch (shape.kind) {
            case PLAIN -> {
                rechecks.visited(object, shape, node);
                followFields(object, shape, node);
            }
            case OBJECT_ARRAY, LONG_ARRAY -> arrays.follow(object, shape.javaClass, node, this);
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
            case SOFT, WEAK, THREAD_LOCAL_ENTRY -> putOff.followReference(object, shape, node, this);
            case CLEANER -> putOff.followCleaner(object, shape, node, step, this);
        }
    }

    /** A live platform thread is a root, so that what it holds is not counted for whoever has a reference to it. */
    private void followThread(long thread, Shape shape, Node node) {
        if (Long.bitCount(node.count) == 1) {
            JavaClass type = ThreadTasks.of(heap, thread);
            node.task = type == null ? node.task : type.name();
        }
        if (node.state == Holder.State.REACHABLE && shape.type.name().equals("java.lang.VirtualThread")) {
            waiting.add(thread, shape.javaClass);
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

    void followFields(long object, Shape shape, Node node) {
        Shape.Slice slice = shape.slice;
        // A pool's buffer leads to the whole pool, and may have been given back since its holder was read.
        boolean lent = slice != null && (claimSlice(object, slice, node) || slice.source() != 0);
        for (int offset : shape.longs) {
            if (slice == null || offset != slice.address()) {
                long word = memory.word(object + offset);
                if (natives.mayBeAddress(word) && shape.type.name().equals("java.lang.Long")) {
                    putOff.boxedAddresses.add(word, node.id);
                } else {
                    natives.claim(word, node);
                }
            }
        }
        for (int i = 0; i < shape.references.length; i++) {
            long reference = heap.reference(object + shape.references[i]);
            if (reference == object) {
                rechecks.metSelfLink();
            } else if (!lent) {
                reach(reference, node, shape.steps[i]);
            } else if (reference != 0 && !isMarked(reference)) {
                putOff.late.add(reference, PathTree.tag(node, shape.steps[i]));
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
        Node owner = length == 0 && node.parent != null && node.depth > 1 && !node.parent.type.collection()
                ? node.parent
                : node;
        return !returned && natives.claimSlice(address, length, owner);
    }

    /** Takes back the large arrays that have other objects within them. In a damaged heap, their lengths are noise. */
    void dropOverlapping() {
        for (Counted array : large) {
            long next = marked.ceiling(array.object + (1L << heap.spacingBits()), array.size);
            if (next != 0 && next + (1L << heap.spacingBits()) <= array.object + array.size) {
                array.node.heap -= array.size;
                array.shape.bytes -= array.size;
                bytes -= array.size;
            }
        }
    }

    SampledBuffers buffers() {
        return sampled.buffers();
    }

    WaitingThreads waiting() {
        return waiting;
    }

    PutOff putOff() {
        return putOff;
    }

    ByteArrays byteArrays() {
        return byteArrays;
    }

    /** Whether the program changed a queue faster than the walk could follow it. */
    boolean outrun() {
        return rechecks.outrun();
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
        return marked.footprint() + work.footprint() + arrays.footprint() + byteArrays.footprint() + putOff.footprint();
    }
}
