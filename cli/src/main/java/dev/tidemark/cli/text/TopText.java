package dev.tidemark.cli.text;

import static dev.tidemark.internal.base.Sizes.MIB;

import dev.tidemark.CpuLoad;
import dev.tidemark.cli.common.Figures;
import dev.tidemark.cli.common.Style;
import dev.tidemark.cli.common.Table;
import dev.tidemark.cli.common.ThreadTable;
import dev.tidemark.internal.base.Basis;
import dev.tidemark.internal.base.Sizes;
import dev.tidemark.internal.ledger.Row;
import dev.tidemark.internal.linux.Cgroup;
import dev.tidemark.internal.top.TopSample;
import dev.tidemark.internal.tracker.Owner;
import dev.tidemark.internal.tracker.Tracking;
import dev.tidemark.internal.vitals.Vitals;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Writes a sample of {@code top} as lines of text, for a screen or for a pipe. */
public record TopText(TopSample sample, ThreadTable table, Style style) {
    private static final int BAR = 20;
    private static final int TREND = 20;
    private static final int LEDGER_WIDTH = 36;
    private static final int MAX_OWNER_NAME = 24;

    /** Writes one interval, with all threads that did anything and some that did not. */
    public List<String> once(boolean all) {
        List<String> lines = new ArrayList<>(vitals());
        lines.add("");
        lines.addAll(memory(Integer.MAX_VALUE, null));
        List<ThreadTable.ThreadLine> threads = table.lines(sample.load().threads());
        long busy =
                threads.stream().filter(line -> line.load().cores() >= 0.005).count();
        int shown = all ? threads.size() : (int) Math.min(threads.size(), Math.max(20, busy));
        lines.addAll(table.text(threads.subList(0, shown), style));
        if (shown < threads.size()) {
            lines.add("and " + Sizes.count(threads.size() - shown) + " more, which --all lists");
        }
        return lines;
    }

    /**
     * The lines of a screen, and how far its threads were scrolled in the end.
     *
     * @param page how many threads fit
     */
    public record Screen(List<String> lines, int scrolled, int page) {}

    /** The threads get at least half of what the vitals leave. */
    public Screen screen(int height, int scroll, Instant now) {
        List<String> lines = new ArrayList<>(vitals());
        lines.add("");
        List<String> notes = sample.notes().isEmpty()
                ? List.of()
                : style
                        .wrap(
                                "note: ",
                                Style.plain(sample.notes().get(sample.notes().size() - 1)))
                        .stream()
                        .limit(height >= 24 ? 3 : 0)
                        .toList();
        int body = height - lines.size() - notes.size() - 1;
        lines.addAll(memory(body / 2, now));
        int page = Math.max(1, height - lines.size() - notes.size() - 2);
        List<ThreadTable.ThreadLine> threads = table.lines(sample.load().threads());
        int from = Math.max(0, Math.min(scroll, threads.size() - page));
        int to = Math.min(threads.size(), from + page);
        lines.addAll(table.text(threads.subList(from, to), style));
        lines.addAll(Collections.nCopies(page - (to - from), ""));
        notes.forEach(note -> lines.add(style.paint(Style.DIM, note)));
        lines.add(style.paint(
                Style.DIM,
                "q quit  sort: c CPU, a alloc, t time, n name  g group  r ledger  " + (from + 1) + "-" + to + " of "
                        + Sizes.count(threads.size())));
        return new Screen(lines, from, page);
    }

    /** The line that replaces the title while the JVM does not answer. */
    public static String stalled(Style style, long pid, Duration time) {
        return style.paint(
                Style.RED, "No answer from pid " + pid + " for " + Sizes.span(time) + "; these figures are that old.");
    }

    private List<String> vitals() {
        List<String> lines = new ArrayList<>();
        lines.add(Figures.title(
                style, sample.process().name(), sample.process().pid(), sample.version(), sample.collector()));
        lines.add((label("RSS ") + rss()).stripTrailing());
        lines.add(label("CPU ") + cpu());
        Vitals.Heap heap = sample.vitals().heap();
        if (heap != null) {
            lines.add(label("Heap") + Sizes.of(heap.used()) + " used, " + live(heap) + Sizes.mib(heap.committed())
                    + " committed"
                    + (heap.max() == null ? "" : ", max " + Sizes.mib(heap.max()))
                    + (sample.allocationRate() == null
                            ? ""
                            : "; allocating " + Sizes.mib(sample.allocationRate()) + " MiB/s"));
        }
        Long count = sample.vitals().collections();
        Long millis = sample.vitals().collectionMillis();
        if (count != null && millis != null) {
            lines.add(label("GC  ")
                    + Sizes.count(
                            count - Objects.requireNonNullElse(sample.before().collections(), count),
                            counted(sample.collector()))
                    + " for "
                    + Figures.time(Duration.ofMillis(
                            millis - Objects.requireNonNullElse(sample.before().collectionMillis(), millis)))
                    + " in the last " + Figures.time(sample.load().interval().plusMillis(50)) + "; "
                    + Sizes.count(count) + " for "
                    + Figures.time(Duration.ofMillis(millis)) + " in all");
        }
        return lines;
    }

    /** What a collector's counters count. */
    private static String counted(@Nullable String collector) {
        return switch (String.valueOf(collector)) {
            case "ZGC" -> "pause";
            case "Shenandoah", "CMS" -> "phase";
            default -> "collection";
        };
    }

    /** The length of a sparkline. */
    private int trend() {
        return style.columns() >= 110 ? 20 : 8;
    }

    private String label(String text) {
        return style.paint(Style.BOLD, text) + "  ";
    }

    private String rss() {
        Vitals vitals = sample.vitals();
        Cgroup cgroup = vitals.cgroup();
        Cgroup.Ceiling ceiling = cgroup == null ? null : cgroup.ceiling();
        if (cgroup == null || ceiling == null) {
            return Sizes.of(vitals.rss()) + ", peak " + Sizes.mib(vitals.peakRss()) + ", no container limit  "
                    + style.paint(Style.CYAN, style.sparkline(sample.rssHistory(), TREND));
        }
        long limit = ceiling.size();
        long used = ceiling.used();
        String colour = used >= limit * 0.9 ? Style.RED : used >= limit * 0.75 ? Style.YELLOW : Style.GREEN;
        return Sizes.of(vitals.rss()) + " of " + Sizes.mib(limit) + " (" + Sizes.percent(vitals.rss(), limit)
                + "), peak " + Sizes.mib(vitals.peakRss())
                + "; container " + Sizes.percent(used, limit) + (ceiling.throttles() ? " of memory.high" : "")
                + (cgroup.swap() == null || cgroup.swap().used() == 0
                        ? ""
                        : ", swap " + Sizes.mib(cgroup.swap().used()))
                + "  "
                + style.paint(
                        colour,
                        style.gauge(vitals.rss(), vitals.peakRss(), limit, style.columns() >= 110 ? BAR : BAR / 2))
                + " " + style.paint(Style.CYAN, style.sparkline(sample.rssHistory(), trend()));
    }

    private String cpu() {
        CpuLoad load = sample.load();
        boolean quota = load.quota() != null && load.quota() <= load.processors();
        CpuLoad.Throttling throttling = load.throttling();
        return Figures.cores(load.user() + load.system()) + " of "
                + (quota
                        ? "a quota of " + Figures.cores(load.available()) + " cores"
                        : Sizes.count(load.processors(), "core"))
                + (throttling == null || throttling.share() == 0
                        ? ""
                        : style.paint(
                                Style.YELLOW,
                                ", throttled in " + Math.max(1, Math.round(throttling.share() * 100)) + "% of periods"))
                + " (user " + Figures.cores(load.user()) + ", sys " + Figures.cores(load.system()) + ")"
                + (load.machine() == null
                        ? ""
                        : "; machine " + Figures.cores(load.machine()) + " of " + load.machineProcessors());
    }

    /** The first finding, the ledger and the owners, in at most this many lines, a blank one included. */
    private List<String> memory(int room, @Nullable Instant now) {
        TopSample.Looks looks = sample.looks();
        if (looks == null || room < 4) {
            return List.of();
        }
        List<String> lines = new ArrayList<>();
        looks.findings().stream()
                .limit(room < 6 ? 0 : 1)
                .forEach(finding -> lines.add(
                        style.paint(Style.YELLOW, finding.verdict().id().toUpperCase(Locale.ROOT)) + "  "
                                + Style.plain(finding.summary())));
        Tracking tracking = looks.memory().tracking();
        int left = room - lines.size() - 1;
        List<String> ledger = ledger(looks, left, now);
        lines.addAll(
                tracking == null
                        ? ledger
                        : Table.beside(
                                ledger,
                                LEDGER_WIDTH + (now == null ? 0 : trend()),
                                owners(tracking, Math.min(left, ledger.size()))));
        lines.add("");
        return lines;
    }

    private List<String> ledger(TopSample.Looks looks, int room, @Nullable Instant now) {
        Table rows = new Table(style, "lrl");
        long age = now == null
                ? 0
                : Math.max(0, Duration.between(looks.memory().time(), now).toSeconds());
        rows.add(
                Style.BOLD,
                "%-23s"
                        .formatted(
                                now == null
                                        ? "LEDGER"
                                        : "LEDGER, " + (age == 0 ? "0 s" : Sizes.span(Duration.ofSeconds(age)))
                                                + " old"),
                "  MiB",
                "");
        List<Row> all = looks.memory().ledger().rows().stream()
                .sorted(Comparator.comparingLong(Row::resident).reversed())
                .toList();
        int shown = all.size() < room ? all.size() : Math.max(0, room - 2);
        for (Row row : all.subList(0, shown)) {
            rows.add(List.of(
                    new Table.Cell(row.kind().label(), ""),
                    new Table.Cell((row.basis() == Basis.ESTIMATED ? "~" : "") + Sizes.mib(row.resident()), ""),
                    new Table.Cell(
                            style.sparkline(looks.history().getOrDefault(row.kind(), List.of()), trend()),
                            Style.CYAN)));
        }
        if (shown < all.size()) {
            rows.add(
                    Style.DIM,
                    Sizes.count(all.size() - shown, "more row"),
                    Sizes.mib(all.stream().skip(shown).mapToLong(Row::resident).sum()));
        }
        return rows.lines();
    }

    private List<String> owners(Tracking tracking, int room) {
        Table rows = new Table(style, "lrr");
        boolean wide = style.columns() == 0 || style.columns() >= 110;
        rows.add(Style.BOLD, "OWNER", "  MiB", wide ? "BLOCKS" : "");
        tracking.owners().stream()
                .filter(owner -> owner.nativeBytes() >= MIB / 20)
                .sorted(Comparator.comparingLong(Owner::nativeBytes).reversed())
                .limit(Math.max(1, room - 1))
                .forEach(owner -> rows.add(
                        "",
                        owner.name()
                                .substring(
                                        0, Math.min(MAX_OWNER_NAME, owner.name().length())),
                        Sizes.mib(owner.nativeBytes()),
                        wide ? Sizes.count(owner.liveBlocks()) : ""));
        return rows.lines();
    }

    private static String live(Vitals.Heap heap) {
        Long live = heap.live();
        Long rate = heap.liveRate();
        return live == null
                ? ""
                : Sizes.mib(live) + " live"
                        + (rate == null || rate < MIB / 60 ? "" : " (+" + Sizes.rate(rate, Duration.ofSeconds(1)) + ")")
                        + ", ";
    }
}
