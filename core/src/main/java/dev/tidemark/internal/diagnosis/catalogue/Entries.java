package dev.tidemark.internal.diagnosis.catalogue;

import static dev.tidemark.internal.base.Sizes.MIB;
import static dev.tidemark.internal.diagnosis.catalogue.EntryBuilder.entry;
import static dev.tidemark.internal.diagnosis.catalogue.Nature.CAPPED_CACHE;
import static dev.tidemark.internal.diagnosis.catalogue.Nature.FREED_BY_CALLER;
import static dev.tidemark.internal.diagnosis.catalogue.Nature.FREED_BY_CLEANER;
import static dev.tidemark.internal.diagnosis.catalogue.Nature.POOL;
import static dev.tidemark.internal.diagnosis.catalogue.Nature.UNKNOWN;

import dev.tidemark.internal.evidence.Verdict;
import dev.tidemark.internal.runtime.Vm;
import dev.tidemark.internal.tracker.Owner;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.Stream;

/**
 * The libraries and APIs. Where two entries fit the same frame, class or blocks, the earlier one wins. Each remedy has a twin in
 * {@code subjects/cases} that shows it working.
 */
final class Entries {
    /** Whatever goes through {@code Unsafe} has the JVM as the library that calls malloc. */
    private static final String UNSAFE = Owner.JVM;

    private static final String ANY_LIBRARY = "";
    private static final String ROCKSDB = "librocksdb";
    private static final String RELEASE =
            "release() every ByteBuf that your code allocates, retains or is handed last, on the paths of errors too.";
    private static final String NETTY_LEAK_DETECTION =
            "Who: -Dio.netty.leakDetection.level=paranoid logs where each lost buffer was last used, and is slow. For a shaded Netty, put its package in place of io.netty.";
    private static final String COMPILE_ONCE =
            "Fix: compile each script once, with Compilable.compile, and pass what varies in Bindings instead of in its text.";

    static final List<Entry> ALL = Stream.of(
                    compression(), stores(), networking(), nativeCalls(), pictures(), scripts(), jdk())
            .flatMap(List::stream)
            .map(EntryBuilder::build)
            .toList();

    private Entries() {}

    static Optional<Entry> first(Predicate<Signs> fits) {
        return ALL.stream().filter(entry -> fits.test(entry.signs())).findFirst();
    }

    private static List<EntryBuilder> compression() {
        // From 2.2, zlib-ng makes one block for a stream, which glibc aligns and may round up to pages.
        Predicate<Setting> zlibNg = setting -> setting.hasLibrary(".zlib-ng") || setting.hasLibrary("libz-ng.so");
        return List.of(
                entry("deflate", FREED_BY_CLEANER)
                        .subject("zlib deflate streams")
                        .stack("libz", "java.util.zip.Deflater.")
                        .classes("java.util.zip.Deflater", "java.util.zip.GZIPOutputStream")
                        .blocks(
                                BlockSign.objects(5_952, 5_984, 65_552, 3, 6),
                                BlockSign.objects(size -> (size >= 350_336 && size <= 350_592) || size == 352_256)
                                        .where(zlibNg))
                        .advice(
                                "Fix: close every GZIPOutputStream, DeflaterOutputStream and ZipOutputStream, or whatever wraps one, and end() every Deflater. finish() frees nothing."),
                entry("inflate", FREED_BY_CLEANER)
                        .subject("zlib inflate streams")
                        .stack("libz", "java.util.zip.Inflater.")
                        .classes("java.util.zip.Inflater")
                        .blocks(
                                BlockSign.objects(7_168, 7_168, 32_784, 0, 2),
                                BlockSign.objects(size -> size >= 42_112 && size <= 42_304)
                                        .where(zlibNg))
                        .advice(
                                "Fix: close every GZIPInputStream and every stream from a jar or zip, getResourceAsStream too, and end() every Inflater. The fault is in the code that reads, not in the jar."),
                entry("zstd", UNKNOWN)
                        .libraries("libzstd-jni")
                        .packages("com.github.luben.")
                        .classes("luben.zstd.")
                        .advice(
                                "Fix: close every zstd stream, context and dictionary; the NoFinalizer classes free nothing otherwise."),
                entry("lz4-streams", FREED_BY_CLEANER)
                        .subject("lz4-java's streams")
                        .stack("liblz4-java", ".lz4.LZ4*Stream.")
                        .classes(".lz4.LZ4*Stream")
                        .fact(
                                "Each stream has a native checksum. Closing the stream does not free it; a finalizer does, once the stream is garbage."),
                entry("lz4", FREED_BY_CLEANER)
                        .subject("lz4-java's checksums")
                        .stack("liblz4-java", ".xxhash.XXHashJNI.")
                        .packages("net.jpountz.")
                        .classes(".xxhash.StreamingXXHash")
                        .advice(
                                "Fix: close each StreamingXXHash32 and StreamingXXHash64 (lz4-java 1.7 and later).",
                                (verdict, setting) -> !setting.hasOlder("lz4-java", 1, 7)),
                entry("snappy", FREED_BY_CLEANER)
                        .subject("Snappy's framed streams")
                        .stack(UNSAFE, "xerial.snappy.pool.")
                        .packages("org.xerial.")
                        .classes("xerial.snappy.SnappyFramed")
                        .fact(
                                "Each stream takes two direct buffers from a pool, and gives them back when it is closed.")
                        .advice("Fix: close every SnappyFramedOutputStream and SnappyFramedInputStream."),
                entry("brotli", FREED_BY_CALLER)
                        .subject("Brotli streams")
                        .methods(".brotli4j.")
                        .packages("com.aayushatharva.")
                        .classes(".brotli4j.")
                        .advice("Fix: close every BrotliOutputStream and BrotliInputStream. flush() frees nothing."));
    }

    private static List<EntryBuilder> stores() {
        Predicate<Setting> rocksdb = setting -> setting.hasLibrary(ROCKSDB);
        return List.of(
                entry("rocksdb-memtables", CAPPED_CACHE)
                        .subject("RocksDB's memtables")
                        .stack(ROCKSDB, "rocksdb::MemTable::Add")
                        .blocks(BlockSign.round(
                                        MIB, "RocksDB is loaded, and its memtables grow in blocks of this size.")
                                .where(rocksdb))
                        .fact(
                                "RocksDB keeps recent writes in memory until it flushes them: for each column family, up to write_buffer_size times max_write_buffer_number.")
                        .advice(
                                "To shrink it: lower setWriteBufferSize, or give all databases one WriteBufferManager with a size that fits the limit.")
                        .advice(
                                "If it grows past that size: close every RocksDB object. An open iterator keeps the memtable that it began with, even after a flush.")
                        .advice(
                                "Check: tidemark leaks {pid} shows whether anything else takes such blocks.",
                                (verdict, setting) -> setting.direct() == null),
                entry("rocksdb-block-cache", CAPPED_CACHE)
                        .subject("RocksDB's block cache")
                        .stack(
                                ROCKSDB,
                                "BlockFetcher",
                                "compressBlockData",
                                "compressSerializedBlock",
                                "BlockAndLoadToCache")
                        .blocks(BlockSign.cachedBlocks(
                                        "RocksDB is loaded, and its cache has two small records for each such block.")
                                .where(rocksdb))
                        .fact(
                                "These are blocks of RocksDB's files. Its block cache keeps them, and grows until it is full.")
                        .advice(
                                "To shrink it: give all databases and column families one LRUCache, with a capacity that fits the limit.")
                        .advice(
                                "If it grows past that capacity: close every RocksDB object. An open iterator keeps its blocks, and open Options keep their cache."),
                entry("rocksdb-indexes", UNKNOWN)
                        .subject("RocksDB's indexes and filters")
                        .stack(ROCKSDB, "BlockBasedTable::PrefetchIndexAndFilterBlocks")
                        .fact(
                                "RocksDB keeps the index and the filter of each open file, so this grows with the database. The block cache's capacity covers them only with cache_index_and_filter_blocks."),
                entry("rocksdb", FREED_BY_CALLER)
                        .libraries(ROCKSDB)
                        .packages("org.rocksdb.")
                        .classes("org.rocksdb.", "rocksdb::")
                        .advice(
                                "Fix: close every RocksDB object on its own, such as iterators, batches and statistics. Closing Options does not close what was set on them."),
                entry("sqlite-running", UNKNOWN)
                        .stack("libsqlitejdbc", "sqlite.core.NativeDB.step", "sqlite.core.NativeDB._exec")
                        .fact(
                                "SQLite takes this as it runs statements, for their work and for pages. A database in memory keeps all its pages, and one in a file keeps up to PRAGMA cache_size for each open Connection.")
                        .advice("Fix: close every Statement, since an open one keeps the rows that it has sorted.")
                        .advice("Fix: if the database is in memory, keep it in a file."),
                entry("sqlite", FREED_BY_CALLER)
                        .libraries("libsqlitejdbc")
                        .packages("org.sqlite.")
                        .classes("org.sqlite.")
                        .advice(
                                "Fix: close every Statement and Connection. Closing a ResultSet does not close its Statement."),
                entry("duckdb", POOL)
                        .subject("DuckDB")
                        .libraries("libduckdb_java")
                        .packages("org.duckdb.")
                        .fact(
                                "DuckDB has an allocator of its own. It holds the whole result of each open Statement, and table data up to memory_limit, which is 80% of all memory unless it is set.")
                        .advice("Fix: close every Statement.")
                        .advice(
                                "To shrink it: SET memory_limit to what is left beside the JVM, so that table data goes to disk. A table that keeps growing still makes queries fail at that limit in the end."),
                entry("lucene", UNKNOWN)
                        .subject("Lucene's index files")
                        .packages("org.apache.lucene.")
                        .files(Stream.of("cfs", "tim", "tip", "doc", "pos", "dvd", "fdt", "nvd", "kdd", "vec")
                                .map(extension -> "/_*." + extension)
                                .toArray(String[]::new))
                        .fact(
                                "Lucene maps the files of each segment for as long as a reader uses it. An index that grows, or that is read for the first time, looks the same.")
                        .advice(
                                "Fix: if the index is not growing, call SearcherManager.release for each acquire, in a finally block, and close every reader that you open."),
                entry("arrow", POOL)
                        .subject("Arrow's buffers")
                        .stack(UNSAFE, "arrow.memory.BaseAllocator.buffer")
                        .packages("org.apache.arrow.")
                        .classes("arrow.memory.")
                        .advice(
                                "Fix: close every ArrowBuf, and every vector and VectorSchemaRoot, which hold them. No collection frees one."),
                entry("onnx", FREED_BY_CALLER)
                        .subject("ONNX Runtime")
                        .libraries("libonnxruntime")
                        .packages("ai.onnxruntime.")
                        .classes("ai.onnxruntime.")
                        .blocks(BlockSign.doubling("ONNX Runtime is loaded, and its arena grows by doubling.")
                                .where(setting -> setting.hasLibrary("libonnxruntime")))
                        .fact("Results live in an arena, which doubles when it is full and does not shrink.")
                        .advice(
                                "Fix: close the Result of every OrtSession.run, as well as every OnnxTensor that you create."));
    }

    private static List<EntryBuilder> networking() {
        Predicate<Setting> netty =
                setting -> setting.hasLibrary("netty") || setting.threadsNamed("EventLoopGroup-") > 0;
        Predicate<Setting> grpc = setting -> setting.hasLibrary("grpc-netty")
                || setting.hasLibrary("grpc_netty")
                || setting.threadsNamed("grpc-*-worker") > 0;

        String nettyChunks = "Netty is loaded, and its chunks have this size.";
        return List.of(
                entry("grpc", POOL)
                        .subject("gRPC's outgoing messages")
                        .stack(UNSAFE, "grpc.netty.NettyWritableBufferAllocator.")
                        .packages("io.grpc.")
                        .classes("io.grpc.netty.shaded.io.netty.buffer.")
                        .queues("io.grpc.")
                        .blocks(BlockSign.chunks(
                                        2 * MIB, "gRPC is loaded, and the chunks of its buffers have this size.")
                                .where(grpc))
                        .fact(
                                "gRPC queues every message that is sent, without a limit, until the other side reads it. The buffers are in use, and are not yours to release.")
                        .advice("Fix: send on a stream only while its isReady() is true."),
                entry("netty", POOL)
                        .subject("Netty's pooled allocator")
                        .stack(UNSAFE, "netty.buffer.PoolArena", "netty.buffer.AdaptivePoolingAllocator")
                        .packages("io.netty.")
                        .classes(
                                "netty.buffer.Pool",
                                "netty.buffer.Adaptive",
                                "netty.buffer.*Map",
                                "netty.buffer.*Queue")
                        // Its chunks have 4 MiB from 4.1.76, and 16 MiB before.
                        .blocks(
                                BlockSign.chunks(4 * MIB, nettyChunks).where(netty),
                                BlockSign.chunks(16 * MIB, nettyChunks).where(netty))
                        .advice("Fix: " + RELEASE, (verdict, setting) -> verdict != Verdict.CACHE)
                        .advice("If it grows: " + RELEASE, (verdict, setting) -> verdict == Verdict.CACHE)
                        .advice(NETTY_LEAK_DETECTION, (verdict, setting) -> verdict != Verdict.CACHE),
                entry("netty-unpooled", UNKNOWN)
                        .subject("Netty's unpooled buffers")
                        .stack(UNSAFE, "netty.buffer.Unpooled")
                        .classes("netty.buffer.Unpooled*Direct")
                        .advice("Fix: " + RELEASE)
                        .advice(NETTY_LEAK_DETECTION, (verdict, setting) -> verdict != Verdict.AWAITING_GC),
                entry("netty-past-the-hooks", UNKNOWN)
                        .pastTheHooks(setting ->
                                setting.jdk() >= 24 && netty.test(setting) && !setting.hasOlder("netty-buffer", 4, 2))
                        .advice("If it is Netty's: " + RELEASE)
                        .advice(
                                "Code: from 4.2, Netty calls malloc by name if native access is enabled. The tracker sees that if it is there from the start: tidemark jvm-options"),
                entry("tcnative", UNKNOWN)
                        .subject("tcnative's TLS engines and contexts")
                        .libraries("netty_tcnative")
                        .classes("netty.handler.ssl.*OpenSsl")
                        .fact("With SslProvider.OPENSSL_REFCNT no collection frees them.")
                        .advice(
                                "Fix: build each SslContext once and share it. With ReferenceCountUtil, release every SSLEngine and SslContext that you create and give to no SslHandler."),
                entry("conscrypt", FREED_BY_CLEANER)
                        .subject("Conscrypt's TLS connections")
                        .stack("libconscrypt", "conscrypt.NativeSsl")
                        .packages("org.conscrypt.")
                        .classes("conscrypt.NativeSsl", "conscrypt.ConscryptEngine")
                        .descriptors("pipe")
                        .advice(
                                "Fix: close every SSLSocket, and call both closeOutbound() and closeInbound() on every SSLEngine."),
                entry("http-client", FREED_BY_CLEANER)
                        .subject("HttpClient instances")
                        .stack(UNSAFE, "jdk.internal.net.http.HttpClientImpl.<init>")
                        .classes("jdk.internal.net.http.HttpClient")
                        .threads("HttpClient-*")
                        .descriptors("eventpoll", "eventfd")
                        .fact(
                                "Each HttpClient has a thread, a selector and workers of its own, until it is closed or collected.")
                        .advice(
                                "Fix: build one HttpClient and share it. Sharing an executor between clients does not help.",
                                (verdict, setting) -> mayHaveManyClients(setting))
                        .advice(
                                "Fix: or else close each HttpClient when done with it (JDK 21 and later).",
                                (verdict, setting) -> mayHaveManyClients(setting) && !setting.jdkBefore(21)));
    }

    /** One busy client has many workers too, but only one other thread. */
    private static boolean mayHaveManyClients(Setting setting) {
        long selectors = setting.threadsNamed("HttpClient-") - setting.threadsNamed("HttpClient-*-W");
        return selectors == 0 || selectors >= 10;
    }

    private static List<EntryBuilder> nativeCalls() {
        return List.of(
                entry("jni-copies", FREED_BY_CALLER)
                        .subject("JNI's copies of arrays and strings")
                        .stack(Owner.JVM, "jni_Get*ArrayElements", "jni_GetStringUTFChars", "jni_GetStringChars")
                        .fact(
                                "The JVM makes each copy for the native library in the stack, and only that library can give it back.")
                        .advice(
                                "Fix: in the native code, match each Get call with its Release call, such as GetByteArrayElements with ReleaseByteArrayElements."),
                entry("jna-memory", FREED_BY_CLEANER)
                        .subject("JNA's Memory")
                        .stack(ANY_LIBRARY, "sun.jna.Memory.malloc")
                        .classes("sun.jna.Memory")
                        .advice(
                                "Fix: close each Memory when done with it (JNA 5.12 and later).",
                                (verdict, setting) -> !setting.hasOlder("jna", 5, 12))
                        .advice(
                                "Fix: move to JNA 5.12 or later, and close each Memory when done with it.",
                                (verdict, setting) -> setting.hasOlder("jna", 5, 12)),
                entry("jna", FREED_BY_CALLER)
                        .subject("C functions called through JNA")
                        .libraries("jna.tmp", "libjnidispatch")
                        .packages("com.sun.jna.")
                        .advice(
                                "Fix: free what the C function returns, in the way that its manual says. Native.free calls C's free."),
                entry("javacpp", FREED_BY_CLEANER)
                        .subject("JavaCPP's pointers")
                        .methods("org.bytedeco.*.allocate")
                        .packages("org.bytedeco.")
                        .classes("org.bytedeco.")
                        .advice(
                                "Fix: close each Pointer when done with it, or create them inside try (PointerScope scope = new PointerScope())."));
    }

    private static List<EntryBuilder> pictures() {
        return List.of(
                entry("fonts", FREED_BY_CLEANER)
                        .subject("AWT's fonts")
                        .methods("sun.font.")
                        .libraries("libfontmanager")
                        .classes("sun.font.")
                        // Each scaler reads its file through a buffer of 1 KiB.
                        .blocks(BlockSign.manyBlocksEach(
                                        1_040, "AWT's fonts are in use, and each font has blocks like these.")
                                .where(setting -> setting.hasLibrary("libfontmanager")))
                        .fact(
                                "Each font from Font.createFont has a scaler and a cache of glyphs of its own. It cannot be closed, and only a collection frees them.")
                        .advice(
                                "Fix: call Font.createFont once for each file, keep the Font, and use deriveFont for its sizes."),
                entry("jpeg", FREED_BY_CLEANER)
                        .subject("ImageIO's JPEG readers and writers")
                        .methods("imageio.plugins.jpeg.")
                        .libraries("libjavajpeg")
                        .classes("imageio.plugins.jpeg.JPEGImage")
                        .advice("Fix: call dispose() on every ImageReader and ImageWriter, in a finally block."),
                entry("opencv", FREED_BY_CLEANER)
                        .subject("OpenCV's matrices")
                        .libraries("libopencv_java")
                        .packages("org.opencv.")
                        .classes("org.opencv.core.Mat")
                        .advice("Fix: call release() on every Mat when done with it, those that OpenCV returns too."));
    }

    private static List<EntryBuilder> scripts() {
        return List.of(
                entry("groovy", UNKNOWN)
                        .loaders("groovy.lang.GroovyClassLoader")
                        .packages("groovy.", "org.codehaus.groovy.", "org.apache.groovy.")
                        .fact(
                                "Groovy defines a class, with a loader of its own, for each script whose text is new to it.")
                        .advice(COMPILE_ONCE),
                entry("nashorn", UNKNOWN)
                        .loaders("nashorn.internal.runtime.ScriptLoader")
                        .packages("org.openjdk.nashorn.")
                        .fact("Nashorn defines a class for each script whose text is new to it.")
                        .advice(COMPILE_ONCE));
    }

    private static List<EntryBuilder> jdk() {
        return List.of(
                entry("nio-cache", CAPPED_CACHE)
                        .subject("NIO's buffer per thread")
                        .stack(UNSAFE, "sun.nio.ch.Util.getTemporaryDirectBuffer")
                        .classes("sun.nio.ch.Util$BufferCache")
                        .blocks(BlockSign.onePerThread()
                                .where(setting -> setting.hasLibrary("libnio.so")
                                        && !setting.traits().contains(Vm.Trait.NIO_CACHE_LIMITED)))
                        .fact(
                                "That is {count} threads times {each}. NIO copies a heap buffer into a direct one to read or write it, and each thread keeps its largest.")
                        .advice("Fix: -Djdk.nio.maxCachedBufferSize=262144, or read and write in smaller pieces."),
                entry("direct", FREED_BY_CLEANER)
                        .subject("direct buffers")
                        .stack(UNSAFE, "java.nio.DirectByteBuffer.<init>", "java.nio.ByteBuffer.allocateDirect")
                        .classes("java.nio.DirectByteBuffer")
                        .usedByLibraries()
                        .advice("Fix: reuse the buffers from ByteBuffer.allocateDirect.")
                        .advice(
                                "If they are Netty's: " + RELEASE,
                                (verdict, setting) -> verdict == Verdict.AWAITING_GC && setting.hasLibrary("netty"))
                        .advice(
                                "Who: tidemark holders {pid} shows what keeps them.",
                                (verdict, setting) -> verdict != Verdict.AWAITING_GC)
                        .advice(
                                "Guard: -XX:MaxDirectMemorySize turns the kill into an OutOfMemoryError.",
                                (verdict, setting) -> verdict != Verdict.AWAITING_GC)
                        .advice(
                                "Flag: a lower -XX:MaxDirectMemorySize brings the collection sooner.",
                                (verdict, setting) -> verdict == Verdict.AWAITING_GC
                                        && !setting.traits().contains(Vm.Trait.EXPLICIT_GC_DISABLED))
                        .advice(
                                "Flag: remove -XX:+DisableExplicitGC, which blocks the collection that allocateDirect asks for, and lower -XX:MaxDirectMemorySize.",
                                (verdict, setting) -> verdict == Verdict.AWAITING_GC
                                        && setting.traits().contains(Vm.Trait.EXPLICIT_GC_DISABLED)),
                entry("ffm", UNKNOWN)
                        .subject("FFM arenas")
                        .stack(UNSAFE, "jdk.internal.foreign.", "java.lang.foreign.", "jdk.incubator.foreign.")
                        .classes("jdk.internal.foreign.")
                        .usedByLibraries()
                        .fact(
                                "An arena frees nothing until it ends. A confined or shared one ends when it is closed, Arena.ofAuto() when it and all its segments are garbage, and Arena.global() never; those two cannot be closed.")
                        .fact("An automatic arena counts against MaxDirectMemorySize. From JDK 22, the others do not.")
                        .advice(
                                "Fix: give each piece of work an arena that ends with it: try (Arena arena = Arena.ofConfined()).",
                                (verdict, setting) -> !setting.jdkBefore(21)),
                entry("unsafe", UNKNOWN)
                        .subject("Unsafe.allocateMemory")
                        .stack(UNSAFE, ".Unsafe.allocateMemory", ".Unsafe.reallocateMemory")
                        .usedByLibraries()
                        .fact("MaxDirectMemorySize does not cap this memory.")
                        .advice("Fix: call Unsafe.freeMemory for each allocation."),
                entry("directory", FREED_BY_CALLER)
                        .subject("open directory streams")
                        .stack("libnio", "UnixNativeDispatcher.opendir", "UnixNativeDispatcher.fdopendir")
                        .classes("sun.nio.fs.UnixSecureDirectoryStream")
                        .descriptors("/")
                        .blocks(BlockSign.objects(32_832, 32_832, 0, 0, 0))
                        .advice(
                                "Fix: close what Files.list, Files.walk, Files.find and Files.newDirectoryStream return, with try-with-resources."),
                entry("children", FREED_BY_CALLER)
                        .threads("process reaper")
                        .descriptors("pipe")
                        .fact(
                                "A child's memory is no part of the JVM's RSS, and counts against the same container limit. Each child also takes a thread and up to three pipes.")
                        .advice(
                                "Fix: end each Process when done with it, after a timeout too: destroyForcibly(), in a finally block. If it starts others, as a shell does, first end its descendants() in the same way."),
                entry("executors", FREED_BY_CALLER)
                        .threads("pool-*-")
                        .fact(
                                "java.util.concurrent.Executors gives this name, and such a pool's threads live until it is shut down.")
                        .advice(
                                "Fix: share one bounded executor, or shut each one down. But if all the names have the same pool number, they are one pool, which stops growing at its size. jcmd {pid} Thread.print shows what they run."));
    }
}
