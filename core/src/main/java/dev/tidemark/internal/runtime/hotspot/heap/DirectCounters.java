package dev.tidemark.internal.runtime.hotspot.heap;

import dev.tidemark.internal.image.AddressMap;
import java.util.Set;

/** Reads the counters that the JDK and Netty each hold to {@code MaxDirectMemorySize}. */
public final class DirectCounters {
    private static final Set<String> FIELDS = Set.of("RESERVED_MEMORY", "reservedMemory", "DIRECT_MEMORY_COUNTER");

    private DirectCounters() {}

    /** The highest of them. */
    public static long used(JavaHeap heap) {
        return heap.classes().all().stream()
                .filter(type -> type.name().equals("java.nio.Bits")
                        || type.name().endsWith("netty.util.internal.PlatformDependent"))
                .flatMap(type -> heap.classes().staticFields(type).stream()
                        .filter(field -> FIELDS.contains(field.name()) && field.isReference())
                        .map(field -> heap.reference(heap.mirror(type) + field.offset())))
                .mapToLong(counter -> value(heap, counter))
                .max()
                .orElse(0);
    }

    private static long value(JavaHeap heap, long counter) {
        JavaClass type = heap.contains(counter) ? heap.classOf(counter) : null;
        long value = type == null || !type.name().endsWith(".AtomicLong")
                ? 0
                : heap.memory().word(counter + heap.classes().offset(type, "value"));
        return value < 0 || value >= AddressMap.END ? 0 : value;
    }
}
