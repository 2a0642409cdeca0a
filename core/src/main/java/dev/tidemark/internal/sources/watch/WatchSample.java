package dev.tidemark.internal.sources.watch;

import dev.tidemark.internal.linux.ProcessGroup;
import dev.tidemark.internal.runtime.HeapCounts;
import dev.tidemark.internal.tracker.Owner;
import dev.tidemark.internal.tracker.Site;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * What {@code leaks} reads again and again.
 *
 * @param millis since the epoch
 * @param stacks estimated live bytes, by {@link Site#fingerprint}
 * @param direct the bytes of direct buffers
 * @param classes loaded less unloaded
 * @param collections how many have run
 * @param children absent from most samples, since listing them takes longer
 */
public record WatchSample(
        long millis,
        long rss,
        Map<String, Owner> owners,
        Map<String, Long> stacks,
        long direct,
        long threads,
        @Nullable Long classes,
        long mappings,
        long descriptors,
        @Nullable Long collections,
        @Nullable HeapCounts heap,
        @Nullable List<ProcessGroup> children,
        long filesInMemory,
        long written) {
    public WatchSample {
        owners = Map.copyOf(owners);
        stacks = Map.copyOf(stacks);
    }

    public long nativeBytes() {
        return owners.values().stream().mapToLong(Owner::nativeBytes).sum();
    }
}
