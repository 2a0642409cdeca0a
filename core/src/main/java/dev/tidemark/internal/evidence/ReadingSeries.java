package dev.tidemark.internal.evidence;

import dev.tidemark.internal.ledger.Kind;
import java.util.ArrayList;
import java.util.Collections;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.ToLongFunction;
import org.jspecify.annotations.Nullable;

/** Takes the series of one figure out of the readings, which are kept by their times. */
record ReadingSeries(Readings readings) {
    Series meter(Meter meter) {
        return of(readings.meters.getOrDefault(meter, Collections.emptyNavigableMap()), Long::longValue);
    }

    Map<Kind, Series> rows() {
        Map<Kind, Series> rows = new EnumMap<>(Kind.class);
        for (Kind kind : Kind.values()) {
            rows.put(kind, row(kind));
        }
        return rows;
    }

    Series row(Kind... kinds) {
        return of(readings.readings(Readings.Split.ROWS), rows -> {
            long sum = 0;
            for (Kind kind : kinds) {
                sum += rows.getOrDefault(kind.id(), 0L);
            }
            return sum;
        });
    }

    Series column(Readings.Split split, String name) {
        return of(readings.readings(split), values -> values.getOrDefault(name, 0L));
    }

    Set<String> names(Readings.Split split) {
        Set<String> names =
                new TreeSet<>(readings.peaks.getOrDefault(split, Map.of()).keySet());
        readings.readings(split).values().forEach(values -> names.addAll(values.keySet()));
        return names;
    }

    @Nullable
    AccountPeak peak(Readings.Split split, String name) {
        return readings.peaks.getOrDefault(split, Map.of()).get(name);
    }

    static <T> Series of(NavigableMap<Long, T> byTime, ToLongFunction<T> value) {
        List<Series.Reading> points = new ArrayList<>();
        byTime.forEach((millis, reading) -> points.add(new Series.Reading(millis, value.applyAsLong(reading))));
        return new Series(points);
    }
}
