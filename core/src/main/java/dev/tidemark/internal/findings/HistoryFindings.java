package dev.tidemark.internal.findings;

import dev.tidemark.internal.diagnosis.Finding;
import dev.tidemark.internal.diagnosis.Verdict;
import dev.tidemark.internal.sources.history.History;
import java.util.ArrayList;
import java.util.List;

/** The verdicts of a report: those that were recorded, and those that only its courses, breakdowns or ledger show. */
public final class HistoryFindings {
    private HistoryFindings() {}

    /** Most urgent first. */
    public static List<Finding> of(History history) {
        List<Finding> findings = new ArrayList<>(history.findings());
        if (!history.notes().contains(History.SEVERAL_PROCESSES)) {
            CourseLeaks.addTo(findings, history);
        }
        CourseSpikes.addTo(findings, history);
        SizeFindings.fullHeap(history).ifPresent(findings::add);
        if (history.findings().stream().allMatch(finding -> finding.verdict() == Verdict.SIZING)) {
            SizeFindings.of(history).stream()
                    .filter(large -> findings.stream()
                            .noneMatch(other -> other.verdict() == Verdict.LEAK && other.bytes() >= large.bytes() / 10))
                    .toList()
                    .forEach(findings::add);
        }
        return Findings.sorted(findings);
    }
}
