package dev.tidemark.internal.holders.walk;

import static dev.tidemark.internal.base.Sizes.KIB;
import static dev.tidemark.internal.base.Sizes.MIB;

import dev.tidemark.internal.allocator.BlockIndex;
import dev.tidemark.internal.base.Problem;
import dev.tidemark.internal.holders.Holders;
import dev.tidemark.internal.image.Mapping;
import dev.tidemark.internal.runtime.hotspot.heap.DirectCounters;
import dev.tidemark.internal.runtime.hotspot.heap.JavaHeap;
import dev.tidemark.internal.runtime.hotspot.structs.JavaThreads;
import java.time.Duration;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * One walk of heap and native memory.
 *
 * @param found its doubt says only whether the walk was cut short
 * @param disturbed whether objects may have moved under it, so that it takes a second walk to tell which rows are right
 * @param orphans null unless every root was followed to its end
 */
public record Walk(
        Holders found, boolean disturbed, @Nullable Orphans orphans) {

    /** A paused ZGC has just updated all references, except in the few dead objects that a stack or a list of classes still shows. */
    private static final int STALE_IN_DEAD_OBJECTS = 2_000;
    /** Any JVM has more than this in its own objects. */
    private static final long LEAST_HEAP = 64 * KIB;

    private static final long MUCH_REPLACED = 16 * MIB;

    /**
     * The result is empty if the collector spoilt the walk.
     *
     * @param earlier what an earlier walk of the same process found to be orphaned
     */
    public static Optional<Walk> of(WalkInput input, @Nullable Orphans earlier) {
        try {
            return Optional.of(run(input, earlier));
        } catch (Monitor.Spoilt spoilt) {
            return Optional.empty();
        }
    }

    private static Walk run(WalkInput input, @Nullable Orphans earlier) {
        JavaHeap heap = new JavaHeap(input.structs(), input.flags());
        PathTree tree = new PathTree(input.origins());
        Sharing sharing = new Sharing(tree);
        Monitor monitor = new Monitor(heap, input);
        NativeMemory outside = new NativeMemory(input);
        NativeMarker natives = new NativeMarker(heap.memory(), outside, input, tree, monitor);
        RootOrder roots = new RootOrder(heap, tree, sharing, natives, monitor, input);
        HeapMarker marker = roots.marker();
        monitor.watch(
                () -> marker.bytes() + natives.bytes(),
                () -> marker.footprint() + natives.footprint() + tree.footprint(),
                () -> marker.stale() > (input.stopped().isEmpty() ? 0 : STALE_IN_DEAD_OBJECTS));
        roots.walk();
        monitor.leaveHeap();
        // These two move objects while the program runs, and their counters do not say when they are done.
        boolean disturbed = monitor.disturbed()
                || (input.stopped().isEmpty()
                        && (input.flags().on("UseShenandoahGC")
                                || (input.flags().on("UseZGC")
                                        && heap.collectorState().collections() > 0)));
        // A collection that moves the roots just as they are read leaves next to nothing to find.
        if ((disturbed || input.flags().on("UseZGC"))
                && marker.bytes() < LEAST_HEAP + KIB * marker.stale()
                && monitor.cutShort() == null) {
            throw new Monitor.Spoilt();
        } else if (marker.bytes() < LEAST_HEAP && monitor.cutShort() == null) {
            throw new Problem(
                    "the objects of this JVM are not laid out as in HotSpot 8 to 27",
                    "'tidemark memory' still shows where its memory is");
        }
        Holders.Doubt missing = heap.memory().swapped() > 0
                ? Holders.Doubt.SWAPPED
                : !disturbed && marker.bad() > 0
                        ? Holders.Doubt.DAMAGED
                        : marker.outrun() ? Holders.Doubt.OUTRUN : null;
        if (missing == Holders.Doubt.DAMAGED) {
            marker.dropOverlapping();
        }
        NativeRoots nativeRoots = new NativeRoots(natives, outside, tree);
        nativeRoots.followCertain(
                roots.unusedStacks(),
                input.stopped().values().stream()
                        .flatMap(thread -> thread.registers().stream())
                        .toList(),
                new JavaThreads(input.structs(), input.flags()));
        BlockIndex blocks = input.blocks();
        boolean inSwap = input.structs()
                .reader()
                .space()
                .first(mapping -> mapping.has(Mapping.HAS_SWAP))
                .isPresent();
        boolean whole = blocks != null
                && blocks.whole()
                && roots.complete()
                && monitor.cutShort() == null
                && !inSwap
                && missing == null;
        boolean noneInArrays = earlier != null && earlier.noneInArrays;
        if (blocks != null && whole && !noneInArrays && blocks.usable() - natives.bytes() >= Orphans.FEW) {
            long before = natives.bytes();
            marker.byteArrays().search(heap, tree, natives, monitor);
            natives.followClaimed();
            noneInArrays = natives.bytes() == before;
        }
        Orphans orphans = blocks != null && whole
                ? new OrphanSearch(natives, tree, earlier).run(nativeRoots, noneInArrays)
                : null;
        natives.followDoubtful();
        natives.settle();
        input.check().run();

        if (blocks != null && orphans != null && orphans.freed >= Math.max(MUCH_REPLACED, blocks.usable() / 4)) {
            missing = Holders.Doubt.OUTRUN;
        }
        Holders.Doubt doubt = monitor.cutShort() != null ? monitor.cutShort() : missing;
        long objects = marker.shapes().mapToLong(shape -> shape.count).sum();
        long live = marker.shapes().mapToLong(shape -> shape.bytes).sum();
        Rows rows = new Rows(tree, sharing);
        Holders found = new Holders(
                doubt,
                Math.min(1, (double) (marker.bytes() + natives.bytes()) / Math.max(1, monitor.expected())),
                Duration.ZERO,
                null,
                new Holders.Heap(
                        live,
                        objects,
                        monitor.knownHeapUsed(),
                        input.flags().size("MaxHeapSize"),
                        DirectCounters.read(heap).highest(),
                        rows.allocated(),
                        marker.waiting().groups().stream()
                                .map(group -> new Holders.Waiting(group.frames(), group.count(), group.bytes()))
                                .toList(),
                        marker.buffers().fates(doubt == null && !disturbed && roots.complete(), rows::keyOf)),
                blocks == null ? null : blocks.usable() - (orphans == null ? 0 : orphans.cached),
                false,
                rows.holders(),
                Shapes.totals(marker.shapes()),
                rows.keepers(),
                rows.branches());
        return new Walk(found, disturbed, doubt == null ? orphans : null);
    }
}
