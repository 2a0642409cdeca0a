package dev.tidemark.internal.replay;

import static dev.tidemark.internal.base.Sizes.MIB;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.LongUnaryOperator;

/** Compares a replay with an earlier one. */
public final class Regressions {
    // Below these, a rise is noise whatever its share.
    private static final long LEAST_BYTES = 2 * MIB;
    private static final long LEAST_NANOS = 5_000_000;

    private Regressions() {}

    /**
     * Compares every figure of each allocator that both have.
     *
     * @param allowed from an earlier figure to the rise that still passes; a measure that is absent always passes
     */
    public static List<Replay.MeasureChange> of(
            Replay replay, List<Replay.Earlier> baseline, Map<Replay.Measure, LongUnaryOperator> allowed) {
        List<Replay.MeasureChange> changes = new ArrayList<>();
        for (Replay.Trial now : replay.trials()) {
            baseline.stream()
                    .filter(each -> each.name().equals(now.name()))
                    .limit(1)
                    .forEach(before -> {
                        changes.add(change(
                                now, Replay.Measure.PEAK, before.peakResident(), now.peakResident(), true, allowed));
                        changes.add(change(
                                now, Replay.Measure.FINAL, before.finalResident(), now.finalResident(), true, allowed));
                        changes.add(change(
                                now,
                                Replay.Measure.TIME,
                                before.nanos().median(),
                                now.nanos().median(),
                                now.nanos().above(before.nanos()),
                                allowed));
                    });
        }
        return changes;
    }

    private static Replay.MeasureChange change(
            Replay.Trial trial,
            Replay.Measure measure,
            long before,
            long now,
            boolean inEveryRun,
            Map<Replay.Measure, LongUnaryOperator> allowed) {
        LongUnaryOperator rise = allowed.get(measure);
        long least = measure == Replay.Measure.TIME ? LEAST_NANOS : LEAST_BYTES;
        return new Replay.MeasureChange(
                trial.name(),
                measure,
                before,
                now,
                rise != null && inEveryRun && now - before > Math.max(least, rise.applyAsLong(before)));
    }
}
