package dev.tidemark.internal.findings;

import static dev.tidemark.internal.base.Sizes.MIB;

import dev.tidemark.internal.allocator.Malloc;
import dev.tidemark.internal.base.Sizes;
import dev.tidemark.internal.diagnosis.Finding;
import dev.tidemark.internal.diagnosis.Verdict;
import dev.tidemark.internal.ledger.Kind;
import dev.tidemark.internal.sources.state.SavedState;
import dev.tidemark.internal.tracker.Tick;
import dev.tidemark.internal.tracker.Tracking;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;

/** What a state file shows beyond its owners: the rest of the ledger near the highest RSS, and the number of threads. */
final class HighMarkFindings {
    private static final long LEAST = 96 * MIB;
    private static final int LEAST_THREADS = 200;

    private HighMarkFindings() {}

    static List<Finding> of(SavedState state) {
        List<Finding> findings = new ArrayList<>();
        SavedState.HighMark high = state.high();
        if (high != null) {
            heap(state.tracking(), high).ifPresent(findings::add);
            retained(state.tracking(), high).ifPresent(findings::add);
            high.deleted().stream()
                    .filter(files -> Objects.requireNonNullElse(files.count(), 0) >= RuntimeFindings.MANY_DELETED)
                    .forEach(files -> findings.add(RuntimeFindings.deletedFiles(files, List.of())));
            large(high, high.ledger().resident(Kind.METASPACE), 2 * LEAST)
                    .map(bytes -> new Finding(
                            Verdict.SUSPECT,
                            "metaspace",
                            bytes,
                            Sizes.of(bytes)
                                    + " was metaspace, which is more than an application's own classes usually take.",
                            List.of(),
                            RuntimeFindings.FEWER_CLASSES))
                    .ifPresent(findings::add);
        }
        threads(state).ifPresent(findings::add);
        return findings;
    }

    private static Optional<Long> large(SavedState.HighMark high, long bytes, long least) {
        return Optional.of(bytes).filter(found -> found >= Math.max(least, high.rss() / 4));
    }

    private static Optional<Finding> heap(Tracking tracking, SavedState.HighMark high) {
        Long limit = tracking.gauges().limit();
        Long max = tracking.gauges().maxHeap();
        long heap = high.ledger().resident(Kind.JAVA_HEAP);
        long rest = high.rss()
                - heap
                - high.ledger().resident(Kind.MAPPED_FILES)
                - high.ledger().resident(Kind.LIBRARIES);
        if (limit == null || max == null || max + rest <= limit || heap < high.rss() / 2) {
            return Optional.empty();
        }
        HeapFit fit = new HeapFit(max, rest, high.ledger().resident(Kind.GC), limit);
        return Optional.of(new Finding(
                Verdict.SIZING,
                "Java heap",
                max + rest - limit,
                "With a full heap this JVM needs " + Sizes.of(max + rest) + ", and the limit was " + Sizes.of(limit)
                        + ".",
                List.of("Maximum heap " + Sizes.of(max) + " + rest of the JVM " + Sizes.of(rest) + ". "
                        + Sizes.of(Math.min(heap, max))
                        + " of the heap was resident. Garbage alone can do that; no leak is needed."),
                List.of(fit.fix())));
    }

    /** Only a tracker that was there from the start knows that the rest of the allocator's memory is not in use. */
    private static Optional<Finding> retained(Tracking tracking, SavedState.HighMark high) {
        boolean glibc = tracking.run().allocator().equals(Malloc.GLIBC);
        long unowned = high.ledger().resident(Kind.MALLOC) + high.ledger().resident(Kind.UNATTRIBUTED);
        boolean inArenas = glibc && tracking.run().fromStart() && high.ledger().resident(Kind.MALLOC) >= unowned / 2;
        return large(high, unowned, LEAST)
                .filter(bytes -> high.ledger().row(Kind.JAVA_HEAP).isPresent())
                .map(bytes -> inArenas
                        ? new Finding(
                                Verdict.RETAINED,
                                "glibc arenas",
                                bytes,
                                "About " + Sizes.of(bytes)
                                        + " in glibc's arenas had no owner, so it was most likely freed but kept. That is not a leak.",
                                List.of("Blocks from a malloc that FFM or JNA looked up by name would look the same."),
                                List.of(
                                        "Fix: MALLOC_ARENA_MAX=2, or preload jemalloc with MALLOC_CONF=background_thread:true"))
                        : new Finding(
                                Verdict.SUSPECT,
                                "native memory past the hooks",
                                bytes,
                                "About " + Sizes.of(bytes) + " had no owner.",
                                List.of("It may be " + (tracking.run().fromStart() ? "" : "older than the tracker, ")
                                        + "freed memory that " + tracking.run().allocator()
                                        + " kept, or from an allocator that is linked into a library."),
                                List.of("Who: 'tidemark memory PID' on the running process can tell more")));
    }

    private static Optional<Finding> threads(SavedState state) {
        if (state.timeline().isEmpty()) {
            return Optional.empty();
        }
        Curve curve = Curve.of(state.timeline(), Tick::millis, Tick::threads);
        boolean steady = curve.shape(LEAST_THREADS) == Curve.Shape.STEADY;
        int count = state.timeline().get(state.timeline().size() - 1).threads();
        SavedState.HighMark high = state.high();
        return !steady && count < 5 * LEAST_THREADS
                ? Optional.empty()
                : Optional.of(
                        new Finding(
                                steady ? Verdict.LEAK : Verdict.SUSPECT,
                                "threads",
                                high == null ? 0 : high.ledger().resident(Kind.THREAD_STACKS),
                                "There were " + Sizes.count(count, "thread") + " at the end"
                                        + (steady ? ", and their number was growing steadily." : "."),
                                List.of(),
                                List.of(
                                        "Fix: share one bounded executor, or shut each one down; 'tidemark memory PID' on the running process names them.")));
    }
}
