package dev.tidemark.internal.holders.walk;

import dev.tidemark.internal.base.Names;
import dev.tidemark.internal.holders.Holder;
import dev.tidemark.internal.holders.Holders;
import dev.tidemark.internal.holders.dump.DumpClass;
import dev.tidemark.internal.holders.dump.HeapDump;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Takes the roots of a heap dump in the order of {@link RootOrder}, and gives the same rows as a walk of a running JVM. */
public final class DumpWalk {
    /** A loader with this many classes of its own is an application's, and not one of many that are made and forgotten. */
    private static final int CLASSES_OF_AN_APPLICATION = 50;

    private static final int MAX_GROUPS = 20;

    private final HeapDump dump;
    private final PathTree tree;
    private final Sharing sharing;
    private final DumpBuffers buffers;
    private final DumpMarker marker;
    private final Node top;
    private final Map<Long, Node> threadNodes = new HashMap<>();

    private DumpWalk(HeapDump dump, Function<String, Origin> origins) {
        this.dump = dump;
        this.tree = new PathTree(origins);
        this.sharing = new Sharing(tree);
        this.buffers = new DumpBuffers(dump.nativeBlocks());
        this.marker = new DumpMarker(dump, tree, sharing, buffers);
        this.top = tree.top(Holder.State.REACHABLE);
    }

    public static Holders of(HeapDump dump, Function<String, Origin> origins) {
        DumpWalk walk = new DumpWalk(dump, origins);
        walk.followRoots();
        return walk.found();
    }

    private List<DumpClass> rootClasses() {
        Map<Long, Integer> uniqueLessRepeated = new HashMap<>();
        dump.classes()
                .all()
                .forEach(type -> uniqueLessRepeated.merge(type.loader, marker.isRepeated(type) ? -1 : 1, Integer::sum));
        uniqueLessRepeated.keySet().removeIf(loader -> {
            DumpClass type = marker.classOf(loader);
            // A dump that is cut short may lack the loader itself.
            return type != null
                    && !Statics.BUILT_IN_LOADER.matcher(type.name).matches()
                    && uniqueLessRepeated.getOrDefault(loader, 0) < CLASSES_OF_AN_APPLICATION;
        });
        return dump.classes().all().stream()
                .filter(type -> uniqueLessRepeated.containsKey(type.loader))
                .toList();
    }

    private boolean isVirtual(HeapDump.DumpThread thread) {
        DumpClass type = marker.classOf(thread.object());
        return type != null && type.name.equals("java.lang.VirtualThread");
    }

    private void followRoots() {
        List<DumpClass> classes = rootClasses();
        classes.forEach(marker::reserve);
        List<Long> loaders = classes.stream()
                .map(type -> type.loader)
                .distinct()
                .filter(marker::reserve)
                .toList();
        List<Long> threads = addThreads();
        followStatics(classes, Origin.USER);
        marker.drain();
        followStatics(classes, Origin.LIBRARY);
        threads.forEach(serial ->
                marker.followFields(thread(serial).object(), Objects.requireNonNull(threadNodes.get(serial))));
        marker.drain();
        followVirtualThreads();
        followLocals(origin -> origin != Origin.JDK);
        Node handles = tree.child(top, tree.step(Holder.JNI_REFERENCES, false), tree.tableType("the JVM's table"));
        handles.count = 1;
        roots(HeapDump.RootKind.JNI_GLOBAL).forEach(root -> marker.reach(root.object(), handles, tree.element));
        marker.drain();
        followStatics(classes, Origin.JDK);
        marker.drain();
        followLocals(origin -> origin == Origin.JDK);
        loaders.forEach(loader -> marker.visitReserved(loader, top, tree.step("classes and their loaders", false)));
        classes.forEach(type -> marker.followConstants(type, top, tree.step("constants of classes", false)));
        roots(HeapDump.RootKind.OTHER)
                .forEach(root -> marker.reach(root.object(), top, tree.step("the JVM's other roots", false)));
        followPutOff();
        if (dump.damage() != null) {
            followRootless();
        }
        Step dead = tree.step(Rows.AWAITING_GC, false);
        while (marker.weakReferents.next()) {
            marker.reach(marker.weakReferents.address(), tree.top(Holder.State.AWAITING_GC), dead);
            followPutOff();
        }
    }

    /** The JVM writes the threads' roots last, so a dump that is cut short has lost them. Its large objects are still worth showing. */
    private void followRootless() {
        Step unknown = tree.step("a root that the dump has lost", false);
        for (boolean largeOnly : List.of(true, false)) {
            dump.graph().forEach(object -> {
                if (!marker.isMarked(object) && (!largeOnly || marker.isLargeArray(object))) {
                    marker.reach(object, top, unknown);
                    marker.drain();
                }
            });
        }
        followPutOff();
    }

    private HeapDump.DumpThread thread(long serial) {
        return Objects.requireNonNull(dump.threads().get(serial));
    }

    private Stream<HeapDump.Root> roots(HeapDump.RootKind kind) {
        return dump.roots().stream().filter(root -> root.kind() == kind);
    }

    /** Returns the serial numbers of the platform threads whose objects are in the dump. */
    private List<Long> addThreads() {
        Map<String, Long> alike = dump.threads().values().stream()
                .collect(Collectors.groupingBy(thread -> Names.pattern(thread.name()), Collectors.counting()));
        List<Long> serials = new ArrayList<>();
        dump.threads().forEach((serial, thread) -> {
            if (!isVirtual(thread)) {
                threadNodes.put(serial, RootOrder.threadNode(tree, thread.name(), alike));
                if (marker.reserve(thread.object())) {
                    serials.add(serial);
                }
            }
        });
        return serials;
    }

    /** Newer JDKs list each virtual thread as a root, with its frames. */
    private void followVirtualThreads() {
        Step step = tree.step("virtual threads that have not ended", false);
        dump.threads().forEach((serial, thread) -> {
            if (isVirtual(thread)) {
                marker.reach(thread.object(), top, step);
                threadNodes.put(
                        serial,
                        tree.child(
                                top,
                                step,
                                tree.classType("java.lang.VirtualThread", false, Holders.Kept.THREADS, false)));
            }
        });
        marker.drain();
    }

    private void followStatics(List<DumpClass> classes, Origin origin) {
        classes.stream()
                .filter(type -> !type.statics.isEmpty() && tree.origin(type.name) == origin)
                .forEach(type -> marker.followStatics(type, top));
    }

    /** The outermost frame goes first, since what it passes on to those that it calls is its own. */
    private void followLocals(Predicate<Origin> wanted) {
        roots(HeapDump.RootKind.LOCAL)
                .sorted(Comparator.comparingLong(root -> -root.frame()))
                .forEach(root -> {
                    HeapDump.DumpThread thread = dump.threads().get(root.thread());
                    String method =
                            thread == null || root.frame() >= thread.frames().size()
                                    ? ""
                                    : thread.frames().get((int) root.frame()).name();
                    if (wanted.test(method.isEmpty() ? Origin.JDK : tree.origin(method))) {
                        marker.reach(
                                root.object(),
                                threadNodes.getOrDefault(root.thread(), top),
                                tree.step(HeapMarker.LOCAL + (method.isEmpty() ? "" : " in " + method), false));
                    }
                });
        marker.drain();
    }

    private void followPutOff() {
        marker.drain();
        while (marker.late.size() + marker.softReferents.size() > 0) {
            EntryQueue queue = marker.late.size() > 0 ? marker.late : marker.softReferents;
            while (queue.next()) {
                if (!marker.isMarked(queue.address())) {
                    marker.reach(queue.address(), tree.nodeOf(queue.tag()), tree.stepOf(queue.tag()));
                }
            }
            marker.drain();
        }
    }

    private Holders found() {
        long direct = buffers.settle();
        Rows rows = new Rows(tree, sharing);
        List<Holders.Waiting> waiting = dump.threads().values().stream()
                .filter(this::isVirtual)
                .collect(Collectors.groupingBy(HeapDump.DumpThread::frames, Collectors.counting()))
                .entrySet()
                .stream()
                .map(group -> new Holders.Waiting(group.getKey(), group.getValue(), 0))
                .sorted(Comparator.comparingLong(group -> -group.count()))
                .limit(MAX_GROUPS)
                .toList();
        Holders.Heap heap = new Holders.Heap(
                marker.shapes().mapToLong(shape -> shape.bytes).sum(),
                marker.shapes().mapToLong(shape -> shape.count).sum(),
                null,
                null,
                direct,
                List.of(),
                waiting,
                List.of());
        return new Holders(
                dump.damage(),
                1,
                Duration.ZERO,
                null,
                heap,
                direct,
                false,
                rows.holders(),
                Shapes.totals(marker.shapes()),
                rows.keepers(),
                rows.branches());
    }
}
