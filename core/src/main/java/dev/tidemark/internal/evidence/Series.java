package dev.tidemark.internal.evidence;

import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.TreeSet;
import java.util.function.LongBinaryOperator;

/** The readings of one figure, oldest first. Each holds until the next. One look gives one point, and an unknown figure none. */
public record Series(List<Reading> points) {
    public static final Series UNKNOWN = new Series(List.of());

    public Series {
        points = List.copyOf(points);
    }

    public record Reading(long millis, long value) {}

    public static Series of(long millis, long value) {
        return new Series(List.of(new Reading(millis, value)));
    }

    /** Has a point wherever one of them has. */
    public static Series sum(Collection<Series> all) {
        TreeSet<Long> times = new TreeSet<>();
        all.forEach(series -> series.points.forEach(point -> times.add(point.millis())));
        List<Reading> sums = new ArrayList<>();
        for (long time : times) {
            long sum = 0;
            for (Series series : all) {
                sum += series.at(time);
            }
            sums.add(new Reading(time, sum));
        }
        return new Series(sums);
    }

    public boolean isEmpty() {
        return points.isEmpty();
    }

    public int size() {
        return points.size();
    }

    public long start() {
        return points.get(0).millis();
    }

    public long end() {
        return points.get(points.size() - 1).millis();
    }

    /** The latest reading by then, or the first if all are later. It is 0 if there is none. */
    public long at(long millis) {
        int low = 0;
        int high = points.size() - 1;
        while (low < high) {
            int middle = (low + high + 1) >>> 1;
            if (points.get(middle).millis() <= millis) {
                low = middle;
            } else {
                high = middle - 1;
            }
        }
        return points.isEmpty() ? 0 : points.get(low).value();
    }

    public long first() {
        return at(Long.MIN_VALUE);
    }

    public long last() {
        return at(Long.MAX_VALUE);
    }

    public Series between(long from, long to) {
        return isEmpty() || (start() >= from && end() <= to)
                ? this
                : new Series(points.stream()
                        .filter(point -> point.millis() >= from && point.millis() <= to)
                        .toList());
    }

    /** The same times, with values made of each time and value. */
    public Series map(LongBinaryOperator value) {
        return new Series(points.stream()
                .map(point -> new Reading(point.millis(), value.applyAsLong(point.millis(), point.value())))
                .toList());
    }

    /** At each moment, the lowest that the figure ever is again. What comes and goes leaves the floor alone. */
    public Series floor() {
        Reading[] floor = new Reading[points.size()];
        long lowest = Long.MAX_VALUE;
        for (int i = floor.length - 1; i >= 0; i--) {
            lowest = Math.min(lowest, points.get(i).value());
            floor[i] = new Reading(points.get(i).millis(), lowest);
        }
        return new Series(List.of(floor));
    }

    /** How far the floor rose: the last reading less the lowest. */
    public long growth() {
        long lowest = last();
        for (Reading point : points) {
            lowest = Math.min(lowest, point.value());
        }
        return last() - lowest;
    }

    /** The lowest reading after a moment, or the last if there is none. */
    public long lowestAfter(long millis) {
        return points.stream()
                .filter(point -> point.millis() > millis)
                .mapToLong(Reading::value)
                .min()
                .orElse(last());
    }
}
