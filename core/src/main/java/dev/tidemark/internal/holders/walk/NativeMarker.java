package dev.tidemark.internal.holders.walk;

import static dev.tidemark.internal.base.Sizes.KIB;

import dev.tidemark.internal.allocator.BlockIndex;
import dev.tidemark.internal.holders.Holder;
import dev.tidemark.internal.image.AddressSet;
import dev.tidemark.internal.image.PageCache;
import dev.tidemark.internal.ledger.Claims;
import java.util.BitSet;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;

/** Follows addresses into blocks and mappings, and from one to the next. Any word may be an address. */
final class NativeMarker {
    static final int MANY = 4096;
    /** A number below this is more likely a count than an address within a block. It only keeps the block from being orphaned. */
    private static final long LOW_ADDRESSES = 1L << 32;

    /** A buffer that is aligned leaves this much of its own block unused. */
    private static final long ALIGNMENT_SLACK = 8 * KIB;

    private static final int TOPS_OF_A_NODE = 16;

    private final PageCache memory;
    private final NativeMemory ranges;
    private final BlockIndex blocks;
    private final PathTree tree;
    private final NativeTypes types;
    private final Monitor monitor;
    private final BlockScanner scanner;
    private final StaleAddresses stale;
    private final GrowingLists growingLists;
    private final ListLinks links;
    private final AddressSet marked;
    private final AddressSet noted;
    private final AddressSet notedOtherwise;
    /** The blocks that no orphan may take. */
    private final AddressSet spared;

    private final Worklist work;
    private final BitSet claimants = new BitSet();
    private final EntryQueue ofParts = new EntryQueue();
    private final EntryQueue ofGarbage = new EntryQueue();
    private final EntryQueue linked = new EntryQueue();
    private final EntryQueue pointedInto = new EntryQueue();
    private final EntryQueue pointedIntoLast = new EntryQueue();
    private final EntryQueue pointedIntoByOrphans = new EntryQueue();
    private final EntryQueue alone = new EntryQueue();

    /** The first few blocks of each node, which have the heads of its lists. */
    private final Map<Long, Node> tops = new LinkedHashMap<>();

    private boolean ofGarbageWaits = true;
    private long bytes;

    NativeMarker(PageCache memory, NativeMemory ranges, WalkInput input, PathTree tree, Monitor monitor) {
        this.memory = memory;
        this.ranges = ranges;
        this.blocks = Objects.requireNonNullElseGet(input.blocks(), BlockIndex::new);
        this.marked = new AddressSet(blocks.spacingBits());
        this.noted = new AddressSet(blocks.spacingBits());
        this.links = new ListLinks(blocks, marked);
        this.notedOtherwise = new AddressSet(blocks.spacingBits());
        this.spared = new AddressSet(blocks.spacingBits());
        this.work = new Worklist(memory::prefetch);
        this.tree = tree;
        this.types = new NativeTypes(input.structs().reader());
        this.monitor = monitor;
        this.scanner = new BlockScanner(memory, ranges, blocks, monitor);
        this.growingLists = new GrowingLists(scanner);
        this.stale = new StaleAddresses(memory, ranges, blocks, types);
    }

    BlockScanner scanner() {
        return scanner;
    }

    StaleAddresses stale() {
        return stale;
    }

    Map<Long, Node> tops() {
        return new LinkedHashMap<>(tops);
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
                takeForObject(start, node);
            } else if (start != 0) {
                note(
                        start,
                        tree.child(
                                tree.top(Holder.State.NATIVE),
                                tree.step(Holder.NUMBERS, false),
                                tree.type(Rows.BLOCKS)));
            }
        }
    }

    /** The same, but only for the very start of a block. */
    void claimStart(long word, Node node) {
        if (word >= LOW_ADDRESSES && ranges.mayBeAddress(word)) {
            scanner.find(word, (start, near) -> {
                if (start == word && !marked.contains(start)) {
                    claim(word, node);
                }
            });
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

    /** A statement points back to its connection, so what an object's parts have waits until the object's own has been followed. */
    private void takeForObject(long start, Node node) {
        claimants.set(node.id);
        Node parent = node.parent;
        if (parent == null || !claimants.get(parent.id) || node.state != Holder.State.REACHABLE) {
            take(start, node);
        } else if (marked.add(start)) {
            ofParts.add(start, node.id);
        }
    }

    /** Visits what the reachable objects have claimed. */
    void followClaimed() {
        followCertain();
        followCertain(ofParts);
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

    /** Marks and counts a block that is known to lead nowhere. */
    void takeUnread(long start, Node node) {
        if (marked.add(start)) {
            count(start, node);
        }
    }

    /** Gives the JVM the block of a thread's structure. What it leads to is doubtful, since its padding has stale addresses. */
    void takeThread(long address, Node jvm) {
        long start = ranges.mayBeAddress(address) ? blocks.smallAt(address) : 0;
        if (start != 0 && marked.add(start)) {
            scanner.scan(start, start + count(start, jvm), (next, near) -> {
                if (near) {
                    noteToFollow(next, jvm);
                } else {
                    note(next, jvm);
                }
            });
        }
    }

    boolean isMarked(long start) {
        return marked.contains(start);
    }

    /** Keeps a block from being counted. */
    void discard(long start) {
        marked.add(start);
    }

    /** Marks the blocks that a root's words certainly point at, and puts them in a queue of the caller's. */
    void reserveFrom(Claims.Range range, Node root, EntryQueue queue) {
        scanner.scan(range.start(), range.end(), (start, near) -> {
            if (!near) {
                note(start, root);
            } else if (!marked.contains(start) && stale.mayHold(root, start) && marked.add(start)) {
                queue.add(start, root.id);
            }
        });
    }

    /** The same, for the lists that have grown at their heads since the blocks were listed. */
    void reserveGrowingLists(Claims.Range range, Node root, EntryQueue queue) {
        growingLists.find(range, member -> {
            if (marked.add(member)) {
                queue.add(member, root.id);
            }
        });
    }

    /** Visits what has been taken, and what that certainly leads to. Once the walk has to end, it only counts it. */
    void followCertain() {
        while (work.next()) {
            visit(work.address(), tree.node((int) work.tag()));
        }
    }

    void followCertain(EntryQueue reserved) {
        while (reserved.next()) {
            work.add(reserved.address(), reserved.tag(), false);
        }
        followCertain();
    }

    /** What dead objects have claimed waits until now, so that it gets nothing which is also somebody else's. */
    void followGarbage() {
        ofGarbageWaits = false;
        followCertain(ofGarbage);
    }

    /** Follows the doubtful addresses that roots have led to. */
    void followDoubtful() {
        follow(pointedInto);
        while (pointedIntoLast.size() > 0) {
            follow(pointedIntoLast);
            follow(pointedInto);
        }
        while (alone.next()) {
            if (marked.add(alone.address())) {
                count(alone.address(), tree.node((int) alone.tag()));
            }
        }
    }

    /** Follows every address that the orphans so far have. */
    void followOrphans() {
        followCertain();
        follow(pointedIntoByOrphans);
    }

    private void follow(EntryQueue doubtful) {
        while (linked.size() + doubtful.size() > 0) {
            EntryQueue first = linked.size() > 0 ? linked : doubtful;
            while (first.next()) {
                takeFrom(tree.node((int) first.tag()), first.address());
            }
            followCertain();
        }
    }

    /** Keeps a doubtful address for later. The JVM has so many stale ones that those into larger blocks lead no further. */
    void note(long start, Node node) {
        if (marked.contains(start)) {
            return;
        } else if (node.isJvm() && !(blocks.startsSmall(start) && blocks.sizeOfSmall(start) <= ListLinks.JVM_MEMBER)) {
            noteAlone(start, node);
        } else if (node.state == Holder.State.ORPHANED) {
            if (notedOtherwise.add(start)) {
                pointedIntoByOrphans.add(start, node.id);
            }
        } else {
            noteToFollow(start, node);
        }
    }

    private void noteToFollow(long start, Node node) {
        if (marked.contains(start)) {
            return;
        } else if (hasManyStale(node)) {
            // These get only what the others leave.
            if (spared.add(start)) {
                pointedIntoLast.add(start, node.id);
            }
        } else if (noted.add(start)) {
            spare(start);
            pointedInto.add(start, node.id);
        }
    }

    /** The same, for an address on a thread's stack. A compiler has its scratch memory by the variables of its thread. */
    void noteFromStack(long start, Node stacks, Node jvm) {
        if (!marked.contains(start)
                && blocks.startsSmall(start)
                && stale.isArenaChunk(start, blocks.sizeOfSmall(start))) {
            noteToFollow(start, jvm);
        } else {
            note(start, stacks);
        }
    }

    /** Keeps a word of a stack as a doubtful address. */
    void noteWord(long word, Node node) {
        if (ranges.mayBeAddress(word)) {
            scanner.find(word, (start, near) -> note(start, node));
        }
    }

    /** Gives a node a block if nobody else takes it, and nothing that it leads to. */
    void noteAlone(long start, Node node) {
        if (!marked.contains(start) && notedOtherwise.add(start)) {
            alone.add(start, node.id);
        }
    }

    /** Keeps orphans from taking a block. */
    void spare(long start) {
        spared.add(start);
    }

    /** Whether some root may point at a block, or it was spared. */
    boolean mayBeHeld(long start) {
        return spared.contains(start) || notedOtherwise.contains(start);
    }

    private void takeFrom(Node node, long start) {
        if (!marked.contains(start)
                && (node.state == Holder.State.ORPHANED ? !spared.contains(start) : stale.mayHold(node, start))) {
            take(start, node);
        }
    }

    private void visit(long start, Node from) {
        LargeRange range = blocks.startsSmall(start) ? null : ranges.largeAt(start);
        boolean goesOn = monitor.goesOn()
                && (range == null || range.kind == LargeRange.Kind.BLOCK || range.kind == LargeRange.Kind.ANONYMOUS);
        Node node = goesOn ? place(start, from) : from;
        long size = count(start, node);
        if (node.visits <= TOPS_OF_A_NODE && range == null && tops.size() < MANY && !hasManyStale(node)) {
            tops.put(start, node);
        }
        if (goesOn) {
            boolean unwritten = node.state != Holder.State.ORPHANED && stale.startsAsIfFree(start);
            scanner.scan(
                    start,
                    start + (node.isJvm() && stale.isArenaChunk(start, size) ? Long.BYTES : size),
                    (next, near) -> {
                        if (near && (unwritten || stale.mayBeLeftInBuffer(node, size, next))) {
                            noteToFollow(next, node);
                        } else if (near) {
                            takeFrom(node, next);
                        } else if (!unwritten && followsLinks(node) && links.leadsToNewMember(size, next)) {
                            link(next, node);
                        } else if (!unwritten || size < BlockIndex.LARGE) {
                            note(next, node);
                            if (node.isJvm()) {
                                links.noteOfJvm(start, size, next);
                            } else if (followsLinks(node)) {
                                links.pastJvm(size, next, member -> link(member, node));
                            }
                        }
                    });
        }
    }

    private void link(long next, Node node) {
        spare(next);
        linked.add(next, node.id);
    }

    private static boolean followsLinks(Node node) {
        return !hasManyStale(node) && node.state != Holder.State.ORPHANED;
    }

    private static boolean hasManyStale(Node node) {
        return node.state == Holder.State.AWAITING_GC
                || node.isJvm()
                || node.step.name().equals(Holder.STACKS);
    }

    /** Returns the length of the block or mapping. */
    private long count(long start, Node node) {
        LargeRange range = blocks.startsSmall(start) ? null : ranges.largeAt(start);
        long size = range == null ? blocks.sizeOfSmall(start) : range.end - start;
        node.visits++;
        if (range == null) {
            node.addBlock(size, blocks);
        } else {
            range.ownIfUnclaimed(node);
        }
        bytes += range == null || range.kind == LargeRange.Kind.BLOCK ? size : 0;
        return size;
    }

    /** What a Java object holds is named by its class, and anything else by its C++ type if it has one. */
    private Node place(long start, Node from) {
        boolean ofJava = from.state == Holder.State.REACHABLE || from.state == Holder.State.AWAITING_GC;
        String type = ofJava || from.isJvm() ? null : typeOf(start).orElse(null);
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

    /** Gives the large ranges to their owners. Call it once, at the end. */
    void settle() {
        ranges.large().forEach(range -> range.settle(blocks));
    }

    /** The bytes of the blocks that have been visited. */
    long bytes() {
        return bytes;
    }

    long footprint() {
        return blocks.footprint()
                + marked.footprint()
                + 4 * noted.footprint()
                + work.footprint()
                + ofGarbage.footprint()
                + pointedInto.footprint();
    }
}
