package dev.tidemark.cli.text;

import dev.tidemark.cli.common.LeaksAnswer;
import dev.tidemark.cli.common.Style;
import dev.tidemark.cli.common.Table;
import dev.tidemark.internal.base.Sizes;
import dev.tidemark.internal.diagnosis.rules.Coverage;
import dev.tidemark.internal.diagnosis.rules.Thresholds;
import dev.tidemark.internal.linux.ProcessGroup;
import dev.tidemark.internal.sources.live.Memory;
import dev.tidemark.internal.sources.watch.Watch;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The answer of {@code leaks} as text: the verdicts, the figures behind them, and what the watch could not see. */
public final class LeaksText {
    private LeaksText() {}

    public static String render(LeaksAnswer answer, Style style, boolean all) {
        Watch watch = answer.watch();
        List<List<String>> sections = new ArrayList<>(List.of(heading(answer, style), forecast(answer, style)));
        sections.addAll(FindingsText.sections(answer.report(), style, all));
        Optional.ofNullable(watch.latest().holders())
                .filter(holders -> all || !answer.report().findings().isEmpty())
                .ifPresent(holders -> sections.add(HoldersText.largest(holders, style, all)));
        sections.add(TrackingText.owners(watch.tracking(), style, all, "net change", owner -> {
            long growth = owner.equals(watch.tracking().total())
                    ? watch.end().owners().keySet().stream()
                            .mapToLong(answer::growth)
                            .sum()
                    : answer.growth(owner.name());
            return (growth >= 0 ? "+" : "") + Sizes.mib(growth);
        }));
        sections.add(TrackingText.stacks(answer.report(), style, all));
        sections.add(counts(watch, style));
        sections.add(limits(answer, style));
        return TrackingText.join(sections);
    }

    private static List<String> heading(LeaksAnswer answer, Style style) {
        Watch watch = answer.watch();
        Memory memory = watch.latest();
        Long limit = memory.limit();
        List<String> lines = new ArrayList<>(
                List.of(style.paint(Style.BOLD, Style.plain(memory.process().name())) + "  "
                        + TrackingText.about(watch.tracking().run(), memory.pid())));
        lines.addAll(style.wrap(
                "",
                "Watched for " + Sizes.span(watch.span()) + ": RSS went from "
                        + Sizes.mib(watch.start().rss()) + " to "
                        + Sizes.of(watch.end().rss()) + (limit == null ? "" : ", limit " + Sizes.mib(limit))));
        HeapText.line(answer.report().heap()).ifPresent(line -> lines.addAll(style.wrap("", line)));
        return lines;
    }

    private static List<String> forecast(LeaksAnswer answer, Style style) {
        return Stream.ofNullable(answer.report().untilLimit())
                .map(left -> style.paint(
                        Style.RED,
                        ContainerText.forecast(answer.watch().latest().container(), left)))
                .toList();
    }

    private static List<String> counts(Watch watch, Style style) {
        Table table = new Table(style, "lrr");
        table.add(Style.BOLD, "", "now", "change");
        count(table, "threads", watch.start().threads(), watch.end().threads());
        count(table, "classes", watch.start().classes(), watch.end().classes());
        count(table, "mappings", watch.start().mappings(), watch.end().mappings());
        count(table, "descriptors", watch.start().descriptors(), watch.end().descriptors());
        if (children(watch.first()) + children(watch.latest()) > 0) {
            count(table, "child processes", children(watch.first()), children(watch.latest()));
        }
        return table.lines();
    }

    private static long children(Memory memory) {
        return Stream.ofNullable(memory.children())
                .flatMap(List::stream)
                .mapToLong(ProcessGroup::count)
                .sum();
    }

    private static void count(Table table, String name, @Nullable Long start, @Nullable Long end) {
        if (start != null && end != null) {
            table.add("", name, Sizes.count(end), (end >= start ? "+" : "") + Sizes.count(end - start));
        }
    }

    private static List<String> limits(LeaksAnswer answer, Style style) {
        Watch watch = answer.watch();
        List<String> limits = new ArrayList<>();
        Long earlier = watch.allocatedEarlier();
        Long inUse = watch.latest().malloc().inUse();
        if (!watch.tracking().run().fromStart()) {
            limits.add((earlier == null || inUse == null
                            ? "Who allocated what was there before the tracker came, or how much that is."
                            : "Who allocated the " + Sizes.of(earlier) + " (" + Sizes.percent(earlier, inUse)
                                    + ") of malloc that was there before the tracker came.")
                    + " 'tidemark jvm-options' tracks from the start.");
        }
        if (!answer.report().tooShort()) {
            limits.add("A leak that comes in only a few bursts, or is slower than "
                    + Sizes.rate(answer.leastGrowth(), watch.span())
                    + ", or twice that in direct buffers. A leak in the JVM's own malloc that is slower than "
                    + Sizes.rate(Thresholds.JVM_MALLOC.growth(false), watch.span())
                    + (watch.tracking().run().fromStart()
                            ? ""
                            : ". A leak through a malloc that FFM or JNA calls by name, if it is slower than "
                                    + Sizes.rate(Thresholds.BLOCKS.growth(false), watch.span())
                                    + " or its blocks differ in size")
                    + ". A longer --for lowers these rates.");
        }
        if (watch.end().classes() == null) {
            limits.add("Growth in classes, since its counters are off.");
        }
        limits.add(
                answer.report().coverage().notJudged().contains(Coverage.Area.HEAP)
                        ? "Whether what is alive in the Java heap grew."
                        : "A leak in the Java heap that is slower than "
                                + Sizes.rate(answer.report().heap().leastGrowth(), watch.span()) + ".");
        watch.heap()
                .tracked()
                .sampling()
                .whyNot()
                .ifPresent(why -> limits.add("Which line fills the Java heap. " + why));
        List<String> lines = new ArrayList<>(List.of(style.paint(Style.BOLD, "What this cannot know")));
        limits.forEach(limit -> lines.addAll(style.wrap("- ", limit)));
        return lines;
    }
}
