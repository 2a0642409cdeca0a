package dev.tidemark.internal.holders;

import dev.tidemark.internal.base.Basis;
import dev.tidemark.internal.tracker.Caller;
import dev.tidemark.internal.tracker.Frame;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What a walk of a JVM's heap and native memory found.
 *
 * @param doubt why the figures are estimated, or null if they are measured
 * @param covered the share of the memory, from 0 to 1, that the rows are known to cover
 * @param paused for how long the JVM was paused, or null if it was not
 * @param malloc the usable bytes of all blocks in use, or null if the allocator's blocks could not be listed
 * @param everyRootRead whether what nothing points to is lost for certain. If not, no holder is orphaned
 * @param holders the largest first
 * @param classes those of the reachable objects, the largest first
 * @param branches the tree of paths, for a flame graph
 */
public record Holders(
        @Nullable Doubt doubt,
        double covered,
        Duration took,
        @Nullable Duration paused,
        Heap heap,
        @Nullable Long malloc,
        boolean everyRootRead,
        List<Holder> holders,
        List<ClassTotal> classes,
        List<Keeper> keepers,
        List<Branch> branches) {
    public static final int MAX_CLASSES = 500;

    public Holders {
        holders = List.copyOf(holders);
        classes = List.copyOf(classes);
        keepers = List.copyOf(keepers);
        branches = List.copyOf(branches);
    }

    public enum Doubt {
        /** The collector may have moved objects during every walk. The rows are those on which two walks agree. */
        MOVED,
        /** Some references lead to no object, although the collector moved none. */
        DAMAGED,
        /** The program took from a queue, or replaced its native blocks, faster than the walk could follow. */
        OUTRUN,
        OUT_OF_TIME,
        INTERRUPTED,
        /** Tidemark itself had no room to go on. */
        OUT_OF_ROOM,
        SWAPPED,
        /** A heap dump ends before its last object. */
        CUT_SHORT
    }

    /**
     * The Java heap as a whole.
     *
     * @param live the bytes of the reachable objects
     * @param used what the collector counts as used, garbage included
     * @param direct the most that the JDK or Netty counts against {@code MaxDirectMemorySize}
     * @param allocated where the tracker's samples among the reachable objects were allocated
     * @param waiting the virtual threads that are not running, the largest group first
     */
    public record Heap(
            long live,
            long objects,
            @Nullable Long used,
            @Nullable Long max,
            @Nullable Long direct,
            List<Allocated> allocated,
            List<Waiting> waiting,
            List<Lent> lent) {
        public Heap {
            allocated = List.copyOf(allocated);
            waiting = List.copyOf(waiting);
            lent = List.copyOf(lent);
        }

        /** With the totals alone. */
        public static Heap of(long live, long objects, @Nullable Long used, @Nullable Long max) {
            return new Heap(live, objects, used, max, null, List.of(), List.of(), List.of());
        }
    }

    /**
     * An estimate of how much of a holder one stack has allocated since the tracker came.
     *
     * @param holder its {@link Holder#key}
     */
    public record Allocated(String holder, List<Frame> frames, long bytes, long samples) {
        public Allocated {
            frames = List.copyOf(frames);
        }
    }

    /**
     * The sampled buffers that one stack has taken from a pool, and that have had one fate.
     *
     * @param site the {@link Caller#site} of that stack
     * @param holder the {@link Holder#key} of what has them, or empty if that is not known
     */
    public record Lent(int site, boolean dropped, String holder, long bytes, long samples) {}

    /** Virtual threads with the same stack, leaf first. The bytes are those of their frames. */
    public record Waiting(List<Frame> frames, long count, long bytes) {
        public Waiting {
            frames = List.copyOf(frames);
        }
    }

    public record ClassTotal(String name, long count, long bytes) {}

    /** Who keeps many class loaders, threads or child processes. Their memory is in metaspace, in stacks or outside the JVM, and so in no holder. */
    public record Keeper(Kept kept, Holder.State state, List<String> path, String type, long count) {
        public Keeper {
            path = List.copyOf(path);
        }
    }

    public enum Kept {
        CLASS_LOADERS,
        THREADS,
        PROCESSES
    }

    /** The bytes that are held at the end of a path, and by no longer path that is listed. */
    public record Branch(Holder.State state, List<String> path, long heap, long outsideHeap) {
        public Branch {
            path = List.copyOf(path);
        }
    }

    /** What a file says of the Java heap alone. */
    public static Holders ofHeap(@Nullable Doubt doubt, Heap heap, List<Holder> holders, List<ClassTotal> classes) {
        return new Holders(doubt, 1, Duration.ZERO, null, heap, null, false, holders, classes, List.of(), List.of());
    }

    public Basis basis() {
        return doubt == null ? Basis.MEASURED : Basis.ESTIMATED;
    }

    public Holders with(@Nullable Doubt other, double share) {
        return new Holders(
                other, share, took, paused, heap, malloc, everyRootRead, holders, classes, keepers, branches);
    }

    public Holders withEveryRootRead() {
        return new Holders(doubt, covered, took, paused, heap, malloc, true, holders, classes, keepers, branches);
    }

    public Holders timed(Duration all, @Nullable Duration pause) {
        return new Holders(
                doubt, covered, all, pause, heap, malloc, everyRootRead, holders, classes, keepers, branches);
    }
}
