package dev.tidemark.cli.html;

import static dev.tidemark.internal.base.Sizes.KIB;

import dev.tidemark.cli.common.Figures;
import dev.tidemark.cli.common.Style;
import dev.tidemark.cli.json.Json;
import dev.tidemark.internal.diagnosis.Report;
import dev.tidemark.internal.holders.Holders;
import dev.tidemark.internal.ledger.Kind;
import dev.tidemark.internal.runtime.Breakdown;
import dev.tidemark.internal.sources.history.History;
import dev.tidemark.internal.sources.history.Timeline;
import dev.tidemark.internal.sources.history.Topic;
import dev.tidemark.internal.tracker.Site;
import dev.tidemark.internal.tracker.Tracking;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.ToLongFunction;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The data of a page's charts and flame graphs. Sizes are in KiB, which keeps the page small. */
final class Drawings {
    static final String HOLDERS = "holders";

    private static final int MAX_LAYERS = 10;

    private final History history;
    private final Report report;
    private final Moments moments;
    private final Map<String, Json> drawings = new LinkedHashMap<>();

    Drawings(History history, Report report, @Nullable Holders holders) {
        this.history = history;
        this.report = report;
        this.moments = new Moments(history, report);
        resident();
        stacked(Topic.OWNERS, "Native memory by owner");
        stacked(
                Topic.NMT,
                history.nmt()
                                .filter(nmt -> nmt.source() == Breakdown.Origin.JAVACORE)
                                .isPresent()
                        ? "Allocated by category"
                        : "Committed by category");
        stacked(Topic.NAMED, "The program's own categories");
        chart(Topic.HEAP, "Used and committed", "bytes", List.of(Topic.USED), List.of(Topic.COMMITTED));
        chart(
                Topic.CPU,
                history.cpu().inCores() ? "CPU, in cores" : "CPU, of all processors",
                history.cpu().inCores() ? "cores" : "share",
                List.of(Topic.USER, Topic.SYSTEM),
                List.of(Topic.MACHINE));
        chart(Topic.THREADS, "Threads", "count", List.of(), List.of(Topic.THREADS.id()));
        flames();
        Optional.ofNullable(holders)
                .flatMap(found -> HoldersPage.flames(found, null).json())
                .ifPresent(json -> drawings.put(HOLDERS, json));
    }

    List<String> among(String... names) {
        return Stream.of(names).filter(drawings::containsKey).toList();
    }

    String json() {
        Json json = new Json();
        drawings.forEach(json::put);
        return new Json()
                .put("start", history.about().start())
                .put(
                        "span",
                        history.about().start() == null || history.about().end() == null
                                ? null
                                : history.about().end() - history.about().start())
                .put("moments", history.timed() ? moments.json() : null)
                .put("drawings", json)
                .line();
    }

    private boolean has(Topic topic) {
        return history.timeline(topic).points().size() > 1;
    }

    private long time(Timeline.Point point) {
        return point.millis() - Objects.requireNonNullElse(history.about().start(), 0L);
    }

    private Json series(Topic topic, String name, ToLongFunction<Timeline.Point> value) {
        List<Timeline.Point> points = history.timeline(topic).points();
        long unit = topic == Topic.CPU || topic == Topic.THREADS ? 1 : KIB;
        return new Json()
                .put("name", Style.plain(name))
                .put("times", points.stream().map(this::time).toList())
                .put(
                        "values",
                        points.stream()
                                .map(point -> value.applyAsLong(point) / unit)
                                .toList());
    }

    private List<Json> series(Topic topic, List<String> names) {
        return names.stream()
                .filter(history.timeline(topic).names()::contains)
                .map(name -> series(topic, topic == Topic.LEDGER ? Kind.labelOf(name) : name, point -> point.of(name)))
                .toList();
    }

    /** What would be too thin to see is one layer. */
    private List<Json> layers(Topic topic) {
        Timeline timeline = history.timeline(topic);
        long highest = timeline.points().stream()
                .mapToLong(Timeline.Point::total)
                .max()
                .orElse(0);
        List<String> names = timeline.names().stream()
                .filter(name -> timeline.peak(name).of(name) > highest / 200)
                .limit(MAX_LAYERS)
                .toList();
        List<Json> layers = new ArrayList<>(series(topic, names));
        if (names.size() < timeline.names().size()) {
            layers.add(series(
                            topic,
                            "the rest",
                            point -> point.total()
                                    - names.stream().mapToLong(point::of).sum())
                    .put("rest", true));
        }
        return has(topic) ? layers : List.of();
    }

    private static Json chart(String title, String unit, List<Json> layers, List<Json> lines) {
        return new Json()
                .put("title", title)
                .put("unit", unit)
                .put("layers", layers)
                .put("lines", lines);
    }

    private void chart(Topic topic, String title, String unit, List<String> layers, List<String> lines) {
        if (has(topic)) {
            drawings.put(topic.id(), chart(title, unit, series(topic, layers), series(topic, lines)));
        }
    }

    private void stacked(Topic topic, String title) {
        if (has(topic)) {
            drawings.put(topic.id(), chart(title, "bytes", layers(topic), List.of()));
        }
    }

    private void resident() {
        if (!has(Topic.RSS) && !has(Topic.LEDGER)) {
            return;
        }
        List<Json> lines = new ArrayList<>();
        Stream.of(Topic.RSS, Topic.CONTAINER)
                .filter(this::has)
                .forEach(topic ->
                        lines.add(series(topic, topic == Topic.RSS ? "RSS" : "container", Timeline.Point::total)));
        Timeline.Point peak = Collections.max(
                history.timeline(has(Topic.RSS) ? Topic.RSS : Topic.LEDGER).points(),
                Comparator.comparingLong(Timeline.Point::total));
        Long limit = history.levels().limit();
        Long highMark = history.levels().peakRss();
        drawings.put(
                Topic.LEDGER.id(),
                chart(
                                has(Topic.LEDGER) ? "The ledger over time" : "RSS over time",
                                "bytes",
                                layers(Topic.LEDGER),
                                lines)
                        .put("limit", limit == null ? null : limit / KIB)
                        .put(
                                "highMark",
                                highMark != null && highMark > peak.total() + peak.total() / 20 ? highMark / KIB : null)
                        .put("peak", new Json().put("time", time(peak)).put("value", peak.total() / KIB)));
    }

    private void flames() {
        Profile now = Profile.of(history.stacks().sites());
        Tracking tracking = history.tracking();
        String when = tracking == null || !history.timed()
                ? ""
                : ", "
                        + history.when(tracking.run()
                                .started()
                                .plus(tracking.total().peakTime())
                                .toEpochMilli());
        Flames flames = new Flames(
                        "Blue is the owner, green Java, orange native code. Sizes are estimated from samples.")
                .view("Live", "What was held at the end.", now, Profile.ProfileSample::live)
                .view(
                        "At the peak",
                        "What was held when all tracked memory was at its highest" + when + ".",
                        now,
                        Profile.ProfileSample::atPeak)
                .view(
                        "Growth",
                        "What was gained " + history.stacks().growthSpan() + ".",
                        Profile.of(history.stacks().growth()),
                        Profile.ProfileSample::live);
        report.findings().stream()
                .flatMap(finding -> Stream.ofNullable(finding.peak()))
                .flatMap(peak -> moments.stacksNear(peak).stream())
                .distinct()
                .sorted()
                .forEach(millis -> flames.view(
                        "Spike at "
                                + Figures.clock(millis
                                        - Objects.requireNonNullElse(
                                                history.about().start(), 0L)),
                        "What each line held " + history.when(millis) + ", under its largest stack.",
                        Profile.of(moments.stacksAt(millis).stream()
                                .map(stack -> new Site(
                                        stack.getKey().library(),
                                        false,
                                        stack.getValue(),
                                        0,
                                        0,
                                        0,
                                        0,
                                        stack.getKey().frames()))
                                .toList()),
                        Profile.ProfileSample::live));
        flames.json().ifPresent(json -> drawings.put(Flames.NAME, json));
    }
}
