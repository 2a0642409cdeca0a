package dev.tidemark.cli.text;

import static dev.tidemark.internal.base.Sizes.MIB;

import dev.tidemark.cli.common.Figures;
import dev.tidemark.cli.common.Style;
import dev.tidemark.cli.common.Table;
import dev.tidemark.internal.allocator.Malloc;
import dev.tidemark.internal.base.Sizes;
import dev.tidemark.internal.diagnosis.HeapSummary;
import dev.tidemark.internal.diagnosis.Report;
import dev.tidemark.internal.sources.history.History;
import dev.tidemark.internal.sources.history.Timeline;
import dev.tidemark.internal.sources.history.Topic;
import dev.tidemark.internal.tracker.Site;
import dev.tidemark.internal.tracker.Tracking;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;

/** A report as text: how it ended, the findings, and the tables behind them. */
public final class HistoryText {
    private static final int FEW = 8;
    private static final int MOMENTS = 6;
    private static final long NEAR_MILLIS = 5_000;
    private static final int FEW_SITES = 5;

    private HistoryText() {}

    public static String render(History history, Report report, Style style, boolean all) {
        Headline headline = Headline.of(history);
        List<String> heading = new ArrayList<>(
                List.of((style.paint(Style.BOLD, Style.plain(headline.name())) + "  " + Style.plain(headline.about()))
                        .strip()));
        headline.sentences().forEach(sentence -> heading.addAll(style.wrap("", Style.plain(sentence))));
        HeapText.line(report.heap()).ifPresent(line -> heading.addAll(style.wrap("", line)));
        List<List<String>> sections = new ArrayList<>(List.of(heading));
        sections.addAll(FindingsText.sections(report, style, all));
        history.lastCensus().ifPresent(holders -> sections.add(HoldersText.largest(holders, style, all)));
        Sheets sheets = new Sheets(history, all ? Integer.MAX_VALUE : FEW);
        Tracking tracking = history.tracking();
        if (history.ofMoments() || all) {
            sheets.changes().forEach(sheet -> sections.add(sheet.text(style, all)));
        }
        sections.add(timeline(history, style, all));
        History.LedgerAt at = history.ledger();
        if (at != null) {
            String time = sheets.ledgerTime(at);
            Malloc malloc = Malloc.named(
                    tracking == null
                            ? history.background().allocator()
                            : tracking.run().allocator());
            sections.add(Stream.concat(
                            Stream.of(time)
                                    .filter(text -> !text.isEmpty())
                                    .flatMap(text -> style.wrap("", text).stream())
                                    .map(text -> style.paint(Style.BOLD, text)),
                            new LedgerText(
                                            at.ledger(),
                                            at.rss(),
                                            at.rss(),
                                            malloc,
                                            tracking != null,
                                            HeapSummary.UNKNOWN,
                                            style,
                                            all)
                                    .lines().stream())
                    .toList());
        }
        if (tracking != null) {
            sections.add(TrackingText.owners(
                    tracking, style, all, "at total's peak", owner -> Sizes.mib(owner.atTotalPeak())));
            sections.add(TrackingText.stacks(report, style, all));
        } else if (history.isProfiled()) {
            sections.add(sheets.profiledOwners().text(style, all));
            sections.add(TrackingText.stacks(report, style, all));
        } else {
            sections.add(callSites(history.stacks(), style, all));
        }
        sections.add(HeapText.allocations(history.allocations(), style, all));
        sheets.breakdowns().forEach(sheet -> sections.add(sheet.text(style, all)));
        Optional.ofNullable(history.surroundings().container())
                .ifPresent(container -> sections.add(ContainerText.table(container, style)));
        sections.add(sheets.kills().text(style, all));
        sections.add(sheets.threads().text(style, all));
        return TrackingText.join(sections);
    }

    /** Some moments from all over, the highest, and the last. */
    private static List<String> timeline(History history, Style style, boolean all) {
        Timeline rss = history.timeline(Topic.RSS);
        if (rss.points().size() < 3 || !history.timed()) {
            return List.of();
        }
        Timeline.Point peak = rss.peak(Topic.RSS.id());
        Set<Timeline.Point> shown = new TreeSet<>(Comparator.comparingLong(Timeline.Point::millis));
        shown.add(peak);
        int moments = all ? 8 * MOMENTS : MOMENTS;
        for (int i = 0; i <= moments; i++) {
            shown.add(rss.nearest(rss.first().millis()
                    + Sizes.share(rss.last().millis() - rss.first().millis(), i, moments)));
        }
        Timeline heap = history.timeline(Topic.HEAP);
        Timeline nmt = history.timeline(Topic.NMT);
        Timeline threads = history.timeline(Topic.THREADS);
        long start = Objects.requireNonNull(history.about().start());
        Table table = new Table(style, "rrlrrr");
        table.add(
                Style.BOLD,
                "Time",
                "RSS",
                "",
                heap.isEmpty() ? "" : "heap used",
                nmt.isEmpty() ? "" : "NMT",
                threads.isEmpty() ? "" : "threads");
        for (Timeline.Point point : shown) {
            long time = point.millis();
            table.add(
                    "",
                    Figures.clock(time - start),
                    Sizes.mib(point.total()),
                    style.bar(point.total(), peak.total(), 10),
                    near(heap, time).map(then -> Sizes.mib(then.of(Topic.USED))).orElse(""),
                    near(nmt, time).map(then -> Sizes.mib(then.total())).orElse(""),
                    near(threads, time).map(then -> Sizes.count(then.total())).orElse(""));
        }
        return table.lines();
    }

    /** Of several files, one may lack what another has. */
    private static Optional<Timeline.Point> near(Timeline timeline, long millis) {
        return timeline.isEmpty()
                        || millis < timeline.first().millis() - NEAR_MILLIS
                        || millis > timeline.last().millis() + NEAR_MILLIS
                ? Optional.empty()
                : Optional.of(timeline.nearest(millis));
    }

    /** Those of a detailed NMT report: what grew if it is a diff, and else what is largest. */
    private static List<String> callSites(History.Stacks stacks, Style style, boolean all) {
        List<Site> sites = (stacks.growth().isEmpty() ? stacks.sites() : stacks.growth())
                .stream()
                        .filter(site -> all || site.live() >= MIB)
                        .limit(all ? 10 * FEW_SITES : FEW_SITES)
                        .toList();
        Table table = new Table(style, "rl");
        table.add(
                Style.BOLD, "MiB", stacks.growth().isEmpty() ? "malloc's call sites" : "malloc's call sites that grew");
        for (Site site : sites) {
            table.add("", Sizes.mib(site.live()), site.owner());
            site.frames().stream()
                    .limit(all ? Long.MAX_VALUE : 2)
                    .forEach(frame -> table.add(Style.DIM, "", "  " + frame.name()));
        }
        return sites.isEmpty() ? List.of() : table.lines();
    }
}
