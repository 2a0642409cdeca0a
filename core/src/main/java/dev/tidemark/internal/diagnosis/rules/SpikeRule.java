package dev.tidemark.internal.diagnosis.rules;

import dev.tidemark.internal.diagnosis.catalogue.Nature;
import dev.tidemark.internal.evidence.Account;
import dev.tidemark.internal.evidence.AccountPeak;
import dev.tidemark.internal.evidence.Events;
import dev.tidemark.internal.evidence.Evidence;
import dev.tidemark.internal.evidence.Series;
import dev.tidemark.internal.evidence.Verdict;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.Optional;

/** Judges what rose and fell again, or shot up just before the process died. */
public record SpikeRule(Evidence evidence) {
    /** Peaks that lie this close are one event. Ledgers are not taken every second. */
    public static final long TOGETHER_MILLIS = 5_000;

    private static final long LAST_MILLIS = 2_000;

    /** The tracker's clock goes in ticks, so a reading just after a peak's time may be from before the peak. */
    private static final long CLOCK_LAG_MILLIS = 500;

    /** Every JVM shoots up in its first second. */
    private static final long STARTING_MILLIS = 1_000;

    Optional<Judgement> peaked(Observation seen, List<Judgement> below) {
        Account account = seen.account().account();
        Series bytes = evidence.watched(account.bytes());
        if (seen.account().nature() == Nature.FREED_BY_CLEANER
                && Fall.all(bytes.points(), Thresholds.NOTABLE).size() > 2) {
            // These are the teeth of garbage, on top of whatever else it does.
            return Optional.empty();
        }
        List<Judgement> spikes = new ArrayList<>();
        // A course that was inferred has the falls of the whole library in it, so only its own peak counts.
        for (Fall fall : account.resolution() == Account.Resolution.INFERRED
                ? List.<Fall>of()
                : Fall.all(bytes.points(), seen.account().thresholds().spike())) {
            // RSS also dips when the heap shrinks, so it only has a spike at a height that it did not stay at later.
            if (account.type() != Account.Type.RSS
                    || fall.peak() - bytes.last() >= Thresholds.SPIKES_ONLY.spike() / 2) {
                spikes.add(spike(
                        seen, new AccountPeak(fall.peak(), null, fall.from()), Math.min(fall.rise(), fall.bytes())));
            }
        }
        AccountPeak peak = account.peak();
        boolean afterTheEnd = peak != null
                && peak.millis() != null
                && peak.millis() > evidence.events().watched().to();
        if (peak != null && !afterTheEnd && (account.type() != Account.Type.RSS || cameNearLimit(peak))) {
            Long millis = peak.millis();
            long after = millis == null ? bytes.last() : bytes.lowestAfter(millis + CLOCK_LAG_MILLIS);
            // A peak at the first reading may be where the figure had been all along.
            long before = millis == null || bytes.size() < 2 ? 0 : bytes.first();
            spikes.add(0, spike(seen, peak, peak.bytes() - Math.max(before, after)));
        }
        return spikes.stream()
                .filter(spike ->
                        spike.bytes() >= Objects.requireNonNull(spike.peak()).bytes() / 5
                                && isUnexplained(spike, below))
                .max(Comparator.comparingLong(Judgement::bytes));
    }

    private static Judgement spike(Observation seen, AccountPeak peak, long height) {
        return new Judgement(
                Judgement.Fact.PEAKED,
                Verdict.SPIKE,
                height,
                seen.account(),
                List.of(),
                seen,
                peak,
                List.of(),
                null,
                null);
    }

    /** RSS is often lower than it once was. With no time to it, that is only worth a word if a kill was near. */
    private boolean cameNearLimit(AccountPeak peak) {
        Long limit = evidence.limits().memory();
        return limit != null
                && peak.bytes() >= limit / 10 * 9
                && evidence.program().repeated() == 0;
    }

    /** Garbage and caches rise and fall by their nature, so they explain a spike at any time. */
    private boolean isUnexplained(Judgement spike, List<Judgement> below) {
        Long millis = Objects.requireNonNull(spike.peak()).millis();
        long rest = spike.bytes();
        for (Judgement other : below) {
            Long then = other.peak() == null ? null : other.peak().millis();
            if (other.verdict() == Verdict.SPIKE
                    && (millis == null || then == null || Math.abs(millis - then) <= TOGETHER_MILLIS)) {
                rest -= other.bytes();
            } else if (other.verdict() == Verdict.SPIKE
                    && 3 * Math.abs(other.bytes() - spike.bytes()) <= spike.bytes()) {
                // Only one spike of a stack is kept, and one of the same height is most likely the same job again.
                rest -= other.bytes();
            } else if (other.verdict() == Verdict.SPIKE && millis != null) {
                // Only the highest spike of an account is told, and it may have had another at this time.
                Series course = other.seen().account().account().bytes();
                rest -= course.between(millis - TOGETHER_MILLIS, millis + TOGETHER_MILLIS).points().stream()
                                .mapToLong(Series.Reading::value)
                                .max()
                                .orElse(0)
                        - course.lowestAfter(millis);
            } else if (other.verdict() == Verdict.AWAITING_GC
                    || other.verdict() == Verdict.CACHE
                    || other.verdict() == Verdict.RETAINED) {
                rest -= Math.max(other.bytes(), other.account().account().highest());
            }
        }
        return rest >= Math.max(spike.account().thresholds().spike(), spike.bytes() / 2);
    }

    Optional<Judgement> roseBeforeDeath(Observation seen, List<Judgement> below) {
        Events events = evidence.events();
        Account account = seen.account().account();
        long end = events.watched().to();
        long from =
                Math.max(end - LAST_MILLIS, events.watched().from() + (events.fromJvmStart() ? STARTING_MILLIS : 0));
        long held = evidence.now(account.bytes());
        long before = account.bytes().at(from);
        long rise = held
                - before
                - below.stream()
                        .filter(Judgement::explainsGrowth)
                        .mapToLong(Judgement::bytes)
                        .sum();
        return events.endedAbruptly()
                        && rise
                                >= Math.max(
                                        seen.account().thresholds().spike(),
                                        Math.max(evidence.size() / 5, (held - before) / 2))
                ? Optional.of(new Judgement(
                        Judgement.Fact.ROSE_BEFORE_DEATH,
                        Verdict.SPIKE,
                        rise,
                        seen.account(),
                        List.of(),
                        seen,
                        new AccountPeak(held, null, end),
                        List.of(),
                        null,
                        null))
                : Optional.empty();
    }
}
