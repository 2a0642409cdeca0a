package dev.tidemark.cli.json;

import dev.tidemark.cli.common.LeaksAnswer;
import dev.tidemark.internal.base.Sizes;
import dev.tidemark.internal.diagnosis.Report;
import dev.tidemark.internal.ledger.Ledger;
import dev.tidemark.internal.sources.history.History;
import dev.tidemark.internal.sources.live.Memory;
import dev.tidemark.internal.sources.state.SavedState;
import dev.tidemark.internal.sources.watch.Watch;
import dev.tidemark.internal.sources.watch.WatchSample;
import dev.tidemark.internal.tracker.Frame;
import dev.tidemark.internal.tracker.Owner;
import dev.tidemark.internal.tracker.Site;
import dev.tidemark.internal.tracker.Tick;
import dev.tidemark.internal.tracker.Tracking;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;

/** The answers of {@code leaks}, {@code report} and {@code jvm-options} as JSON; {@code docs/json.md} lists the fields. */
public final class TrackingJson {
    private static final int MAX_SITES = 1_000;

    private TrackingJson() {}

    public static String option(String option) {
        return Json.document().put("option", option).text();
    }

    public static String leaks(LeaksAnswer answer) {
        Watch watch = answer.watch();
        Memory memory = watch.latest();
        Duration left = answer.report().untilLimit();
        Json json = Json.document()
                .put("pid", memory.pid())
                .put("name", memory.process().name())
                .put("seconds", seconds(watch.span()))
                .put("rss", watch.end().rss())
                .put("limit", memory.limit())
                .put("secondsToLimit", left == null ? null : seconds(left))
                .put("tooShort", answer.report().tooShort())
                .put("unclear", answer.report().unclear())
                .put(
                        "smallestRate",
                        answer.report().tooShort()
                                ? null
                                : Sizes.share(
                                        answer.leastGrowth(), 1000, watch.span().toMillis()))
                .put("allocatedEarlier", watch.allocatedEarlier())
                .put("collected", watch.lastCollection().isPresent())
                .put("start", counts(watch.start()))
                .put("end", counts(watch.end()));
        return HoldersJson.fill(fill(json, watch.tracking(), answer.report()), memory.holders())
                .put("heapSampling", watch.heap().tracked().sampling())
                .put("ledger", watch.last() == null ? null : rows(memory.ledger()))
                .put("notes", watch.notes())
                .text();
    }

    public static String report(SavedState state, Report report) {
        Tracking.TrackedRun run = state.tracking().run();
        Tracking.Gauges gauges = state.tracking().gauges();
        SavedState.HighMark high = state.high();
        Json json = Json.document()
                .put("pid", run.pid())
                .put("name", run.main().isEmpty() ? null : run.main())
                .put("started", run.started().toString())
                .put("seconds", seconds(run.elapsed()))
                .put("rss", gauges.rss())
                .put("peakRss", gauges.peakRss())
                .put("limit", gauges.limit());
        return fill(json, state.tracking(), report)
                .put("heapSampling", state.heap().sampling())
                .put("ledger", high == null ? null : rows(high.ledger()))
                .put("ledgerSeconds", high == null ? null : high.millis() / 1000.0)
                .put("ledgerStale", high == null ? null : History.isStale(high.rss(), gauges.peakRss()))
                .put("cgroup", state.end().container(), MemoryJson::cgroup)
                .putAll("timeline", state.timeline(), TrackingJson::tick)
                .put("notes", state.notes())
                .text();
    }

    private static Json fill(Json json, Tracking tracking, Report report) {
        Json dropped = new Json();
        new TreeMap<>(tracking.losses()).forEach((loss, count) -> dropped.put(loss.id(), count));
        Tracking.TrackedRun run = tracking.run();
        json.put("status", run.status().id()).put("fromStart", run.fromStart()).put("allocator", run.allocator());
        return ReportJson.fill(json, report)
                .put("heap", ReportJson.heap(report.heap()))
                .put("owners", owners(tracking))
                .put("tracked", owner(tracking.total()))
                .put(
                        "direct",
                        tracking.gauges().directMax() == null
                                ? null
                                : new Json()
                                        .put("used", tracking.gauges().directUsed())
                                        .put("max", tracking.gauges().directMax()))
                .putAll("sites", tracking.sites().stream().limit(MAX_SITES).toList(), site -> site(site, true))
                .put("dropped", dropped);
    }

    private static double seconds(Duration duration) {
        return duration.toMillis() / 1000.0;
    }

    private static List<Json> rows(Ledger ledger) {
        return ledger.rows().stream().map(MemoryJson::row).toList();
    }

    static List<Json> owners(Tracking tracking) {
        return tracking.owners().stream()
                .filter(owner -> owner.peak() > 0)
                .map(TrackingJson::owner)
                .toList();
    }

    static Json owner(Owner owner) {
        return new Json()
                .put("name", owner.name())
                .put("live", owner.live())
                .put("liveBlocks", owner.liveBlocks())
                .put("peak", owner.peak())
                .put("blocksAtPeak", owner.blocksAtPeak())
                .put("mapped", owner.mapped())
                .put("peakSeconds", seconds(owner.peakTime()))
                .put("atTotalPeak", owner.atTotalPeak());
    }

    static Json site(Site site, boolean hasPeak) {
        return new Json()
                .put("owner", site.owner())
                .put("kind", site.mapped() ? "mmap" : "malloc")
                .put("live", site.live())
                .put("atPeak", hasPeak ? site.atPeak() : null)
                .put("frames", frames(site.frames()));
    }

    static List<String> frames(List<Frame> frames) {
        return frames.stream().map(Frame::text).toList();
    }

    private static Json counts(WatchSample sample) {
        return new Json()
                .put("rss", sample.rss())
                .put("native", sample.nativeBytes())
                .put("threads", sample.threads())
                .put("classes", sample.classes())
                .put("mappings", sample.mappings())
                .put("descriptors", sample.descriptors());
    }

    private static Json tick(Tick tick) {
        Set<String> names = new TreeSet<>(tick.live().keySet());
        names.addAll(tick.mapped().keySet());
        return new Json()
                .put("seconds", tick.millis() / 1000.0)
                .put("rss", tick.rss())
                .put("cgroup", tick.cgroup())
                .put("tracked", tick.tracked())
                .put("threads", tick.threads())
                .putAll(
                        "owners",
                        List.copyOf(names),
                        name -> new Json()
                                .put("name", name)
                                .put("live", tick.live().get(name))
                                .put("mapped", tick.mapped().get(name)));
    }
}
