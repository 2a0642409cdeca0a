package dev.tidemark.tests;

import static dev.tidemark.harness.Kernel.GIB;
import static dev.tidemark.harness.Kernel.MIB;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;

import dev.tidemark.harness.Child;
import dev.tidemark.harness.Jdk;
import dev.tidemark.harness.Kernel;
import dev.tidemark.harness.Look;
import dev.tidemark.harness.Run;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;

/** {@code leaks} on faults that people really have, and on their repaired twins. */
class LeaksTest {
    private static final String SUBJECTS = "dev.tidemark.subjects.";

    @TempDir
    Path folder;

    private static Look watch(Child child, Object... options) {
        return Look.by(Stream.concat(Stream.of("leaks", child.pid(), "--for", "3s"), Stream.of(options))
                .toArray());
    }

    /** Runs the step once first, so that loading its classes and libraries is over. */
    private static Look repeat(Child child, int millis, String step, Object... options) {
        child.step(step);
        child.step("every", millis, step);
        return watch(child, options);
    }

    /** The words of the only leak, without its stack. */
    private static String leak(Look look) {
        assertThat(look.verdicts()).as("%s", look.json().get("findings")).containsOnlyOnce("leak");
        return words(look.finding("leak"));
    }

    private static String words(Look finding) {
        return finding.text("/subject") + " " + finding.text("/summary")
                + finding.json().get("evidence") + finding.json().get("advice");
    }

    @ParameterizedTest
    @MethodSource("dev.tidemark.tests.Tools#someJdks")
    void deflatersThatAreKept(int version) {
        try (Child child = Child.start(Tools.jdk(version))) {
            Look look = repeat(child, 20, "deflaters 1 kept", "--gc");
            assertThat(leak(look))
                    .contains(
                            "zlib",
                            "java.util.zip.Deflater.init",
                            SUBJECTS + "StreamSteps.deflaters:",
                            "outlived a full collection");
            assertThat(look.finding("leak").json().get("frames").toString())
                    .contains("Java_java_util_zip_Deflater_init");
            assertThat(look.number("/allocatedEarlier")).isPositive();
            assertThat(look.number("/smallestRate")).isBetween(MIB / 4, MIB / 2);
            assertThat(child.otherOutput().lines()).allMatch(line -> line.isEmpty() || line.startsWith("WARNING: "));
        }
    }

    @Test
    void deflatersThatAreDroppedOnlyAwaitACollection() {
        try (Child child = Child.start(Tools.jdk(8), "-Xmn1g", "-Xmx2g")) {
            Look look = repeat(child, 20, "deflaters 1 dropped", "--gc");
            assertThat(look.verdicts()).doesNotContain("leak", "suspect");
            assertThat(words(look.finding("awaiting-gc"))).contains("zlib", "collection", "StreamSteps.deflaters");
        }
    }

    /** To the tracker this looks like a cache that replaces its old blocks, except that they all go at once. */
    @Test
    void olderGarbageThatTheJvmCollectsDuringAWatchIsNamed() throws InterruptedException {
        try (Child child = Child.start(Jdk.current(), "-Xms300m", "-Xmx300m", "-Xmn200m", "-XX:+UseSerialGC")) {
            child.step("deflaters 200 dropped");
            child.step("every 100 deflaters 1 dropped");
            CompletableFuture<Look> watch = CompletableFuture.supplyAsync(
                    () -> Look.by("leaks", child.pid(), "--for", "4s"), task -> new Thread(task).start());
            Tools.await(
                    "the tracker runs", () -> Kernel.threadNames(child.pid()).contains("tidemark-clock"));
            // The verdict has to be the same wherever in the watch this puts the collection.
            Thread.sleep(1_500);
            child.step("gc");
            assertThat(watch.join().verdicts()).contains("awaiting-gc").doesNotContain("leak", "suspect");
            assertThat(words(watch.join().finding("awaiting-gc"))).contains("zlib deflate streams", "close every");
        }
    }

    @Test
    void aLeakFromTheLineOfSomeGarbageIsNotCleared() {
        try (Child child = Child.start(Jdk.current(), "-Xms300m", "-Xmx300m", "-Xmn200m", "-XX:+UseSerialGC")) {
            child.step("every 10 deflaters 1 dropped");
            child.step("every 60 deflaters 1 kept");
            // The holder has to gain 4 MiB between two walks, which a busy machine brings closer together.
            Look look = Look.by("leaks", child.pid(), "--for", "6s");
            assertThat(look.json().get("findings").toString()).containsPattern("\"(leak|suspect)\".*Subject.KEPT");
        }
    }

    @Test
    void aCollectionIsFullEvenWhereSystemGcIsConcurrent() throws IOException {
        Path log = folder.resolve("gc.log");
        try (Child child = Child.start(
                Jdk.current(), "-XX:+UseG1GC", "-XX:+ExplicitGCInvokesConcurrent", "-Xlog:gc:file=" + log)) {
            Look.by("leaks", child.pid(), "--for", "2s", "--gc");
        }
        assertThat(Files.readString(log)).contains("Pause Full").doesNotContain("Concurrent Start");
    }

    @ParameterizedTest
    @CsvSource({
        "zstd 1 kept, libzstd-jni-1.5.7.so, LibrarySubject.zstd",
        "sqlite 1 kept, sqlite-3.50.3.0-libsqlitejdbc.so, LibrarySubject.sqlite"
    })
    void realLibraries(String step, String owner, String caller) {
        try (Child child = Child.withLibraries(Jdk.current())) {
            Look look = repeat(child, 20, step, "--gc");
            assertThat(leak(look)).contains(caller).doesNotContain("libstdc++");
            assertThat(look.finding("leak").text("/subject")).isEqualTo(owner);
            assertThat(look.json().get("sites").toString()).doesNotContain("\"_Z");
        }
    }

    @Test
    void aBlockCacheThatFillsIsNoLeak() {
        try (Child child = Child.withLibraries(Jdk.current())) {
            Look look = repeat(child, 20, "rocksdb-read " + folder + " 20");
            assertThat(look.verdicts()).as("%s", look.json().get("findings")).doesNotContain("leak");
            assertThat(words(look.finding("cache"))).contains("RocksDB's block cache", "Steady growth", "LRUCache");
        }
    }

    @Test
    void directBuffersThatWaitForACollection() {
        try (Child child =
                Child.start(Jdk.current(), "-XX:+DisableExplicitGC", "-Xmn256m", "-XX:MaxDirectMemorySize=2g")) {
            Look look = repeat(child, 30, "direct 1 dropped", "--gc");
            assertThat(look.verdicts()).doesNotContain("leak", "suspect");
            assertThat(words(look.finding("awaiting-gc")))
                    .contains("java.nio.ByteBuffer.allocateDirect", "JavaSteps.direct", "DisableExplicitGC");
            assertThat(look.number("/direct/max")).isEqualTo(2 * GIB);
        }
    }

    @Test
    void theBufferThatNioKeepsForEachThread() {
        try (Child child = Child.start(Tools.jdk(25), Tools.tracking(folder.resolve("state")))) {
            child.step("nio", folder.resolve("out"), 12, 8);
            Look look = watch(child);
            assertThat(look.verdicts()).containsExactly("cache");
            assertThat(words(look.finding("cache")))
                    .contains("12 threads times 8.0 MiB", "jdk.nio.maxCachedBufferSize");
        }
    }

    @Test
    void freedMemoryAndATightLimitAreNoLeak() throws IOException {
        Map<String, String> limited = limit(400 * MIB, 300 * MIB);
        try (Child child = Child.start(Jdk.current(), "-Xmx380m")) {
            child.step("freed", 40_000, 5_000, 100);
            child.step("every", 10, "garbage", 4);
            Look look = Look.of(Run.tidemark(limited, "leaks", child.pid(), "--for", "3s", "--json", "--force"));
            assertThat(look.verdicts()).containsExactly("sizing", "retained");
        }
    }

    private Map<String, String> limit(long limit, long usage) throws IOException {
        Files.writeString(folder.resolve("memory.max"), limit + "\n");
        Files.writeString(folder.resolve("memory.current"), usage + "\n");
        Files.writeString(folder.resolve("memory.stat"), "anon 0\n");
        return Map.of("TIDEMARK_CGROUP", folder.toString());
    }

    @Test
    void aLeakUnderALimitGivesTheTimeLeftAndFailsTheBuild() throws IOException {
        Map<String, String> limited = limit(4 * GIB, GIB);
        try (Child child = Child.start(Jdk.current(), "-Xmx64m")) {
            child.step("every", 20, "hold", 10, 40_000);
            Run run = Run.tidemark(limited, "leaks", child.pid(), "--for", "3s", "--json", "--fail-on", "leak");
            assertThat(run.status()).isEqualTo(3);
            Look look = Look.of(new Run(0, run.out(), run.err(), run.time()));
            long rate = look.finding("leak").number("/bytes") / 3;
            assertThat(look.number("/secondsToLimit")).isCloseTo(3 * GIB / rate, withinPercentage(15));
            assertThat(run.err()).contains("Watching pid");

            // What is never written to brings the limit no nearer.
            child.step("every", 20, "malloc-untouched", 1, 4 * MIB);
            Look untouched = Look.of(Run.tidemark(limited, "leaks", child.pid(), "--for", "2s", "--json"));
            assertThat(untouched.finding("leak").number("/bytes")).isGreaterThan(2 * 5 * rate);
            assertThat(untouched.number("/secondsToLimit")).isCloseTo(3 * GIB / rate, withinPercentage(30));
        }
    }

    @Rows(
            value = {
                "executors 1 kept, pool-*-thread-*, resident stack, shut each one down",
                "descriptors 2 kept, file descriptors, /dev/null, ulimit -n",
                "unhooked 1, past the hooks, raw system calls, libplanted.so",
                "malloc-by-name 120000, blocks of 120, It is lost, jvm-options"
            },
            full = {
                "loaders 20 kept, metaspace, Loaders$RequestLoader, unloaded",
                "map-deleted FOLDER 4 kept, segment-*.idx, deleted files, vm.max_map_count"
            })
    void growthOutsideMalloc(String step, String subject, String evidence, String more) {
        Tools.requireMemoryAccess();
        try (Child child = Child.start(Jdk.current())) {
            Look look = repeat(child, 20, step.replace("FOLDER", folder.toString()), "--gc");
            assertThat(leak(look)).contains(evidence, more);
            assertThat(look.finding("leak").text("/subject")).contains(subject);
        }
    }

    @Test
    void theRepairedTwinsGiveNoFinding() {
        List<String> twins = List.of(
                "deflaters 1 closed",
                "jar-streams " + folder + " 2 closed",
                "zstd 1 closed",
                "rocksdb-statistics 2 closed",
                "sqlite 1 closed",
                "netty 10 closed",
                "executors 1 closed",
                "descriptors 2 closed",
                // A reading that catches a spike of 2 MiB or more can rightly leave a doubt.
                "spike 40 40000");
        try (Child child = Child.withLibraries(Jdk.current(), "-Xmx48m")) {
            twins.forEach(child::step);
            twins.forEach(step -> child.step("every", 20, step));
            assertThat(watch(child).verdicts()).isEmpty();
            assertThat(Run.tidemark("leaks", child.pid(), "--for", "3s", "--fail-on", "leak,suspect")
                            .succeeded()
                            .out())
                    .contains(
                            "No leak seen.",
                            "Judged: what is in the Java heap",
                            "before the tracker came",
                            "is slower than");
        }
    }

    @Test
    void aFullCacheThatReplacesOldBlocksDoesNotGrow() {
        try (Child child = Child.start(Jdk.current())) {
            child.step("hold", 3_000, 10_000);
            Look look = repeat(child, 20, "replace 10");
            assertThat(look.owner("libplanted.so").number("/live")).isGreaterThan(5 * MIB);
            assertThat(look.verdicts()).isEmpty();
        }
    }

    @Test
    void aRareLeakOnABusyPathIsALeakOfItsOwnerWithOrWithoutAStack() {
        Path state = folder.resolve("state");
        try (Child child = Child.start(Jdk.current(), "-Xint", Tools.tracking(state))) {
            Look look = repeat(child, 5, "rarely 20000 30000");
            assertThat(leak(look)).contains("libplanted.so");
            assertThat(look.finding("leak").number("/bytes"))
                    .isCloseTo(look.number("/end/native") - look.number("/start/native"), withinPercentage(25));
        }
    }

    @Test
    void tooShortAWatchSaysSo() {
        try (Child child = Child.start(Jdk.current())) {
            child.step("every", 20, "hold", 10, 40_000);
            assertThat(Run.tidemark("leaks", child.pid(), "--for", "200ms", "--fail-on", "leak")
                            .succeeded()
                            .out())
                    .contains("Too little to go on")
                    .doesNotContain("No leak seen");
        }
    }
}
