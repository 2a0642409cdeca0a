package dev.tidemark.cli.command;

import dev.tidemark.internal.diagnosis.Report;
import dev.tidemark.internal.evidence.Verdict;
import java.util.ArrayList;
import java.util.List;
import picocli.CommandLine.Option;

/** The option that turns a finding into an exit code. */
final class FailOn {
    @Option(
            names = "--fail-on",
            paramLabel = "VERDICT",
            split = ",",
            converter = Converters.VerdictName.class,
            description = "Exit with 3 on a finding of leak, suspect, sizing, awaiting-gc, retained, cache or spike.")
    List<Verdict> verdicts = new ArrayList<>();

    int status(Report report) {
        return report.findings().stream().anyMatch(finding -> verdicts.contains(finding.verdict()))
                ? ExitStatus.CONDITION_HELD
                : 0;
    }
}
