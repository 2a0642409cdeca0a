package dev.tidemark.internal.findings;

import static dev.tidemark.internal.base.Sizes.MIB;

import dev.tidemark.internal.base.Sizes;
import dev.tidemark.internal.diagnosis.Finding;
import dev.tidemark.internal.diagnosis.Verdict;
import dev.tidemark.internal.ledger.Kind;
import dev.tidemark.internal.ledger.Row;
import dev.tidemark.internal.sources.live.Baseline;
import dev.tidemark.internal.sources.live.Memory;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.function.Function;
import java.util.function.ToLongFunction;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Judges a finding against an earlier look at the same process, if there is one. */
record LookTrend(Memory now, @Nullable Baseline baseline) {
    private static final long LEAST_GROWTH = 8 * MIB;
    private static final String STOOD_STILL = " ago: no clear growth.";

    /** Whether a finding was judged, and had not grown. */
    static boolean stoodStill(Finding finding) {
        return finding.evidence().stream().anyMatch(line -> line.endsWith(STOOD_STILL));
    }

    /** A finding about bytes that were {@code earlier} in the baseline. */
    Finding judge(Finding finding, ToLongFunction<Baseline> earlier) {
        return judge(finding, Verdict.LEAK, earlier);
    }

    Finding judge(Finding finding, Verdict ifGrown, ToLongFunction<Baseline> earlier) {
        return judge(finding, ifGrown, finding.bytes(), earlier, LEAST_GROWTH, Sizes::of);
    }

    /** A finding about a number of threads or mappings. */
    Finding judgeCount(Finding finding, long count, String noun, ToLongFunction<Baseline> earlier) {
        return judge(finding, Verdict.LEAK, count, earlier, 50, number -> Sizes.count(number, noun));
    }

    private Finding judge(
            Finding finding,
            Verdict ifGrown,
            long value,
            ToLongFunction<Baseline> earlier,
            long least,
            Function<Long, String> unit) {
        List<String> evidence = new ArrayList<>(finding.evidence());
        List<String> advice = new ArrayList<>(finding.advice());
        Verdict verdict = finding.verdict();
        if (baseline == null || !baseline.sameProcess(now)) {
            advice.add("Check: " + Findings.command(now, "--save a.json")
                    + ", and later --since a.json, shows whether it grows");
        } else {
            long before = earlier.applyAsLong(baseline);
            String span = Sizes.span(Duration.between(baseline.time(), now.time()));
            // A large leak grows by a small share of itself between two looks.
            if (before >= 0 && value - before >= Math.max(least, before / 50)) {
                verdict = ifGrown;
                evidence.add(0, "It grew by " + unit.apply(value - before) + " in " + span + ".");
            } else if (before >= 0) {
                evidence.add(0, "It was " + unit.apply(before) + " " + span + STOOD_STILL);
            } else {
                evidence.add(0, "The two looks had different access, so they cannot show whether this grows.");
            }
        }
        return new Finding(
                verdict, finding.subject(), finding.bytes(), finding.summary(), evidence, advice, finding.frames());
    }

    /** The count under a child's name in the baseline. */
    static long count(Baseline baseline, Kind kind, String name) {
        return matching(baseline, kind, name)
                .mapToLong(child -> Objects.requireNonNullElse(child.count(), 0))
                .sum();
    }

    /** The bytes under a child's name in the baseline, or -1 if the two looks divided memory differently. */
    long child(Baseline earlier, Kind kind, String name) {
        return earlier.comparable(now)
                ? matching(earlier, kind, name).mapToLong(Row.Child::resident).sum()
                : -1;
    }

    /** One of the two looks may have had only the start of the name. */
    private static Stream<Row.Child> matching(Baseline baseline, Kind kind, String name) {
        List<Row.Child> children = baseline.ledger().children(kind);
        boolean exact = children.stream().anyMatch(child -> child.name().equals(name));
        return children.stream()
                .filter(child ->
                        exact ? child.name().equals(name) : starts(child.name(), name) || starts(name, child.name()));
    }

    private static boolean starts(String cut, String name) {
        return cut.endsWith("*") && name.startsWith(cut.substring(0, cut.length() - 1));
    }

    /** A row's bytes in the baseline, or -1 if the two looks divided memory differently. */
    long row(Baseline earlier, Kind kind) {
        return earlier.comparable(now) ? earlier.ledger().resident(kind) : -1;
    }
}
