package dev.tidemark.internal.runtime;

import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * What a HotSpot JVM says of itself. Any of it may be out of reach.
 *
 * @param usedHeap as of the last collection or the last new region, garbage included
 * @param survivedHeap the part of that which has outlived a collection, or all of it if there are no generations
 * @param loaders class loaders by type, most numerous first
 * @param jars the file names of the jars that it has open
 * @param heapOptions those of its options that match {@link #HEAP_OPTION}, in their order
 */
public record Vm(
        @Nullable String version,
        @Nullable String collector,
        @Nullable Long maxHeap,
        @Nullable Long usedHeap,
        @Nullable Long survivedHeap,

        @Nullable Long loadedClasses,
        @Nullable Long unloadedClasses,
        List<Loaders> loaders,
        List<String> jars,
        Set<Trait> traits,
        List<String> heapOptions,
        @Nullable JvmMalloc malloc) {
    public static final Set<String> COLLECTORS = Set.of("G1", "Parallel", "Serial", "CMS", "ZGC", "Shenandoah");

    /** The options that set the sizes of the heap and of direct memory, or that choose the collector. */
    public static final Pattern HEAP_OPTION = Pattern.compile(
            "-Xm[xsn]\\d{1,15}[kKmMgGtT]?|-XX:\\+Use\\w{1,20}GC|-XX:(?:(?:Max|Min|Initial)(?:RAMPercentage|HeapSize)|(?:Max)?NewSize|MaxDirectMemorySize)=[\\d.]{1,15}[kKmMgGtT]?");

    public Vm {
        loaders = List.copyOf(loaders);
        jars = List.copyOf(jars);
        traits = Set.copyOf(traits);
        heapOptions = List.copyOf(heapOptions);
    }

    /** Loaded classes less those that were unloaded, if the JVM counts them. */
    public @Nullable Long liveClasses() {
        return loadedClasses == null ? null : loadedClasses - Objects.requireNonNullElse(unloadedClasses, 0L);
    }

    public JvmMalloc ownMalloc() {
        return Objects.requireNonNullElse(malloc, JvmMalloc.UNKNOWN);
    }

    public boolean has(Trait trait) {
        return traits.contains(trait);
    }

    /** Settings that change a diagnosis or its remedy. */
    public enum Trait {
        EXPLICIT_GC_DISABLED,
        NIO_CACHE_LIMITED,
        /** Native Memory Tracking is on. */
        NMT,
        /** The JVM is too old for {@code System.trim_native_heap}. */
        CANNOT_TRIM,
        /** The JVM takes {@code -XX:TrimNativeHeapInterval} without its being unlocked. */
        TRIMS_PERIODICALLY
    }

    /** The loaders of one type; {@code small} of them hold only a few classes, as one made for a single use does. */
    public record Loaders(String type, int count, int small) {
        public static final int FEW_CLASSES = 5;
    }
}
