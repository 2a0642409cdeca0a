package dev.tidemark.internal.sources.history;

import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Named figures over time, oldest first. However long it ran, it has a bounded number of points, among which are the first,
 * the last, and the highest of each figure.
 */
public record Timeline(List<Point> points) {
    public static final Timeline NONE = new Timeline(List.of());

    public Timeline {
        points = List.copyOf(points);
    }

    /** The time is since the epoch. A figure that is absent was zero then. */
    public record Point(long millis, Map<String, Long> values) {
        public Point {
            values = Map.copyOf(values);
        }

        public long of(String name) {
            return values.getOrDefault(name, 0L);
        }

        public long total() {
            long total = 0;
            for (long value : values.values()) {
                total += value;
            }
            return total;
        }
    }

    public boolean isEmpty() {
        return points.isEmpty();
    }

    public Point first() {
        return points.get(0);
    }

    public Point last() {
        return points.get(points.size() - 1);
    }

    /** The first point at which this figure was highest. */
    public Point peak(String name) {
        return Collections.max(points, Comparator.comparingLong(point -> point.of(name)));
    }

    public Point nearest(long millis) {
        return Collections.min(points, Comparator.comparingLong(point -> Math.abs(point.millis() - millis)));
    }

    /** By their peaks, highest first. */
    public List<String> names() {
        Map<String, Long> peaks = new TreeMap<>();
        points.forEach(point -> point.values().forEach((name, value) -> peaks.merge(name, value, Math::max)));
        return peaks.entrySet().stream()
                .sorted(Map.Entry.<String, Long>comparingByValue().reversed())
                .map(Map.Entry::getKey)
                .toList();
    }

    public Timeline times(double factor) {
        return new Timeline(points.stream()
                .map(point -> new Point(
                        point.millis(),
                        point.values().entrySet().stream()
                                .collect(Collectors.toMap(
                                        Map.Entry::getKey, entry -> Math.round(entry.getValue() * factor)))))
                .toList());
    }

    /** Takes points in any order, and keeps the lowest and the highest of each stretch of time. */
    public static final class Builder {
        static final int MAX_STRETCHES = 600;
        static final int MAX_NAMES = 200;

        private record Stretch(Point low, Point high) {
            Stretch with(Stretch other) {
                return new Stretch(
                        other.low.total() < low.total() ? other.low : low,
                        other.high.total() > high.total() ? other.high : high);
            }
        }

        private final Map<String, Point> peaks = new HashMap<>();
        private Map<Long, Stretch> stretches = new HashMap<>();
        private int shift;
        private @Nullable Point first;
        private @Nullable Point last;

        public Builder add(long millis, Map<String, Long> values) {
            Map<String, Long> kept = new HashMap<>(values);
            int room = MAX_NAMES - peaks.size();
            for (String name : values.keySet()) {
                if (!peaks.containsKey(name) && room-- <= 0) {
                    kept.remove(name);
                }
            }
            Point point = new Point(millis, kept);
            kept.forEach((name, value) -> peaks.merge(name, point, (old, now) -> value > old.of(name) ? now : old));
            first = first == null || millis < first.millis() ? point : first;
            last = last == null || millis >= last.millis() ? point : last;
            stretches.merge(millis >> shift, new Stretch(point, point), Stretch::with);
            while (stretches.size() > MAX_STRETCHES) {
                Map<Long, Stretch> wider = new HashMap<>();
                stretches.forEach((key, stretch) -> wider.merge(key >> 1, stretch, Stretch::with));
                stretches = wider;
                shift++;
            }
            return this;
        }

        public Timeline build() {
            Map<Long, Point> byTime = new TreeMap<>();
            Stream.of(
                            stretches.values().stream().flatMap(stretch -> Stream.of(stretch.low(), stretch.high())),
                            Stream.ofNullable(first),
                            Stream.ofNullable(last),
                            peaks.values().stream())
                    .flatMap(points -> points)
                    .forEach(point -> byTime.put(point.millis(), point));
            return new Timeline(List.copyOf(byTime.values()));
        }
    }
}
