package dev.tidemark.cli.text;

import dev.tidemark.cli.common.Figures;
import dev.tidemark.cli.common.Ids;
import dev.tidemark.cli.common.ReplayAnswer;
import dev.tidemark.cli.common.Style;
import dev.tidemark.internal.base.Sizes;
import dev.tidemark.internal.replay.Replay;
import dev.tidemark.internal.replay.plan.Recorded;
import dev.tidemark.internal.replay.trace.MallocTrace;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** A replay as text: the advice, the allocators, and then the trace's own sums. */
public final class ReplayText {
    private static final int THREADS = 8;

    private ReplayText() {}

    public static String render(ReplayAnswer answer, Style style, boolean all) {
        Headline headline = headline(answer.replay());
        ReplaySheets sheets = new ReplaySheets(answer, all ? Integer.MAX_VALUE : THREADS);
        List<String> top = new ArrayList<>(
                List.of(style.paint(Style.BOLD, Style.plain(headline.name())) + "  " + Style.plain(headline.about())));
        headline.sentences().forEach(sentence -> top.addAll(style.wrap("", sentence)));
        return Stream.of(
                        top,
                        answer.changes().stream()
                                .filter(Replay.MeasureChange::regressed)
                                .flatMap(change -> labelled(style, Style.RED, "REGRESSED", regression(change)).stream())
                                .toList(),
                        answer.advice().map(advice -> advice(advice, style)).orElse(List.of()),
                        sheets.allocators().text(style, all),
                        answer.replay().failures().stream()
                                .flatMap(failure -> style.wrap("", Style.plain(failure(failure))).stream())
                                .toList(),
                        sheets.changes().text(style, all),
                        sheets.totals().text(style, all),
                        sheets.types(style.unicode() || style.columns() == 0).text(style, all),
                        sheets.threads().text(style, all),
                        sheets.virtual().text(style, all),
                        sheets.mapped().text(style, all))
                .filter(lines -> !lines.isEmpty())
                .map(lines -> String.join("\n", lines) + "\n")
                .collect(Collectors.joining("\n"));
    }

    static String regression(Replay.MeasureChange change) {
        return "Under " + change.allocator() + ", " + Ids.of(change.measure()) + " rose from "
                + ReplaySheets.figure(change.measure(), change.before()) + " to "
                + ReplaySheets.figure(change.measure(), change.now()) + ".";
    }

    public static String failure(Replay.Failure failure) {
        return failure.candidate().name() + (failure.candidate().missing().isEmpty() ? " failed: " : " was left out: ")
                + failure.reason() + ".";
    }

    private static List<String> labelled(Style style, String colour, String label, String text) {
        List<String> lines = new ArrayList<>(style.wrap(label + "  ", Style.plain(text)));
        lines.set(0, style.paint(colour, label) + lines.get(0).substring(label.length()));
        return lines;
    }

    private static List<String> advice(Replay.Choice advice, Style style) {
        if (advice.trial() == null) {
            return labelled(style, Style.GREEN, "No real difference.", advice.summary());
        }
        List<String> lines = labelled(style, Style.YELLOW, "RECOMMENDED", advice.summary());
        // On a line of its own and never wrapped, so that it can be copied.
        lines.add(
                advice.environment().isEmpty()
                        ? "  It needs no setting."
                        : "  " + Style.plain(ReplayAnswer.environment(advice)));
        return lines;
    }

    public static Headline headline(Replay replay) {
        Recorded recorded = replay.recorded();
        MallocTrace trace = recorded.trace();
        String ending =
                switch (trace.end()) {
                    case OPEN -> "It has no end: the process was killed, or runs on.";
                    case STOPPED -> "The process ran on.";
                    case EXITED -> "The process exited.";
                    case FULL -> "It ends at its size limit, before the process did.";
                    case FAILED -> "It ends where its file could no longer be written.";
                    case DAMAGED -> "The file is damaged, and this is what can be read.";
                    case TRUNCATED -> "The file is truncated, and this is its whole part.";
                };
        return new Headline(
                trace.name().isEmpty() ? "malloc trace" : trace.name(),
                "pid " + trace.pid()
                        + (trace.javaVersion().isEmpty()
                                ? ""
                                : "  JDK " + trace.javaVersion().replaceFirst("[-+].*", ""))
                        + "  " + trace.allocator(),
                List.of(Sizes.count(recorded.samples(), "operation") + " in " + Sizes.span(trace.duration()) + " from "
                        + (trace.fromStart() ? "its start" : Figures.moment(trace.started())) + ". " + ending));
    }
}
