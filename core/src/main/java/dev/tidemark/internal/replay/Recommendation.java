package dev.tidemark.internal.replay;

import static dev.tidemark.internal.base.Sizes.MIB;

import dev.tidemark.internal.base.Sizes;
import dev.tidemark.internal.replay.trace.MallocTrace;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** Chooses an allocator by its peak and final memory together, and by time where that is what differs. */
public final class Recommendation {
    /** A saving of less than this, or than a tenth, is not worth a change. */
    private static final long REAL_BYTES = 16 * MIB;

    /** Within this, or a twentieth, the simpler change is taken. */
    private static final long TIE_BYTES = 4 * MIB;

    private Recommendation() {}

    /**
     * The result is empty unless there are two trials to compare. Trials are in order of how little they change, the
     * standard first.
     */
    public static Optional<Replay.Choice> of(Replay replay) {
        MallocTrace trace = replay.recorded().trace();
        List<Replay.Trial> usable = replay.trials().stream()
                .filter(trial ->
                        trial.candidate().environmentFor(trace.javaVersion()).isPresent())
                .toList();
        if (usable.size() < 2) {
            return Optional.empty();
        }
        // What the program had is what a change is measured against.
        boolean glibc = trace.allocator().matches("(libc[.-].*)?");
        Optional<Replay.Trial> own = usable.stream()
                .filter(trial -> glibc
                        ? trial.name().equals("glibc")
                        : trace.allocator().matches("lib" + Pattern.quote(trial.name()) + "[._].*"))
                .findFirst();
        Replay.Trial standard = own.orElse(usable.get(0));
        Replay.Trial chosen = choose(usable, standard, trace.duration());
        String caveats = (own.isPresent() ? "" : " The allocator that was recorded is not among these.")
                + replay.trials().stream()
                        .filter(trial -> !usable.contains(trial) && saves(trial, chosen))
                        .map(trial -> " " + trial.name() + " would end at " + Sizes.of(trial.finalResident())
                                + ", but needs JDK 17.0.9, 21.0.1 or later.")
                        .collect(Collectors.joining());
        if (chosen.name().equals(standard.name())) {
            return Optional.of(new Replay.Choice(
                    null,
                    "None that this JVM can use saves both 10% and " + Sizes.of(REAL_BYTES) + " against "
                            + standard.name()
                            + ", which peaks at " + Sizes.of(standard.peakResident()) + " and ends at "
                            + Sizes.of(standard.finalResident()) + ", or is faster by enough to matter." + caveats,
                    Map.of()));
        }
        Map<String, String> environment = new LinkedHashMap<>();
        if (!glibc) {
            environment.put("LD_PRELOAD", "");
        }
        environment.putAll(
                chosen.candidate().environmentFor(trace.javaVersion()).orElseThrow());
        return Optional.of(
                new Replay.Choice(chosen, summary(chosen, standard, trace.duration()) + caveats, environment));
    }

    private static Replay.Trial choose(List<Replay.Trial> trials, Replay.Trial standard, Duration recorded) {
        List<Replay.Trial> savers =
                trials.stream().filter(trial -> saves(trial, standard)).toList();
        long least = savers.stream().mapToLong(Recommendation::memory).min().orElse(memory(standard));
        Replay.Trial chosen = savers.isEmpty() ? standard : null;
        for (Replay.Trial trial : savers.isEmpty() ? trials : savers) {
            if (memory(trial) <= least + Math.max(TIE_BYTES, least / 20)
                    && (chosen == null || faster(trial, chosen, recorded))) {
                chosen = trial;
            }
        }
        return Objects.requireNonNull(chosen);
    }

    private static boolean saves(Replay.Trial trial, Replay.Trial against) {
        return memory(trial) < memory(against)
                && (real(against.peakResident(), trial.peakResident())
                        || real(against.finalResident(), trial.finalResident()));
    }

    private static long memory(Replay.Trial trial) {
        return (trial.peakResident() + trial.finalResident()) / 2;
    }

    private static boolean real(long before, long after) {
        return before - after >= Math.max(REAL_BYTES, before / 10);
    }

    /** Whether a trial is faster by a fifth, in every run, and by a twentieth of a core over the recorded time. */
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
