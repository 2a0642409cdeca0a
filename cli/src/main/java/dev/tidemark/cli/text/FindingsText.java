package dev.tidemark.cli.text;

import dev.tidemark.cli.common.Style;
import dev.tidemark.internal.base.Sizes;
import dev.tidemark.internal.diagnosis.Finding;
import dev.tidemark.internal.diagnosis.Verdict;
import dev.tidemark.internal.ledger.Ledger;
import dev.tidemark.internal.ledger.Row;
import dev.tidemark.internal.tracker.Tracking;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Findings as text: the verdict and summary, the evidence, then what to do. */
final class FindingsText {
    static final String ALL_CLEAR = "Nothing stands out.";

    private static final int LABEL_WIDTH = 8;

    private FindingsText() {}

    /** In place of findings. */
    static String nothing(@Nullable Ledger ledger, @Nullable Tracking tracking, long rss, Style style) {
        return noVerdict(ledger, tracking).orElseGet(() -> allClear(ledger, rss, style));
    }

    /** Why there can be no all-clear, if there cannot. A tracker that was there from the start has seen every block. */
    static Optional<String> noVerdict(@Nullable Ledger ledger, @Nullable Tracking tracking) {
        return Optional.ofNullable(ledger)
                .filter(known -> tracking == null || !tracking.run().fromStart())
                .map(Ledger::unjudgedMalloc)
                .filter(bytes -> bytes > 0)
                .map(bytes -> "No verdict: malloc holds " + Sizes.of(bytes) + " in blocks that were not all read.");
    }

    private static String allClear(@Nullable Ledger ledger, long rss, Style style) {
        return style.paint(Style.GREEN, ALL_CLEAR)
                + Stream.ofNullable(ledger)
                        .flatMap(known -> known.rows().stream())
                        .max(Comparator.comparingLong(Row::resident))
                        .map(row -> " The largest part is " + row.kind().label() + ", at "
                                + Sizes.percent(row.resident(), rss) + " of RSS.")
                        .orElse("");
    }

    static List<String> lines(Finding finding, Style style, boolean all) {
        String verdict = finding.verdict().id().toUpperCase(Locale.ROOT);
        String lead = verdict + " ".repeat(Math.max(2, LABEL_WIDTH + 2 - verdict.length()));
        List<String> lines = new ArrayList<>(style.wrap(lead, Style.plain(finding.summary())));
        boolean urgent = finding.verdict().compareTo(Verdict.SIZING) <= 0;
        lines.set(
                0,
                style.paint(urgent ? Style.RED : Style.YELLOW, verdict)
                        + lines.get(0).substring(verdict.length()));
        for (String evidence : finding.evidence()) {
            style.wrap(" ".repeat(LABEL_WIDTH + 2), Style.plain(evidence))
                    .forEach(line -> lines.add(style.paint(Style.DIM, line)));
        }
        String label = "  Stack:  ";
        for (String frame : StackText.lines(finding.frames(), all)) {
            lines.add(label + Style.plain(frame));
            label = " ".repeat(label.length());
        }
        for (String advice : finding.advice()) {
            // Advice starts with a label such as "Fix:".
            int end = advice.indexOf(": ") + 1;
            String padded = "  " + advice.substring(0, end) + " ".repeat(Math.max(1, LABEL_WIDTH - end));
            lines.addAll(style.wrap(padded, Style.plain(advice.substring(end).strip())));
        }
        return lines;
    }
}
