package dev.tidemark.internal.sources.watch;

import dev.tidemark.internal.findings.Holder;
import dev.tidemark.internal.tracker.Owner;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What {@code leaks} reads again and again.
 *
 * @param millis since the watch began
 * @param holders estimated live bytes
 * @param direct the bytes of direct buffers
 * @param classes loaded less unloaded
 * @param collections how many have run
 */
public record WatchSample(
        long millis,
        long rss,
        Map<String, Owner> owners,
        Map<Holder.Key, Long> holders,
        long direct,
        long threads,
        @Nullable Long classes,
        long mappings,
        long descriptors,
        @Nullable Long collections) {
    public WatchSample {
        owners = Map.copyOf(owners);
        holders = Map.copyOf(holders);
    }

    public long nativeBytes(String owner) {
        Owner found = owners.get(owner);
        return found == null ? 0 : found.nativeBytes();
    }

    public long nativeBytes() {
        return owners.values().stream().mapToLong(Owner::nativeBytes).sum();
    }

    /** Blocks from before the tracker that this owner has freed, or may have. */
    public long earlierFreed(String owner) {
        return Stream.of(owner, Owner.RUNTIME)
                .distinct()
                .map(owners::get)
                .mapToLong(found -> found == null ? 0 : found.earlierFreed())
                .sum();
    }

    public long held(Holder.Key key) {
        return holders.getOrDefault(key, 0L);
    }
}
