package dev.tidemark.cli.json;

import dev.tidemark.internal.diagnosis.Report;
import dev.tidemark.internal.holders.Holders;
import dev.tidemark.internal.linux.OomKill;
import dev.tidemark.internal.runtime.Breakdown;
import dev.tidemark.internal.runtime.Category;
import dev.tidemark.internal.sources.history.CpuUse;
import dev.tidemark.internal.sources.history.History;
import dev.tidemark.internal.sources.history.Timeline;
import dev.tidemark.internal.sources.history.Topic;
import dev.tidemark.internal.tracker.Ending;
import dev.tidemark.internal.tracker.Tracking;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A report as JSON; {@code docs/json.md} lists the fields. */
public final class HistoryJson {
    private static final int MAX_SITES = 1_000;

    private final History history;

    private HistoryJson(History history) {
        this.history = history;
    }

    public static String report(History history, Report report) {
        return new HistoryJson(history).fill(report).text();
    }

    public static String recorded(long pid, Path file, long bytes, Ending ending, List<String> notes) {
        return Json.document()
                .put("pid", pid)
                .put("file", file.toString())
                .put("bytes", bytes)
                .put("status", ending.how().id())
                .put("notes", notes)
                .text();
    }

    private Json fill(Report report) {
        History.About about = history.about();
        Ending ending = about.ending();
        History.LedgerAt ledger = history.ledger();
        Tracking tracking = history.tracking();
        Breakdown nmt = history.nmt().orElse(null);
        Breakdown mapped = history.breakdowns().get(Breakdown.Origin.MAPPINGS);
        Category total = Stream.of(nmt, mapped)
                .filter(Objects::nonNull)
                .map(Breakdown::total)
                .filter(Objects::nonNull)
                .findFirst()
                .orElse(null);
        Timeline rss = history.timeline(Topic.RSS);
        Json json = Json.document()
                .put("formats", history.formats())
                .put("pid", about.pid())
                .put("name", about.name())
                .put(
                        "started",
                        about.start() == null || !history.isDated() ? null : Instant.ofEpochMilli(about.start()))
                .put("seconds", seconds(about.end()))
                .put("status", ending == null ? null : ending.how().id())
                .put("exitStatus", ending == null ? null : ending.code())
                .put("event", about.event())
                .put("rss", history.levels().rss())
                .put("peakRss", history.levels().peakRss())
                .put("limit", history.levels().limit());
        Optional<Holders> census = history.lastCensus();
        ReportJson.fill(json, report).put("heap", ReportJson.heap(report.heap()));
        census.ifPresent(holders -> HoldersJson.classes(
                HoldersJson.fill(json, holders.holders().isEmpty() ? null : holders), holders, false));
        return json.put(
                        "ledger",
                        ledger == null
                                ? null
                                : ledger.ledger().rows().stream()
                                        .map(MemoryJson::row)
                                        .toList())
                .put("ledgerSeconds", ledger == null ? null : seconds(ledger.millis()))
                .put("ledgerStale", ledger == null ? null : history.hasStaleLedger())
                .put("cgroup", history.surroundings().container(), MemoryJson::cgroup)
                .put(
                        "kills",
                        some(history.surroundings().kills().stream()
                                .map(HistoryJson::kill)
                                .toList()))
                .put("resident", categories(history.breakdowns().get(Breakdown.Origin.STATUS)))
                .put("mallocInfo", categories(history.breakdowns().get(Breakdown.Origin.MALLOC)))
                .put("functions", categories(history.breakdowns().get(Breakdown.Origin.FUNCTIONS)))
                .put("total", total == null ? null : figures(new Json(), total))
                .put("nmt", categories(nmt))
                .put("categories", categories(history.breakdowns().get(Breakdown.Origin.NAMED)))
                .put("mapped", categories(mapped))
                .put("growth", growth())
                .put("owners", tracking == null ? null : TrackingJson.owners(tracking))
                .put("tracked", tracking == null ? null : TrackingJson.owner(tracking.total()))
                .put(
                        "sites",
                        some(history.stacks().sites().stream()
                                .limit(MAX_SITES)
                                .map(site -> TrackingJson.site(site, tracking != null))
                                .toList()))
                .put(
                        "allocations",
                        some(history.allocations().stream()
                                .limit(MAX_SITES)
                                .map(site -> new Json()
                                        .put("bytes", site.live())
                                        .put("frames", TrackingJson.frames(site.frames())))
                                .toList()))
                .put("cpu", cpu(history.cpu()))
                .put(
                        "timeline",
                        history.timed()
                                ? some(rss.points().stream()
                                        .map(point -> new Json()
                                                .put("seconds", seconds(point.millis()))
                                                .put("rss", point.total()))
                                        .toList())
                                : null)
                .put("series", series())
                .put("notes", history.notes());
    }

    private static Json kill(OomKill kill) {
        return new Json()
                .put("time", kill.time().isEmpty() ? null : kill.time())
                .put("pid", kill.pid())
                .put("name", kill.name())
                .put("rss", kill.rss())
                .put("anonymous", kill.anonymous())
                .put("limit", kill.limit())
                .put("scope", kill.scope())
                .put("cgroup", kill.cgroup().isEmpty() ? null : kill.cgroup());
    }

    private static @Nullable List<Json> some(List<Json> items) {
        return items.isEmpty() ? null : items;
    }

    private @Nullable Double seconds(@Nullable Long millis) {
        Long start = history.about().start();
        return millis == null || start == null ? null : (millis - start) / 1000.0;
    }

    private @Nullable List<Json> categories(@Nullable Breakdown breakdown) {
        return breakdown == null
                ? null
                : some(breakdown.categories().stream()
                        .map(category -> figures(new Json().put("type", category.type()), category))
                        .toList());
    }

    private Json figures(Json json, Category category) {
        json.put("reserved", category.reserved())
                .put("committed", category.committed())
                .put("count", category.count());
        Category.Peak peak = category.peak();
        return peak == null
                ? json
                : json.put("peakReserved", peak.reserved())
                        .put("peakCommitted", peak.committed())
                        .put("countAtPeak", peak.count())
                        .put("peakBasis", peak.basis().id())
                        .put("peakSeconds", seconds(peak.millis()));
    }

    private @Nullable Json growth() {
        List<Json> ledger = changes(Topic.LEDGER, "kind", "resident");
        List<Json> nmt = changes(Topic.NMT, "type", "committed");
        return ledger.isEmpty() && nmt.isEmpty()
                ? null
                : new Json().put("ledger", some(ledger)).put("nmt", some(nmt));
    }

    private List<Json> changes(Topic topic, String key, String field) {
        Timeline timeline = history.timeline(topic);
        return timeline.points().size() < 2
                ? List.of()
                : timeline.names().stream()
                        .map(name -> new Json()
                                .put(key, name)
                                .put(
                                        field,
                                        timeline.last().of(name)
                                                - timeline.first().of(name)))
                        .toList();
    }

    private static @Nullable Json cpu(CpuUse cpu) {
        CpuUse.Load process = cpu.process();
        CpuUse.Collecting gc = cpu.gc();
        return cpu.equals(CpuUse.NONE)
                ? null
                : new Json()
                        .put("unit", cpu.inCores() ? "cores" : "share")
                        .put("process", process == null ? null : load(new Json(), process))
                        .putAll(
                                "threads",
                                cpu.threads(),
                                thread -> load(
                                                new Json()
                                                        .put("name", thread.name())
                                                        .put("tid", thread.tid()),
                                                thread.load())
                                        .put("highest", thread.highest())
                                        .put("allocated", thread.allocated()))
                        .put(
                                "gc",
                                gc == null
                                        ? null
                                        : new Json()
                                                .put("count", gc.count())
                                                .put("time", gc.time().toMillis()));
    }

    private static Json load(Json json, CpuUse.@Nullable Load load) {
        return load == null ? json : json.put("user", load.user()).put("system", load.system());
    }

    private @Nullable Json series() {
        Json series = new Json();
        new TreeMap<>(history.timelines()).forEach((topic, timeline) -> {
            Json values = new Json();
            timeline.names()
                    .forEach(name -> values.put(
                            name,
                            timeline.points().stream()
                                    .<Object>map(point -> topic == Topic.CPU
                                            ? (Object) (point.of(name) / Topic.MILLION)
                                            : (Object) point.of(name))
                                    .toList()));
            series.put(
                    topic.id(),
                    new Json()
                            .put(
                                    "seconds",
                                    history.timed()
                                            ? timeline.points().stream()
                                                    .map(point -> seconds(point.millis()))
                                                    .toList()
                                            : null)
                            .put("values", values));
        });
        return history.timelines().isEmpty() ? null : series;
    }
}
