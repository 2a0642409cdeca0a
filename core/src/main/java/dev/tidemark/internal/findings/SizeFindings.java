package dev.tidemark.internal.findings;

import static dev.tidemark.internal.base.Sizes.MIB;

import dev.tidemark.internal.base.Sizes;
import dev.tidemark.internal.diagnosis.Finding;
import dev.tidemark.internal.diagnosis.Verdict;
import dev.tidemark.internal.ledger.Kind;
import dev.tidemark.internal.ledger.Row;
import dev.tidemark.internal.sources.history.History;
import dev.tidemark.internal.sources.history.Timeline;
import dev.tidemark.internal.sources.history.Topic;
import dev.tidemark.internal.tracker.Ending;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;

/** What is large at one moment: in another tool's figures, or in the heap at a bad end. */
final class SizeFindings {
    private static final long LEAST = 256 * MIB;

    private SizeFindings() {}

    /** Garbage fills a heap too, so this is only said of a program that failed. */
    static Optional<Finding> fullHeap(History history) {
        Ending ending = history.about().ending();
        History.LedgerAt at = history.ledger();
        Timeline heap = history.timeline(Topic.HEAP);
        // A kill or a signal has nothing to do with how full the heap is, and a larger one would bring the next sooner.
        int status = ending == null ? 0 : Objects.requireNonNullElse(ending.code(), 0);
        if (at == null || heap.isEmpty() || status == 0 || Ending.isSignal(status)) {
            return Optional.empty();
        }
        long used = heap.last().of(Topic.USED);
        return at.ledger()
                .row(Kind.JAVA_HEAP)
                .map(Row::reserved)
                .filter(max -> used >= max / 4 * 3)
                .map(max -> new Finding(
                        Verdict.SIZING,
                        "Java heap",
                        used,
                        "The Java heap was nearly full at the end: " + Sizes.of(used) + " of " + Sizes.of(max) + ".",
                        List.of(),
                        List.of(Finding.HEAP_DUMP)));
    }

    static List<Finding> of(History history) {
        List<Finding> findings = new ArrayList<>();
        boolean judged = history.formats().contains(History.OWN_RECORDING);
        history.nmt().filter(nmt -> !judged).ifPresent(nmt -> {
            long total = nmt.total() == null ? 0 : nmt.total().committed();
            nmt.categories().stream()
                    .filter(category ->
                            !Figure.bounded(category.type()) && category.committed() >= Math.max(LEAST, total / 10))
                    .forEach(category -> findings.add(new Finding(
                            Verdict.SUSPECT,
                            category.type(),
                            category.committed(),
                            Sizes.of(category.committed()) + " is in the JVM's category " + category.type()
                                    + (total == 0
                                            ? ""
                                            : ", " + Sizes.percent(category.committed(), total) + " of its total")
                                    + ".",
                            List.of("One reading cannot tell a leak from a cache; give a later one too."),
                            List.of(Figure.remedy(category.type())))));
        });
        History.LedgerAt at = history.ledger();
        if (at != null && !judged && findings.isEmpty() && at.ledger().resident(Kind.JAVA_HEAP) > 0) {
            long malloc = at.ledger().resident(Kind.MALLOC) + at.ledger().resident(Kind.MALLOC_IN_USE);
            long bytes = malloc
                    + at.ledger().resident(Kind.UNATTRIBUTED)
                    + at.ledger().resident(Kind.MALLOC_RETAINED);
            if (bytes >= Math.max(LEAST, at.rss() / 4)) {
                findings.add(new Finding(
                        Verdict.SUSPECT,
                        "native memory",
                        bytes,
                        Sizes.of(bytes) + " (" + Sizes.percent(bytes, at.rss()) + ") is malloc's or of no known owner.",
                        List.of("A memory map cannot tell what is in use from what is freed but kept."),
                        List.of("Who: 'tidemark memory PID' on the running process can, and names the blocks")));
            }
        }
        return findings;
    }
}
