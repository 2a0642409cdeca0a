package dev.tidemark.internal.runtime.hotspot;

import static dev.tidemark.internal.base.Sizes.KIB;
import static dev.tidemark.internal.image.Pages.PAGE;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.tidemark.internal.image.AddressSpace;
import dev.tidemark.internal.image.Mapping;
import dev.tidemark.internal.linux.Folder;
import dev.tidemark.internal.linux.Proc;
import dev.tidemark.internal.runtime.HeapCounts;
import dev.tidemark.internal.runtime.hotspot.structs.VmStructs;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.Channels;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * The counters that a JVM keeps in {@code /tmp/hsperfdata_USER/PID}. Reading them does not involve the JVM.
 *
 * <pre>
 * file:  magic ca fe c0 c0 | byte order | major | minor | ready | used | overflow | time (8) | first entry | entries
 * entry: length | name offset | vector length | type (1) | flags (1) | units (1) | variability (1) | data offset
 * </pre>
 */
public record PerfData(Map<String, Long> numbers, Map<String, String> strings) {
    public static final PerfData NONE = new PerfData(Map.of(), Map.of());

    private static final int MAGIC = 0xcafec0c0;
    private static final int HEADER = 32;
    private static final int ENTRY_HEADER = 20;
    // The largest PerfDataMemorySize, and the longest PerfMaxStringConstLength, that HotSpot accepts.
    private static final int MAX_SIZE = 2 << 20;
    private static final int MAX_STRING = 32 << 10;

    public PerfData {
        numbers = Map.copyOf(numbers);
        strings = Map.copyOf(strings);
    }

    /** The counters of the file that the process itself has mapped, so that a stale file of the same name is never taken. */
    public static PerfData read(Proc process, AddressSpace space) {
        return locate(process, space).map(path -> read(process, path)).orElse(NONE);
    }

    static Optional<String> locate(Proc process, AddressSpace space) {
        String suffix = "/" + process.ownPid();
        return space.first(mapping -> mapping.has(Mapping.WRITE)
                        && !mapping.has(Mapping.DELETED)
                        && mapping.path().contains("/hsperfdata_")
                        && mapping.path().endsWith(suffix))
                .map(Mapping::path);
    }

    /** Under {@code -XX:+PerfDisableSharedMem} the same bytes are in private memory. */
    static PerfData read(VmStructs structs) {
        structs.reader().forget();
        long start = structs.word("PerfMemory::_start");
        long size = structs.word("PerfMemory::_top") - start;
        return size > 0 && size <= MAX_SIZE ? parse(structs.reader().bytes(start, (int) size)) : NONE;
    }

    static PerfData read(Proc process, String path) {
        try (InputStream in = Channels.newInputStream(Folder.read(process, path))) {
            return parse(in.readNBytes(MAX_SIZE));
        } catch (IOException unreadable) {
            return NONE;
        }
    }

    /** Gives the entries up to the first that is damaged. */
    static PerfData parse(byte[] bytes) {
        ByteBuffer file = ByteBuffer.wrap(bytes);
        if (bytes.length < HEADER || file.getInt(0) != MAGIC || bytes[5] != 2) {
            return NONE;
        }
        file.order(bytes[4] == 0 ? ByteOrder.BIG_ENDIAN : ByteOrder.LITTLE_ENDIAN);
        Map<String, Long> numbers = new HashMap<>();
        Map<String, String> strings = new HashMap<>();
        int entry = file.getInt(24);
        for (int left = file.getInt(28); left > 0 && entry >= HEADER && entry <= bytes.length - ENTRY_HEADER; left--) {
            int length = file.getInt(entry);
            int name = file.getInt(entry + 4);
            int data = file.getInt(entry + 16);
            if (length > bytes.length - entry || name < ENTRY_HEADER || data <= name || data >= length) {
                break;
            }
            String key = string(bytes, entry + name, entry + data);
            if (bytes[entry + 12] == 'J' && length - data >= 8) {
                numbers.put(key, file.getLong(entry + data));
            } else if (bytes[entry + 12] == 'B') {
                strings.put(key, string(bytes, entry + data, entry + length));
            }
            entry += length;
        }
        return new PerfData(numbers, strings);
    }

    private static String string(byte[] bytes, int from, int to) {
        int end = from;
        while (end < to && end - from < MAX_STRING && bytes[end] != 0) {
            end++;
        }
        return new String(bytes, from, end - from, UTF_8);
    }

    public String string(String name) {
        return strings.getOrDefault(name, "");
    }

    /** Adds up those of the counters that the JVM keeps. The result is null if it keeps none of them. */
    @Nullable
    Long sum(String... names) {
        Long sum = null;
        for (String name : names) {
            Long part = numbers.get(name);
            sum = part == null ? sum : Long.valueOf(part + (sum == null ? 0 : sum));
        }
        return sum;
    }

    public boolean starting() {
        return numbers.getOrDefault("sun.rt.vmInitDoneTime", 1L) == 0;
    }

    /** A collector brings these up to date when it collects or takes a new region. */
    public @Nullable Long usedHeap() {
        return sum(
                "sun.gc.generation.0.space.0.used",
                "sun.gc.generation.0.space.1.used",
                "sun.gc.generation.0.space.2.used",
                "sun.gc.generation.1.space.0.used");
    }

    /** The used heap less eden. */
    @Nullable
    Long survivedHeap() {
        return sum(
                "sun.gc.generation.0.space.1.used",
                "sun.gc.generation.0.space.2.used",
                "sun.gc.generation.1.space.0.used");
    }

    /**
     * The bytes of heap that are free or could be freed. Eden is mostly garbage, unless the old generation is too full
     * to take what lives there.
     */
    public @Nullable Long heapRoom() {
        Long max = maxHeap();
        Long used = usedHeap();
        boolean oldHasRoom = numbers.getOrDefault("sun.gc.generation.1.space.0.used", 0L)
                < numbers.getOrDefault("sun.gc.generation.1.maxCapacity", 0L) / 10 * 9;
        return max == null || used == null
                ? null
                : max - used + (oldHasRoom ? numbers.getOrDefault("sun.gc.generation.0.space.0.used", 0L) : 0);
    }

    /** G1, ZGC and Shenandoah give the whole heap as each generation's maximum; the others give each its share. */
    public @Nullable Long maxHeap() {
        long young = numbers.getOrDefault("sun.gc.generation.0.maxCapacity", 0L);
        long old = numbers.getOrDefault("sun.gc.generation.1.maxCapacity", 0L);
        String collector = collector();
        boolean shared = collector != null && List.of("G1", "ZGC", "Shenandoah").contains(collector);
        // G1 pads the figure by a few bytes.
        long max = (shared ? Math.max(young, old) : young + old) & -PAGE;
        return max > 0 ? max : null;
    }

    /** About the most that metaspace can have committed. Its own counter is only as fresh as the last collection. */
    long mostMetaspace() {
        long classes =
                numbers.getOrDefault("sun.cls.loadedBytes", 0L) + numbers.getOrDefault("sun.cls.methodBytes", 0L);
        return Math.max(numbers.getOrDefault("sun.gc.metaspace.capacity", 0L), classes / 2 * 3);
    }

    /** Where the old generation has a collector of its own, that is the second; the concurrent ones count pauses. */
    long fullCollections() {
        boolean generational = List.of("G1", "Parallel", "Serial", "CMS").contains(String.valueOf(collector()));
        return (generational ? IntStream.of(1) : IntStream.range(0, 3))
                .mapToLong(index -> numbers.getOrDefault("sun.gc.collector." + index + ".invocations", 0L))
                .sum();
    }

    public @Nullable Long collections() {
        return numbers.containsKey("sun.gc.collector.0.invocations")
                ? sum(
                        "sun.gc.collector.0.invocations",
                        "sun.gc.collector.1.invocations",
                        "sun.gc.collector.2.invocations")
                : null;
    }

    /** The number of {@code Loaded} or {@code Unloaded} classes, those from an archive included. */
    @Nullable
    Long classes(String which) {
        Long count = numbers.get("java.cls." + which.toLowerCase(Locale.ROOT) + "Classes");
        return count == null ? null : count + numbers.getOrDefault("java.cls.shared" + which + "Classes", 0L);
    }

    public @Nullable Long liveClasses() {
        Long loaded = classes("Loaded");
        return loaded == null ? null : loaded - Objects.requireNonNullElse(classes("Unloaded"), 0L);
    }

    /** G1 pads each of its counters by a few bytes. */
    public long committedHeap() {
        return (numbers.getOrDefault("sun.gc.generation.0.capacity", 0L)
                        + numbers.getOrDefault("sun.gc.generation.1.capacity", 0L))
                & -KIB;
    }

    public @Nullable String collector() {
        return HeapCounts.collector(collectorNames());
    }

    private String collectorNames() {
        return string("sun.gc.collector.0.name")
                + string("sun.gc.collector.1.name")
                + string("sun.gc.collector.2.name");
    }

    public @Nullable HeapCounts heapCounts() {
        Long used = usedHeap();
        Long survived = survivedHeap();
        if (used == null || survived == null) {
            return null;
        }
        Long ticks = sum("sun.gc.collector.0.time", "sun.gc.collector.1.time", "sun.gc.collector.2.time");
        return HeapCounts.of(
                collectorNames(),
                used - survived,
                survived,
                IntStream.range(0, 3)
                        .mapToObj(set -> numbers.getOrDefault("sun.gc.collector." + set + ".invocations", 0L))
                        .toList(),
                ticks == null ? 0 : ticks / Math.max(1, numbers.getOrDefault("sun.os.hrt.frequency", 0L) / 1000));
    }
}
