package dev.tidemark.cli.json;

import dev.tidemark.internal.diagnosis.Report;
import dev.tidemark.internal.diagnosis.rules.Coverage;
import dev.tidemark.internal.evidence.Finding;
import dev.tidemark.internal.tracker.Frame;
import java.time.Duration;

/** The fields of a diagnosis, which are the same in the JSON of every command. */
final class ReportJson {
    private ReportJson() {}

    static Json fill(Json json, Report report) {
        Coverage coverage = report.coverage();
        return json.putAll("findings", report.findings(), ReportJson::finding)
                .put("allClear", report.allClear() != null)
                .put("doubts", report.doubts())
                .put(
                        "notJudged",
                        coverage.notJudged().stream().map(Coverage.Area::id).toList())
                .put(
                        "unexplainedGrowth",
                        coverage.unexplained() == 0
                                ? null
                                : new Json()
                                        .put("rss", coverage.unexplained())
                                        .putAll(
                                                "ledger",
                                                coverage.rows(),
                                                row -> new Json()
                                                        .put("kind", row.name())
                                                        .put("resident", row.resident())));
    }

    static Json finding(Finding finding) {
        Duration since = finding.since();
        Frame line = finding.line();
        return new Json()
                .put("rule", finding.rule().id())
                .put("verdict", finding.verdict().id())
                .put("subject", finding.subject())
                .put("bytes", finding.bytes())
                .put("sinceSeconds", since == null ? null : since.toMillis() / 1000.0)
                .put("summary", finding.summary())
                .put("evidence", finding.evidence())
                .put("advice", finding.advice())
                .put("line", line == null ? null : line.text())
                .put("path", finding.path().isEmpty() ? null : finding.path())
                .put(
                        "frames",
                        finding.frames().isEmpty()
                                ? null
                                : finding.frames().stream().map(Frame::text).toList());
    }
}
