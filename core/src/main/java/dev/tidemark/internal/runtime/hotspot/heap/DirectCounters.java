package dev.tidemark.internal.runtime.hotspot.heap;

import dev.tidemark.internal.image.AddressMap;
import java.util.Set;

/** Reads the counters that the JDK and Netty each hold to {@code MaxDirectMemorySize}. */
public final class DirectCounters {
    private static final Set<String> FIELDS = Set.of("RESERVED_MEMORY", "reservedMemory", "DIRECT_MEMORY_COUNTER");

    /**
     * What they count.
     *
     * @param netty the sum of all its copies
     * @param highest the one that is nearest to the maximum
     * @param max 0 if it is unknown
     */
    public record Counts(long jdk, long netty, long highest, long max, boolean hasNetty) {}

    private DirectCounters() {}

    public static Counts read(JavaHeap heap) {
        long jdk = 0;
        long netty = 0;
        long highest = 0;
        long max = 0;
        boolean hasNetty = false;
        for (JavaClass type : heap.classes()
                .utilities(name -> name.equals("java/nio/Bits") || name.endsWith("/util/internal/PlatformDependent"))) {
            boolean ofJdk = type.name().startsWith("java.");
            hasNetty |= !ofJdk;
            for (JavaField field : heap.classes().staticFields(type)) {
                long place = heap.mirror(type) + field.offset();
                if (FIELDS.contains(field.name()) && field.isReference()) {
                    long bytes = value(heap, heap.reference(place));
                    jdk += ofJdk ? bytes : 0;
                    netty += ofJdk ? 0 : bytes;
                    highest = Math.max(highest, bytes);
                } else if (ofJdk
                        && field.isLong()
                        && (field.name().equals("MAX_MEMORY") || field.name().equals("maxMemory"))) {
                    max = Math.max(0, heap.memory().word(place));
                }
            }
        }
        return new Counts(jdk, netty, highest, max, hasNetty);
    }

    private static long value(JavaHeap heap, long counter) {
        JavaClass type = heap.contains(counter) ? heap.classOf(counter) : null;
        long value = type == null || !type.name().endsWith(".AtomicLong")
                ? 0
                : heap.memory().word(counter + heap.classes().offset(type, "value"));
        return value < 0 || value >= AddressMap.END ? 0 : value;
    }
}
