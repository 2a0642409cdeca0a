package dev.tidemark.cli.text;

import static dev.tidemark.internal.base.Sizes.MIB;

import dev.tidemark.cli.common.Figures;
import dev.tidemark.internal.base.Basis;
import dev.tidemark.internal.base.Sizes;
import dev.tidemark.internal.ledger.Kind;
import dev.tidemark.internal.ledger.Row;
import dev.tidemark.internal.linux.Cgroup;
import dev.tidemark.internal.linux.Container;
import dev.tidemark.internal.linux.OomKill;
import dev.tidemark.internal.runtime.Breakdown;
import dev.tidemark.internal.runtime.Category;
import dev.tidemark.internal.sources.history.CpuUse;
import dev.tidemark.internal.sources.history.History;
import dev.tidemark.internal.sources.history.Timeline;
import dev.tidemark.internal.sources.history.Topic;
import dev.tidemark.internal.tracker.NativeStacks;
import dev.tidemark.internal.tracker.Owner;
import dev.tidemark.internal.tracker.Tracking;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.ToLongFunction;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The tables of a history, with at most {@code most} items each. */
public record Sheets(History history, int most) {
    private static String mib(@Nullable Long bytes) {
        return bytes == null ? "" : Sizes.mib(bytes);
    }

    private static String count(@Nullable Long count) {
        return count == null ? "" : Sizes.count(count);
    }

    private static double share(double part, double whole) {
        return whole <= 0 ? 0 : Math.min(1, part / whole);
    }

    /** {@code At the highest RSS, at 06:12:09 UTC, 45 s in}, or nothing if there is only one. */
    String ledgerTime(History.LedgerAt at) {
        Long millis = at.millis();
        if (history.timelines().isEmpty()) {
            return "";
        }
        return history.ofMoments() || millis == null
                ? "At the last reading"
                : history.formats().contains(History.WATCH)
                        ? "At the end of the watch"
                        : history.hasStaleLedger()
                                ? "Stale, " + history.when(millis) + ". "
                                        + staleness(
                                                        at.rss(),
                                                        Objects.requireNonNull(
                                                                history.levels().peakRss()))
                                                .replaceFirst("\\.$", "")
                                : "Near the highest RSS, " + history.when(millis);
    }

    static String staleness(long rss, long peak) {
        return "This ledger has " + Sizes.mib(rss) + " of the " + Sizes.of(peak)
                + " at the peak, so it does not show what was there then.";
    }

    public Sheet ledger(History.LedgerAt at) {
        List<Sheet.Line> lines = new ArrayList<>();
        long largest =
                at.ledger().rows().stream().mapToLong(Row::resident).max().orElse(0);
        for (Row row : at.ledger().rows()) {
            lines.add(new Sheet.Line(
                    Sheet.Role.ITEM,
                    share((double) row.resident(), (double) largest),
                    row.kind().label(),
                    (row.basis() == Basis.ESTIMATED ? "~" : "") + mib(row.resident()),
                    mib(row.committed()),
                    mib(row.reserved())));
            row.children().stream()
                    .filter(child -> row.children().size() > 1 && child.resident() >= Math.max(MIB, at.rss() / 100))
                    .limit(5)
                    .forEach(child -> lines.add(new Sheet.Line(
                            Sheet.Role.PART,
                            0,
                            child.name()
                                    + (child.count() == null
                                            ? ""
                                            : " (" + LedgerText.count(row.kind(), child.count()) + ")"),
                            (row.basis() == Basis.ESTIMATED || isShare(row) ? "~" : "") + mib(child.resident()),
                            "",
                            "")));
        }
        lines.add(new Sheet.Line(Sheet.Role.TOTAL, 0, "RSS", mib(at.rss()), "", ""));
        boolean estimates = at.ledger().rows().stream().anyMatch(row -> row.basis() == Basis.ESTIMATED || isShare(row));
        return new Sheet(
                "lrrr",
                List.of(
                        (history.hasStaleLedger() ? "Stale ledger" : "Ledger") + ", in MiB",
                        "resident",
                        "committed",
                        "reserved"),
                lines,
                ((ledgerTime(at).isEmpty() ? "" : ledgerTime(at) + ". ") + (estimates ? "~ marks an estimate." : ""))
                        .strip());
    }

    /** The tracker counts what each owner has allocated, and they share what is resident in proportion to that. */
    private boolean isShare(Row row) {
        return row.kind() == Kind.MALLOC_IN_USE && history.tracking() != null;
    }

    public Sheet owners(Tracking tracking) {
        List<Owner> owners = tracking.owners().stream()
                .filter(owner -> owner.peak() >= MIB / 10)
                .sorted(Comparator.comparingLong(owner -> -owner.peak()))
                .limit(most)
                .toList();
        long largest = owners.stream().mapToLong(Owner::nativeBytes).max().orElse(0);
        return new Sheet(
                "lrrrrrr",
                List.of("Owners, in MiB", "malloc", "blocks", "mapped", "peak", "blocks at peak", "at total's peak"),
                Stream.concat(owners.stream(), Stream.of(tracking.total()))
                        .map(owner -> new Sheet.Line(
                                owner.equals(tracking.total()) ? Sheet.Role.TOTAL : Sheet.Role.ITEM,
                                owner.equals(tracking.total())
                                        ? 0
                                        : share((double) owner.nativeBytes(), (double) largest),
                                owner.name(),
                                mib(owner.live()),
                                count(owner.liveBlocks()),
                                mib(owner.mapped()),
                                mib(owner.peak()),
                                count(owner.blocksAtPeak()),
                                mib(owner.atTotalPeak())))
                        .toList(),
                (tracking.run().fromStart() ? "" : "Only what was allocated since the tracker came. ")
                        + "What libjvm.so has mapped is the Java heap, metaspace and code, resident or not.");
    }

    /** The owners in another profiler's stacks. */
    public Sheet profiledOwners() {
        Map<String, Long> owners =
                NativeStacks.byOwner(history.isProfiled() ? history.stacks().sites() : List.of());
        long largest = owners.values().stream().max(Long::compare).orElse(0L);
        return new Sheet(
                "lr",
                List.of("Owners, in MiB", "malloc"),
                owners.entrySet().stream()
                        .filter(owner -> owner.getValue() >= MIB / 10)
                        .sorted(Map.Entry.<String, Long>comparingByValue().reversed())
                        .limit(most)
                        .map(owner -> new Sheet.Line(
                                Sheet.Role.ITEM,
                                share((double) owner.getValue(), (double) largest),
                                owner.getKey(),
                                "~" + mib(owner.getValue())))
                        .toList(),
                "");
    }

    public Sheet container() {
        Container container = history.surroundings().container();
        List<Sheet.Line> lines = new ArrayList<>();
        if (container != null) {
            Cgroup.Shares shares = container.shares();
            long usage = container.cgroup().usage();
            Stream.of(
                            Map.entry("this process", shares.process()),
                            Map.entry(
                                    container.tellsProcessesApart() ? "other processes" : "all its processes",
                                    shares.otherProcesses()),
                            Map.entry("tmpfs, shared memory", shares.tmpfs()),
                            Map.entry("page cache", shares.pageCache()),
                            Map.entry("kernel", shares.kernel()))
                    .filter(part -> part.getValue() > 0)
                    .forEach(part -> lines.add(new Sheet.Line(
                            Sheet.Role.ITEM,
                            share((double) part.getValue(), (double) usage),
                            part.getKey(),
                            mib(part.getValue()))));
            lines.add(new Sheet.Line(Sheet.Role.TOTAL, 0, "usage", mib(usage)));
        }
        return new Sheet("lr", List.of("Container", "MiB"), lines, "");
    }

    /** The latest kills of a kernel's log, unless its only one is the death that is told anyway. */
    public Sheet kills() {
        List<OomKill> kills = history.surroundings().kills();
        OomKill told = history.surroundings().signs().kill();
        List<Sheet.Line> lines = kills.stream()
                .skip(told != null && kills.size() == 1 ? 1 : Math.max(0, kills.size() - most))
                .map(kill -> new Sheet.Line(
                        kill.equals(told) ? Sheet.Role.TOTAL : Sheet.Role.ITEM,
                        0,
                        kill.name() + (kill.equals(told) ? " (above)" : ""),
                        String.valueOf(kill.pid()),
                        mib(kill.rss()),
                        kill.scope() == OomKill.Scope.MACHINE ? "machine" : mib(kill.limit()),
                        kill.time(),
                        kill.cgroup()))
                .toList();
        return new Sheet(
                "lrrrll",
                List.of(Sizes.count(kills.size(), "OOM kill") + ", in MiB", "pid", "RSS", "limit", "time", "cgroup"),
                lines,
                lines.size() < kills.size() && !lines.isEmpty() ? "These are the last. --all lists every one." : "");
    }

    public List<Sheet> breakdowns() {
        return new TreeMap<>(history.breakdowns())
                .values().stream()
                        .filter(each -> !each.categories().isEmpty())
                        .map(this::breakdown)
                        .toList();
    }

    private Sheet breakdown(Breakdown breakdown) {
        long largest = breakdown.categories().stream()
                .mapToLong(Category::committed)
                .max()
                .orElse(0);
        List<Sheet.Line> lines = new ArrayList<>();
        breakdown.categories().stream()
                .filter(category -> category.highest() > (most == Integer.MAX_VALUE ? 0 : largest / 2_000))
                .limit(most)
                .forEach(category -> lines.add(category(
                        Sheet.Role.ITEM, category.type(), category, share((double) category.committed(), (double)
                                largest))));
        Optional.ofNullable(breakdown.total())
                .ifPresent(total -> lines.add(category(
                        Sheet.Role.TOTAL,
                        breakdown.source().isJudged()
                                ? "all " + breakdown.categories().size() + " categories"
                                : total.type().toLowerCase(Locale.ROOT).replace("rss", "RSS"),
                        total,
                        0)));
        boolean estimates = lines.stream().anyMatch(line -> line.cells().get(4).startsWith("~"));
        return new Sheet(
                "lrrrrr",
                List.of(
                        breakdown.source().label() + ", in MiB",
                        breakdown.source().figure(),
                        "reserved",
                        "blocks",
                        "peak",
                        "blocks at peak"),
                lines,
                estimates ? "~ marks the highest sample, where the JVM keeps no peak." : "");
    }

    private static Sheet.Line category(Sheet.Role role, String name, Category category, double share) {
        Category.Peak peak = category.peak();
        return new Sheet.Line(
                role,
                share,
                name,
                mib(category.committed()),
                mib(category.reserved()),
                count(category.count()),
                peak == null ? "" : (peak.basis() == Basis.ESTIMATED ? "~" : "") + mib(peak.committed()),
                peak == null ? "" : count(peak.count()));
    }

    /** From the first point of each course to its last. */
    public List<Sheet> changes() {
        return Stream.of(Topic.LEDGER, Topic.NMT)
                .filter(topic -> history.timeline(topic).points().size() > 1)
                .map(this::changes)
                .toList();
    }

    private Sheet changes(Topic topic) {
        Timeline timeline = history.timeline(topic);
        ToLongFunction<String> change =
                name -> timeline.last().of(name) - timeline.first().of(name);
        List<String> names = timeline.names().stream()
                .filter(name -> Math.abs(change.applyAsLong(name)) >= MIB / 10)
                .sorted(Comparator.comparingLong(name -> -Math.abs(change.applyAsLong(name))))
                .limit(most)
                .toList();
        List<Sheet.Line> lines = new ArrayList<>();
        names.forEach(name -> lines.add(change(
                Sheet.Role.ITEM,
                topic == Topic.LEDGER ? Kind.labelOf(name) : name,
                timeline.first().of(name),
                timeline.last().of(name))));
        lines.add(change(
                Sheet.Role.TOTAL,
                topic == Topic.LEDGER ? "RSS" : "all categories",
                timeline.first().total(),
                timeline.last().total()));
        return new Sheet(
                "lrrr",
                List.of(
                        topic == Topic.LEDGER ? "Change of the ledger, in MiB" : "Change by category, in MiB",
                        "first",
                        "last",
                        "change"),
                lines,
                "");
    }

    private static Sheet.Line change(Sheet.Role role, String name, long first, long last) {
        return new Sheet.Line(role, 0, name, mib(first), mib(last), (last > first ? "+" : "") + mib(last - first));
    }

    /** The busiest threads, and those that allocated most. */
    public Sheet threads() {
        CpuUse cpu = history.cpu();
        Set<CpuUse.ThreadUse> shown =
                new LinkedHashSet<>(cpu.threads().stream().limit(most).toList());
        cpu.threads().stream()
                .filter(thread -> thread.allocated() != null)
                .sorted(Comparator.comparingLong(thread -> -Objects.requireNonNullElse(thread.allocated(), 0L)))
                .limit(most / 2)
                .forEach(shown::add);
        double largest = shown.stream()
                .map(CpuUse.ThreadUse::load)
                .filter(Objects::nonNull)
                .mapToDouble(CpuUse.Load::total)
                .max()
                .orElse(0);
        shown.removeIf(
                thread -> thread.load() == null && Objects.requireNonNullElse(thread.allocated(), 0L) < MIB / 20);
        List<Sheet.Line> lines = new ArrayList<>();
        for (CpuUse.ThreadUse thread : shown) {
            CpuUse.Load load = thread.load();
            lines.add(new Sheet.Line(
                    Sheet.Role.ITEM,
                    load == null ? 0 : share(load.total(), largest),
                    thread.name(),
                    load == null ? "" : cpu(load.total()),
                    load == null ? "" : cpu(load.system()),
                    thread.highest() == null ? "" : cpu(thread.highest()),
                    mib(thread.allocated())));
        }
        CpuUse.Load process = cpu.process();
        if (process != null) {
            double rest = process.total()
                    - shown.stream()
                            .map(CpuUse.ThreadUse::load)
                            .filter(Objects::nonNull)
                            .mapToDouble(CpuUse.Load::total)
                            .sum();
            if (rest >= Math.max(0.01, process.total() / 10)) {
                lines.add(new Sheet.Line(Sheet.Role.ITEM, 0, "others, and threads that ended", cpu(rest), "", "", ""));
            }
            lines.add(new Sheet.Line(
                    Sheet.Role.TOTAL, 0, "the process", cpu(process.total()), cpu(process.system()), "", ""));
        }
        boolean overcounted = process != null
                && cpu.threads().stream()
                                .map(CpuUse.ThreadUse::load)
                                .filter(Objects::nonNull)
                                .mapToDouble(CpuUse.Load::total)
                                .sum()
                        > process.total() * 1.1 + 0.005;
        CpuUse.Collecting gc = cpu.gc();
        return new Sheet(
                "lrrrr",
                List.of(
                        cpu.inCores() ? "CPU, in cores" : "CPU, of all processors",
                        "mean",
                        "system",
                        "highest",
                        "MiB allocated"),
                lines,
                ((overcounted
                                        ? "The threads add up to more than the process, since JFR's first figure for a thread covers all the time since it started. "
                                        : "")
                                + (gc == null
                                        ? ""
                                        : Sizes.count(gc.count(), "collection") + " took " + Figures.time(gc.time())
                                                + "."))
                        .strip());
    }

    private String cpu(double load) {
        return history.cpu().inCores() ? Figures.cores(load) : Figures.cores(100 * load) + "%";
    }
}
