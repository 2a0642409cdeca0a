package dev.tidemark.internal.replay;

import dev.tidemark.internal.base.Spread;
import dev.tidemark.internal.replay.plan.Recorded;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A malloc trace, and how each allocator fared on it.
 *
 * @param nanos the time inside malloc by {@link Recorded.TypeSums#row}; empty if the timed pass could not be made
 */
public record Replay(
        Recorded recorded,
        Map<Integer, Long> nanos,
        Duration settle,
        int repeats,
        List<Trial> trials,
        List<Failure> failures,
        List<String> notes) {
    public Replay {
        nanos = Map.copyOf(nanos);
        trials = List.copyOf(trials);
        failures = List.copyOf(failures);
        notes = List.copyOf(notes);
    }

    /**
     * One allocator's figures.
     *
     * @param nanos CPU time of the program's threads, in the allocator and in filling the blocks
     * @param playing by thousandths of the plan
     * @param settling by milliseconds
     */
    public record Trial(
            Candidate candidate,
            Spread nanos,
            long wallNanos,
            long peakResident,
            long finalResident,
            List<CurvePoint> playing,
            List<CurvePoint> settling) {
        public Trial {
            playing = List.copyOf(playing);
            settling = List.copyOf(settling);
        }

        public String name() {
            return candidate.name();
        }
    }

    public record CurvePoint(long at, long resident) {}

    public record Failure(Candidate candidate, String reason) {}

    /** What to use; {@code trial} is null where no change is worth it. A variable that is empty is to be taken away. */
    public record Choice(@Nullable Trial trial, String summary, Map<String, String> environment) {}

    /** A figure that {@code --fail-on} can compare with a baseline. */
    public enum Measure {
        PEAK,
        FINAL,
        TIME
    }

    /** One allocator's figures in an earlier result. */
    public record Earlier(String name, Spread nanos, long peakResident, long finalResident) {}

    /** A figure, and what it was in the earlier result. */
    public record MeasureChange(String allocator, Measure measure, long before, long now, boolean regressed) {}

    /** What is resident at the end and not in a live block. */
    public long waste(Trial trial) {
        return Math.max(0, trial.finalResident() - recorded.live());
    }
}
