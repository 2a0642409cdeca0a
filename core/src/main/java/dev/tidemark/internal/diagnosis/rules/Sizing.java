package dev.tidemark.internal.diagnosis.rules;

import static dev.tidemark.internal.base.Sizes.KIB;
import static dev.tidemark.internal.base.Sizes.MIB;

import dev.tidemark.internal.base.Sizes;
import dev.tidemark.internal.evidence.Evidence;
import dev.tidemark.internal.evidence.Meter;
import dev.tidemark.internal.evidence.Series;
import dev.tidemark.internal.ledger.Kind;
import dev.tidemark.internal.ledger.Ledger;
import dev.tidemark.internal.ledger.Row;
import dev.tidemark.internal.linux.Container;
import dev.tidemark.internal.runtime.Vm;
import dev.tidemark.internal.runtime.hotspot.structs.Flags;
import java.util.Collections;
import java.util.EnumMap;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** The sum that a container's limit has to hold: a full Java heap, and all else that the JVM has been seen to need. */
public final class Sizing {
    private static final long STEP = 4 * MIB;
    /** The compilers take about this much now and then, in any JVM. */
    private static final long LEAST_PEAKS = 8 * MIB;
    /** Each thread has a stack in the kernel, a task structure and page tables. */
    private static final long KERNEL_PER_THREAD = 28 * KIB;

    private static final long KERNEL_PER_PROCESS = 2 * MIB;
    /** A page table has 8 bytes for each page of 4 KiB. */
    private static final long BYTES_PER_TABLE_BYTE = 512;

    private static final double MARGIN = 0.03;
    private static final long LEAST_ROOM = 48 * MIB;
    private static final long LEAST_DIRECT = 16 * MIB;

    private final Evidence evidence;
    private final LiveHeap heap;
    private final String collector;
    private final Map<Part, Long> fixed = new EnumMap<>(Part.class);

    /** The lines of the sum. The ids are a contract. */
    public enum Part {
        LIVE_HEAP,
        ROOM_TO_COLLECT,
        GC_TABLES,
        METASPACE,
        CODE,
        STACKS,
        DIRECT,
        MALLOC,
        OTHER,
        PEAKS,
        KERNEL,
        NEIGHBOURS,
        MARGIN
    }

    /**
     * A limit and how it is divided.
     *
     * @param fits false if the heap leaves the live data no room, and then the parts do not add up
     * @param maxDirect the cap that direct memory should get, if it needs one
     */
    public record Plan(
            long limit,
            long heap,
            long live,
            boolean fits,
            @Nullable Long maxDirect,
            Map<Part, Long> parts) {
        public Plan {
            parts = Collections.unmodifiableMap(new TreeMap<>(parts));
        }

        /** All but the heap and the margin. */
        public long rest() {
            return parts.entrySet().stream()
                    .filter(part -> !EnumSet.of(Part.LIVE_HEAP, Part.ROOM_TO_COLLECT, Part.MARGIN)
                            .contains(part.getKey()))
                    .mapToLong(Map.Entry::getValue)
                    .sum();
        }
    }

    private Sizing(Evidence evidence, Ledger ledger) {
        this.evidence = evidence;
        this.heap = LiveHeap.of(evidence);
        Vm vm = evidence.program().vm();
        this.collector = vm == null ? "" : Objects.requireNonNullElse(vm.collector(), "");
        long malloc = ledger.resident(Kind.MALLOC_IN_USE)
                + ledger.resident(Kind.MALLOC_RETAINED)
                + ledger.resident(Kind.MALLOC);
        long direct = Math.min(direct(), malloc + ledger.resident(Kind.UNATTRIBUTED));
        fixed.put(Part.METASPACE, ledger.resident(Kind.METASPACE));
        fixed.put(Part.CODE, ledger.resident(Kind.CODE_CACHE));
        fixed.put(Part.STACKS, ledger.resident(Kind.THREAD_STACKS));
        fixed.put(Part.DIRECT, direct);
        fixed.put(Part.MALLOC, Math.max(0, malloc - direct));
        fixed.put(Part.OTHER, Math.max(0, own() - ledger.resident(Kind.GC) - sum(fixed)));
        fixed.put(Part.DIRECT, Objects.requireNonNullElse(maxDirect(), direct));
        fixed.put(Part.PEAKS, Math.max(LEAST_PEAKS, peaks()));
        fixed.put(Part.NEIGHBOURS, neighbours());
    }

    /** It takes a ledger in which the heap is known. */
    public static Optional<Sizing> of(Evidence evidence) {
        return Optional.ofNullable(evidence.ledger())
                .filter(ledger -> ledger.row(Kind.JAVA_HEAP).isPresent())
                .map(ledger -> new Sizing(evidence, ledger));
    }

    private static long sum(Map<Part, Long> parts) {
        return parts.values().stream().mapToLong(Long::longValue).sum();
    }

    /** What the JVM holds beside its heap, less the pages of files, which the kernel can drop. */
    public long own() {
        Ledger ledger = Objects.requireNonNull(evidence.ledger());
        long all = ledger.rows().stream().mapToLong(Row::resident).sum();
        long unreclaimable = Objects.requireNonNullElse(
                evidence.limits().unreclaimable(),
                all - ledger.resident(Kind.MAPPED_FILES) - ledger.resident(Kind.LIBRARIES));
        return Math.max(0, unreclaimable - evidence.heapResident());
    }

    /** The container's other processes and its files in memory. */
    public long neighbours() {
        Container container = evidence.limits().container();
        // Without a limit, the cgroup is often a whole machine's.
        return container == null || container.cgroup().ceiling() == null
                ? 0
                : container.shares().otherProcesses() + container.shares().tmpfs();
    }

    /** The cgroup's own figure has caches in it that are dropped under pressure, so this is worked out. */
    public long kernel(long maxHeap) {
        long threads = Math.max(
                highest(evidence.meter(Meter.THREADS)),
                Objects.requireNonNull(evidence.ledger()).children(Kind.THREAD_STACKS).stream()
                        .mapToLong(child -> Objects.requireNonNullElse(child.count(), 0))
                        .sum());
        return KERNEL_PER_PROCESS + KERNEL_PER_THREAD * threads + (maxHeap + own()) / BYTES_PER_TABLE_BYTE;
    }

    private static long highest(Series series) {
        return series.points().stream().mapToLong(Series.Reading::value).max().orElse(0);
    }

    private long direct() {
        return Math.max(
                highest(evidence.meter(Meter.DIRECT)),
                evidence.censuses().stream()
                        .mapToLong(census -> Objects.requireNonNullElse(
                                census.holders().heap().direct(), 0L))
                        .max()
                        .orElse(0));
    }

    /** By default direct buffers may take as much again as the heap, and unused ones do until a collection comes. */
    private @Nullable Long maxDirect() {
        Long given = options().size("MaxDirectMemorySize");
        // At its cap the JDK asks for a collection to free the unused ones. If the JVM ignores that, they need more
        // room.
        long spare = direct() / (evidence.program().has(Vm.Trait.EXPLICIT_GC_DISABLED) ? 1 : 16);
        long wanted = Sizes.alignUp(direct() + Math.max(STEP, spare), STEP);
        return direct() < LEAST_DIRECT ? null : Math.min(wanted, given == null || given == 0 ? wanted : given);
    }

    /** The user's own options, as far as they are about sizes. */
    public Flags options() {
        Vm vm = evidence.program().vm();
        return Flags.parse(vm == null ? List.of() : vm.heapOptions());
    }

    /** A state file and other tools' files do not have them. */
    public boolean knowsOptions() {
        Vm vm = evidence.program().vm();
        return vm != null
                && (evidence.program().pid() != null || !vm.heapOptions().isEmpty());
    }

    public String collector() {
        return collector;
    }

    /** How much more than now the JVM has held beside its heap. */
    private long peaks() {
        Series beside = Series.sum(evidence.rows().entrySet().stream()
                .filter(row -> !EnumSet.of(Kind.JAVA_HEAP, Kind.GC, Kind.MAPPED_FILES, Kind.LIBRARIES)
                        .contains(row.getKey()))
                .map(Map.Entry::getValue)
                .toList());
        // The kernel's high mark also has any heap that a collector has given back since.
        boolean mayShrink = evidence.meter(Meter.OLD_COLLECTIONS).isEmpty()
                || evidence.meter(Meter.OLD_COLLECTIONS).last() > 0;
        long givenBack =
                mayShrink ? Math.max(0, Objects.requireNonNullElse(heap.max(), 0L) - evidence.heapResident()) : 0;
        long unseen = evidence.rss().highest() - highest(evidence.rss().bytes()) - givenBack;
        return highest(beside) - beside.last() + Math.max(0, unseen);
    }

    /** What a collector keeps beside a full heap, in its own mappings and in malloc, as a share of that heap. */
    private double tables() {
        return switch (collector) {
            case "Serial" -> 0.02;
            case "Parallel" -> 0.04;
            case "CMS", "Shenandoah" -> 0.05;
            case "ZGC" -> 0.08;
            default -> 0.06;
        };
    }

    /** The most that was seen alive, or else all that has outlived a collection. */
    public long live() {
        Series seen = heap.counted().isEmpty() ? heap.left() : heap.counted();
        return !seen.isEmpty()
                ? Math.max(0, highest(seen) - heap.soft())
                : evidence.meter(Meter.HEAP_SURVIVED).isEmpty()
                        ? Objects.requireNonNullElse(heap.used(), evidence.heapResident())
                        : evidence.meter(Meter.HEAP_SURVIVED).last();
    }

    /** Whether the live data was counted, rather than bounded from above. */
    public boolean isCounted() {
        return !heap.counted().isEmpty();
    }

    private boolean collectsConcurrently() {
        return collector.equals("ZGC") || collector.equals("Shenandoah");
    }

    /** A collector that works beside the program needs room for what is allocated meanwhile. */
    public Plan proposed() {
        return withHeap(Sizes.alignUp(live() + Math.max(LEAST_ROOM, live() * (collectsConcurrently() ? 2 : 1)), STEP));
    }

    /** The smallest limit that holds a heap of this size. */
    public Plan withHeap(long maxHeap) {
        return plan(
                Sizes.alignUp(Math.round((double) (maxHeap + sum(rest(maxHeap))) / (1 - MARGIN)), 4 * STEP), maxHeap);
    }

    /** The largest heap that a limit holds. */
    public Plan within(long limit) {
        double room = (double) limit * (1 - MARGIN) - (double) (sum(fixed) + kernel(limit));
        return plan(limit, Math.max(0, (long) (room / (1 + tables())) / STEP * STEP));
    }

    private Map<Part, Long> rest(long maxHeap) {
        Map<Part, Long> parts = new EnumMap<>(fixed);
        parts.put(Part.GC_TABLES, Math.round(tables() * (double) maxHeap));
        parts.put(Part.KERNEL, kernel(maxHeap));
        return parts;
    }

    /** The smallest limit in which the live data fits. */
    public Plan least() {
        return withHeap(Sizes.alignUp(leastHeap(), STEP) + STEP);
    }

    /** Serial and Parallel keep a third of the heap for young objects. */
    private long leastHeap() {
        return Math.max(live() + 4 * STEP, live() + live() / (collector.equals("G1") ? 4 : 2));
    }

    private Plan plan(long limit, long maxHeap) {
        Map<Part, Long> parts = rest(maxHeap);
        parts.put(Part.MARGIN, Math.max(0, limit - maxHeap - sum(parts)));
        parts.put(Part.LIVE_HEAP, live());
        parts.put(Part.ROOM_TO_COLLECT, Math.max(0, maxHeap - live()));
        return new Plan(limit, maxHeap, live(), maxHeap >= leastHeap(), maxDirect(), parts);
    }
}
