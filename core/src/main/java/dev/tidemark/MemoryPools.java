package dev.tidemark;

import java.util.List;
import org.jspecify.annotations.Nullable;

/** The JVM's own account of its memory. */
public record MemoryPools(
        Usage heap, Usage nonHeap, List<Pool> pools, List<Manager> managers, List<BufferPool> buffers) {
    public MemoryPools {
        pools = List.copyOf(pools);
        managers = List.copyOf(managers);
        buffers = List.copyOf(buffers);
    }

    /**
     * A part of the heap, of metaspace or of the code cache.
     *
     * @param afterCollection its usage after the last collection that worked on it; null if it is never collected
     * @param usageThreshold whether {@link Threshold#poolUsage} works on it
     * @param collectionThreshold whether {@link Threshold#poolAfterCollection} does
     */
    public record Pool(
            String name,
            boolean heap,
            Usage usage,
            Usage peak,
            @Nullable Usage afterCollection,
            List<String> managers,
            boolean usageThreshold,
            boolean collectionThreshold) {
        public Pool {
            managers = List.copyOf(managers);
        }
    }

    /** A collector, or another part of the JVM that looks after pools. */
    public record Manager(String name, boolean collector, List<String> pools) {
        public Manager {
            pools = List.copyOf(pools);
        }
    }

    /** NIO's direct or mapped buffers. */
    public record BufferPool(
            String name, long count, @Nullable Long used, long capacity) {}
}
