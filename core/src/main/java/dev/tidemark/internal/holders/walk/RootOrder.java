package dev.tidemark.internal.holders.walk;

import dev.tidemark.internal.base.Names;
import dev.tidemark.internal.holders.Holder;
import dev.tidemark.internal.image.Pages;
import dev.tidemark.internal.ledger.Claims;
import dev.tidemark.internal.runtime.hotspot.heap.JavaHeap;
import dev.tidemark.internal.runtime.hotspot.heap.JniHandles;
import dev.tidemark.internal.runtime.hotspot.heap.ThreadRoots;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/**
 * Takes the roots in the order in which their paths tell the user most, since an object is counted for the first that reaches it.
 * What no root reaches, but a cleaner or a weak reference does, comes last.
 */
final class RootOrder {
    /** Compiled code may keep data just below the stack pointer. */
    private static final int RED_ZONE = 128;

    private final JavaHeap heap;
    private final PathTree tree;
    private final Monitor monitor;
    private final ThreadRoots threads;
    private final Map<Long, StoppedThread> stopped;
    private final Statics statics;
    private final HeapMarker marker;
    private final PutOff putOff;
    private final NativeMarker natives;
    private final Map<ThreadRoots.LiveThread, Node> threadNodes = new LinkedHashMap<>();
    private final List<Claims.Range> unusedStacks = new ArrayList<>();
    private final Node top;
    private boolean handlesFound;

    RootOrder(JavaHeap heap, PathTree tree, Sharing sharing, NativeMarker natives, Monitor monitor, WalkInput input) {
        this.heap = heap;
        this.tree = tree;
        this.monitor = monitor;
        this.natives = natives;
        this.threads = new ThreadRoots(heap, input.flags());
        this.stopped = input.stopped();
        this.top = tree.top(Holder.State.REACHABLE);
        List<ThreadRoots.LiveThread> live = threads.list();
        this.statics = new Statics(
                heap, tree, natives, live.stream().map(threads::object).toList(), monitor);
        this.marker = new HeapMarker(
                heap,
                tree,
                sharing,
                natives,
                statics,
                monitor,
                new SampledObjects(heap, input.samples().get()));
        this.putOff = marker.putOff();
        Map<String, Long> alike = live.stream()
                .collect(Collectors.groupingBy(thread -> Names.pattern(thread.name()), Collectors.counting()));
        for (ThreadRoots.LiveThread thread : live) {
            threadNodes.put(thread, threadNode(tree, thread.name(), alike));
        }
    }

    /** Counts a live thread. Those whose names have one pattern share a node, and {@code alike} says how many have each. */
    static Node threadNode(PathTree tree, String name, Map<String, Long> alike) {
        String pattern = Names.pattern(name);
        String step = alike.getOrDefault(pattern, 0L) > 1 ? "threads \"" + pattern + "\"" : "thread \"" + name + "\"";
        Node node = tree.child(tree.top(Holder.State.REACHABLE), tree.step(step, false), tree.type(Rows.LIVE_THREAD));
        node.count++;
        return node;
    }

    HeapMarker marker() {
        return marker;
    }

    /** The parts of stacks below a thread's last Java frame, unless that has called a library. */
    List<Claims.Range> unusedStacks() {
        return Collections.unmodifiableList(unusedStacks);
    }

    /** Whether no kind of root was missed. */
    boolean complete() {
        return handlesFound;
    }

    void walk() {
        List<Long> reserved = LongStream.concat(
                        statics.rootLoaders().stream().mapToLong(Long::longValue),
                        statics.rootClasses().stream().mapToLong(heap::mirror))
                .filter(marker::reserve)
                .boxed()
                .toList();
        List<Long> tables =
                statics.tablesOfCleaners().stream().filter(marker::reserve).toList();
        statics.followRoots(Origin.USER, marker::reach);
        marker.drain();
        statics.followRoots(Origin.LIBRARY, marker::reach);
        threadNodes.forEach((thread, node) -> marker.followFields(threads.object(thread), node));
        marker.drain();
        followStacks(frame -> !frame.method().isEmpty() && tree.origin(frame.method()) != Origin.JDK);
        Node handles = table(top, Holder.JNI_REFERENCES);
        handlesFound = JniHandles.global(heap, slot -> marker.reachIfObject(heap.root(slot), handles, tree.element));
        marker.drain();
        statics.followRoots(Origin.JDK, marker::reach);
        marker.drain();
        // A thread that was running had no known frames before, so this takes the user's frames again.
        followStacks(frame -> true);
        followRestOfThreads();
        Step classes = tree.step("classes and their loaders", false);
        reserved.forEach(object -> marker.visitReserved(object, top, classes));
        statics.rootClasses()
                .forEach(type -> marker.reach(heap.constants(type), top, tree.step("constants of classes", false)));
        threadNodes
                .keySet()
                .forEach(thread -> marker.reach(threads.object(thread), top, tree.step("live threads", false)));
        followRest();
        followUncollectable();
        followGarbage(tables);
        while (putOff.boxedAddresses.next()) {
            natives.claim(putOff.boxedAddresses.address(), tree.node((int) putOff.boxedAddresses.tag()));
        }
    }

    /** The outermost frame goes first, since what it passes on to those that it calls is its own. */
    private void followStacks(Predicate<ThreadRoots.StackRange> wanted) {
        monitor.readSpacesAgain();
        unusedStacks.clear();
        threadNodes.forEach((thread, node) -> {
            StoppedThread registers = stopped.get(thread.tid());
            List<ThreadRoots.StackRange> frames =
                    threads.stack(thread, registers == null ? 0 : registers.stackPointer() - RED_ZONE);
            if (!frames.isEmpty()
                    && !frames.get(0).method().isEmpty()
                    && tree.origin(frames.get(0).method()) == Origin.JDK) {
                unusedStacks.add(new Claims.Range(
                        threads.stackLimit(thread), frames.get(0).start()));
            }
            for (int i = frames.size() - 1; i >= 0 && monitor.goesOn(); i--) {
                if (wanted.test(frames.get(i))) {
                    followFrame(frames.get(i), node);
                }
            }
        });
        marker.drain();
    }

    private void followRestOfThreads() {
        Step local = tree.step(HeapMarker.LOCAL, false);

        Step carried = tree.step("the virtual thread that it runs", false);
        threadNodes.forEach((thread, node) -> {
            Stream.ofNullable(stopped.get(thread.tid()))
                    .flatMap(each -> each.registers().stream())
                    .forEach(word -> marker.reachIfObject(word, node, local));
            Node handles = table(node, Holder.JNI_LOCALS);
            threads.localHandles(
                    thread, slot -> marker.reachIfObject(heap.memory().word(slot), handles, tree.element));
            if (threads.carried(thread) != threads.object(thread)) {
                marker.reach(threads.carried(thread), node, carried);
            }
        });
        marker.drain();
    }

    private void followFrame(ThreadRoots.StackRange frame, Node node) {
        Step step = tree.step(
                frame.method().isEmpty() ? HeapMarker.LOCAL : HeapMarker.LOCAL + " in " + frame.method(), false);
        for (long at = frame.end() - Long.BYTES; at >= frame.start(); at -= Long.BYTES) {
            if (heap.memory().resident(at)) {
                marker.reachIfObject(heap.memory().word(at), node, step);
            } else {
                at &= -Pages.PAGE;
            }
        }
    }

    /** Follows the references that were put off, until they lead to no more. */
    private void followRest() {
        EntryQueue undecided = new EntryQueue();
        for (long before = -1; before != marker.bytes() && monitor.goesOn(); ) {
            before = marker.bytes();
            followPutOff();
            while (putOff.cleaners.next()) {
                undecided.add(putOff.cleaners.address(), putOff.cleaners.tag());
            }
            for (long left = undecided.size(); left > 0 && undecided.next() && monitor.goesOn(); left--) {
                long cleaner = heap.forwardee(undecided.address());
                if (marker.isMarked(putOff.referent(cleaner)) || putOff.isOverdue(cleaner)) {
                    marker.followFields(cleaner, tree.nodeOf(undecided.tag()));
                } else {
                    undecided.add(cleaner, undecided.tag());
                }
            }
            marker.drain();
        }
        while (undecided.next()) {
            putOff.cleaners.add(undecided.address(), undecided.tag());
        }
    }

    /** These objects look dead, but no collection frees them: they wait for the Finalizer thread, or their own cleaners keep them. */
    private void followUncollectable() {
        Step step = tree.step(Holder.FINALIZER_QUEUE, false);
        Node actions = table(top, Holder.CLEANING_ACTIONS);
        long before = marker.bytes();
        for (long left = putOff.cleaners.size(); left > 0 && putOff.cleaners.next() && monitor.goesOn(); left--) {
            long cleaner = putOff.cleaners.address();
            if (putOff.waitsForFinalizerThread(cleaner)) {
                marker.reach(putOff.referent(cleaner), top, step);
            } else if (putOff.keepsItsReferent(heap.forwardee(cleaner), marker)) {
                marker.reach(putOff.referent(cleaner), actions, tree.element);
            }
            putOff.cleaners.add(cleaner, putOff.cleaners.tag());
        }
        marker.drain();
        if (marker.bytes() > before) {
            followRest();
        }
    }

    private Node table(Node parent, String step) {
        Node table = tree.child(parent, tree.step(step, false), tree.tableType("the JVM's table"));
        table.count = 1;
        return table;
    }

    private void followPutOff() {
        marker.drain();
        while (putOff.late.size() + putOff.softReferents.size() > 0 && monitor.goesOn()) {
            EntryQueue queue = putOff.late.size() > 0 ? putOff.late : putOff.softReferents;
            while (queue.next()) {
                if (!marker.isMarked(queue.address())) {
                    marker.reach(queue.address(), tree.nodeOf(queue.tag()), tree.stepOf(queue.tag()));
                }
            }
            marker.drain();
        }
    }

    /** A dead object goes before its cleaner, since its class is the one that the user knows. */
    private void followGarbage(List<Long> tablesOfCleaners) {
        Node garbage = tree.top(Holder.State.AWAITING_GC);
        Step step = tree.step(Rows.AWAITING_GC, false);
        Step weakly = tree.step(Holder.WEAKLY, false);
        EntryQueue dead = new EntryQueue();
        while (putOff.cleaners.size() + putOff.weakReferents.size() > 0 && monitor.goesOn()) {
            while (putOff.cleaners.next()) {
                long cleaner = heap.forwardee(putOff.cleaners.address());
                marker.reach(putOff.referent(cleaner), garbage, step);
                dead.add(cleaner, 0);
            }
            followPutOff();
            while (putOff.cleaners.size() == 0 && putOff.weakReferents.next()) {
                marker.reach(putOff.weakReferents.address(), garbage, weakly);
            }
            followPutOff();
        }
        Node cleaners = tree.child(garbage, step, tree.type("cleaners of dead objects"));
        cleaners.count = dead.size();
        while (dead.next() && monitor.goesOn()) {
            marker.followFields(dead.address(), cleaners);
        }
        tablesOfCleaners.forEach(table -> marker.visitReserved(table, garbage, step));
        followPutOff();
    }
}
