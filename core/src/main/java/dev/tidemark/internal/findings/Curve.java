package dev.tidemark.internal.findings;

import java.util.Arrays;
import java.util.List;
import java.util.function.ToLongFunction;
import java.util.stream.IntStream;

/**
 * A figure over time, judged by its floor: at each moment, the lowest that it ever is again. Whatever comes and goes
 * leaves the floor alone, so only what stays counts as growth.
 */
final class Curve {
    enum Shape {
        FLAT,
        /** Rising throughout, and still at the end. */
        STEADY,
        /** Nearly all of it in one short rise. */
        STEP,
        /** Rose, and then levelled off. */
        PLATEAU,
        /** Still rising, but not for long enough to tell. */
        UNCLEAR
    }

    private static final int PARTS = 5;
    private static final int LEAST_POINTS = 6;

    private final long[] times;
    private final long[] values;
    private final long[] floors;

    private Curve(long[] times, long[] values) {
        this.times = times;
        this.values = values;
        this.floors = values.clone();
        for (int i = floors.length - 2; i >= 0; i--) {
            floors[i] = Math.min(floors[i], floors[i + 1]);
        }
    }

    /** @param points at least one, oldest first */
    static <T> Curve of(List<T> points, ToLongFunction<T> millis, ToLongFunction<T> value) {
        return new Curve(
                points.stream().mapToLong(millis).toArray(),
                points.stream().mapToLong(value).toArray());
    }

    long growth() {
        return floors[floors.length - 1] - floors[0];
    }

    long millis() {
        return times[times.length - 1] - times[0];
    }

    /** @param least the growth below which it counts as flat */
    Shape shape(long least) {
        long growth = growth();
        if (growth < Math.max(1, least)) {
            return Shape.FLAT;
        }
        long[] rises = IntStream.range(0, PARTS)
                .mapToLong(part -> floorAt(part + 1) - floorAt(part))
                .toArray();
        // The last part's floor has no later points to correct it, so it cannot carry the verdict.
        long settled = growth - rises[PARTS - 1];
        long rising = Arrays.stream(rises, 0, PARTS - 1)
                .filter(rise -> rise > 0 && rise >= settled / 16)
                .count();
        boolean keepsPace = rises[PARTS - 2] + rises[PARTS - 1] >= growth / 6;
        if (times.length < LEAST_POINTS) {
            return Shape.UNCLEAR;
        } else if (settled < growth / 4 && largestFall() >= growth / 2) {
            // It has been this high before, and came down again.
            return Shape.FLAT;
        } else if (stillRising() && keepsPace) {
            return rising >= PARTS - 2 && settled >= Math.max(least / 2, blur(settled)) ? Shape.STEADY : Shape.UNCLEAR;
        }
        return Arrays.stream(rises).max().orElse(0) >= growth / 10 * 7 ? Shape.STEP : Shape.PLATEAU;
    }

    /** From a high point to the floor after it. */
    long largestFall() {
        return IntStream.range(0, values.length)
                .mapToLong(i -> values[i] - floors[i])
                .max()
                .orElse(0);
    }

    /** A sawtooth's troughs fall between the points, so its floor is only known to within a usual step. */
    private long blur(long settled) {
        long[] steps = IntStream.range(1, values.length)
                .mapToLong(i -> values[i] - values[i - 1])
                .sorted()
                .toArray();
        return -steps[0] < settled ? 0 : 2 * steps[steps.length / 2];
    }

    private long floorAt(int part) {
        int index = Arrays.binarySearch(times, times[0] + millis() * part / PARTS);
        return floors[index >= 0 ? index : -index - 2];
    }

    /** A pool grows in steps, so a pause is only the end if it is longer than those before it. */
    private boolean stillRising() {
        long notable = Math.max(1, growth() / 50);
        long longestPause = 0;
        int last = -1;
        for (int i = 1; i < floors.length; i++) {
            if (floors[i] - floors[Math.max(0, last)] >= notable) {
                longestPause = last < 0 ? 0 : Math.max(longestPause, times[i] - times[last]);
                last = i;
            }
        }
        return last >= 0 && times[times.length - 1] - times[last] <= Math.max(millis() / 8, longestPause * 5 / 4);
    }
}
