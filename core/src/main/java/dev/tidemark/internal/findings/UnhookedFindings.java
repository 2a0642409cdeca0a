package dev.tidemark.internal.findings;

import static dev.tidemark.internal.base.Sizes.MIB;

import dev.tidemark.internal.base.Sizes;
import dev.tidemark.internal.diagnosis.Finding;
import dev.tidemark.internal.diagnosis.Verdict;
import dev.tidemark.internal.ledger.Kind;
import dev.tidemark.internal.ledger.Ledger;
import dev.tidemark.internal.sources.live.Memory;
import dev.tidemark.internal.sources.watch.Watch;
import dev.tidemark.internal.sources.watch.WatchSample;
import dev.tidemark.internal.tracker.Owner;
import dev.tidemark.internal.tracker.Tracking;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;

/** What a watch shows of memory that the tracker did not see being allocated. */
final class UnhookedFindings {
    private static final long LEAST = 32 * MIB;

    private UnhookedFindings() {}

    /** The ledger sees the pages that the hooks miss. */
    static Optional<Finding> growth(Watch watch) {
        long bytes = unowned(watch.latest()) - unowned(watch.first());
        Curve rss = Curve.of(watch.samples(), WatchSample::millis, sample -> sample.rss() - sample.nativeBytes());
        if (bytes < LEAST
                || rss.shape(LEAST / 2) != Curve.Shape.STEADY
                || LeakFindings.tooShort(watch)
                || watch.latest().ledger().row(Kind.JAVA_HEAP).isEmpty()) {
            return Optional.empty();
        }
        // Elsewhere, freed memory that the allocator keeps looks the same.
        boolean certain =
                watch.latest().malloc().glibc() && watch.latest().access().readMemory();
        List<String> evidence = new ArrayList<>(
                List.of(
                        "The tracker does not see an allocator that is linked into a library, raw system calls, or a malloc that FFM or JNA looked up by name. Older blocks that are only now being written to look the same."));
        NativeFindings.foreignLibraries(watch.latest()).ifPresent(evidence::add);
        Forecast.toLimit(watch, bytes).ifPresent(evidence::add);
        return Optional.of(new Finding(
                certain ? Verdict.LEAK : Verdict.SUSPECT,
                "native memory past the hooks",
                bytes,
                "Steady growth in native memory past the tracker's hooks: " + Sizes.of(bytes) + " in "
                        + Sizes.span(watch.span()) + ".",
                evidence,
                List.of("Who: " + Findings.command(watch.latest(), "--classes")
                        + " matches malloc's block sizes to classes")));
    }

    private static long unowned(Memory memory) {
        Tracking tracking = memory.tracking();
        Ledger ledger = memory.ledger();
        // glibc puts 8 bytes before each block.
        long owned = tracking == null
                ? 0
                : tracking.total().live() + 8 * tracking.total().liveBlocks();
        return ledger.resident(Kind.UNATTRIBUTED)
                + ledger.resident(Kind.MALLOC)
                + ledger.resident(Kind.MALLOC_IN_USE)
                - owned;
    }

    /** Older blocks that the first collection freed have no stack, but the library that freed them is known. */
    static List<Finding> collected(Watch watch) {
        List<Finding> findings = new ArrayList<>();
        for (Watch.Collected collected :
                watch.collections().subList(0, Math.min(1, watch.collections().size()))) {
            long freed = -collected.freed(sample -> sample.owners().values().stream()
                    .mapToLong(Owner::earlierFreed)
                    .sum());
            boolean direct = collected.freed(WatchSample::direct) >= freed / 2;
            String subject = direct
                    ? "direct buffers"
                    : collected.after().owners().values().stream()
                            .max(Comparator.comparingLong(Owner::earlierFreed))
                            .map(Owner::name)
                            .orElse("malloc");
            // The JVM frees its own working memory at any time.
            if (freed >= LEAST / 2 && !subject.equals(Owner.JVM)) {
                findings.add(
                        new Finding(
                                Verdict.AWAITING_GC,
                                subject,
                                freed,
                                Sizes.of(freed) + " of " + subject
                                        + " from before the watch was only waiting for a collection, which freed it. This is not a leak, but it builds up again.",
                                List.of("It was allocated before the tracker came, so its stack is unknown."),
                                direct
                                        ? GarbageFindings.directBufferAdvice(watch.latest())
                                        : List.of(
                                                "Fix: close zip streams and native objects when done with them, instead of leaving them to the collector.")));
            }
        }
        return findings;
    }
}
