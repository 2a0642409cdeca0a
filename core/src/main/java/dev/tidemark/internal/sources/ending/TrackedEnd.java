package dev.tidemark.internal.sources.ending;

import dev.tidemark.internal.evidence.EndSigns;
import dev.tidemark.internal.evidence.EndSigns.Sign;
import dev.tidemark.internal.evidence.Refusal;
import dev.tidemark.internal.tracker.Ending;
import dev.tidemark.internal.tracker.LastMoments;
import dev.tidemark.internal.tracker.Owner;
import dev.tidemark.internal.tracker.StateFile;
import dev.tidemark.internal.tracker.Tick;
import dev.tidemark.internal.tracker.Tracking;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Reads what a state says of the end of its process. */
public final class TrackedEnd {
    /** The tracker ticks every 100 ms, and its fastest ring has the last minute. */
    private static final long LATE_MILLIS = 300;

    private static final long FASTEST_RING_MILLIS = 60_000;
    private static final int LEAST_LATE_TICKS = 3;
    private static final int STATUS_OF_EXIT_ON_ERROR = 3;

    private TrackedEnd() {}

    /** Takes the state as of its last reading, which gave {@code tracking}. */
    public static ProcessEnd of(StateFile state, Tracking tracking) {
        Ending ending = Ending.of(tracking.run().status());
        if (ending.how() == Ending.How.STOPPED) {
            return new ProcessEnd(ending, EndSigns.NONE, null);
        }
        List<Tick> ticks = state.timeline();
        long unseen =
                ticks.isEmpty() ? 0 : Math.max(0, nativeBytes(tracking) - nativeBytes(ticks.get(ticks.size() - 1)));
        LastMoments last = state.lastMoments().orElse(null);
        if (last == null) {
            Duration stall = heldUp(ticks, tracking.gauges().limit());
            return new ProcessEnd(
                    ending,
                    new EndSigns(
                            stall == null ? Set.of() : Set.of(Sign.HELD_UP),
                            null,
                            null,
                            stall,
                            "",
                            "",
                            unseen,
                            Refusal.UNKNOWN),
                    null);
        }
        Sign how =
                switch (last.exit()) {
                    case ABORT -> Sign.ABORTED;
                    case QUICK ->
                        Objects.equals(last.status(), STATUS_OF_EXIT_ON_ERROR) ? Sign.EXITED_ON_ERROR : Sign.ABORTED;
                    case NONE, ORDERLY -> Sign.WATCHED_FOR_A_CRASH;
                };
        return new ProcessEnd(
                last.status() == null ? ending : new Ending(Ending.How.EXITED, last.status()),
                new EndSigns(Set.of(how), null, null, last.stall(), last.error(), "", unseen, Refusal.UNKNOWN),
                last.container());
    }

    private static long nativeBytes(Tracking tracking) {
        return tracking.owners().stream().mapToLong(Owner::nativeBytes).sum();
    }

    private static long nativeBytes(Tick tick) {
        return tick.tracked() - tick.mapped().getOrDefault(Owner.JVM, 0L);
    }

    /** An older state shows a stall only by its ticks, which come late once the container is at its limit. */
    private static @Nullable Duration heldUp(List<Tick> ticks, @Nullable Long limit) {
        long end = ticks.isEmpty() ? 0 : ticks.get(ticks.size() - 1).millis();
        long since = end;
        int late = 0;
        for (int i = ticks.size() - 1; limit != null && i > 0; i--) {
            Tick before = ticks.get(i - 1);
            if (Objects.requireNonNullElse(before.cgroup(), 0L) < limit - limit / 50
                    || end - before.millis() > FASTEST_RING_MILLIS) {
                break;
            } else if (ticks.get(i).millis() - before.millis() > LATE_MILLIS) {
                since = before.millis();
                late++;
            }
        }
        return late < LEAST_LATE_TICKS ? null : Duration.ofMillis(end - since);
    }
}
