package dev.tidemark.cli.text;

import dev.tidemark.cli.common.Style;
import dev.tidemark.internal.diagnosis.DeathSummary;
import dev.tidemark.internal.diagnosis.Report;
import dev.tidemark.internal.evidence.Finding;
import dev.tidemark.internal.evidence.Verdict;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** A report as text. Each finding has its verdict and summary, the evidence, and then what to do. */
final class FindingsText {
    private static final int LABEL_WIDTH = 8;

    private FindingsText() {}

    /** How the process died, the findings and then the doubts, or else the all-clear. With no finding, it ends with what was judged. */
    static List<List<String>> sections(Report report, Style style, boolean all) {
        List<List<String>> sections = new ArrayList<>();
        Optional.ofNullable(report.death()).map(death -> lines(death, style)).ifPresent(sections::add);
        report.findings().forEach(finding -> sections.add(lines(finding, style, all)));
        List<String> conclusion = new ArrayList<>();
        Stream.ofNullable(report.allClear())
                .flatMap(sentence -> style.wrap("", sentence).stream())
                .forEach(line -> conclusion.add(style.paint(Style.GREEN, line)));
        report.doubts().forEach(doubt -> conclusion.addAll(style.wrap("", style.text(doubt))));
        if (report.findings().isEmpty() || all) {
            conclusion.addAll(style.wrap("", report.scope()));
        }
        if (!conclusion.isEmpty()) {
            sections.add(conclusion);
        }
        return sections;
    }

    private static List<String> lines(DeathSummary death, Style style) {
        String label = "DIED";
        List<String> lines = new ArrayList<>(
                style.wrap(label + " ".repeat(LABEL_WIDTH + 2 - label.length()), style.text(death.summary())));
        lines.set(0, style.paint(Style.RED, label) + lines.get(0).substring(label.length()));
        death.details().forEach(detail -> lines.addAll(style.wrap(" ".repeat(LABEL_WIDTH + 2), style.text(detail))));
        return lines;
    }

    static String lead(Finding finding) {
        String verdict = finding.verdict().id().toUpperCase(Locale.ROOT);
        return verdict + " ".repeat(Math.max(2, LABEL_WIDTH + 2 - verdict.length()));
    }

    static List<String> lines(Finding finding, Style style, boolean all) {
        String verdict = finding.verdict().id().toUpperCase(Locale.ROOT);
        List<String> lines = new ArrayList<>(style.wrap(lead(finding), style.text(finding.summary())));
        boolean urgent = finding.verdict().compareTo(Verdict.SIZING) <= 0;
        lines.set(
                0,
                style.paint(urgent ? Style.RED : Style.YELLOW, verdict)
                        + lines.get(0).substring(verdict.length()));
        for (String evidence : finding.evidence()) {
            style.wrap(" ".repeat(LABEL_WIDTH + 2), style.text(evidence))
                    .forEach(line -> lines.add(style.paint(Style.DIM, line)));
        }
        lines.addAll(labelled("  Stack:  ", StackText.callers(finding, all)));
        lines.addAll(labelled("  Calls:  ", StackText.called(finding, all)));
        String last = "";
        for (String advice : finding.advice()) {
            // Advice starts with a label such as "Fix:".
            int end = advice.indexOf(": ") + 1;
            String label = advice.substring(0, end);
            String padded = "  " + (label.equals("Check:") && label.equals(last) ? " ".repeat(end) : label)
                    + " ".repeat(Math.max(1, LABEL_WIDTH - end));
            last = label;
            lines.addAll(style.wrap(padded, style.text(advice.substring(end).strip())));
        }
        return lines;
    }

    private static List<String> labelled(String label, List<String> frames) {
        return IntStream.range(0, frames.size())
                .mapToObj(i -> (i == 0 ? label : " ".repeat(label.length())) + Style.plain(frames.get(i)))
                .toList();
    }
}
