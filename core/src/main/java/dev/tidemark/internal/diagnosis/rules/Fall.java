package dev.tidemark.internal.diagnosis.rules;

import dev.tidemark.internal.base.Sizes;
import dev.tidemark.internal.evidence.Series;
import java.util.ArrayList;
import java.util.List;

/**
 * A figure came down from a high point.
 *
 * @param from the time of the high point
 * @param to the time of the low point after it
 * @param peak the figure at the high point
 * @param rise how far it had risen to that from the low point before
 * @param riseMillis how long that took
 */
record Fall(long from, long to, long peak, long bytes, long rise, long riseMillis) {
    /** The falls of at least {@code least}, oldest first. Each ends where the figure turns to rise by half as much again. */
    static List<Fall> all(List<Series.Reading> points, long least) {
        List<Fall> falls = new ArrayList<>();
        int base = 0;
        int high = 0;
        int low = 0;
        for (int i = 1; i <= points.size(); i++) {
            long fallen = points.get(high).value() - points.get(low).value();
            if (fallen >= Math.max(1, least)
                    && (i == points.size()
                            || points.get(i).value() - points.get(low).value() >= least / 2 + 1)) {
                falls.add(of(points, base, high, low));
                base = low;
                high = i;
                low = i;
            } else if (i < points.size()
                    && points.get(i).value() > points.get(high).value()) {
                base = points.get(low).value() <= points.get(base).value() ? low : base;
                high = i;
                low = i;
            } else if (i < points.size()
                    && points.get(i).value() < points.get(low).value()) {
                low = i;
            }
        }
        return falls;
    }

    private static Fall of(List<Series.Reading> points, int base, int high, int low) {
        Series.Reading peak = points.get(high);
        long rise = peak.value() - points.get(base).value();
        // The rise is timed by its upper half, since the figure may have been flat, or growing slowly, for long before.
        int began = high;
        while (began > base && points.get(began).value() - points.get(base).value() > rise / 2) {
            began--;
        }
        return new Fall(
                peak.millis(),
                points.get(low).millis(),
                peak.value(),
                peak.value() - points.get(low).value(),
                rise,
                Sizes.share(
                        peak.millis() - points.get(began).millis(),
                        rise,
                        Math.max(1, peak.value() - points.get(began).value())));
    }
}
