package dev.tidemark.internal.findings;

import static dev.tidemark.internal.base.Sizes.MIB;

import dev.tidemark.internal.base.Sizes;
import dev.tidemark.internal.diagnosis.Finding;
import dev.tidemark.internal.diagnosis.Verdict;
import dev.tidemark.internal.ledger.Kind;
import dev.tidemark.internal.sources.state.SavedState;
import dev.tidemark.internal.tracker.Tick;
import dev.tidemark.internal.tracker.Tracking;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** What the last ticks of a killed process show, for when no owner explains the kill. */
final class DeathFindings {
    private static final long LEAST_RISE = 96 * MIB;
    private static final long LAST_MILLIS = 2_000;

    /** Every JVM shoots up in its first second. */
    private static final long STARTING_MILLIS = 1_000;

    private DeathFindings() {}

    static List<Finding> of(SavedState state) {
        if (state.tracking().run().status() != Tracking.Status.KILLED
                || state.timeline().isEmpty()) {
            return List.of();
        }
        Tick last = state.timeline().get(state.timeline().size() - 1);
        return Stream.of(fullContainer(state, last), lastRise(state, last))
                .flatMap(Optional::stream)
                .toList();
    }

    private static Optional<Finding> fullContainer(SavedState state, Tick last) {
        Long limit = state.tracking().gauges().limit();
        Long usage = last.cgroup();
        if (limit == null || usage == null || usage < limit - limit / 20) {
            return Optional.empty();
        }
        long others = usage - last.rss();
        String full = "The container was at its limit of " + Sizes.of(limit) + " when the process died";
        return Optional.of(
                others < limit / 5
                        ? new Finding(
                                Verdict.SIZING,
                                "limit",
                                usage,
                                full + ".",
                                List.of("This process held " + Sizes.of(last.rss()) + "."),
                                List.of("Fix: raise the limit, or shrink the largest row below."))
                        : new Finding(
                                Verdict.SIZING,
                                "the rest of the container",
                                others,
                                full + ", and " + Sizes.of(others) + " of that was not this process's.",
                                List.of(
                                        "That is other processes, files in tmpfs, the kernel or page cache. Page cache alone causes no kill."),
                                List.of("Who: 'tidemark memory PID' on the running process tells these apart")));
    }

    private static Optional<Finding> lastRise(SavedState state, Tick last) {
        SavedState.HighMark high = state.high();
        long heap = high == null ? 0 : high.ledger().resident(Kind.JAVA_HEAP);
        return state.timeline().stream()
                .filter(tick -> tick.millis() >= Math.max(STARTING_MILLIS, last.millis() - LAST_MILLIS))
                .findFirst()
                .filter(before -> last.rss() - before.rss() >= Math.max(LEAST_RISE, last.rss() / 4))
                .map(before -> {
                    long rise = last.rss() - before.rss();
                    // What else there is could not make up half of the rise.
                    boolean ofHeap = last.rss() - heap < rise / 2;
                    return new Finding(
                            Verdict.SPIKE,
                            ofHeap ? "Java heap" : "RSS",
                            rise,
                            "RSS rose by " + Sizes.of(rise) + ", to " + Sizes.of(last.rss())
                                    + ", just before the process died.",
                            ofHeap ? List.of("Most of that was Java heap.") : List.of(),
                            List.of(ofHeap ? Figure.remedy("Java Heap") : "Limit: size it for the peak."));
                });
    }
}
