package dev.tidemark.cli.output;

import dev.tidemark.internal.model.Replay;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** A replay as text: the advice, the allocators, and then the trace's own sums. */
public final class ReplayText {
    private static final int THREADS = 8;

    private ReplayText() {}

    public static String render(ReplayAnswer answer, Style style, boolean all) {
        Headline headline = answer.headline();
        ReplaySheets sheets = new ReplaySheets(answer, all ? Integer.MAX_VALUE : THREADS);
        List<String> top = new ArrayList<>(
                List.of(style.paint(Style.BOLD, Style.plain(headline.name())) + "  " + Style.plain(headline.about())));
        headline.sentences().forEach(sentence -> top.addAll(style.wrap("", sentence)));
        return Stream.of(
                        top,
                        answer.changes().stream()
                                .filter(Replay.Change::regressed)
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

    static String regression(Replay.Change change) {
        return "Under " + change.allocator() + ", " + Ids.of(change.measure()) + " rose from "
                + ReplaySheets.figure(change.measure(), change.before()) + " to "
                + ReplaySheets.figure(change.measure(), change.now()) + ".";
    }

    static String failure(Replay.Failure failure) {
        return failure.candidate().name() + (failure.candidate().missing().isEmpty() ? " failed: " : " was left out: ")
                + failure.reason() + ".";
    }

    private static List<String> labelled(Style style, String colour, String label, String text) {
        List<String> lines = new ArrayList<>(style.wrap(label + "  ", Style.plain(text)));
        lines.set(0, style.paint(colour, label) + lines.get(0).substring(label.length()));
        return lines;
    }

    private static List<String> advice(Replay.Advice advice, Style style) {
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
}
