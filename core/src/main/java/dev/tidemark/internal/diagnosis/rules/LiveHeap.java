package dev.tidemark.internal.diagnosis.rules;

import dev.tidemark.internal.evidence.Census;
import dev.tidemark.internal.evidence.Evidence;
import dev.tidemark.internal.evidence.Interval;
import dev.tidemark.internal.evidence.Meter;
import dev.tidemark.internal.evidence.Series;
import dev.tidemark.internal.evidence.Series.Reading;
import dev.tidemark.internal.holders.Holder;
import dev.tidemark.internal.holders.Holders;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * How much of the Java heap is alive. No counter says so. A walk counts it, and it is at most what a collection of the whole heap
 * leaves.
 *
 * @param left the lowest that was used after each such collection
 * @param exact whether all of these collections were of a kind that leaves no garbage
 * @param counted by each census that saw the whole heap
 * @param soft what only soft references reach, by the last census
 * @param filled the last time that two full collections in a row left the heap full, if it has been emptied since
 * @param paused the share of the latest stretch of time for which collections stopped the program, if that is known
 */
public record LiveHeap(
        @Nullable Long used,
        @Nullable Long max,
        Series left,
        boolean exact,
        Series counted,
        long soft,
        @Nullable Reading filled,
        @Nullable Double paused) {
    private static final long SHORTEST_STRETCH_MILLIS = 2_000;
    private static final long LONGEST_STRETCH_MILLIS = 60_000;
    private static final int PHASES = 3;
    private static final long PHASES_MILLIS = 10_000;
    private static final long UNWINDING_MILLIS = 5_000;

    /** The time from one collection of the whole heap to the next. */
    private record Cycle(Reading lowest, boolean exact) {}

    public static LiveHeap of(Evidence evidence) {
        List<Census> censuses = evidence.censuses();
        Holders.Heap last = censuses.isEmpty()
                ? null
                : censuses.get(censuses.size() - 1).holders().heap();
        Series used = evidence.meter(Meter.HEAP_USED);
        Long max = evidence.limits().heap() != null || last == null
                ? evidence.limits().heap()
                : last.max();
        List<Cycle> cycles = cycles(evidence, max);
        // A collector that works beside the program frees the garbage bit by bit, and may not be done yet.

        if (!cycles.isEmpty() && !cycles.get(cycles.size() - 1).exact) {
            cycles.remove(cycles.size() - 1);
        }
        int full = lastFull(cycles, max);
        Reading filled = full < 0 || full == cycles.size() - 1 ? null : cycles.get(full).lowest;
        Interval watched = evidence.events().watched();
        if (filled != null && watched.to() - filled.millis() <= Math.max(UNWINDING_MILLIS, watched.millis() / 10)) {
            // What a dying program lets go of would hide how its heap filled.
            cycles.subList(full + 1, cycles.size()).clear();
        }
        return new LiveHeap(
                // The counters lag behind, so they can show less than is alive.
                last != null
                                && last.used() != null
                                && (used.isEmpty()
                                        || censuses.get(censuses.size() - 1).millis() >= used.end())
                        ? last.used()
                        : used.isEmpty() ? null : Long.valueOf(used.last()),
                max,
                new Series(cycles.stream().map(Cycle::lowest).toList()),
                cycles.stream().allMatch(Cycle::exact),
                new Series(censuses.stream()
                        .filter(Census::isWhole)
                        .map(census -> new Reading(
                                census.millis(), census.holders().heap().live()))
                        .toList()),
                censuses.stream()
                        .skip(Math.max(0, censuses.size() - 1))
                        .flatMap(census -> census.holders().holders().stream())
                        .filter(holder -> holder.traits().contains(Holder.Trait.SOFT))
                        .mapToLong(Holder::heap)
                        .sum(),
                filled,
                paused(evidence.meter(Meter.PAUSED_MILLIS)));
    }

    private static List<Cycle> cycles(Evidence evidence, @Nullable Long max) {
        Series old = evidence.meter(Meter.OLD_COLLECTIONS);
        Series full = evidence.meter(Meter.FULL_COLLECTIONS);
        List<Cycle> cycles = new ArrayList<>();
        Reading before = null;
        long leftByFull = 0;
        for (Reading reading : evidence.meter(Meter.HEAP_SURVIVED).points()) {
            long now = reading.millis();
            boolean forced = evidence.events().forced().stream().anyMatch(collection -> collection.to() == now);
            boolean inFull = before != null && full.at(now) > full.at(before.millis());
            // Serial and Parallel have a third of the heap for the young, where live objects stay once the rest is
            // full.
            boolean spilt = inFull
                    && max != null
                    && Math.abs(reading.value() - max / 3 * 2) <= max / 50
                    && Math.abs(reading.value() - leftByFull) <= max / 1000;
            leftByFull = inFull ? reading.value() : leftByFull;
            Reading level =
                    spilt ? new Reading(now, evidence.meter(Meter.HEAP_USED).at(now)) : reading;
            if (before != null && (forced || old.at(now) > old.at(before.millis()))) {
                cycles.add(new Cycle(level, forced || inFull));
            } else if (before != null
                    && !cycles.isEmpty()
                    && reading.value() < before.value()
                    && reading.value() < cycles.get(cycles.size() - 1).lowest.value()) {
                cycles.add(new Cycle(reading, cycles.remove(cycles.size() - 1).exact));
            }
            before = reading;
        }
        return cycles;
    }

    private static int lastFull(List<Cycle> cycles, @Nullable Long max) {
        int last = -1;
        for (int i = 0, inARow = 0; max != null && i < cycles.size(); i++) {
            boolean crowded = cycles.get(i).lowest.value() >= max * Thresholds.FULL_HEAP;
            inARow = !crowded ? 0 : cycles.get(i).exact ? inARow + 1 : inARow;
            last = inARow >= 2 ? i : last;
        }
        return last;
    }

    private static @Nullable Double paused(Series millis) {
        if (millis.isEmpty()) {
            return null;
        }
        long stretch = Math.max(
                SHORTEST_STRETCH_MILLIS, Math.min(LONGEST_STRETCH_MILLIS, (millis.end() - millis.start()) / 3));
        // A counter only moves when a collection ends, so the stretch begins at a reading.
        return millis.points().stream()
                .filter(point -> point.millis() <= millis.end() - stretch)
                .reduce((earlier, later) -> later)
                .map(from -> Math.min(
                        1, Math.max(0, (double) (millis.last() - from.value()) / (millis.end() - from.millis()))))
                .orElse(null);
    }

    /** The latest figure of what is alive. */
    public @Nullable Long live() {
        if (isCounted() || exact) {
            Series latest = isCounted() ? counted : left;
            return latest.isEmpty() ? null : latest.last();
        }
        // A cycle of a concurrent collector counts as several, and the garbage is only gone after the last.
        return left.points().stream()
                .skip(Math.max(0, left.size() - PHASES))
                .filter(point -> left.end() - point.millis() <= PHASES_MILLIS)
                .mapToLong(Reading::value)
                .min()
                .orElseThrow();
    }

    /** Whether the latest figure is of a census, rather than the most that can be alive. */
    public boolean isCounted() {
        return !counted.isEmpty()
                && (left.isEmpty()
                        || left.end() - counted.end() <= (exact ? SHORTEST_STRETCH_MILLIS : LONGEST_STRETCH_MILLIS));
    }

    /** Whether collections take so much of the time that the program can do little else. */
    public boolean isThrashing() {
        return paused != null
                && paused >= Thresholds.LONG_PAUSES
                && left.size() >= 2
                && max != null
                && left.last() >= max / 2;
    }

    /** The JVM drops what is softly held before it runs out. Without a census, that shows in the next few collections. */
    public boolean isTooSmall() {
        long least = isCounted()
                ? counted.last() - soft
                : left.size() < 3
                        ? 0
                        : left.floor().points().get(left.size() - 3).value();
        // What ZGC and Shenandoah leave has all that was allocated while they ran.
        return isThrashing()
                || (filled != null && soft == 0)
                || (max != null && least >= max * Thresholds.FULL_HEAP && (isCounted() || paused != null || exact));
    }

    /** How much garbage a census found among the older objects, if that is most of a large heap, and otherwise 0. */
    public long garbage(Evidence evidence) {
        long survived = evidence.meter(Meter.HEAP_SURVIVED).last();
        return isCounted()
                        && evidence.program().walkedInFull()
                        && Thresholds.isLargeHeap(survived - counted.last(), max)
                        && counted.last() <= survived / 2
                ? survived - counted.last()
                : 0;
    }

    /** From when the heap has been full to the end, or {@link Trends#NO_STALL}. */
    long fullSince(Series live) {
        return live.floor().points().stream()
                .filter(point -> max != null && point.value() >= max * (isThrashing() ? 0.6 : Thresholds.FULL_HEAP))
                .mapToLong(Reading::millis)
                .findFirst()
                .orElse(Trends.NO_STALL);
    }
}
