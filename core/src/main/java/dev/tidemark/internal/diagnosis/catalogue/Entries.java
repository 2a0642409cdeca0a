package dev.tidemark.internal.diagnosis.catalogue;

import dev.tidemark.internal.evidence.Verdict;
import dev.tidemark.internal.runtime.Vm;
import dev.tidemark.internal.tracker.Owner;
import java.util.List;

/** The libraries and APIs. Where two entries match the same frame, the earlier one wins. */
final class Entries {
    private static final List<String> UNSAFE = List.of(Owner.JVM);
    private static final List<String> ZLIB = List.of("libz");
    private static final List<String> ROCKSDB = List.of("librocksdb");

    static final List<Entry> ALL = List.of(
            new Entry(
                    "nio-cache",
                    "NIO's buffer per thread",
                    Nature.CAPPED_CACHE,
                    Signs.of(UNSAFE, "sun.nio.ch.Util.getTemporaryDirectBuffer"),
                    List.of(
                            "That is {count} threads times {each}. NIO copies a heap buffer into a direct one to read or write it, and each thread keeps its largest."),
                    Remedy.always("Fix: -Djdk.nio.maxCachedBufferSize=262144, or read and write in smaller pieces.")),
            new Entry(
                    "netty",
                    "Netty's pooled allocator",
                    Nature.POOL,
                    Signs.of(UNSAFE, "netty.buffer.PoolArena", "netty.buffer.AdaptivePoolingAllocator"),
                    List.of(),
                    Remedy.always(
                            "If it grows: a buffer is not released somewhere; -Dio.netty.leakDetection.level=advanced logs where."),
                    Remedy.always(
                            "To shrink it: lower -Dio.netty.allocator.numDirectArenas, or cap it with -XX:MaxDirectMemorySize.")),
            new Entry(
                    "direct",
                    "direct buffers",
                    Nature.FREED_BY_CLEANER,
                    new Signs(
                            UNSAFE,
                            List.of("java.nio.DirectByteBuffer.<init>"),
                            List.of(),
                            List.of("java.nio.DirectByteBuffer"),
                            List.of()),
                    List.of(),
                    new Remedy(
                            "Fix: find what keeps these buffers (a heap dump shows the path), reuse them, and cap them with -XX:MaxDirectMemorySize.",
                            (verdict, setting) -> verdict != Verdict.AWAITING_GC),
                    new Remedy(
                            "Fix: reuse the buffers from ByteBuffer.allocateDirect, and set -XX:MaxDirectMemorySize so that a collection comes sooner.",
                            (verdict, setting) -> verdict == Verdict.AWAITING_GC),
                    new Remedy(
                            "Flag: replace -XX:+DisableExplicitGC with -XX:+ExplicitGCInvokesConcurrent; it blocks the collection that allocateDirect asks for.",
                            (verdict, setting) -> verdict == Verdict.AWAITING_GC
                                    && setting.traits().contains(Vm.Trait.EXPLICIT_GC_DISABLED))),
            new Entry(
                    "unsafe",
                    "Unsafe.allocateMemory",
                    Nature.UNKNOWN,
                    Signs.of(UNSAFE, ".Unsafe.allocateMemory", ".Unsafe.reallocateMemory"),
                    List.of(),
                    Remedy.always("Fix: free each allocation. MaxDirectMemorySize does not cap this memory.")),
            new Entry(
                    "deflate",
                    "zlib deflate streams",
                    Nature.FREED_BY_CLEANER,
                    new Signs(
                            ZLIB,
                            List.of("java.util.zip.Deflater."),
                            List.of(),
                            List.of("java.util.zip.Deflater", "java.util.zip.GZIPOutputStream"),
                            List.of()),
                    List.of(),
                    Remedy.always(
                            "Fix: close every GZIPOutputStream, DeflaterOutputStream and ZipOutputStream, and end() every Deflater. finish() frees nothing.")),
            new Entry(
                    "inflate",
                    "zlib inflate streams",
                    Nature.FREED_BY_CLEANER,
                    new Signs(
                            ZLIB,
                            List.of("java.util.zip.Inflater."),
                            List.of(),
                            List.of("java.util.zip.Inflater"),
                            List.of()),
                    List.of(),
                    Remedy.always(
                            "Fix: close every GZIPInputStream and every stream from a jar or zip, getResourceAsStream too, and end() every Inflater. The fault is in the code that reads, not in the jar.")),
            new Entry(
                    "directory",
                    "open directory streams",
                    Nature.FREED_BY_CALLER,
                    new Signs(
                            List.of("libnio"),
                            List.of("UnixNativeDispatcher.opendir", "UnixNativeDispatcher.fdopendir"),
                            List.of(),
                            List.of("sun.nio.fs.UnixSecureDirectoryStream"),
                            List.of()),
                    List.of(),
                    Remedy.always(
                            "Fix: close what Files.list, Files.walk, Files.find and Files.newDirectoryStream return, with try-with-resources.")),
            new Entry(
                    "rocksdb-block-cache",
                    "RocksDB's block cache",
                    Nature.CAPPED_CACHE,
                    Signs.of(ROCKSDB, "BlockFetcher", "compressBlockData", "compressSerializedBlock"),
                    List.of(
                            "These are blocks of RocksDB's files. Its block cache keeps them, and grows until it is full; only open iterators hold more."),
                    Remedy.always(
                            "To shrink it: give all databases and column families one LRUCache, with a capacity that fits the limit."),
                    Remedy.always("If it grows past that capacity: an iterator is not closed somewhere.")),
            new Entry(
                    "rocksdb",
                    null,
                    Nature.FREED_BY_CALLER,
                    Signs.of(ROCKSDB),
                    List.of(),
                    Remedy.always(
                            "Fix: close every RocksDB object on its own: iterators, batches, statistics, filters and caches. Closing Options does not close what was set on them.")),
            new Entry(
                    "zstd",
                    null,
                    Nature.UNKNOWN,
                    Signs.of(List.of("libzstd")),
                    List.of(),
                    Remedy.always(
                            "Fix: close every zstd stream, context and dictionary; the NoFinalizer classes free nothing otherwise.")),
            new Entry(
                    "sqlite",
                    null,
                    Nature.UNKNOWN,
                    Signs.of(List.of("libsqlite")),
                    List.of(),
                    Remedy.always(
                            "Fix: close every Connection, Statement and ResultSet, and check PRAGMA cache_size; a database in memory grows with its data.")),
            new Entry(
                    "executors",
                    null,
                    Nature.FREED_BY_CALLER,
                    new Signs(List.of(), List.of(), List.of("pool-*-"), List.of(), List.of()),
                    List.of(
                            "java.util.concurrent.Executors gives this name, and such a pool's threads live until it is shut down."),
                    Remedy.always(
                            "Fix: share one bounded executor, or shut each one down; jcmd {pid} Thread.print shows what they run.")));

    private Entries() {}
}
