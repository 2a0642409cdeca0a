package dev.tidemark;

import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * One of the JVM's garbage collectors.
 *
 * @param since when the count and time were reset; null if they run from the JVM's start
 */
public record Collector(
        String name,
        long count,
        Duration time,
        List<String> pools,
        @Nullable Run last,
        @Nullable Instant since) {
    public Collector {
        pools = List.copyOf(pools);
    }

    /**
     * One collection.
     *
     * @param id its number among this collector's, from 1
     * @param start since the JVM started
     * @param before the usage of every pool, by name
     * @param attributes what this collector adds, such as {@code GcThreadCount}
     */
    public record Run(
            long id,
            Duration start,
            Duration duration,
            Map<String, Usage> before,
            Map<String, Usage> after,
            Map<String, String> attributes) {
        public Run {
            before = Map.copyOf(before);
            after = Map.copyOf(after);
            attributes = Map.copyOf(attributes);
        }
    }
}
