package dev.tidemark.internal.diagnosis.rules;

import static dev.tidemark.internal.base.Sizes.KIB;
import static dev.tidemark.internal.base.Sizes.MIB;

import dev.tidemark.internal.evidence.Evidence;
import dev.tidemark.internal.ledger.Kind;
import dev.tidemark.internal.runtime.JvmPart;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The one table of thresholds, by the kind of account. No command has its own. Sizes are in MiB here, and {@link #NEVER}
 * means that the rule does not apply.
 */
public enum Thresholds {
    LIBRARY("a library, by its exact counter", 1, 8, 64, 32),
    STACK("one API or one line, by samples", 2, 8, 32, 32),
    MAPPING_STACK("the same, if it maps its memory", 2, 8, 64, 32),
    JVM_MALLOC("the JVM's own malloc", 24, 96, 96, 96),
    JVM_PART("its monitors, JNI references or records of ended threads", 8, 32, 32, 48),
    JVM_NAMES("its symbols and strings", 24, 128, 128, 64),
    COMPILER("its compilers' arenas", 24, 96, 48, 48),
    POOL_COUNTER("Netty's own count of its memory", 8, 32, Thresholds.NEVER, Thresholds.NEVER),
    KNOWN_BLOCKS("blocks whose sizes prove what they are", 8, 8, 16, Thresholds.NEVER),
    BLOCKS("other blocks of one size", 8, 8, 32, Thresholds.NEVER),
    FEW_BLOCKS(
            "fewer than four blocks, or the compilers' chunks",
            Thresholds.NEVER,
            Thresholds.NEVER,
            128,
            Thresholds.NEVER),
    MALLOC("the rest of malloc", 32, 96, 96, Thresholds.NEVER),
    UNATTRIBUTED("unattributed mappings, or a library's own allocator", 32, 96, 64, Thresholds.NEVER),
    BEYOND_JVM("RSS beyond what the JVM has committed", 32, 96, Thresholds.NEVER, Thresholds.NEVER),
    RETAINED("freed memory that malloc keeps", Thresholds.NEVER, Thresholds.NEVER, 48, Thresholds.NEVER),
    HELD("what one holder has of malloc", Thresholds.NEVER, Thresholds.NEVER, 32, Thresholds.NEVER),
    LENT(
            "a pool's buffers in one collection",
            Thresholds.NEVER,
            Thresholds.NEVER,
            32,
            Thresholds.NEVER,
            new Counts(Thresholds.NEVER, 100)),
    ORPHANED("malloc that nothing points to", Thresholds.NEVER, Thresholds.NEVER, 8, Thresholds.NEVER),
    HELD_IN_HEAP("what one holder has of a large heap", Thresholds.NEVER, Thresholds.NEVER, 32, Thresholds.NEVER),
    GROWING_HOLDER("one holder's heap, from walk to walk", 3, 24, Thresholds.NEVER, Thresholds.NEVER),
    LIVE_HEAP("the heap that collections leave", 8, 32, Thresholds.NEVER, Thresholds.NEVER),
    VIRTUAL_THREADS(
            "virtual threads that wait at one line",
            Thresholds.NEVER,
            Thresholds.NEVER,
            Thresholds.NEVER,
            Thresholds.NEVER,
            new Counts(500, Thresholds.NEVER)),
    CATEGORY("a category of NMT or of the program", 32, 32, 256, 48),
    WARMING_CATEGORY("NMT's classes, symbols, threads and compilers", 128, 128, 256, 48),
    METASPACE("metaspace, and classes", 48, 128, 48, 64, new Counts(200, 100_000)),
    THREADS("threads of one name", 48, 128, 100, 64, new Counts(20, 500)),
    ALL_THREADS("threads of assorted or unknown names", 48, 128, 100, 64, new Counts(20, 1_000)),
    MAPPED_FILES(
            "mapped files",
            Thresholds.NEVER,
            Thresholds.NEVER,
            Thresholds.NEVER,
            Thresholds.NEVER,
            new Counts(100, Thresholds.NEVER)),
    DELETED_FILES(
            "mapped files that were deleted",
            Thresholds.NEVER,
            Thresholds.NEVER,
            64,
            Thresholds.NEVER,
            new Counts(100, 500)),
    SHARED_MEMORY("shared memory with no file on a disk", 48, 48, 128, 64, new Counts(100, Thresholds.NEVER)),
    LIBRARY_COPIES(
            "copies of one native library",
            Thresholds.NEVER,
            Thresholds.NEVER,
            Thresholds.NEVER,
            Thresholds.NEVER,
            new Counts(10, 50)),
    DESCRIPTORS(
            "file descriptors",
            Thresholds.NEVER,
            Thresholds.NEVER,
            Thresholds.NEVER,
            Thresholds.NEVER,
            new Counts(50, Thresholds.NEVER)),
    FILES_IN_MEMORY("files on a file system in memory", 16, 16, Thresholds.NEVER, Thresholds.NEVER),
    CHILDREN("child processes", 48, 128, Thresholds.NEVER, Thresholds.NEVER, new Counts(10, 30)),
    SPIKES_ONLY("RSS, the heap, and whatever has a set size", Thresholds.NEVER, Thresholds.NEVER, Thresholds.NEVER, 64);

    /** So large that no figure reaches it, in bytes or in MiB. */
    public static final long NEVER = 1L << 38;

    /** The tracker takes one sample for about this much that is allocated. */
    static final long BYTES_PER_SAMPLE = 128 * KIB;

    /** With fewer readings than this, a figure has no shape. */
    public static final int READINGS_FOR_A_SHAPE = 6;

    /** A watch that is shorter than this shows nothing either way. */
    public static final long SHORTEST_WATCH_MILLIS = 1_000;

    /** Where only a few readings or a ledger show it, growth has to be this large, unless the account is large already. */
    public static final long COARSE_GROWTH = 48 * MIB;

    /** The same for threads, mappings and descriptors. It is more than a server's pool has by default. */
    public static final int COARSE_COUNT = 256;

    /** Counts grow by this many times their threshold while a JVM starts. */
    public static final int COUNT_FACTOR_AT_START = 8;

    /** An account of this size is large in any process. A smaller one has to be a tenth of it. */
    public static final long LARGE_ANYWHERE = 256 * MIB;

    /** A rise that has ended, or a fall with a collection, is only worth a finding from this size. */
    public static final long NOTABLE = 16 * MIB;

    /** What a collection that we forced has to free of one stack. */
    public static final long FREED_BY_COLLECTION = 4 * MIB;

    /** RSS that grew by this much, and by a twentieth, rules out an all-clear unless a finding explains it. */
    public static final long UNEXPLAINED_GROWTH = 16 * MIB;

    /** Garbage alone grows the heap, the compilers work, and malloc keeps some of what is freed. So much of their growth leaves an all-clear standing. */
    public static final long ORDINARY_GROWTH = 48 * MIB;

    /** Malloc that was not read rules out an all-clear from this size, if it is also a quarter of RSS. */
    public static final long UNREAD_MALLOC = 32 * MIB;

    /** Metaspace of this size is large by itself if it is a third of the process. Less needs many classes or loaders. */
    public static final long DOMINANT_METASPACE = 192 * MIB;

    public static final int MANY_LOADERS = 1_000;
    public static final int MANY_SMALL_LOADERS = 100;

    /** Up to JDK 21, reflection makes a loader for each method that it calls often. */
    public static final int MANY_REFLECTION_LOADERS = 20_000;

    /** A heap is large if it holds this much, and a third of its maximum. It is full if it holds half. */
    public static final long LARGE_HEAP = 64 * MIB;

    /** A holder is large with this share of the maximum heap, or in a full heap with this share of what is alive. */
    public static final double PART_OF_HEAP = 0.25;

    /** A heap is too small once this share of it is alive, or once collections stop the program for the next share of the time. */
    public static final double FULL_HEAP = 0.85;

    public static final double LONG_PAUSES = 0.3;

    /** A walk can miss a pointer that is stored in a disguised form, so less than this share of malloc is no leak. */
    public static final double ORPHANED_SHARE = 0.05;

    private record Counts(long growth, long many) {}

    private final String label;
    private final long growth;
    private final long growthAtStart;
    private final long large;
    private final long spike;
    private final long countGrowth;
    private final long many;

    Thresholds(String label, long growth, long growthAtStart, long large, long spike) {
        this(label, growth, growthAtStart, large, spike, new Counts(Thresholds.NEVER, Thresholds.NEVER));
    }

    Thresholds(String label, long growth, long growthAtStart, long large, long spike, Counts counts) {
        this.label = label;
        this.growth = growth * MIB;
        this.growthAtStart = growthAtStart * MIB;
        this.large = large * MIB;
        this.spike = spike * MIB;
        this.countGrowth = counts.growth();
        this.many = counts.many();
    }

    public String label() {
        return label;
    }

    /** The least growth that counts, in bytes. It is higher if the readings include the JVM's start. */
    public long growth(boolean fromJvmStart) {
        return fromJvmStart ? growthAtStart : growth;
    }

    public long countGrowth(boolean fromJvmStart) {
        return fromJvmStart ? COUNT_FACTOR_AT_START * countGrowth : countGrowth;
    }

    public long large() {
        return large;
    }

    public long many() {
        return many;
    }

    public long spike() {
        return spike;
    }

    /** What a healthy JVM may take from malloc for itself. Its remembered sets grow with the heap, and its tables with the classes. Where its parts were read, they may show more. */
    public static long jvmOwnMalloc(Evidence evidence) {
        long read = Stream.ofNullable(evidence.ledger())
                .flatMap(ledger -> ledger.children(Kind.MALLOC_IN_USE).stream())
                .mapToLong(child -> JvmPart.labelled(child.name())
                        .filter(part -> !part.isApplications())
                        .map(part -> child.resident() * (part == JvmPart.SYMBOLS ? 2 : 1))
                        .orElse(0L))
                .sum();
        return JVM_MALLOC.large + Math.max(read, evidence.heapResident() / 10 + evidence.resident(Kind.METASPACE) / 2);
    }

    static boolean isLargeHeap(@Nullable Long used, @Nullable Long max) {
        return used != null && max != null && used >= Math.max(LARGE_HEAP, max / 3);
    }

    /** Whether so many bytes matter for this process. */
    static boolean isLarge(long bytes, long least, Evidence evidence) {
        return bytes >= least && bytes >= Math.min(LARGE_ANYWHERE, evidence.size() / 10);
    }
}
