package dev.tidemark.internal.runtime;

import dev.tidemark.internal.allocator.Malloc;
import java.util.List;
import java.util.Map;

/**
 * What {@code --classes} adds: objects by class, and the native blocks that outlived the collection which counted them.
 *
 * @param collected false if the JVM refused the collection
 * @param before instances by class name, unreachable ones included
 * @param live instances after a full collection
 * @param survivors the block sizes after it
 * @param mallocResident the row {@code malloc-in-use} after it
 */
public record Census(
        boolean collected,
        Map<String, Long> before,
        Map<String, Long> live,
        List<Malloc.Blocks> survivors,
        long mallocResident) {
    /** Slices and duplicates are direct buffers too; only one that owns its memory has one of these. */
    public static final String DEALLOCATOR = "java.nio.DirectByteBuffer$Deallocator";

    public Census {
        before = Map.copyOf(before);
        live = Map.copyOf(live);
        survivors = List.copyOf(survivors);
    }

    /** Direct buffers that own memory and outlived the collection. */
    public long directBuffers() {
        return live.getOrDefault(DEALLOCATOR, 0L);
    }

    /**
     * The direct buffers that owned memory before the collection. Their cleaners may not have run by the second count,
     * so the two can be equal.
     */
    public long directBuffersBefore() {
        return before.getOrDefault(DEALLOCATOR, 0L);
    }
}
