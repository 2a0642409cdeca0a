package dev.tidemark.internal.diagnosis.rules;

import dev.tidemark.internal.base.Sizes;
import dev.tidemark.internal.evidence.Series;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;

/**
 * Finds the trend of a series. It judges the floor, which is at each moment the lowest that the figure ever is again, so
 * that only what stays counts as growth.
 *
 * @param least the growth below which a figure is flat
 * @param pause how long it may have been still at the end, as a share of the time that it grew for
 * @param stall from when the process was nearly at a limit that it has not left since; {@link #NO_STALL} if it was not
 * @param garbage whether a cleaner frees its kind, so that any earlier fall is likely to come again
 */
record Trends(long least, double pause, long stall, boolean garbage) {
    static final long NO_STALL = Long.MAX_VALUE;

    /** One rise is a step, and two may be chance. */
    private static final int LEAST_STEPS = 3;

    private static final long SHORTEST_GROWTH_MILLIS = 1_500;

    /** Growth that began late in a long series has to have lasted a twentieth of it, within these bounds. */
    private static final long LEAST_LATE_MILLIS = 5_000;

    private static final long MOST_LATE_MILLIS = 30_000;

    /** The later half of a series is judged by itself, again and again, for as long as it is this long. */
    private static final long SHORTEST_TAIL_MILLIS = 60_000;

    /** The floor rose by {@code bytes} between two times. */
    private record Rise(long from, long to, long bytes) {}

    Trend of(Series series) {
        long growth = series.growth();
        if (series.isEmpty() || growth < Math.max(1, least)) {
            return Trend.flat(series.isEmpty() ? 0 : series.end());
        } else if (series.size() < Thresholds.READINGS_FOR_A_SHAPE) {
            return new Trend(Trend.Shape.HIGHER, growth, series.start(), series.end(), series.end());
        }
        Trend whole = from(series, series.start(), least);
        for (long start : whole.grows() || whole.shape() == Trend.Shape.FLAT ? List.<Long>of() : laterStarts(series)) {
            Trend later = from(series, start, Math.max(least, growth / 40));
            if (later.grows()) {
                return later;
            }
        }
        return whole;
    }

    /** What came first, such as a warm-up or one large step, can hide steady growth that follows it. */
    private static List<Long> laterStarts(Series series) {
        long span = series.end() - series.start();
        List<Long> starts = new ArrayList<>(List.of(series.start() + span / 5));
        steps(rises(series.floor(), 0), span / 50).stream()
                .filter(step -> step.bytes() >= series.growth() / 4 && step.to() - step.from() <= span / 5)
                .forEach(step -> starts.add(step.to()));
        for (long tail = span / 2; tail >= SHORTEST_TAIL_MILLIS; tail /= 2) {
            starts.add(series.end() - tail);
        }
        starts.sort(null);
        return starts;
    }

    private Trend from(Series series, long start, long enough) {
        Series floor = series.between(start, series.end()).floor();
        long growth = floor.growth();
        if (growth < Math.max(1, enough) || floor.size() < Thresholds.READINGS_FOR_A_SHAPE) {
            return Trend.flat(series.end());
        }
        long since = rises(floor, 0).get(0).from();
        long trough = lastTrough(series, since, growth);
        if (trough != Long.MIN_VALUE) {
            // The last ramp of a sawtooth looks like growth, so only its troughs count.
            Series troughs = floor.between(start, trough);
            boolean rising = troughs.growth() >= Math.max(enough, blur(series))
                    && shape(troughs, series.floor()) == Trend.Shape.GROWING;
            return rising
                    ? new Trend(Trend.Shape.GROWING, troughs.growth(), since, series.end(), trough)
                    : Trend.flat(series.end());
        }
        Trend.Shape shape = shape(floor, series);
        long nearlyAll = floor.points().stream()
                .filter(point -> point.value() >= floor.last() - growth / 20)
                .findFirst()
                .orElseThrow()
                .millis();
        if (shape != Trend.Shape.GROWING
                && nearlyAll >= stall
                && shape(floor.between(start, nearlyAll), series.between(series.start(), nearlyAll))
                        == Trend.Shape.GROWING) {
            return new Trend(Trend.Shape.STALLED, growth, since, nearlyAll, nearlyAll);
        }
        long lastRise = floor.points().stream()
                .filter(point -> point.value() >= floor.last() - growth / 50)
                .findFirst()
                .orElseThrow()
                .millis();
        return new Trend(shape, growth, since, lastRise, series.end());
    }

    /** @param whole all the readings, against whose length a late rise is measured */
    private Trend.Shape shape(Series floor, Series whole) {
        List<Rise> rises = rises(floor, noise(whole));
        if (rises.isEmpty()) {
            return Trend.Shape.FLAT;
        }
        long growth = floor.growth();
        long since = rises.get(0).from();
        long last = rises.get(rises.size() - 1).to();
        long still = floor.end() - last;
        List<Rise> steps = steps(rises, (last - since) / 12);
        boolean oneStep = rises.stream().anyMatch(rise -> rise.bytes() >= growth / 4 * 3);
        long span = whole.end() - whole.start();
        // In noise, a rise only shows once it is larger than that.
        long hidden = Sizes.share(last - since, 3 * noise(whole), growth);
        if (still > Math.max(hidden, mayBeStill(steps, growth, floor.end() - since))) {
            return oneStep || last - since <= Math.max(span / 6, SHORTEST_GROWTH_MILLIS)
                    ? Trend.Shape.STEP
                    : Trend.Shape.PLATEAU;
        } else if (!keepsPace(rises, growth, noise(whole))) {
            return oneStep ? Trend.Shape.STEP : Trend.Shape.PLATEAU;
        }
        long shortest = Math.max(
                SHORTEST_GROWTH_MILLIS,
                Math.min(span * 2 / 5, Math.min(MOST_LATE_MILLIS, Math.max(LEAST_LATE_MILLIS, span / 20))));
        boolean spread =
                steps.size() >= LEAST_STEPS || steps.stream().anyMatch(step -> isRamp(step, rises, last - since));
        return spread && !oneStep && floor.end() - since >= shortest ? Trend.Shape.GROWING : Trend.Shape.UNCLEAR;
    }

    /** Whether a stretch of rises is long and even enough to count as more than one step. */
    private static boolean isRamp(Rise step, List<Rise> rises, long period) {
        return step.to() - step.from() >= period / 5
                && rises.stream()
                                .filter(rise -> rise.to() > step.from() && rise.to() <= step.to())
                                .count()
                        >= LEAST_STEPS;
    }

    /** How long a figure that is still growing may have been still for: as long as between its steps, or longer if they double. */
    private long mayBeStill(List<Rise> steps, long growth, long span) {
        Rise last = steps.get(steps.size() - 1);
        long longest =
                Math.max(span / 8, (long) (pause * (last.to() - steps.get(0).from())));
        long before = 0;
        for (int i = 1; i < steps.size(); i++) {
            before += steps.get(i - 1).bytes();
            if (Math.min(before, growth - before) >= growth / 7) {
                long gap = steps.get(i).from() - steps.get(i - 1).to();
                double larger = i < steps.size() - 1
                        ? 1
                        : (double) last.bytes() / steps.get(i - 1).bytes();
                longest = Math.max(longest, (long) (1.3 * gap * Math.max(1, Math.min(2, larger))));
            }
        }
        return longest;
    }

    /** A cache fills ever more slowly. Growth keeps pace if a sixth came in the last two fifths of the time, less one pause. */
    private static boolean keepsPace(List<Rise> rises, long growth, long noise) {
        long pauseStart = 0;
        long longestPause = 0;
        long before = 0;
        for (int i = 1; i < rises.size(); i++) {
            before += rises.get(i - 1).bytes();
            long gap = rises.get(i).from() - rises.get(i - 1).to();
            boolean resumed = growth - before >= growth / 7 || rises.size() - i >= LEAST_STEPS;
            if (resumed && gap > longestPause) {
                pauseStart = rises.get(i - 1).to();
                longestPause = gap;
            }
        }
        long end = rises.get(rises.size() - 1).to();
        long recent = end - (end - rises.get(0).from() - longestPause) * 2 / 5;
        long from = recent < pauseStart + longestPause ? recent - longestPause : recent;
        return rises.stream()
                                .filter(rise -> rise.to() > from)
                                .mapToLong(Rise::bytes)
                                .sum()
                        + noise
                >= growth / 6;
    }

    /** How far a figure that keeps going up and down falls from one reading to the next. It is 0 if it seldom falls. */
    private static long noise(Series series) {
        long[] falls = IntStream.range(1, series.size())
                .mapToLong(i -> series.points().get(i - 1).value()
                        - series.points().get(i).value())
                .filter(fall -> fall > 0)
                .sorted()
                .toArray();
        return falls.length < Math.max(Thresholds.READINGS_FOR_A_SHAPE, series.size() / 7)
                ? 0
                : falls[falls.length * 9 / 10];
    }

    /** Each time that the floor has gained a fiftieth of its growth, and more than the noise. */
    private static List<Rise> rises(Series floor, long noise) {
        long notable = Math.max(1, Math.max(noise, floor.growth() / 50));
        List<Rise> rises = new ArrayList<>();
        long level = floor.first();
        for (int i = 1; i < floor.size(); i++) {
            Series.Reading point = floor.points().get(i);
            if (point.value() - level >= notable) {
                rises.add(new Rise(floor.points().get(i - 1).millis(), point.millis(), point.value() - level));
                level = point.value();
            }
        }
        return rises;
    }

    /** Joins the rises that follow each other within {@code gap}. */
    private static List<Rise> steps(List<Rise> rises, long gap) {
        List<Rise> steps = new ArrayList<>();
        for (Rise rise : rises) {
            Rise previous = steps.isEmpty() ? null : steps.get(steps.size() - 1);
            if (previous != null && rise.from() - previous.to() <= gap) {
                steps.set(steps.size() - 1, new Rise(previous.from(), rise.to(), previous.bytes() + rise.bytes()));
            } else {
                steps.add(rise);
            }
        }
        return steps;
    }

    /**
     * When the figure last came down as the tooth of a saw does, or {@link Long#MIN_VALUE}. That is by half of its growth,
     * unless it was a spike that rose much faster; or all the way, from smaller ramps of the same slope. A fall long before
     * the growth does not count.
     */
    private long lastTrough(Series series, long since, long growth) {
        long lasted = series.end() - since;
        List<Fall> falls = Fall.all(
                series.between(since - 2 * lasted - SHORTEST_GROWTH_MILLIS, series.end())
                        .points(),
                growth / 8);
        long ramp = falls.isEmpty()
                ? lasted
                : Math.min(lasted, series.end() - falls.get(falls.size() - 1).to());
        long large = falls.stream().filter(fall -> fall.bytes() >= growth / 2).count();
        long noise = noise(series);
        int smallTeeth = 0;
        long trough = Long.MIN_VALUE;
        for (Fall fall : falls) {
            double steeper = (double) fall.rise() * lasted / Math.max(1, growth * (double) fall.riseMillis());
            boolean spike = !garbage && (large == 1 || noise == 0) && fall.rise() >= fall.bytes() / 2 && steeper > 4;
            double slope = steeper * ramp / Math.max(1, lasted);
            boolean smallTooth = fall.bytes() >= fall.rise() / 5 * 4
                    && fall.rise() >= fall.bytes() / 2
                    && fall.bytes() >= 3 * noise
                    && slope > 0.4
                    && slope < (garbage ? 4 : 2.5);
            smallTeeth += smallTooth ? 1 : 0;
            trough = (smallTooth && (garbage || smallTeeth > 1)) || (fall.bytes() >= growth / 2 && !spike)
                    ? fall.to()
                    : trough;
        }
        return trough;
    }

    /** A sawtooth's troughs fall between the readings, so its floor is only known to within two usual steps. */
    private static long blur(Series series) {
        long[] steps = new long[series.size() - 1];
        Arrays.setAll(
                steps,
                i -> Math.abs(series.points().get(i + 1).value()
                        - series.points().get(i).value()));
        Arrays.sort(steps);
        return 2 * steps[steps.length * 3 / 4];
    }
}
