package dev.tidemark.internal.findings;

import static dev.tidemark.internal.base.Sizes.MIB;

import dev.tidemark.internal.base.Sizes;
import dev.tidemark.internal.diagnosis.Finding;
import dev.tidemark.internal.diagnosis.Verdict;
import dev.tidemark.internal.tracker.Frame;
import dev.tidemark.internal.tracker.Tracking;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Says what a holder is, where it comes from, and what to do about it. */
record Culprit(Holder holder) {
    private static final String CLOSE =
            "Fix: close or free each object that holds native memory when done with it; check the library's cache sizes too.";

    /** By the start of the library's name. */
    private static final Map<String, String> REMEDIES = Map.of(
            "libzstd",
                    "Fix: close every zstd stream, context and dictionary; the NoFinalizer classes free nothing otherwise.",
            "librocksdb",
                    "Fix: close every RocksDB object on its own: iterators, batches, statistics, filters and caches. Closing Options does not close what was set on them.",
            "libsqlite",
                    "Fix: close every Connection, Statement and ResultSet, and check PRAGMA cache_size; a database in memory grows with its data.");

    private static final Pattern READS_A_BLOCK =
            Pattern.compile("rocksdb::(.*BlockFetcher|.*compressBlockData|.*compressSerializedBlock).*");

    String subject() {
        return switch (holder.use()) {
            case NIO_CACHE -> "NIO's buffer per thread";
            case NETTY_POOL -> "Netty's pooled allocator";
            case DIRECT -> "direct buffers";
            case UNSAFE -> "Unsafe.allocateMemory";
            case DEFLATE -> KnownBlocks.DEFLATE.label();
            case INFLATE -> KnownBlocks.INFLATE.label();
            case DIRECTORY -> KnownBlocks.DIRECTORY.label();
            case JVM -> "the JVM's own malloc";
            case LIBRARY -> blockCache() ? "RocksDB's block cache" : holder.owner();
        };
    }

    /** {@code zlib deflate streams from com.acme.Reply.send:41}. */
    String title() {
        Frame caller = holder.caller();
        return subject() + (caller == null || holder.use() == Use.JVM ? "" : " from " + caller.text());
    }

    /** Pools and caches are meant to hold on to memory. */
    boolean pool() {
        return holder.use() == Use.NIO_CACHE || holder.use() == Use.NETTY_POOL || blockCache();
    }

    /** It is known by a native frame, whose name can come later than the holder, so it has no {@link Use}. */
    private boolean blockCache() {
        return holder.largest().frames().stream()
                .anyMatch(frame -> READS_A_BLOCK.matcher(frame.name()).matches());
    }

    /** What steady growth is. A cache with a capacity can take hours to fill, and then stops by itself. */
    Verdict whenGrowing() {
        return blockCache() || holder.use() == Use.NIO_CACHE ? Verdict.CACHE : Verdict.LEAK;
    }

    /** Whether the memory is of a kind that a cleaner or a finalizer may free. */
    boolean mayAwaitCollection() {
        return holder.use() != Use.JVM
                && holder.use() != Use.DIRECTORY
                && holder.use() != Use.NETTY_POOL
                && !blockCache();
    }

    /** Whether it is known to be. */
    boolean hasCleaner() {
        return holder.use() == Use.DIRECT || holder.use() == Use.DEFLATE || holder.use() == Use.INFLATE;
    }

    List<String> evidence(Tracking tracking) {
        List<String> evidence = new ArrayList<>();
        origin().ifPresent(evidence::add);
        if (holder.use() == Use.NETTY_POOL) {
            evidence.add("This is a pool: the stack shows who made it grow, not who holds the buffers.");
        } else if (holder.use() == Use.NIO_CACHE && holder.blocks() > 0) {
            evidence.add(
                    Sizes.count(holder.blocks(), "thread") + " times " + Sizes.of(holder.live() / holder.blocks())
                            + ": NIO copies a heap buffer into a direct one to read or write it, and each thread keeps its largest.");
        }
        if (blockCache()) {
            evidence.add(
                    "These are blocks of RocksDB's files. Its block cache keeps them, and grows until it is full; only open iterators hold more.");
        }
        if (holder.live() > tracking.gauges().rss() && tracking.gauges().rss() > 0) {
            evidence.add("This counts what is allocated. Much of it was never written, and is not resident.");
        }
        Long most = tracking.gauges().directMax();
        long direct = tracking.gauges().directUsed();
        if (most != null && direct >= MIB && ((pool() && !blockCache()) || holder.use() == Use.DIRECT)) {
            evidence.add("Direct buffers take " + Sizes.of(direct) + " of the " + Sizes.of(most)
                    + " that MaxDirectMemorySize allows.");
        }
        return evidence;
    }

    private Optional<String> origin() {
        List<Frame> java = holder.largest().frames().stream()
                .filter(Frame.Java.class::isInstance)
                .toList();
        Frame caller = holder.caller();
        if (holder.use() == Use.JVM) {
            return Optional.empty();
        } else if (!holder.hasStack()) {
            return Optional.of(
                    "The counter is exact, but no stack stands out: it is spread over many, or is a rare leak on a busy path, which a longer watch catches.");
        } else if (java.isEmpty()) {
            return Optional.of("Allocated by " + holder.owner()
                    + " with no Java frame on the stack, as on a thread of its own or during a collection.");
        }
        int index = java.indexOf(caller);
        String leaf = "Allocated by " + holder.owner() + " in " + plain(java.get(0));
        if (caller == null || index <= 0) {
            return Optional.of(leaf + ".");
        }
        return Optional.of(
                leaf + ", when " + caller.text() + " calls " + (index == 1 ? "it" : plain(java.get(index - 1))) + ".");
    }

    private static String plain(Frame frame) {
        return frame.name().isEmpty() ? frame.text() : frame.name();
    }

    List<String> advice() {
        if (blockCache()) {
            return List.of(
                    "To shrink it: give all databases and column families one LRUCache, with a capacity that fits the limit.",
                    "If it grows past that capacity: an iterator is not closed somewhere.");
        }
        return switch (holder.use()) {
            case NIO_CACHE ->
                List.of("Fix: -Djdk.nio.maxCachedBufferSize=262144, or read and write in smaller pieces.");
            case NETTY_POOL ->
                List.of(
                        "If it grows: a buffer is not released somewhere; -Dio.netty.leakDetection.level=advanced logs where.",
                        "To shrink it: lower -Dio.netty.allocator.numDirectArenas, or cap it with -XX:MaxDirectMemorySize.");
            case DIRECT ->
                List.of(
                        "Fix: find what keeps these buffers (a heap dump shows the path), reuse them, and cap them with -XX:MaxDirectMemorySize.");
            case UNSAFE ->
                List.of("Fix: free each allocation, or close its Arena. MaxDirectMemorySize does not cap this memory.");
            case DEFLATE -> List.of(KnownBlocks.DEFLATE.remedy());
            case INFLATE -> List.of(KnownBlocks.INFLATE.remedy());
            case DIRECTORY -> List.of(KnownBlocks.DIRECTORY.remedy());
            case JVM ->
                List.of(
                        "Who: -XX:NativeMemoryTracking=summary divides it by the parts of the JVM. Compilers, symbols, interned strings and JNI global references all count here.");
            case LIBRARY ->
                List.of(REMEDIES.entrySet().stream()
                        .filter(remedy -> holder.owner().contains(remedy.getKey()))
                        .map(Map.Entry::getValue)
                        .findFirst()
                        .orElse(
                                holder.largest().mapped()
                                        ? "Fix: see that what this library maps is unmapped again, and check the sizes of its caches and pools."
                                        : CLOSE));
        };
    }

    /** Beyond {@link #advice}, for memory that waited for a collection in a process that is gone. */
    List<String> collectionAdvice() {
        return holder.use() == Use.DIRECT ? List.of(GarbageFindings.REUSE_BUFFERS) : List.of();
    }

    /** With what is known of it in any case, after the given evidence and before the given advice. */
    Finding finding(
            Verdict verdict,
            long bytes,
            String summary,
            Tracking tracking,
            List<String> evidence,
            List<String> advice) {
        return new Finding(
                verdict,
                subject(),
                bytes,
                summary,
                Stream.concat(evidence(tracking).stream(), evidence.stream()).toList(),
                Stream.concat(
                                verdict == Verdict.AWAITING_GC && holder.use() == Use.DIRECT
                                        ? Stream.of()
                                        : advice().stream(),
                                advice.stream())
                        .toList(),
                holder.largest().frames());
    }
}
