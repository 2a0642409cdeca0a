package dev.tidemark.internal.sources.imports;

import static dev.tidemark.internal.base.Sizes.GIB;
import static dev.tidemark.internal.base.Sizes.KIB;
import static dev.tidemark.internal.base.Sizes.MIB;

import dev.tidemark.internal.base.Problem;
import dev.tidemark.internal.base.Sizes;
import dev.tidemark.internal.ledger.Region;
import dev.tidemark.internal.runtime.Breakdown;
import dev.tidemark.internal.runtime.Nmt;
import dev.tidemark.internal.runtime.hotspot.NmtText;
import dev.tidemark.internal.sources.history.History;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Iterator;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One answer of {@code VM.native_memory}: a summary, with detail or without, or a diff of either.
 *
 * @param baseline the figures that a diff starts from
 * @param regions the ranges of a detailed report
 */
public record NmtReport(
        @Nullable Long pid,
        Nmt nmt,
        @Nullable Nmt baseline,
        List<Region> regions,
        History.Stacks stacks,
        boolean whole,
        boolean rounded) {
    private static final String START = "Total: reserved=";
    private static final int MAX_REPORTS = 10_000;
    private static final int MAX_PREFIX = 200;
    private static final int MAX_SUMMARY_LINES = 5_000;
    private static final Pattern PID = Pattern.compile("(|.{1," + MAX_PREFIX + "} ) *+(\\d{1,7}): *");
    private static final Pattern CHANGE =
            Pattern.compile("(?<=[=#])(\\d{1,18}(?:[KMG]?B)?) ([+-])(\\d{1,18}(?:[KMG]?B)?)");

    public NmtReport {
        regions = List.copyOf(regions);
    }

    /** A file may hold many, as one that a loop has appended to does. A log's prefix on each line is dropped. */
    public static List<NmtReport> all(String text) {
        List<NmtReport> reports = new ArrayList<>();
        List<String> lines = new ArrayList<>();
        NmtDetail detail = null;
        Long pid = null;
        Long nextPid = null;
        int wordsBeforePid = 0;
        Pattern prefix = null;
        for (Iterator<String> each = text.contains(START) ? text.lines().iterator() : Collections.emptyIterator();
                each.hasNext(); ) {
            String line = each.next();
            int start = line.indexOf(START);
            Matcher number = line.stripTrailing().endsWith(":") ? PID.matcher(line) : null;
            if (number != null && number.matches()) {
                nextPid = Long.valueOf(number.group(2));
                wordsBeforePid = words(number.group(1));
            } else if (start >= 0 && start <= MAX_PREFIX) {
                parse(pid, lines, detail).ifPresent(reports::add);
                lines = new ArrayList<>(List.of(line.substring(start)));
                detail = null;
                // A timestamp varies in width, so it is the words that are counted.
                int lead = words(line.substring(0, start));
                pid = wordsBeforePid == 0 || wordsBeforePid == lead ? nextPid : null;
                prefix = lead == 0 ? null : Pattern.compile("^(?: *+\\S++){" + lead + "}");
            } else if (!lines.isEmpty()) {
                String bare = prefix == null ? line : prefix.matcher(line).replaceFirst("");
                detail = detail == null && NmtDetail.starts(bare) ? new NmtDetail() : detail;
                if (detail != null) {
                    detail.take(bare);
                } else if (lines.size() < MAX_SUMMARY_LINES) {
                    lines.add(bare);
                }
            }
            if (reports.size() > MAX_REPORTS) {
                throw new Problem("a file has over " + Sizes.count(MAX_REPORTS) + " NMT reports", "give a part of it");
            }
        }
        parse(pid, lines, detail).ifPresent(reports::add);
        return reports;
    }

    private static int words(String text) {
        return text.isBlank() ? 0 : text.strip().split("\\s+").length;
    }

    private static Optional<NmtReport> parse(@Nullable Long pid, List<String> summary, @Nullable NmtDetail details) {
        boolean diff = summary.stream().anyMatch(line -> CHANGE.matcher(line).find());
        Nmt baseline = diff
                ? NmtText.parse(summary.stream().map(NmtReport::before).toList())
                        .orElse(null)
                : null;
        NmtDetail detail = Objects.requireNonNullElseGet(details, NmtDetail::new);
        return NmtText.parse(summary.stream().map(NmtReport::after).toList())
                .map(nmt -> new NmtReport(
                        pid,
                        nmt,
                        baseline,
                        detail.regions(),
                        detail.stacks(),
                        addsUp(nmt, summary.get(0)),
                        summary.get(0).contains("GB")));
    }

    /** The JVM rounds each figure, and leaves out what is under one unit. */
    private static boolean addsUp(Nmt nmt, String total) {
        long unit = total.contains("GB") ? GIB : total.contains("MB") ? MIB : KIB;
        long sum =
                nmt.categories().stream().mapToLong(Nmt.NmtCategory::committed).sum();
        return nmt.committed() - sum <= 30 * unit + nmt.committed() / 200;
    }

    static String after(String line) {
        return CHANGE.matcher(line).replaceAll("$1");
    }

    static String before(String line) {
        return CHANGE.matcher(line)
                .replaceAll(change -> String.valueOf(Math.max(
                        0,
                        NmtText.bytes(change.group(1))
                                - (change.group(2).equals("+") ? 1 : -1) * NmtText.bytes(change.group(3)))));
    }

    /** A diff gives two histories, one for each of its ends, and any other report gives one. */
    public List<History> histories() {
        History.Builder now = draft(nmt);
        now.stacks = stacks;
        if (!whole) {
            now.notes.add(
                    "The NMT report's categories add up to less than its total, so some of it may have been cut off.");
        }
        if (rounded) {
            now.notes.add("The NMT report is rounded to whole GB, and leaves out what is smaller; scale=KB gives all.");
        }
        if (!whole || rounded) {
            now.readings.withRoundedCategories();
        }
        return Stream.concat(Stream.ofNullable(baseline).map(this::draft), Stream.of(now))
                .map(History.Builder::build)
                .toList();
    }

    private History.Builder draft(Nmt figures) {
        boolean detail = !regions.isEmpty() || !stacks.sites().isEmpty();
        History.Builder draft =
                new History.Builder("NMT " + (detail ? "detail" : "summary") + (baseline == null ? "" : " diff"));
        draft.pid = pid;
        return draft.add(Breakdown.of(figures));
    }
}
