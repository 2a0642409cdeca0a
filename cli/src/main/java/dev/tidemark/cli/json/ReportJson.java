package dev.tidemark.cli.json;

import dev.tidemark.internal.diagnosis.DeathSummary;
import dev.tidemark.internal.diagnosis.HeapSummary;
import dev.tidemark.internal.diagnosis.Report;
import dev.tidemark.internal.diagnosis.rules.Coverage;
import dev.tidemark.internal.diagnosis.rules.Death;
import dev.tidemark.internal.evidence.Finding;
import dev.tidemark.internal.tracker.Frame;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** The fields of a diagnosis, which are the same in the JSON of every command. */
final class ReportJson {
    private ReportJson() {}

    static Json fill(Json json, Report report) {
        Coverage coverage = report.coverage();
        return json.put("death", report.death(), ReportJson::death)
                .putAll("findings", report.findings(), ReportJson::finding)
                .put("allClear", report.allClear() != null)
                .put("doubts", report.doubts())
                .put(
                        "noOwner",
                        report.ownership(),
                        ownership -> new Json()
                                .put("bytes", ownership.none())
                                .put(
                                        "share",
                                        Math.round(1000.0 * ownership.none() / Math.max(1, ownership.size())) / 1000.0))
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

    /** The result is null if nothing is known of the heap. */
    static @Nullable Json heap(HeapSummary heap) {
        Double paused = heap.paused();
        Duration left = heap.untilFull();
        return heap.used() == null && heap.live() == null && heap.max() == null
                ? null
                : new Json()
                        .put("used", heap.used())
                        .put("live", heap.live())
                        .put("max", heap.max())
                        .put("liveBasis", heap.live() == null ? null : heap.liveBasis())
                        .put("collecting", paused == null ? null : Math.round(paused * 1000) / 1000.0)
                        .put("secondsToFull", left == null ? null : left.toMillis() / 1000.0);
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
                .put(
                        "peakSeconds",
                        finding.peak() == null ? null : finding.peak().toMillis() / 1000.0)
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

    static Json death(DeathSummary told) {
        Death death = told.death();
        Duration stall = death.stall();
        return new Json()
                .put("cause", death.cause())
                .put("basis", death.reason().basis())
                .put("pid", death.pid())
                .put("rss", death.rss())
                .put("limit", death.limit())
                .put("stallSeconds", stall == null ? null : stall.toMillis() / 1000.0)
                .put("filledBy", death.filler())
                .put("summary", told.summary())
                .put("evidence", told.details());
    }
}
