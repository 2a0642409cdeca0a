package dev.tidemark.tests;

import static dev.tidemark.harness.Kernel.MIB;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;

import dev.tidemark.harness.Child;
import dev.tidemark.harness.Jdk;
import dev.tidemark.harness.Look;
import dev.tidemark.harness.Run;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The parts of the JVM's own malloc, read without NMT, against NMT. */
class JvmMallocTest {
    private static final String NMT = "-XX:NativeMemoryTracking=summary";

    @BeforeAll
    static void access() {
        Tools.requireMemoryAccess();
    }

    /** NMT is asked through jcmd, and in a twin, since it changes the sizes of blocks. */
    private static void assertAgreesWithNmt(Jdk jdk, String step, String part, String categories, String... flags) {
        long grown;
        try (Child twin =
                Child.start(jdk, Stream.concat(Stream.of(flags), Stream.of(NMT)).toArray(String[]::new))) {
            // The tables of names are there from the start, and count in full.
            long before =
                    committed(jdk, twin, categories) - (part.equals("symbols") ? committed(jdk, twin, "Symbol") : 0);
            twin.step(step);
            grown = committed(jdk, twin, categories) - before;
        }
        assertThat(grown).isGreaterThan(20 * MIB);
        try (Child child = Child.start(jdk, flags)) {
            child.step(step);
            Look look = LedgerTest.balanced(child);
            assertThat(look.find("/malloc/parts", "id", part)
                            .orElseThrow(() -> new AssertionError(look))
                            .number("/allocated"))
                    .isCloseTo(grown, withinPercentage(15));
        }
    }

    /** JDK 11 counts its blocks of references as the collector's. */
    private static String withStorage(String category, int version) {
        return version == 11 ? category + "|GC" : category;
    }

    private static long committed(Jdk jdk, Child child, String categories) {
        String summary = Run.of(List.of(jdk.tool("jcmd").toString(), child.pid() + "", "VM.native_memory"), Map.of())
                .succeeded()
                .out();
        return Pattern.compile("- +(?:" + categories + ") \\(reserved=\\d+KB, committed=(\\d+)KB")
                .matcher(summary)
                .results()
                .mapToLong(match -> 1024 * Long.parseLong(match.group(1)))
                .sum();
    }

    @OnJdks(
            value = 25,
            full = {8, 11, 17, 21})
    void monitors(int version) {
        assertAgreesWithNmt(
                Tools.jdk(version),
                "monitors 400000",
                "monitors",
                "Object Monitors|Synchronizer|Internal",
                "-Xmx512m",
                "-Xmn256m",
                "-XX:+IgnoreUnrecognizedVMOptions",
                "-XX:+UnlockDiagnosticVMOptions",
                "-XX:+UnlockExperimentalVMOptions",
                "-XX:MonitorUsedDeflationThreshold=0",
                "-XX:GuaranteedSafepointInterval=0",
                "-Xint");
    }

    @OnJdks(
            value = 25,
            full = {8, 11, 17, 21})
    void internedStrings(int version) {
        assertAgreesWithNmt(
                Tools.jdk(version),
                "interned 1500000",
                "symbols",
                withStorage("Symbol", version),
                "-Xms512m",
                "-Xmx512m",
                "-XX:+UseSerialGC",
                "-XX:+IgnoreUnrecognizedVMOptions",
                // A table that is too small is enlarged in the background, in each twin at its own time.
                "-XX:StringTableSize=1000003");
    }

    @OnJdks(
            value = 17,
            full = {8, 11, 21, 25})
    void jniReferences(int version) {
        assertAgreesWithNmt(
                Tools.jdk(version),
                "jni-references 4000000",
                "jni-references",
                withStorage("Internal", version),
                "-Xmx64m");
    }

    @OnJdks(
            value = 25,
            full = {8, 11, 17, 21})
    void localReferencesOfNativeCodeThatWaitsInJavaAreCountedAndKeepTheirObjects(int version) {
        try (Child child = Child.start(Tools.jdk(version), "-Xmx128m")) {
            long before = child.step("mallinfo");
            child.step("jni-locals", 5_000_000);
            long taken = child.step("mallinfo") - before;
            assertThat(Look.at(child).finding("suspect").toString()).contains("JNI references", "DeleteLocalRef");
            assertThat(Look.at(child)
                            .find("/malloc/parts", "id", "jni-references")
                            .orElseThrow()
                            .number("/allocated"))
                    .isCloseTo(taken, withinPercentage(15));
            assertThat(HoldersTest.sum(Look.by("holders", child.pid()), "reachable", "JNI local references", "heap"))
                    .isCloseTo(20 * MIB, withinPercentage(5));
        }
    }

    @OnJdks(
            value = 8,
            full = {11, 17, 21, 25})
    void threadsThatEndedWithoutDetachingAreNamed(int version) {
        try (Child child = Child.start(Tools.jdk(version), "-Xmx64m")) {
            child.step("attached-threads", 1_000, "detached");
            assertThat(Look.at(child).verdicts()).isEmpty();
            long before = child.step("mallinfo");
            child.step("attached-threads", 10_000);
            long taken = child.step("mallinfo") - before;
            Look look = Look.at(child);
            assertThat(look.verdicts()).as("%s", look.json().get("findings")).containsExactly("suspect");
            assertThat(look.find("/malloc/parts", "id", "ended-threads")
                            .orElseThrow()
                            .number("/allocated"))
                    .isCloseTo(taken, withinPercentage(25));
            assertThat(look.finding("suspect").toString())
                    .contains("attached threads that have ended", "DetachCurrentThread");
            assertThat(Look.by("holders", child.pid()).verdicts()).containsExactly("suspect");
            child.kill();
        }
    }

    @Test
    @OnlyInFullMatrix
    void internedStringsThatAreGarbageOnlyWaitForACollection() {
        try (Child child = Child.start(
                Jdk.current(), "-Xms600m", "-Xmx600m", "-Xmn560m", "-XX:+UseSerialGC", "-XX:StringTableSize=4194304")) {
            child.step("times 20 300 interned 12000 dropped");
            Look look = Look.by("leaks", child.pid(), "--for", "4s");
            assertThat(look.verdicts()).as("%s", look.json().get("findings")).containsExactly("awaiting-gc");
            assertThat(look.finding("awaiting-gc").toString())
                    .contains("JvmSteps.intern:", "do not call String.intern");
        }
    }

    /** Only JDK 8 keeps a set for every region at all times. It counts their bitmaps as Internal. */
    @Test
    @OnlyInFullMatrix
    void theCollectorsSets() {
        assertAgreesWithNmt(
                Tools.jdk(8),
                "cross-references 4500000",
                "collector-sets",
                "GC|Internal",
                "-Xms500m",
                "-Xmx500m",
                "-XX:+UseG1GC");
    }

    @Test
    void directBuffersAreTheApplicationsAndHaveATotal() {
        try (Child child = Child.start(Jdk.current(), "-Xmx256m")) {
            child.step("direct", 100, "kept");
            Look look = LedgerTest.balanced(child, "--no-attach");
            assertThat(look.number("/direct/used")).isCloseTo(100 * MIB, withinPercentage(1));
            assertThat(look.row("malloc-in-use").list("/children").get(0).text("/name"))
                    .isEqualTo("direct buffers");
            assertThat(look.number("/noOwner/bytes")).isLessThan(30 * MIB);
            child.step("malloc", 1_000, 100_000);
            assertThat(Look.at(child).number("/noOwner/bytes") - look.number("/noOwner/bytes"))
                    .isCloseTo(100_000_000L, withinPercentage(10));
        }
    }

    @Test
    @OnlyInFullMatrix
    void aHugeCompilationIsNamedByItsMethodAndTheAdvisedFlagPreventsIt(@TempDir Path folder) {
        String[] flags = {"-Xmx64m", "-XX:-DontCompileHugeMethods", "-Xbatch"};
        String remedy = "-XX:CompileCommand=exclude,Rules::score";
        // The JVM frees the compiler's memory within five seconds, and glibc must not give it back before the look.
        try (Child child = Child.start(
                Child.command(Tools.jdk(25), flags), Map.of("MALLOC_TRIM_THRESHOLD_", String.valueOf(1024 * MIB)))) {
            child.step("huge-method", folder);
            child.step("score", 20_000);
            Look first = Look.at(child);
            // A look is no snapshot. One that the JVM's freeing falls into sees only a part in each row.
            boolean undisturbed = child.step("mallinfo") >= 48 * MIB;
            Tools.await("the compiler's memory is freed", () -> child.step("mallinfo") < 16 * MIB);
            Look freed = Look.at(child);
            assertThat(undisturbed ? List.of(first, freed) : List.of(freed))
                    .allSatisfy(look -> assertThat(look.json().get("findings").toString())
                            .contains("compiler", "Rules.score", remedy));
            assertThat(List.of(first, freed))
                    .allSatisfy(look -> assertThat(look.verdicts()).doesNotContain("leak"));
        }
        try (Child child = Child.start(Tools.jdk(25), flags[0], flags[1], flags[2], remedy)) {
            child.step("huge-method", folder);
            child.step("score", 20_000);
            assertThat(Look.at(child).verdicts()).isEmpty();
        }
    }
}
