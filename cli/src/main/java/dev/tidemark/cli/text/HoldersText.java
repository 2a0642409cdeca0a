package dev.tidemark.cli.text;

import static dev.tidemark.internal.base.Sizes.MIB;

import dev.tidemark.cli.common.HoldersAnswer;
import dev.tidemark.cli.common.Ids;
import dev.tidemark.cli.common.Style;
import dev.tidemark.cli.common.Table;
import dev.tidemark.internal.base.Sizes;
import dev.tidemark.internal.diagnosis.rules.VirtualThreads;
import dev.tidemark.internal.holders.Holder;
import dev.tidemark.internal.holders.Holders;
import dev.tidemark.internal.sources.live.HoldersGrowth;
import dev.tidemark.internal.tracker.Frame;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.LongFunction;
import java.util.function.ToLongFunction;

/** The answer of {@code holders} as text: the findings first, then the tables behind them. */
public final class HoldersText {
    private static final int FEW_HOLDERS = 5;
    private static final int FEW_CLASSES = 5;
    private static final Table.Cell NO_TAG = new Table.Cell("", "");

    private final Style style;
    private final boolean all;
    private final HolderRows rows;
    private final List<String> lines = new ArrayList<>();

    private HoldersText(Style style, boolean all, int mostHolders) {
        this.style = style;
        this.all = all;
        this.rows = new HolderRows(all, mostHolders);
    }

    /** With {@code all} it lists everything instead of what is large. */
    public static String render(HoldersAnswer answer, Style style, boolean all) {
        HoldersText text = new HoldersText(style, all, HolderRows.MOST);
        text.heading(HoldersHeadline.of(answer));
        FindingsText.sections(answer.report(), style, all).forEach(text::section);
        Optional.ofNullable(answer.growth()).ifPresent(text::growth);
        text.holders(answer.holders());
        for (Holders.Kept kept : Holders.Kept.values()) {
            text.keepers(answer.holders(), kept);
        }
        text.virtualThreads(answer.holders());
        text.classes(answer.holders());
        return String.join("\n", text.lines) + "\n";
    }

    /** The few largest holders, as a table in the answer of another command. It is empty if there are none. */
    static List<String> largest(Holders holders, Style style, boolean all) {
        HoldersText text = new HoldersText(style, all, FEW_HOLDERS);
        text.holders(holders);
        text.virtualThreads(holders);
        if (holders.holders().isEmpty() || holders.doubt() == Holders.Doubt.CUT_SHORT) {
            text.classes(holders);
        }
        return text.lines.stream().skip(1).toList();
    }

    private void heading(Headline headline) {
        lines.add(style.paint(Style.BOLD, Style.plain(headline.name())) + "  " + Style.plain(headline.about()));
        headline.sentences().forEach(sentence -> lines.addAll(style.wrap("", sentence)));
    }

    private void holders(Holders holders) {
        table(rows.of(holders), "held by, in MiB", bytes -> HolderRows.cell(bytes, false), holders.malloc() != null);
    }

    private void growth(HoldersGrowth growth) {
        List<HolderRows.Line> changes = rows.of(growth);
        String span = Sizes.span(growth.span());
        if (changes.isEmpty()) {
            section(List.of("No holder changed by " + (all ? "a byte" : "1 MiB") + " in " + span + "."));
        } else {
            table(changes, "change in " + span + ", in MiB", bytes -> HolderRows.cell(bytes, true), false);
        }
        HolderRows.cautions(growth).forEach(caution -> lines.addAll(style.wrap("", caution)));
    }

    /** A column is left out if no row has anything in it. */
    private void table(List<HolderRows.Line> shown, String title, LongFunction<String> cell, boolean withMalloc) {
        Map<String, ToLongFunction<HolderRows.Line>> columns = new LinkedHashMap<>();
        columns.put("heap", HolderRows.Line::heap);
        if (withMalloc || shown.stream().anyMatch(line -> line.malloc() != 0)) {
            columns.put("native", HolderRows.Line::malloc);
        }
        if (shown.stream().anyMatch(line -> Math.abs(line.mapped()) >= (all ? 1 : MIB / 20))) {
            columns.put("mapped", HolderRows.Line::mapped);
        }
        PathTable table = new PathTable(style, List.copyOf(columns.keySet()), title);
        Set<Holder.State> tagged = EnumSet.noneOf(Holder.State.class);
        for (HolderRows.Line line : shown) {
            table.add(
                    columns.values().stream()
                            .map(column -> cell.apply(column.applyAsLong(line)))
                            .toList(),
                    width -> rows.text(line.path(), line.contents(), width),
                    line.remarks(),
                    tagged.add(line.state()) ? new Table.Cell(line.state().id(), Style.CYAN) : NO_TAG);
        }
        if (!tagged.isEmpty()) {
            section(table.lines());
        }
    }

    private void keepers(Holders holders, Holders.Kept kept) {
        List<Holders.Keeper> keepers = holders.keepers().stream()
                .filter(keeper -> keeper.kept() == kept)
                .toList();
        PathTable table = new PathTable(style, List.of(Ids.of(kept).replace('-', ' ')), "kept by");
        for (Holders.Keeper keeper : keepers) {
            table.add(
                    List.of(Sizes.count(keeper.count())),
                    width -> rows.text(keeper.path(), rows.name(keeper.type()), width),
                    List.of(),
                    keeper.state() == Holder.State.REACHABLE
                            ? NO_TAG
                            : new Table.Cell(keeper.state().id(), Style.CYAN));
        }
        if (!keepers.isEmpty()) {
            section(table.lines());
        }
    }

    private void virtualThreads(Holders holders) {
        List<Holders.Waiting> groups = VirtualThreads.byLine("", holders);
        Table table = new Table(style, "rl");
        table.add(Style.BOLD, "virtual threads", "waiting at");
        groups.stream()
                .limit(all ? Long.MAX_VALUE : FEW_HOLDERS)
                .forEach(group -> table.add(
                        "",
                        Sizes.count(group.count()),
                        VirtualThreads.line("", group).map(Frame::text).orElse("other lines")));
        if (!groups.isEmpty()) {
            section(table.lines());
        }
    }

    private void classes(Holders holders) {
        PathTable table = new PathTable(style, List.of("heap", "objects"), "class, in MiB");
        holders.classes().stream()
                .limit(all ? Long.MAX_VALUE : FEW_CLASSES)
                .forEach(total -> table.add(
                        List.of(Sizes.mib(total.bytes()), Sizes.count(total.count())),
                        width -> total.name().length() <= width / 2 ? total.name() : rows.name(total.name()),
                        List.of(),
                        NO_TAG));
        if (!holders.classes().isEmpty()) {
            section(table.lines());
        }
    }

    private void section(List<String> section) {
        lines.add("");
        lines.addAll(section);
    }
}
