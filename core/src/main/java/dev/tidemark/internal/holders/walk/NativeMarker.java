package dev.tidemark.internal.holders.walk;

import static dev.tidemark.internal.base.Sizes.KIB;

import dev.tidemark.internal.allocator.BlockIndex;
import dev.tidemark.internal.holders.Holder;
import dev.tidemark.internal.image.AddressMap;
import dev.tidemark.internal.image.AddressSet;
import dev.tidemark.internal.image.PageCache;
import dev.tidemark.internal.image.Pages;
import java.util.List;
import java.util.Objects;
import java.util.Optional;

/**
 * Follows addresses into blocks and mappings, and from one to the next. Any word may be an address, and a block often has stale
 * ones from its last use. So a block goes to a Java object that points at it, else to the nearest root by addresses of blocks' starts,
 * and only then to an address within it.
 */
final class NativeMarker {
    private static final int MANY = 4096;
    /** A number below this is more likely a count than an address within a block. */
    private static final long LOW_ADDRESSES = 1L << 32;
    /** A buffer that is aligned leaves this much of its own block unused. */
    private static final long ALIGNMENT_SLACK = 8 * KIB;
    /** No two blocks start within this many low bits of an address. */
    static final int SPACING_BITS = 5;

    private final PageCache memory;
    private final NativeMemory ranges;
    private final BlockIndex blocks;
    private final PathTree tree;
    private final NativeTypes types;
    private final Monitor monitor;
    private final AddressSet marked = new AddressSet(SPACING_BITS);
    private final AddressSet noted = new AddressSet(SPACING_BITS);
    private final Worklist work = new Worklist();
    private final EntryQueue ofGarbage = new EntryQueue();
    private final EntryQueue pointedInto = new EntryQueue();
    private boolean ofGarbageWaits = true;
 private long bytes;

    /** Is given each block that a word points at or into. */
    interface Found {
        void block(long start, boolean exact);
    }

    NativeMarker(PageCache memory, WalkInput input, PathTree tree, Monitor monitor) {
        this.memory = memory;
        this.ranges = new NativeMemory(input);
        this.blocks = Objects.requireNonNullElseGet(input.blocks(), BlockIndex::new);
        this.tree = tree;
        this.types = new NativeTypes(input.structs().reader());
        this.monitor = monitor;
    }

    boolean mayBeAddress(long word) {
        return ranges.mayBeAddress(word);
    }

    /** Gives a node the block or mapping that a number in one of its objects points at, if there is one and nobody has it yet. */
    void claim(long word, Node node) {
        if (ranges.mayBeAddress(word)) {
            LargeRange range = ranges.largeAt(word);
            long start = range != null ? range.start : blocks.smallAt(word);
            if (start != 0 && (start == word || word >= LOW_ADDRESSES)) {
                if (range != null) {
                    range.own(word, node);
                }
                take(start, node);
            }
        }
    }

    /** Returns true if the address and the length are those of a part of a large block or a mapping. */
    boolean claimSlice(long address, long length, Node node) {
        LargeRange range = ranges.mayBeAddress(address) ? ranges.largeAt(address) : null;
        boolean part = range != null
                && length > 0
                && length <= range.end - address
                && (length < range.end - range.start - ALIGNMENT_SLACK || range.kind == LargeRange.Kind.UNKNOWN_BLOCKS);
        if (range != null && part) {
            range.slice(address, length, node);
            take(range.start, node);
        } else {
            claim(address, node);
        }
        return part;
    }

    /** Marks a block or a mapping by its start, and queues it. */
    void take(long start, Node node) {
        if (marked.add(start)) {
            if (node.state == Holder.State.AWAITING_GC && ofGarbageWaits) {
                ofGarbage.add(start, node.id);
            } else {
                work.add(start, node.id, node.visits > MANY);
            }
        }
    }

    

    boolean isMarked(long start) {
        return marked.contains(start);
    }

    /** Keeps a block from being counted. */
    void discard(long start) {
        marked.add(start);
    }

    /** Follows what the Java objects have claimed, and then the native roots. */
    void walk(List<Long> registers) {
        Node top = tree.top(Holder.State.NATIVE);
        // A library's variables keep what they point at themselves. What that leads to is followed after what Java objects hold.
        EntryQueue ofLibraries = new EntryQueue();
        ranges.variables().forEach((name, variables) -> {
            Node root = root(top, name);
            variables.forEach(range -> scan(range.start(), range.end(), (start, exact) -> {
                if (!exact) {
                    note(start, root);
                } else if (name.equals(NativeMemory.JVM)) {
                    take(start, root);
                } else if (marked.add(start)) {
                    ofLibraries.add(start, root.id);
                }
            }));
        });
        drain();
        followAll(ofLibraries);
        ofGarbageWaits = false;
        followAll(ofGarbage);
        // The unused part of a stack has the addresses of blocks that were lost long ago, so stacks come last.
        Node stacks = root(top, "threads' stacks and thread-local variables");
        ranges.stacks().forEach(range -> scan(range.start(), range.end(), (start, exact) -> take(start, stacks)));
        registers.forEach(word -> find(word, (start, exact) -> take(start, stacks)));
        drain();
        Node unknown = root(top, "mappings with no known holder");
        ranges.large().stream().filter(range -> range.kind != LargeRange.Kind.BLOCK).forEach(range -> take(range.start, unknown));
        drain();
    }

    private Node root(Node top, String name) {
        Node root = tree.child(top, tree.step(name, false), tree.type(Rows.BLOCKS));
        root.count = 1;
        return root;
    }

    private void followAll(EntryQueue queue) {
        while (queue.next()) {
            work.add(queue.address(), queue.tag(), false);
        }
        drain();
    }

    private void note(long start, Node node) {
        if (!marked.contains(start) && noted.add(start)) {
            pointedInto.add(start, node.id);
        }
    }

    /** Visits all that has been taken. Once the walk has to end, it only counts it. */
    void drain() {
        while (work.size() + pointedInto.size() > 0) {
            while (work.next()) {
                visit(work.address(), tree.node((int) work.tag()));
            }
            while (pointedInto.next()) {
                take(pointedInto.address(), tree.node((int) pointedInto.tag()));
            }
        }
    }

    private void visit(long start, Node from) {
        LargeRange range = blocks.startsSmall(start) ? null : ranges.largeAt(start);
        boolean readable = range == null || range.kind == LargeRange.Kind.BLOCK || range.kind == LargeRange.Kind.ANONYMOUS;
        boolean goesOn = monitor.goesOn() && readable;
        Node node = goesOn ? place(start, from) : from;
        long size = range == null ? blocks.sizeOfSmall(start) : range.end - start;
        node.visits++;
        if (range == null) {
            node.addBlock(size);
        } else {
 range.ownIfUnclaimed(node);
        }
        bytes += range == null || range.kind == LargeRange.Kind.BLOCK ? size : 0;
        if (goesOn) {
            scan(start, start + size, (next, exact) -> {
                if (exact) {
                    take(next, node);
                } else {
                    note(next, node);
                }
            });
        }
    }

    /** What a Java object holds is named by its class, and anything else by its C++ type if it has one. */
    private Node place(long start, Node from) {
        boolean ofJava = from.state == Holder.State.REACHABLE || from.state == Holder.State.AWAITING_GC;
        String type = ofJava ? null : typeOf(start).orElse(null);
        if (type == null) {
            return from;
        }
        Node node = tree.child(from, tree.element, tree.type(type));
        node.count++;
        return node;
    }

    Optional<String> typeOf(long start) {
        return memory.resident(start) ? types.of(memory.word(start)) : Optional.empty();
    }

    /** Finds the blocks that the resident words of a range point at. */
    void scan(long start, long end, Found found) {
        for (long at = start; at < end && (at == start || monitor.goesOnAfter(Pages.PAGE / 64)); ) {
            long pageEnd = Math.min(end, (at & -Pages.PAGE) + Pages.PAGE);
            for (at = memory.resident(at) ? at : pageEnd; at < pageEnd; at += Long.BYTES) {
                long word = memory.word(at);
                if (ranges.mayBeAddress(word & (AddressMap.END - 1))) {
                    find(word, found);
                }
            }
        }
    }

    /** Some libraries keep a tag in the highest bits of an address. */
    private void find(long word, Found found) {
        long address = word & (AddressMap.END - 1);
        if (blocks.startsSmall(address)) {
            found.block(address, address == word);
        } else {
            LargeRange range = ranges.largeAt(address);
            long start = range != null ? range.start : blocks.smallAt(address);
            if (start != 0) {
                found.block(start, start == word);
            }
        }
    }

    /** Gives each block of malloc's, reached or not, with its usable size. */
    void forEachBlock(BlockConsumer action) {
        blocks.forEachSmall(start -> action.accept(start, blocks.sizeOfSmall(start)));
        ranges.large().stream().filter(range -> range.kind == LargeRange.Kind.BLOCK).forEach(range -> action.accept(range.start, range.bytes));
    }

    /** Takes a block's start and its usable size. */
    interface BlockConsumer {
        void accept(long start, long size);
    }

    /** Gives the large ranges to their owners. Call it once, at the end. */
    void settle() {
        ranges.large().forEach(LargeRange::settle);
    }

    /** The bytes of the blocks that have been visited. */
    long bytes() {
        return bytes;
    }

    long footprint() {
        return blocks.footprint() + marked.footprint() + noted.footprint() + work.footprint() + ofGarbage.footprint() + pointedInto.footprint();
    }
}
