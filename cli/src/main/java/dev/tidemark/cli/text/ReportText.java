package dev.tidemark.cli.text;

import dev.tidemark.cli.common.Figures;
import dev.tidemark.cli.common.Style;
import dev.tidemark.cli.common.Table;
import dev.tidemark.internal.allocator.Malloc;
import dev.tidemark.internal.base.Sizes;
import dev.tidemark.internal.diagnosis.HeapSummary;
import dev.tidemark.internal.diagnosis.Report;
import dev.tidemark.internal.sources.history.History;
import dev.tidemark.internal.sources.state.SavedState;
import dev.tidemark.internal.tracker.Tick;
import dev.tidemark.internal.tracker.Tracking;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;

/** A state file as text: how the run ended, the findings, and then owners, stacks, timeline and ledger. */
public final class ReportText {
    private static final int SPREAD_TICKS = 6;
    private static final int LAST_TICKS = 3;

    private ReportText() {}

    public static String render(SavedState state, Report report, Style style, boolean all) {
        Tracking tracking = state.tracking();
        List<List<String>> sections = new ArrayList<>(List.of(heading(state, report, style)));
        SavedState.HighMark high = state.high();
        sections.addAll(FindingsText.sections(report, style, all));
        sections.add(
                TrackingText.owners(tracking, style, all, "at total's peak", owner -> Sizes.mib(owner.atTotalPeak())));
        sections.add(TrackingText.stacks(report, style, all));
        sections.add(timeline(state.timeline(), style, all));
        if (high != null) {
            boolean stale = History.isStale(high.rss(), tracking.gauges().peakRss());
            sections.add(new LedgerText(
                            high.ledger(),
                            high.rss(),
                            high.rss(),
                            Malloc.named(tracking.run().allocator()),
                            true,
                            HeapSummary.UNKNOWN,
                            style,
                            all)
                    .lines((stale ? "Stale, from " : "Near the highest RSS, at ") + Figures.clock(high.millis())));
            if (stale) {
                sections.add(style.wrap(
                        "", Sheets.staleness(high.rss(), tracking.gauges().peakRss())));
            }
        }
        return TrackingText.join(sections);
    }

    private static List<String> heading(SavedState state, Report report, Style style) {
        Tracking.TrackedRun run = state.tracking().run();
        Tracking.Gauges gauges = state.tracking().gauges();
        String name =
                run.main().isEmpty() ? "JVM" : run.main().substring(run.main().lastIndexOf('/') + 1);
        String when = " at " + run.started().plus(run.elapsed()).truncatedTo(ChronoUnit.SECONDS) + ", after "
                + Sizes.span(run.elapsed()) + " of tracking.";
        String end =
                switch (run.status()) {
                    case RUNNING -> "Still running";
                    case STOPPED -> "Tracking stopped";
                    case EXITED -> "Exited by itself";
                    case KILLED -> "Died abruptly";
                };
        Long usage = state.timeline().isEmpty()
                ? null
                : state.timeline().get(state.timeline().size() - 1).cgroup();
        Long limit = gauges.limit();
        List<String> lines = new ArrayList<>(
                List.of(style.paint(Style.BOLD, Style.plain(name)) + "  " + TrackingText.about(run, run.pid())));
        lines.addAll(style.wrap("", end + when));
        lines.addAll(style.wrap(
                "",
                "Last RSS " + Sizes.of(gauges.rss()) + " (peak " + Sizes.mib(gauges.peakRss()) + ")"
                        + (limit == null
                                ? ""
                                : ", limit " + Sizes.mib(limit)
                                        + (usage == null
                                                ? ""
                                                : ", of which the container used " + Sizes.percent(usage, limit)))));
        HeapText.line(report.heap()).ifPresent(line -> lines.addAll(style.wrap("", line)));
        return lines;
    }

    /** Some ticks from all over, the highest, and the last few. */
    private static List<String> timeline(List<Tick> ticks, Style style, boolean all) {
        if (ticks.isEmpty()) {
            return List.of();
        }
        Tick last = ticks.get(ticks.size() - 1);
        Tick highest = Collections.max(ticks, Comparator.comparingLong(Tick::rss));
        Map<Long, Tick> shown = new TreeMap<>(Map.of(highest.millis(), highest));
        int spread = all ? 8 * SPREAD_TICKS : SPREAD_TICKS;
        for (int i = 0; i < spread; i++) {
            long from = Sizes.share(last.millis(), i, spread);
            ticks.stream()
                    .filter(tick -> tick.millis() >= from)
                    .findFirst()
                    .ifPresent(tick -> shown.put(tick.millis(), tick));
        }
        ticks.subList(Math.max(0, ticks.size() - LAST_TICKS), ticks.size())
                .forEach(tick -> shown.put(tick.millis(), tick));
        Table table = new Table(style, "rrlrrl");
        table.add(
                Style.BOLD,
                "Time",
                "RSS",
                "",
                last.cgroup() == null ? "" : "cgroup",
                "threads",
                "largest owner, in MiB");
        for (Tick tick : shown.values()) {
            String largest = Stream.concat(tick.live().keySet().stream(), tick.mapped().keySet().stream())
                    .max(Comparator.comparingLong(tick::nativeBytes))
                    .map(owner -> LedgerText.shorten(owner, all) + " " + Sizes.mib(tick.nativeBytes(owner)))
                    .orElse("");
            table.add(
                    "",
                    Figures.clock(tick.millis()),
                    Sizes.mib(tick.rss()),
                    style.bar(tick.rss(), highest.rss(), 10),
                    tick.cgroup() == null ? "" : Sizes.mib(tick.cgroup()),
                    Sizes.count(tick.threads()),
                    largest);
        }
        return table.lines();
    }
}
