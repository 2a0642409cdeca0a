package dev.tidemark.internal.tracker;

import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * One point of the tracker's timeline.
 *
 * @param millis since tracking began
 * @param cgroup the usage of the memory cgroup
 * @param tracked what all owners hold together
 * @param live malloc's bytes by owner, for the largest holdings only
 * @param mapped the same for mappings
 */
public record Tick(
        long millis,
        long rss,
        @Nullable Long cgroup,
        long tracked,
        int threads,
        Map<String, Long> live,
        Map<String, Long> mapped) {
    public Tick {
        live = Map.copyOf(live);
        mapped = Map.copyOf(mapped);
    }

    /** What an owner holds, counted as in {@link Owner#nativeBytes}. */
    public long nativeBytes(String owner) {
        return live.getOrDefault(owner, 0L) + (owner.equals(Owner.JVM) ? 0 : mapped.getOrDefault(owner, 0L));
    }
}
