package dev.tidemark.internal.evidence;

import dev.tidemark.internal.tracker.Ending;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * When the evidence was taken, and what happened meanwhile.
 *
 * @param watched the time of the regular readings, in milliseconds since the epoch
 * @param timed false if the times only give an order
 * @param continuous whether the process was watched all that time, rather than looked at now and then
 * @param fromJvmStart whether the readings begin with the JVM itself, when everything grows
 * @param forced the full collections that we ran, each with a reading at both ends
 * @param refused whether we asked for one and the JVM did not run it
 * @param exhausted what the JVM crashed for want of
 */
public record Events(
        Interval watched,
        boolean timed,
        boolean continuous,
        boolean fromJvmStart,
        List<Interval> forced,
        boolean refused,
        @Nullable Ending ending,
        @Nullable Exhaustion exhausted,
        EndSigns signs) {
    public Events {
        forced = List.copyOf(forced);
    }

    /** The collection that we ran after the last regular reading. */
    public Optional<Interval> lastForced() {
        return forced.stream()
                .filter(collection -> collection.to() > watched.to())
                .findFirst();
    }

    /** Whether the last reading may be of the moment before a kill. */
    public boolean endedAbruptly() {
        return ending != null && ending.abrupt();
    }
}
