package dev.tidemark.internal.diagnosis.catalogue;

import static org.assertj.core.api.Assertions.assertThat;

import dev.tidemark.internal.evidence.Verdict;
import dev.tidemark.internal.tracker.Frame;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;

class CatalogueTest {
    private static Setting setting(int jdk, String library, Map<String, Long> threads) {
        return new Setting("1", jdk, Set.of(), List.of(library), threads, null, false);
    }

    private static Frame frame(String text) {
        if (text.endsWith(")")) {
            return new Frame.Native(text.substring(0, text.lastIndexOf(" (")), new Frame.Module("", ""), 0);
        }
        String[] parts = text.split(":");
        return new Frame.Java(parts[0], parts.length > 1 ? Integer.parseInt(parts[1]) : 0);
    }

    private static Entry identify(String owner, List<Frame> frames) {
        return Catalogue.ofStack(
                owner, false, frames, Catalogue.userFrame(frames, "app.jar").orElse(null));
    }

    private static Entry byId(String id) {
        return Entries.ALL.stream()
                .filter(entry -> entry.id().equals(id))
                .findFirst()
                .orElseThrow();
    }

    static Stream<Arguments> stacks() throws IOException {
        return Stream.of(Files.readString(Path.of("src/test/resources/catalogue/stacks.txt"))
                        .split("\n\n"))
                .skip(1)
                .map(text -> {
                    String[] head = text.lines().findFirst().orElseThrow().split(" \\| ");
                    return Arguments.of(
                            head[0],
                            head[1],
                            head[2],
                            text.lines()
                                    .skip(1)
                                    .map(line -> frame(line.strip()))
                                    .toList());
                });
    }

    @ParameterizedTest(name = "{0}")
    @MethodSource("stacks")
    void aRealStackHasItsEntryAndTheUsersLine(String name, String owner, String entry, List<Frame> frames) {
        assertThat(identify(owner, frames).id()).isEqualTo(entry);
        assertThat(Catalogue.userFrame(frames, "app.jar").map(Frame::text)).contains("com.acme.Shop.serve:41");
    }

    @ParameterizedTest(name = "{0}")
    @MethodSource("stacks")
    void shadingChangesNothing(String name, String owner, String entry, List<Frame> frames) {
        List<Frame> shaded = frames.stream()
                .map(frame -> frame instanceof Frame.Java java
                                && java.name().matches("(io|net|ai|org\\.(?!lwjgl)|com\\.(github|aayush)).*")
                        ? new Frame.Java("com.acme.deps." + java.name(), java.line())
                        : frame)
                .toList();
        Frame.Java user = Catalogue.userFrame(shaded, "com.acme.Main").orElseThrow();
        assertThat(user.name()).isEqualTo("com.acme.Shop.serve");
        assertThat(identify(owner, shaded).id()).isEqualTo(entry);
    }

    /** U stands for the frames of Unsafe, and D for those and the frames of allocateDirect. */
    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            inflate           | libz.so.1 | java.util.zip.Inflater.init java.lang.ClassLoader.loadClass:1 org.rocksdb.RocksDB.open:1 com.acme.Shop.serve:1
            unsafe-in-library | libjvm.so | U sun.nio.fs.NativeBuffer.<init>:1 java.lang.ClassLoader.loadClass:1 org.apache.arrow.memory.BaseAllocator.buffer:1 com.acme.Shop.serve:1
            unsafe-in-library | libjvm.so | U io.rare.map.Store.grow:1 com.acme.Shop.serve:1
            unsafe-in-library | libjvm.so | U sun.nio.ch.EPoll.allocatePollArray:1 java.nio.channels.Selector.open:1 com.acme.Shop.serve:1
            direct-in-library | libjvm.so | D org.agrona.BufferUtil.allocateDirectAligned:1 com.acme.Shop.serve:1
            direct-in-library | libjvm.so | D org.apache.kafka.common.Pool.take:1 java.lang.Thread.run:1
            direct            | libjvm.so | D com.acme.Shop.serve:1 io.netty.buffer.PoolArena.allocate:1
            nio-cache         | libjvm.so | D sun.nio.ch.Util.getTemporaryDirectBuffer:1 org.apache.lucene.store.NIOFSDirectory.read:1 com.acme.Shop.serve:1
            netty             | libjvm.so | D io.netty.util.internal.CleanerJava9.allocate:1 io.netty.buffer.PoolArena.allocate:1 io.netty.channel.nio.NioEventLoop.run:1
            netty             | libjvm.so | D io.netty.buffer.PoolArena.allocate:1 com.acme.Shop.serve:1 io.grpc.internal.ServerCallImpl.halfClosed:1
            lz4-streams       | liblz4-java.so | net.jpountz.xxhash.XXHashJNI.XXH32_init net.jpountz.lz4.LZ4BlockOutputStream.<init>:1 com.acme.Shop.serve:1
            library           | libavutil.so   | org.bytedeco.ffmpeg.global.avutil.av_frame_alloc com.acme.Shop.serve:1
            library           | libacme.so     | com.sun.jna.Native.invokePointer com.acme.Shop.serve:1
            """)
    void anEntryHasOnlyWhatItsApiHolds(String entry, String owner, String stack) {
        String whole = stack.replaceFirst(
                        "^D ", "U java.nio.DirectByteBuffer.<init>:1 java.nio.ByteBuffer.allocateDirect:1 ")
                .replaceFirst(
                        "^U ", "jdk.internal.misc.Unsafe.allocateMemory0 jdk.internal.misc.Unsafe.allocateMemory:1 ");
        Entry found = identify(
                owner, Stream.of(whole.split(" ")).map(CatalogueTest::frame).toList());
        assertThat(found.id()).isEqualTo(entry);
        if (entry.endsWith("library")) {
            assertThat(found.advice(Verdict.LEAK, setting(17, "", Map.of())))
                    .isNotEmpty()
                    .noneMatch(line -> line.startsWith("Fix:"));
        }
    }

    @Test
    void theIndexOfAnOpenFileIsNotTheBlockCache() {
        List<Frame> frames = Stream.of(
                        "DecompressBlockData",
                        "BlockFetcher::ReadBlockContents",
                        "BlockBasedTable::CreateIndexReader",
                        "BlockBasedTable::PrefetchIndexAndFilterBlocks",
                        "BlockBasedTable::Open")
                .map(name -> frame("rocksdb::" + name + " (librocksdbjni.so)"))
                .toList();
        assertThat(identify("librocksdbjni.so", frames).id()).isEqualTo("rocksdb-indexes");
    }

    @Test
    void aCopyForNativeCodeIsNotTheJvmsOwn() {
        List<Frame> frames = Stream.of(
                        "os::malloc (libjvm.so)",
                        "jni_GetByteArrayElements (libjvm.so)",
                        "Java_com_acme_Codec_pack (libcodec.so)",
                        "com.acme.Codec.pack",
                        "com.acme.Shop.serve:41")
                .map(CatalogueTest::frame)
                .toList();
        assertThat(identify("libjvm.so", frames).id()).isEqualTo("jni-copies");
    }

    @Test
    void openJ9GetsNoFlagOfHotSpot() {
        Entry classes = Catalogue.ofCategory("JRE / VM / Classes").orElseThrow();
        assertThat(classes.advice(Verdict.SUSPECT, setting(0, "", Map.of())))
                .isNotEmpty()
                .noneMatch(line -> line.contains("-XX:"));
    }

    @Test
    void threadsFilesClassesAndLoadersAreKnownByTheirNames() {
        assertThat(Catalogue.ofThreads("HttpClient-*-Se*")).contains(byId("http-client"));
        assertThat(Catalogue.ofThreads("HttpClient@*-*")).isEmpty();
        assertThat(Catalogue.ofFiles("/data/index/_*a.cfs", false)).isEqualTo(byId("lucene"));
        assertThat(Catalogue.ofFiles("/data/_old/letter-*.doc", true)).isEqualTo(RuntimeEntries.DELETED_FILES);
        assertThat(Catalogue.ofClass("sun.font.TrueTypeGlyphMapper")).contains(byId("fonts"));
        assertThat(Catalogue.ofClass("io.grpc.netty.shaded.io.netty.buffer.LongLongHashMap"))
                .contains(byId("grpc"));
        assertThat(Catalogue.ofClass("io.netty.buffer.LongLongHashMap")).contains(byId("netty"));
        assertThat(Catalogue.ofClass("com.acme.Tile")).isEmpty();
        assertThat(Catalogue.ofLoaders("groovy.lang.GroovyClassLoader$InnerLoader"))
                .isEqualTo(byId("groovy"));
        assertThat(Catalogue.ofLoaders("java.net.URLClassLoader")).isEqualTo(RuntimeEntries.CLASSES);
    }

    @ParameterizedTest
    @CsvSource({
        "http-client, 17, app.jar, close each HttpClient, false",
        "http-client, 21, app.jar, close each HttpClient, true",
        "ffm, 17, app.jar, ofConfined, false",
        "ffm, 0, app.jar, ofConfined, true",
        "jna-memory, 17, jna-5.9.0.jar, move to JNA 5.12, true",
        "jna-memory, 17, jna-5.12.0.jar, move to JNA 5.12, false",
        "jna-memory, 17, jna-platform-5.9.0.jar, move to JNA 5.12, false",
        "lz4, 17, lz4-java-1.6.0.jar, close each, false",
        "lz4, 17, lz4-java-1.16.0.jar, close each, true"
    })
    void aRemedyFitsTheJdkAndTheLibrarysVersion(String entry, int jdk, String jar, String words, boolean given) {
        assertThat(byId(entry)
                        .advice(Verdict.LEAK, setting(jdk, jar, Map.of()))
                        .toString()
                        .contains(words))
                .isEqualTo(given);
    }

    @Test
    void theWorkersOfOneHttpClientAreNoReasonToShareIt() {
        Map<String, Long> threads = Map.of("HttpClient-*-SelectorManager", 1L, "HttpClient-*-Worker-*", 900L);
        assertThat(byId("http-client").advice(Verdict.LEAK, setting(21, "", threads)))
                .isEmpty();
    }
}
