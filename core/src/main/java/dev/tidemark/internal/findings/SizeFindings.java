package dev.tidemark.internal.findings;

import static dev.tidemark.internal.model.Sizes.MIB;

import dev.tidemark.internal.model.Finding;
import dev.tidemark.internal.model.History;
import dev.tidemark.internal.model.Kind;
import dev.tidemark.internal.model.Sizes;
import dev.tidemark.internal.model.Verdict;
import java.util.ArrayList;
import java.util.List;

/** What is large in another tool's figures of one moment. */
final class SizeFindings {
    private static final long LEAST = 256 * MIB;

    private SizeFindings() {}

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
