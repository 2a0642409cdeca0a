package dev.tidemark.internal.sources.compare;

import dev.tidemark.internal.diagnosis.DeathSummary;
import dev.tidemark.internal.diagnosis.Diagnosis;
import dev.tidemark.internal.diagnosis.Report;
import dev.tidemark.internal.diagnosis.rules.Coverage;
import dev.tidemark.internal.diagnosis.rules.Death;
import dev.tidemark.internal.evidence.Evidence;
import dev.tidemark.internal.evidence.Finding;
import dev.tidemark.internal.holders.Holders;
import dev.tidemark.internal.sources.files.Snapshot;
import dev.tidemark.internal.sources.history.History;
import dev.tidemark.internal.sources.history.HistoryEvidence;
import dev.tidemark.internal.tracker.Ending;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * One side of a comparison.
 *
 * @param findings those that a snapshot has kept, and else those of the report
 * @param notJudged the ids of {@link Coverage.Area}
 * @param cutShort whether the end of the file is missing
 */
public record Run(
        History history,
        Evidence evidence,
        Report report,
        List<Finding> findings,
        Set<String> notJudged,
        boolean cutShort) {
    public Run {
        findings = List.copyOf(findings);
        notJudged = Set.copyOf(notJudged);
    }

    /** A snapshot keeps what was found in the running process, which is more than its figures show. */
    public static Run of(History history, Optional<Snapshot> kept, boolean cutShort) {
        Evidence evidence = HistoryEvidence.of(history);
        Report report = Diagnosis.of(evidence);
        Ending ending = history.about().ending();
        return new Run(
                history,
                evidence,
                report,
                kept.map(Snapshot::findings).orElse(report.findings()),
                kept.map(snapshot -> Set.copyOf(snapshot.notJudged()))
                        .orElseGet(() -> report.coverage().notJudged().stream()
                                .map(Coverage.Area::id)
                                .collect(Collectors.toSet())),
                cutShort
                        || (ending != null && ending.how() == Ending.How.CUT && report.death() == null)
                        || history.lastCensus()
                                .filter(census -> census.doubt() == Holders.Doubt.CUT_SHORT)
                                .isPresent());
    }

    /** How it failed, in a sentence. Any other kill is how a run under load is usually ended. */
    public Optional<String> failure() {
        DeathSummary death = report.death();
        Ending ending = history.about().ending();
        Integer status = ending == null ? null : ending.code();
        if (death != null
                && death.death().cause() != Death.Cause.KILLED
                && death.death().cause() != Death.Cause.UNKNOWN) {
            return Optional.of(death.summary());
        }
        return status == null || status == 0 || Ending.isSignal(status)
                ? Optional.empty()
                : Optional.of("It failed with exit status " + status + ".");
    }

    public boolean judged(Coverage.Area area) {
        return !notJudged.contains(area.id());
    }

    public Duration span() {
        return Duration.ofMillis(evidence.events().watched().millis());
    }
}
