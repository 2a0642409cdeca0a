package dev.tidemark.internal.replay;

import static dev.tidemark.internal.model.Sizes.MIB;

import dev.tidemark.internal.model.MallocTrace;
import dev.tidemark.internal.model.Replay;
import dev.tidemark.internal.model.Sizes;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Chooses an allocator by its peak and final memory together, and by time where that is what differs. */
public final class Recommendation {
    /** Less than this, or than a tenth, is not worth a change. */
    private static final long REAL_BYTES = 16 * MIB;

    /** Within this, or a twentieth, the simpler change is taken. */
    private static final long TIE_BYTES = 4 * MIB;

    private Recommendation() {}

    /** Empty unless there are two to compare. Trials are in order of how little they change, the standard first. */
    public static Optional<Replay.Advice> of(Replay replay) {
        MallocTrace trace = replay.recorded().trace();
        List<Replay.Trial> usable = replay.trials().stream()
                .filter(trial ->
                        trial.candidate().environmentFor(trace.javaVersion()).isPresent())
                .toList();
        if (usable.size() < 2) {
            return Optional.empty();
        }
        Replay.Trial standard = usable.get(0);
        long least = usable.stream().mapToLong(Recommendation::memory).min().orElseThrow();
        boolean saves = usable.stream()
                .anyMatch(trial -> memory(trial) == least
                        && (real(standard.peakResident(), trial.peakResident())
                                || real(standard.finalResident(), trial.finalResident())));
        Replay.Trial chosen = saves ? null : standard;
        for (Replay.Trial trial : usable) {
            if (memory(trial) <= least + Math.max(TIE_BYTES, least / 20)
                    && (chosen == null || faster(trial, chosen, trace.duration()))) {
                chosen = trial;
            }
        }
        if (chosen == null || chosen.name().equals(standard.name())) {
            return Optional.of(new Replay.Advice(
                    null,
                    "None of the others saves both 10% and " + Sizes.of(REAL_BYTES) + " against " + standard.name()
                            + ", which peaks at " + Sizes.of(standard.peakResident()) + " and ends at "
                            + Sizes.of(standard.finalResident()) + ", or is faster by enough to matter.",
                    Map.of()));
        }
        return Optional.of(new Replay.Advice(
                chosen,
                summary(chosen, standard, trace.duration()),
                chosen.candidate().environmentFor(trace.javaVersion()).orElseThrow()));
    }

    private static long memory(Replay.Trial trial) {
        return (trial.peakResident() + trial.finalResident()) / 2;
    }

    private static boolean real(long before, long after) {
        return before - after >= Math.max(REAL_BYTES, before / 10);
    }

    /** By a fifth, in every run, and by a twentieth of a core over the recorded time. */
    private static boolean faster(Replay.Trial trial, Replay.Trial other, Duration recorded) {
        long saved = other.nanos().median() - trial.nanos().median();
        return other.nanos().above(trial.nanos())
                && saved > other.nanos().median() / 5
                && saved > Math.max(100e6, recorded.toMillis() * 1e6 / 20);
    }

    private static String summary(Replay.Trial chosen, Replay.Trial standard, Duration recorded) {
        String memory = chosen.name() + " peaks at " + Sizes.of(chosen.peakResident()) + " and ends at "
                + Sizes.of(chosen.finalResident()) + ", against " + Sizes.mib(standard.peakResident()) + " and "
                + Sizes.mib(standard.finalResident()) + " for " + standard.name() + ".";
        boolean slower = faster(standard, chosen, recorded);
        return !slower && !faster(chosen, standard, recorded)
                ? memory
                : memory + " It takes "
                        + Sizes.count(Math.abs(chosen.nanos().median()
                                        - standard.nanos().median())
                                / 1_000_000)
                        + " ms " + (slower ? "more" : "less") + " CPU over the recorded " + Sizes.span(recorded) + ".";
    }
}
