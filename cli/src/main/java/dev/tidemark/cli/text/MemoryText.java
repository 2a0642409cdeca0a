package dev.tidemark.cli.text;

import static dev.tidemark.internal.base.Sizes.MIB;

import dev.tidemark.cli.common.Answer;
import dev.tidemark.cli.common.Style;
import dev.tidemark.cli.common.Table;
import dev.tidemark.internal.allocator.Malloc;
import dev.tidemark.internal.base.Basis;
import dev.tidemark.internal.base.Sizes;
import dev.tidemark.internal.diagnosis.HeapSummary;
import dev.tidemark.internal.diagnosis.Report;
import dev.tidemark.internal.holders.Holders;
import dev.tidemark.internal.ledger.Kind;
import dev.tidemark.internal.ledger.Row;
import dev.tidemark.internal.linux.Container;
import dev.tidemark.internal.linux.Footprint;
import dev.tidemark.internal.runtime.Nmt;
import dev.tidemark.internal.runtime.Vm;
import dev.tidemark.internal.sources.live.Growth;
import dev.tidemark.internal.sources.live.Memory;
import dev.tidemark.internal.sources.live.Trim;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The answer of {@code memory} as text: the findings first, then the tables behind them. */
public final class MemoryText {

    private static final int FEW = 3;
    private static final int FEW_CATEGORIES = 8;

    private final Memory memory;
    private final Style style;
    private final boolean all;
    private final List<String> lines = new ArrayList<>();

    private MemoryText(Memory memory, Style style, boolean all) {
        this.memory = memory;
        this.style = style;
        this.all = all;
    }

    /** With {@code all} it lists everything instead of what is large. */
    public static String render(Answer answer, Style style, boolean all) {
        MemoryText text = new MemoryText(answer.memory(), style, all);
        text.heading();
        return text.body(answer);
    }

    /** {@code origin} has the sentences on what the core is. */
    public static String ofCore(Answer answer, List<String> origin, Style style, boolean all) {
        MemoryText text = new MemoryText(answer.memory(), style, all);
        text.title(
                answer.memory().pid() == 0
                        ? "core"
                        : "core of pid " + answer.memory().pid(),
                null);
        text.lines.add("RSS about " + Sizes.of(answer.memory().rss()) + ".");
        origin.forEach(sentence -> text.lines.addAll(style.wrap("", Style.plain(sentence))));
        return text.body(answer);
    }

    private String body(Answer answer) {
        Optional.ofNullable(answer.trim()).ifPresent(this::trim);
        findings(answer.report());
        Optional.ofNullable(answer.growth()).ifPresent(this::growth);
        Holders holders = answer.memory().holders();
        if (holders != null) {
            section(HoldersText.largest(holders, style, all));
        }
        section(LedgerText.of(answer.memory(), answer.report().heap(), style, all)
                .lines());
        lines.addAll(OwnershipText.lines(answer.report(), answer.memory(), style));
        Optional.ofNullable(answer.memory().children())
                .filter(children -> !children.isEmpty())
                .ifPresent(children -> section(OwnershipText.children(children, style, all)));
        Optional.ofNullable(answer.memory().tracking())
                .map(tracking -> TrackingText.owners(tracking, style, all))
                .ifPresent(this::section);
        blocks(answer.knownSizes());
        Optional.ofNullable(answer.memory().nmt()).ifPresent(this::nmt);
        // Without a limit the cgroup is often the whole login session or service, and says little.
        Optional.ofNullable(answer.memory().container())
                .filter(container -> all || container.cgroup().ceiling() != null)
                .ifPresent(container -> section(ContainerText.table(container, style)));
        return String.join("\n", lines) + "\n";
    }

    private void title(String process, @Nullable String withoutVm) {
        Vm vm = memory.vm();
        Malloc malloc = memory.malloc();
        String about = Stream.of(
                        process,
                        vm == null ? withoutVm : vm.version() == null ? "HotSpot" : "JDK " + vm.version(),
                        vm == null ? null : vm.collector(),
                        malloc.allocator().equals("unknown")
                                ? null
                                : malloc.allocator() + (malloc.version() == null ? "" : " " + malloc.version()))
                .filter(Objects::nonNull)
                .collect(Collectors.joining("  "));
        lines.add(style.paint(Style.BOLD, Style.plain(memory.process().name())) + "  " + Style.plain(about));
    }

    private void heading() {
        title("pid " + memory.pid(), "not HotSpot");
        Footprint footprint = memory.footprint();
        StringBuilder sizes = new StringBuilder("RSS " + Sizes.mib(footprint.rss()) + " MiB (peak "
                + Sizes.mib(footprint.peakRss()) + "), PSS " + Sizes.mib(footprint.pss()));
        sizes.append(memory.trueSize() == memory.rss() ? "" : " (the true figure under this ZGC)");
        sizes.append(footprint.swap() == 0 ? ", no swap" : ", swap " + Sizes.mib(footprint.swap()));
        sizes.append(footprint.hugePages() == 0 ? "" : ", in huge pages " + Sizes.mib(footprint.hugePages()));
        sizes.append(footprint.hugetlb() == 0 ? "" : ", plus hugetlb " + Sizes.mib(footprint.hugetlb()));
        Container container = memory.container();
        sizes.append(container == null ? ", container limit unknown" : ContainerText.limits(container.cgroup()));
        long kills = container == null
                ? 0
                : Objects.requireNonNullElse(container.cgroup().oomKills(), 0L);
        sizes.append(kills == 0 ? "" : ", " + Sizes.count(kills, "OOM kill") + " so far");
        lines.addAll(style.wrap("", sizes.toString()));
    }

    private void trim(Trim trim) {
        section(style.wrap(
                "TRIMMED   ",
                Sizes.of(trim.returned()) + " came back: RSS went from " + Sizes.of(trim.rssBefore()) + " to "
                        + Sizes.of(trim.rssAfter()) + "."));
    }

    private void findings(Report report) {
        FindingsText.sections(report, style, all).forEach(this::section);
        Optional.ofNullable(memory.access().refusal()).ifPresent(why -> section(style.wrap("", Style.plain(why))));
    }

    private void growth(Growth growth) {
        Table table = new Table(style, "lrl");
        table.add(Style.BOLD, "Change in " + Sizes.span(growth.span()), "MiB");
        long least = all ? 1 : MIB;
        for (Growth.RowChange change : growth.rows()) {
            if (Math.abs(change.resident()) >= least) {
                table.add("", change.kind().label(), signed(change.resident(), Sizes.mib(change.resident())));
                for (Row.Child child : some(
                        change.children().stream()
                                .filter(child -> child.resident() >= least)
                                .toList(),
                        FEW)) {
                    if (LedgerText.of(memory, HeapSummary.UNKNOWN, style, all).isNamed(change.kind(), child)) {
                        table.add(
                                Style.DIM,
                                "  " + LedgerText.shorten(child.name(), all),
                                signed(child.resident(), Sizes.mib(child.resident())),
                                child.count() == null || child.count() <= 0
                                        ? ""
                                        : "+" + LedgerText.count(change.kind(), child.count()));
                    }
                }
                if (change.kind() == Kind.MALLOC_IN_USE) {
                    for (Malloc.Blocks blocks : some(
                            growth.sizes().stream()
                                    .filter(blocks -> blocks.resident() >= least)
                                    .toList(),
                            FEW)) {
                        table.add(
                                Style.DIM,
                                "  blocks of " + Sizes.count(blocks.size()) + " bytes",
                                "+" + Sizes.mib(blocks.resident()),
                                signed(blocks.count(), Sizes.count(blocks.count(), "block")));
                    }
                }
            }
        }
        table.add(Style.BOLD, "RSS", signed(growth.rss(), Sizes.mib(growth.rss())));
        section(table.lines());
        if (!growth.sameProcess()) {
            lines.add("The snapshot is of another process, so this is a difference, not growth.");
        }
        if (!growth.comparable()) {
            lines.add("The two looks had different access, so bytes may only have changed rows.");
        }
    }

    private static String signed(long number, String text) {
        return (number > 0 ? "+" : "") + text;
    }

    private void blocks(Map<Long, String> known) {
        long least = all ? 0 : Math.max(4 * MIB, memory.trueSize() / 50);
        List<Malloc.Blocks> sizes = some(
                memory.malloc().sizes().stream()
                        .filter(blocks -> blocks.bytes() >= least
                                && (all || blocks.count() > 1 || blocks.resident() >= 4 * least))
                        .toList(),
                5);
        if (!sizes.isEmpty()) {
            Table table = new Table(style, "rrrrl");
            table.add(
                    Style.BOLD,
                    "malloc blocks",
                    "bytes each",
                    "MiB",
                    "resident",
                    memory.malloc().basis() == Basis.ESTIMATED ? "estimated" : "");
            sizes.forEach(blocks -> table.add(
                    "",
                    Sizes.count(blocks.count()),
                    Sizes.count(blocks.size()),
                    Sizes.mib(blocks.bytes()),
                    Sizes.mib(blocks.resident()),
                    known.getOrDefault(blocks.size(), "")));
            section(table.lines());
        }
    }

    private void nmt(Nmt nmt) {
        List<Nmt.NmtCategory> categories = some(
                nmt.categories().stream()
                        .sorted(Comparator.comparingLong(category ->
                                -Objects.requireNonNullElse(category.peakCommitted(), category.committed())))
                        .toList(),
                FEW_CATEGORIES);
        boolean peaks = categories.stream().anyMatch(category -> category.peakCommitted() != null);
        Table table = new Table(style, "lrrrr");
        table.add(
                Style.BOLD, "NMT, in MiB", "committed", "reserved", peaks ? "peak" : "", peaks ? "blocks at peak" : "");
        for (Nmt.NmtCategory category : categories) {
            table.add(
                    "",
                    category.type(),
                    Sizes.mib(category.committed()),
                    Sizes.mib(category.reserved()),
                    category.peakCommitted() == null ? "" : Sizes.mib(category.peakCommitted()),
                    category.countAtPeak() == null ? "" : Sizes.count(category.countAtPeak()));
        }
        table.add(
                Style.BOLD,
                "all " + nmt.categories().size() + " categories",
                Sizes.mib(nmt.committed()),
                Sizes.mib(nmt.reserved()));
        section(table.lines());
        Long outside = memory.mallocOutsideNmt();
        if (outside != null) {
            lines.addAll(style.wrap(
                    "",
                    "NMT sees " + Sizes.of(nmt.malloced()) + " of malloc"
                            + (outside == 0
                                    ? ", which is all of it."
                                    : ", and does not see " + Sizes.of(outside) + ".")));
        }
    }

    private <T> List<T> some(List<T> items, int few) {
        return all ? items : items.subList(0, Math.min(few, items.size()));
    }

    private void section(List<String> section) {
        lines.add("");
        lines.addAll(section);
    }
}
