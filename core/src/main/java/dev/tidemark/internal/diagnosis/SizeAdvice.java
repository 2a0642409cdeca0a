package dev.tidemark.internal.diagnosis;

import static dev.tidemark.internal.base.Sizes.MIB;

import dev.tidemark.internal.base.Basis;
import dev.tidemark.internal.base.Problem;
import dev.tidemark.internal.base.Sizes;
import dev.tidemark.internal.diagnosis.rules.Sizing;
import dev.tidemark.internal.diagnosis.rules.Sizing.Plan;
import dev.tidemark.internal.diagnosis.wording.SizeFlags;
import dev.tidemark.internal.diagnosis.wording.SizeWording;
import dev.tidemark.internal.evidence.Evidence;
import dev.tidemark.internal.evidence.Finding;
import dev.tidemark.internal.evidence.Meter;
import dev.tidemark.internal.evidence.Series;
import dev.tidemark.internal.evidence.Verdict;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The answer to "what should I set?".
 *
 * @param plan absent if there is a leak, around which no size holds
 * @param flags empty unless there is a plan that fits
 * @param leaks the findings that stand in the way
 * @param seen for how long the evidence ran
 */
public record SizeAdvice(
        @Nullable Plan plan,
        List<String> flags,
        Basis basis,
        String summary,
        List<Finding> leaks,
        Duration seen,
        List<String> notes) {
    private static final long NOTABLE_RISE = 8 * MIB;

    public SizeAdvice {
        flags = List.copyOf(flags);
        leaks = List.copyOf(leaks);
        notes = List.copyOf(notes);
    }

    /** A limit is proposed if {@code limit} is null. */
    public static SizeAdvice of(Evidence evidence, Report report, @Nullable Long limit) {
        Duration seen = Duration.ofMillis(
                evidence.events().timed() ? evidence.events().watched().millis() : 0);
        List<Finding> leaks = report.findings().stream()
                .filter(finding -> finding.verdict() == Verdict.LEAK)
                .toList();
        if (!leaks.isEmpty()) {
            String summary =
                    "No size is given, since its memory keeps growing. If that is a leak, fix it first. If it is a cache that is still filling, ask again once it is full.";
            return new SizeAdvice(null, List.of(), Basis.ESTIMATED, summary, leaks, seen, List.of(summary));
        }
        Sizing sizing = Sizing.of(evidence)
                .orElseThrow(
                        () -> new Problem(
                                "there is no ledger with a Java heap here, so what the JVM needs beside its heap is not known",
                                "give the pid of a HotSpot JVM, a file from 'tidemark record' or 'tidemark run -o', or the tracker's state"));
        Sizing.Plan plan = limit == null ? sizing.proposed() : sizing.within(limit);
        SizeWording wording = new SizeWording(evidence, sizing);
        List<String> notes = new ArrayList<>(plan.fits() ? List.of() : List.of(wording.summary(plan, false)));
        Series malloc = evidence.watched(evidence.meter(Meter.MALLOC_IN_USE));
        if (!evidence.events().fromJvmStart() && malloc.growth() >= Math.max(NOTABLE_RISE, malloc.last() / 10)) {
            notes.add(
                    "What malloc has in use rose by " + Sizes.of(malloc.growth())
                            + " during the readings. If that goes on, no limit is enough; 'tidemark leaks PID' tells whether it does.");
        }
        notes.addAll(wording.notes(plan, report.findings(), report.doubts()));
        return new SizeAdvice(
                plan,
                plan.fits() ? SizeFlags.of(sizing, plan) : List.of(),
                sizing.isCounted() ? Basis.MEASURED : Basis.ESTIMATED,
                wording.summary(plan, limit == null),
                List.of(),
                seen,
                notes);
    }
}
