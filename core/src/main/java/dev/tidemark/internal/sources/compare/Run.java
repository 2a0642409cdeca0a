package dev.tidemark.internal.sources.compare;

import dev.tidemark.internal.diagnosis.Diagnosis;
import dev.tidemark.internal.diagnosis.Report;
import dev.tidemark.internal.diagnosis.rules.Coverage;
import dev.tidemark.internal.evidence.Evidence;
import dev.tidemark.internal.evidence.Finding;
import dev.tidemark.internal.sources.files.Snapshot;
import dev.tidemark.internal.sources.history.History;
import dev.tidemark.internal.sources.history.HistoryEvidence;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * One side of a comparison.
 *
 * @param findings those that a snapshot has kept, and else those of the report
 * @param notJudged the ids of {@link Coverage.Area}
 */
public record Run(History history, Evidence evidence, Report report, List<Finding> findings, Set<String> notJudged) {
    public Run {
        findings = List.copyOf(findings);
        notJudged = Set.copyOf(notJudged);
    }

    public static Run of(History history) {
        Evidence evidence = HistoryEvidence.of(history);
        Report report = Diagnosis.of(evidence);
        return new Run(
                history,
                evidence,
                report,
                report.findings(),
                report.coverage().notJudged().stream().map(Coverage.Area::id).collect(Collectors.toSet()));
    }

    /** A snapshot keeps what was found in the running process, which is more than its figures show. */
    public static Run of(Snapshot snapshot) {
        Run read = of(snapshot.history());
        return new Run(read.history, read.evidence, read.report, snapshot.findings(), Set.copyOf(snapshot.notJudged()));
    }

    public boolean judged(Coverage.Area area) {
        return !notJudged.contains(area.id());
    }

    public Duration span() {
        return Duration.ofMillis(evidence.events().watched().millis());
    }
}
