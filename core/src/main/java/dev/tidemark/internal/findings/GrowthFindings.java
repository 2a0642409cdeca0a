package dev.tidemark.internal.findings;

import static dev.tidemark.internal.base.Sizes.MIB;

import dev.tidemark.internal.base.Sizes;
import dev.tidemark.internal.diagnosis.Finding;
import dev.tidemark.internal.diagnosis.Verdict;
import dev.tidemark.internal.ledger.Kind;
import dev.tidemark.internal.sources.live.Baseline;
import dev.tidemark.internal.sources.live.Growth;
import dev.tidemark.internal.sources.live.Memory;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** Growth since a snapshot that is worth a finding although no single look would be. */
final class GrowthFindings {
    private static final long LEAST_GROWTH = 48 * MIB;

    private GrowthFindings() {}

    /** Only if none of the row's own findings has explained its growth already. */
    static Optional<Finding> of(Memory memory, Baseline baseline, Kind kind, List<Finding> ofRow) {
        long grown = memory.ledger().resident(kind) - baseline.ledger().resident(kind);
        long intoCaches = ofRow.stream()
                .filter(finding -> finding.verdict() == Verdict.CACHE && !LookTrend.stoodStill(finding))
                .mapToLong(Finding::bytes)
                .sum();
        boolean explained = ofRow.stream()
                .anyMatch(finding -> finding.verdict() != Verdict.SUSPECT && finding.verdict() != Verdict.CACHE);
        // What is unattributed includes the heap wherever that was not located.
        boolean mayBeHeap =
                kind == Kind.UNATTRIBUTED && memory.ledger().row(Kind.JAVA_HEAP).isEmpty();
        if (!baseline.sameProcess(memory)
                || !baseline.comparable(memory)
                || grown - intoCaches < LEAST_GROWTH
                || explained
                || mayBeHeap) {
            return Optional.empty();
        }
        Growth growth = Growth.between(baseline, memory);
        List<String> evidence = new ArrayList<>();
        if (kind == Kind.MALLOC_IN_USE) {
            growth.sizes().stream()
                    .filter(blocks -> blocks.resident() >= grown / 5)
                    .forEach(blocks -> evidence.add("There are " + Sizes.count(blocks.count()) + " more blocks of "
                            + Sizes.count(blocks.size()) + " bytes."));
        }
        evidence.add("Two looks cannot tell a leak from a process that is still warming up; a third can.");
        String advice =
                switch (kind) {
                    case METASPACE ->
                        "Fix: find what keeps defining classes; jcmd " + memory.pid()
                                + " VM.classloader_stats shows which loader has them.";
                    case THREAD_STACKS ->
                        "Fix: find what keeps starting threads, or recursing; jcmd " + memory.pid()
                                + " Thread.print shows what they run.";
                    default ->
                        "Fix: look for native objects, zip streams and direct buffers that are never closed or freed.";
                };
        String summary = "The row '" + kind.label() + "' grew by " + Sizes.of(grown) + " in "
                + Sizes.span(growth.span()) + ", to " + Sizes.of(memory.ledger().resident(kind)) + ".";
        return Optional.of(new Finding(Verdict.LEAK, kind.id(), grown, summary, evidence, List.of(advice)));
    }
}
