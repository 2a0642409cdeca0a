package dev.tidemark.internal.holders.walk;

import static dev.tidemark.internal.base.Sizes.KIB;

import dev.tidemark.internal.allocator.Malloc;
import dev.tidemark.internal.holders.Holder;
import dev.tidemark.internal.holders.Holders;
import dev.tidemark.internal.tracker.TrackedHeap;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Collections;
import java.util.Comparator;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Cuts the tree of paths into rows. A row is where one thing holds many: the path is followed down for as long as single things
 * lead to it, and all that is below counts with it.
 */
final class Rows {
    static final String AWAITING_GC = "waiting for a collection";
    static final String ORPHANED = "nothing points to it";
    static final String LIVE_THREAD = "live threads";
    static final String BLOCKS = "native blocks";

    /** A few things that each hold many are only on the way to the pile. */
    private static final int MANY = 50;

    private static final long LEAST_ROW = 256 * KIB;
    private static final int MOST_ROWS = 200;
    private static final int MOST_BRANCHES = 2_000;
    private static final int LEAST_LOADERS = 3;
    private static final int LEAST_KEPT = 10;
    private static final int MAX_KEEPERS = 10;
    private static final int MAX_SIZES = 12;

    private final PathTree tree;
    private final Sharing sharing;
    private final Totals totals;
    private final long allHeap;
    private final long allOutside;
    private final BitSet inOwnRow = new BitSet();
    private final Map<Integer, String> keys = new HashMap<>();
    private final List<Holder> holders = new ArrayList<>();
    private final List<Holders.Allocated> allocated = new ArrayList<>();

    Rows(PathTree tree, Sharing sharing) {
        this.tree = tree;
        this.sharing = sharing;
        this.totals = new Totals(tree);
        List<Node> tops = Stream.of(Holder.State.values()).map(tree::top).toList();
        this.allHeap = tops.stream().mapToLong(totals::heap).sum();
        this.allOutside = tops.stream().mapToLong(totals::outside).sum();
        tops.forEach(this::divideTop);
    }

    List<Holder> holders() {
        return SharedPiles.joined(holders).stream()
                .sorted(Comparator.comparingLong(holder -> -holder.bytes()))
                .toList();
    }

    List<Holders.Allocated> allocated() {
        return List.copyOf(allocated);
    }

    /** The key of the row that a node is counted in, or empty if it is among the smaller ones. */
    String keyOf(Node node) {
        return keys.getOrDefault(node.id, node.parent == null ? "" : keyOf(node.parent));
    }

    private boolean worthARow(long heap, long outside) {
        return heap >= Math.max(LEAST_ROW, allHeap / MOST_ROWS)
                || outside >= Math.max(LEAST_ROW, allOutside / MOST_ROWS);
    }

    private boolean worthARow(Node node) {
        return worthARow(totals.heap(node), totals.outside(node));
    }

    private void divideTop(Node top) {
        totals.children(top).stream().filter(this::worthARow).forEach(this::divide);
        Sum rest = new Sum(top);
        if (rest.heap + rest.malloc + rest.mapped > 0) {
            boolean lost = top.state == Holder.State.ORPHANED;
            long count = left(top).mapToLong(child -> lost ? child.count : 1).sum();
            holders.add(new Holder(
                    top.state,
                    List.of(lost ? ORPHANED : "all the smaller ones"),
                    lost ? "blocks of other sizes" : "smaller holders",
                    count,
                    rest.heap,
                    rest.malloc,
                    rest.mapped,
                    List.of(),
                    largest(rest.sizes),
                    lost ? Set.of() : Set.of(Holder.Trait.REST),
                    null,
                    null));
        }
    }

    /** The children that have no row of their own. */
    private Stream<Node> left(Node node) {
        return totals.children(node).stream().filter(child -> !inOwnRow.get(child.id));
    }

    private void divide(Node node) {
        boolean ofJava = node.state == Holder.State.REACHABLE || node.state == Holder.State.AWAITING_GC;
        if (!isPile(node) && node.state != Holder.State.ORPHANED) {
            for (Node child : totals.children(node)) {
                if (worthARow(child)
                        && !(node.type.collection() && isPile(child))
                        && (ofJava || isPile(child) || node.depth < 2)) {
                    divide(child);
                }
            }
        }
        Sum sum = new Sum(node);
        if (worthARow(sum.heap, sum.malloc + sum.mapped)) {
            Holder row = row(node, sum);
            holders.add(row);
            sum.samples.stream()
                    .collect(Collectors.groupingBy(TrackedHeap.Sample::frames))
                    .forEach((frames, same) -> allocated.add(new Holders.Allocated(
                            row.key(),
                            frames,
                            same.stream().mapToLong(TrackedHeap.Sample::bytes).sum(),
                            same.size())));
            inOwnRow.set(node.id);
            keys.put(node.id, row.key());
        }
    }

    private static long fanOut(Node node) {
        return node.count / Math.max(1, Objects.requireNonNull(node.parent).count);
    }

    /** Whether there are several of it for each of its parent, and most of its bytes are not in much larger piles below. */
    private boolean isPile(Node node) {
        // Old class loaders are the fault, whatever each of them holds.
        if (areLoaders(node)
                || (fanOut(node) >= 2
                        && !node.type.name().equals(LIVE_THREAD)
                        && totals.spine(node).stream().anyMatch(Rows::areLoaders))) {
            return true;
        }
        return fanOut(node) >= 2
                && !node.type.name().equals(LIVE_THREAD)
                && 2 * inPiles(node, node.count < MANY ? MANY : 10 * node.count) <= totals.bytes(node);
    }

    private static boolean areLoaders(Node node) {
        return node.type.kept() == Holders.Kept.CLASS_LOADERS && node.count >= LEAST_LOADERS;
    }

    private long inPiles(Node node, long leastFanOut) {
        return totals.children(node).stream()
                .filter(this::worthARow)
                .mapToLong(child -> fanOut(child) >= leastFanOut
                        ? totals.bytes(child) + (node.type.collection() ? node.heap : 0)
                        : inPiles(child, leastFanOut))
                .sum();
    }

    private Holder row(Node node, Sum sum) {
        Node member = member(node);
        List<Node> spine = totals.spine(member).stream()
                .takeWhile(each -> each.equals(member) || !inOwnRow.get(each.id))
                .toList();
        Node named = named(spine);
        Set<Holder.Trait> traits = EnumSet.noneOf(Holder.Trait.class);
        long bytes = sum.heap + sum.malloc + sum.mapped;
        List<String> path = path(node, !member.equals(node));
        if (2 * sum.soft > bytes) {
            traits.add(Holder.Trait.SOFT);
        }
        if (2 * sum.sliced > sum.malloc) {
            traits.add(Holder.Trait.SLICES);
        }
        if (path.contains(NativeMemory.JVM)) {
            traits.add(Holder.Trait.JVM);
        }
        if (isInThreadLocal(node)) {
            traits.add(Holder.Trait.THREAD_LOCAL);
        }
        if (node.type.evicts() || (node.parent != null && node.parent.type.evicts())) {
            traits.add(Holder.Trait.EVICTS);
        }
        boolean untyped = named.type.name().equals(BLOCKS);
        return new Holder(
                node.state,
                path,
                named.type.name(),
                untyped ? named.visits : named.type.kept() != null ? count(node, named.type) : named.count,
                sum.heap,
                sum.malloc,
                sum.mapped,
                spine.stream().map(each -> each.type.name()).toList(),
                traits.contains(Holder.Trait.SLICES) ? List.of() : largest(sum.sizes),
                traits,
                secondHolder(member, bytes, path),
                named.task);
    }

    private boolean isInThreadLocal(Node node) {
        Node field = node;
        while (field.parent != null
                && !tree.isThreadLocal(field.step)
                && (field.step.name().isEmpty() || tree.origin(field.step.name()) == Origin.JDK)) {
            field = field.parent;
        }
        return field.depth > 1 && tree.isThreadLocal(field.step);
    }

    /** Threads and loaders often reach each other, so some of a pile are counted below others. */
    private long count(Node node, NodeType type) {
        return (node.type.equals(type) ? node.count : 0)
                + left(node).mapToLong(child -> count(child, type)).sum();
    }

    /** The elements that a collection is full of, or the node itself. Of keys and values, the user's own class wins if it is not tiny. */
    private Node member(Node node) {
        if (!node.type.collection() || isPile(node)) {
            return node;
        }
        long all = left(node).mapToLong(child -> new Sum(child).bytes()).sum();
        return left(node)
                .filter(child -> child.count > node.count && 5 * new Sum(child).bytes() >= all)
                .max(Comparator.comparingLong(
                        child -> totals.bytes(child) * (child.type.origin() == Origin.USER ? 4 : 1)))
                .orElse(node);
    }

    /** A member that only wraps something, as a task in a queue does, is named by what it wraps. */
    private Node named(List<Node> spine) {
        Node first = spine.get(0);
        List<Node> asMany = spine.stream()
                .filter(each -> 2 * each.count >= first.count && each.count <= 2 * first.count)
                .toList();
        if (first.state == Holder.State.ORPHANED || first.state == Holder.State.NATIVE) {
            // Among typed blocks, it is the deepest that has the bytes.
            return first.type.name().equals(BLOCKS) && spine.size() > 1 && asMany.size() == 1
                    ? spine.get(1)
                    : asMany.get(asMany.size() - 1);
        }
        // Threads that wait in one queue reach each other through it, so most of them are counted far down.
        Optional<Node> kept = spine.stream()
                .filter(each -> areLoaders(each) || (each.type.kept() != null && each.count > 2 * first.count))
                .findFirst();
        if (kept.isPresent()) {
            return kept.get();
        }
        List<Node> telling = asMany.stream()
                .filter(each -> each.type.origin() == Origin.USER || each.type.kept() != null)
                .toList();
        return telling.stream()
                .filter(each -> !each.type.name().endsWith("$$Lambda"))
                .findFirst()
                .orElse(telling.isEmpty() ? first : telling.get(0));
    }

    /** A second path that joins this one where nearly all that is below belongs to the row. */
    private @Nullable String secondHolder(Node member, long bytes, List<String> path) {
        return Stream.concat(
                        Stream.iterate(member, node -> node.depth > 0, node -> Objects.requireNonNull(node.parent))
                                .filter(node -> node.depth >= member.depth - 2),
                        totals.spine(member).stream())
                .filter(node -> 2 * totals.bytes(node) >= bytes && totals.bytes(node) <= 2 * bytes)
                .flatMap(node -> sharing.secondHolder(node, path).stream())
                .findFirst()
                .orElse(null);
    }

    /** The steps down to a node, with the class of each collection on the way, and with its own if {@code asCollection}. */
    private static List<String> path(Node last, boolean asCollection) {
        List<String> path = new ArrayList<>();
        for (Node node = last; node.parent != null; node = node.parent) {
            boolean nativeType = node.step.name().isEmpty() && !node.parent.type.collection();
            if (node.equals(last) ? asCollection : node.type.collection() || nativeType) {
                path.add(node.type.name());
            }
            if (!node.step.name().isEmpty()) {
                path.add(node.step.name());
            }
        }
        Collections.reverse(path);
        return path;
    }

    /** Many threads or class loaders, each under the first place on its path where one thing holds several. */
    List<Holders.Keeper> keepers() {
        Map<List<Object>, Holders.Keeper> keepers = new HashMap<>();
        for (Node node : tree.nodes()) {
            Holders.Kept kept = node.type.kept();
            if (kept != null && node.count >= LEAST_KEPT) {
                Node pile = node;
                for (Node above = node; above.parent != null; above = above.parent) {
                    pile = fanOut(above) >= 2
                                    && 2 * above.count >= Math.min(node.count, MANY)
                                    && !above.type.name().equals(LIVE_THREAD)
                            ? above
                            : pile;
                }
                List<String> path = path(pile, false);
                // Every thread is in the JVM's own list and reaches itself, and neither keeps it running.
                if (kept == Holders.Kept.CLASS_LOADERS || !(path.contains(LIVE_THREAD) || isUnderThread(node))) {
                    keepers.merge(
                            List.of(node.state, path, node.type),
                            new Holders.Keeper(kept, node.state, path, node.type.name(), node.count),
                            (one, other) -> new Holders.Keeper(
                                    kept, node.state, path, one.type(), one.count() + other.count()));
                }
            }
        }
        return keepers.values().stream()
                .sorted(Comparator.comparingLong(keeper -> -keeper.count()))
                .limit(MAX_KEEPERS)
                .toList();
    }

    private static boolean isUnderThread(Node node) {
        return node.parent != null && (node.type.name().equals(LIVE_THREAD) || isUnderThread(node.parent));
    }

    List<Holders.Branch> branches() {
        List<Holders.Branch> branches = new ArrayList<>();
        for (Holder.State state : Holder.State.values()) {
            addBranches(tree.top(state), List.of(), branches);
        }
        return branches;
    }

    private void addBranches(Node node, List<String> path, List<Holders.Branch> branches) {
        long heap = totals.heap(node);
        long outside = totals.outside(node);
        for (Node child : totals.children(node)) {
            if (totals.bytes(child) > (allHeap + allOutside) / MOST_BRANCHES) {
                boolean said = child.type.name().equals(LIVE_THREAD)
                        || child.type.name().equals(BLOCKS);
                addBranches(
                        child,
                        Stream.concat(path.stream(), Stream.of(child.step.name(), said ? "" : child.type.name()))
                                .filter(step -> !step.isEmpty())
                                .toList(),
                        branches);
                heap -= totals.heap(child);
                outside -= totals.outside(child);
            }
        }
        if (heap + outside > 0) {
            branches.add(new Holders.Branch(
                    node.state, path.isEmpty() ? List.of("all the smaller ones") : path, heap, outside));
        }
    }

    /** What a node and its descendants have that is in no row yet. */
    private final class Sum {
        long heap;
        long malloc;
        long mapped;
        long sliced;
        long soft;
        final Map<Long, Long> sizes = new HashMap<>();
        final List<TrackedHeap.Sample> samples = new ArrayList<>();

        Sum(Node node) {
            add(node);
        }

        private void add(Node node) {
            heap += node.heap;
            malloc += node.malloc;
            mapped += node.mapped;
            sliced += node.sliced;
            soft += node.soft ? node.heap + node.malloc + node.mapped : 0;
            if (node.sizes != null) {
                node.sizes.forEach((size, count) -> sizes.merge(size, count, Long::sum));
            }
            if (node.samples != null) {
                samples.addAll(node.samples);
            }
            left(node).forEach(this::add);
        }

        long bytes() {
            return heap + malloc + mapped;
        }
    }

    /** The sizes that have most bytes, given the number of blocks of each. */
    static List<Malloc.Blocks> largest(Map<Long, Long> sizes) {
        return sizes.entrySet().stream()
                .map(size -> new Malloc.Blocks(size.getKey(), size.getValue(), 0))
                .sorted(Comparator.comparingLong(blocks -> -blocks.bytes()))
                .limit(MAX_SIZES)
                .toList();
    }
}
