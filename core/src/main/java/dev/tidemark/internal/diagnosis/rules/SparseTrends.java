package dev.tidemark.internal.diagnosis.rules;

import dev.tidemark.internal.base.Sizes;
import dev.tidemark.internal.evidence.Series;
import java.util.List;

/** Finds the trend of a figure that is read seldom, as what a walk or a collection shows is. */
final class SparseTrends {
    /** From this many readings on, steps, pauses and noise can be told apart. */
    private static final int MANY = 12;

    private SparseTrends() {}

    /** {@code least} and {@code stall} are as in {@link Trends}. */
    static Trend of(Series series, long least, long stall) {
        if (series.size() >= MANY) {
            return new Trends(least, 0.25, stall, false).of(series);
        }
        Trend whole = of(series, least);
        if (whole.shape() == Trend.Shape.FLAT || whole.grows() || stall >= series.end()) {
            return whole;
        }
        Trend before = of(series.between(series.start(), stall), least);
        return before.shape() == Trend.Shape.GROWING
                ? new Trend(Trend.Shape.STALLED, before.growth(), before.since(), stall, stall)
                : whole;
    }

    private static Trend of(Series series, long least) {
        long growth = series.growth();
        if (series.size() < 2 || growth < Math.max(1, least)) {
            return Trend.flat(series.isEmpty() ? 0 : series.end());
        }
        List<Series.Reading> floor = series.floor().points();
        long since = series.start();
        long lastRise = since;
        boolean oneStep = false;
        long largestFall = 0;
        int rises = 0;
        for (int i = 1; i < floor.size(); i++) {
            long rise = floor.get(i).value() - floor.get(i - 1).value();
            long millis = floor.get(i).millis() - floor.get(i - 1).millis();
            long atMeanPace = Sizes.share(growth, millis, series.end() - series.start());
            // A rise counts if it has at least a fifth of the mean pace.
            if (5 * rise > atMeanPace) {
                since = rises++ == 0 ? floor.get(i - 1).millis() : since;
                lastRise = floor.get(i).millis();
            }
            // Nearly all of even growth falls between two readings too, if they are that far apart.
            oneStep |= rise > growth / 5 * 4 && growth - rise < (growth - atMeanPace) / 3 * 2;
            largestFall = Math.max(
                    largestFall,
                    series.points().get(i - 1).value() - series.points().get(i).value());
        }
        long span = series.end() - since;
        long lately = series.last() - between(floor, series.end() - span * 2 / 5);
        Trend.Shape shape;
        if (series.size() == 2) {
            shape = Trend.Shape.HIGHER;
        } else if (largestFall > growth / 3) {
            return Trend.flat(series.end());
        } else if (series.end() - lastRise > span / 3 || lately < growth / 6) {
            shape = Trend.Shape.PLATEAU;
        } else if (series.end() - lastRise > span / 6) {
            shape = Trend.Shape.UNCLEAR;
        } else {
            shape = rises >= Math.min(3, series.size() - 1) && !oneStep ? Trend.Shape.GROWING : Trend.Shape.UNCLEAR;
        }
        return new Trend(shape, growth, since, lastRise, series.end());
    }

    /** The value on the straight line between the two readings around a moment. */
    private static long between(List<Series.Reading> points, long millis) {
        int next = 1;
        while (points.get(next).millis() < millis) {
            next++;
        }
        Series.Reading from = points.get(next - 1);
        Series.Reading to = points.get(next);
        return from.value()
                + Sizes.share(to.value() - from.value(), millis - from.millis(), to.millis() - from.millis());
    }
}
