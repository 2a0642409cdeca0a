package dev.tidemark.tests;

import static dev.tidemark.harness.Kernel.MIB;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;

import dev.tidemark.harness.Child;
import dev.tidemark.harness.Jdk;
import dev.tidemark.harness.Kernel;
import dev.tidemark.harness.Look;
import dev.tidemark.harness.Run;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Faults that people really have, each after its repaired twin in the same JVM. More of them are saved evidence, in the module cli. */
class FaultsTest {
    @TempDir
    Path folder;

    @BeforeAll
    static void access() {
        Tools.requireMemoryAccess();
    }

    /** A busy machine can take longer than the usual budget. */
    private static Look walked(Child child, Object... options) {
        return Look.at(
                child,
                Stream.concat(Stream.of("--budget", "60s"), Stream.of(options)).toArray());
    }

    /** Runs the twin and expects nothing, then the fault. */
    private Child planted(String step) {
        Child child = Child.withLibraries(Jdk.current(), "-Xmx512m", "-Xmn16m");
        try {
            child.step(step.replace("DIR", folder.toString()), "closed");
            assertThat(Look.at(child).verdicts()).as("the repaired twin").doesNotContain("leak", "suspect", "cache");
            child.step(step.replace("DIR", folder.toString()), "kept");
            return child;
        } catch (AssertionError failure) {
            child.close();
            throw failure;
        }
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "deflaters 600            | 600 zlib deflate streams  | GZIPOutputStream",
                "directories DIR 900      | 900 open directory streams| UnixSecureDirectoryStream",
                "rocksdb-batches 2000     | 2,000 WriteBatch          | WriteBatch",
            })
    void unclosedNativeObjectsAreSuspectAndTheirHolderIsNamed(String step, String said, String type) {
        try (Child child = planted(step)) {
            Look look = walked(child);
            assertThat(look.verdicts()).containsExactly("suspect");
            Look finding = look.finding("suspect");
            assertThat(finding.text("/summary")).contains(said, "held by Subject.KEPT");
            assertThat(finding.text("/path/0")).isEqualTo("dev.tidemark.subjects.Subject.KEPT");
            assertThat(finding.json().get("evidence").toString()).contains(type);
            assertThat(finding.text("/advice/0")).startsWith("Fix: close");
            assertThat(look.number("/heap/live")).isBetween(1L, look.number("/heap/max"));
        }
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "executors 600         | pool-*-thread-*      | 600 threads",
                "loaders 2500          | metaspace            | Loaders$RequestLoader",
                "map-deleted DIR 2000  | segment-*.idx        | vm.max_map_count"
            })
    void whatTheRuntimeKeepsIsSuspectAndALeakOnceItGrows(String step, String subject, String evidence) {
        try (Child child = planted(step)) {
            Path snapshot = folder.resolve("before.json");
            for (Look look : List.of(Look.at(child, "--no-read-memory"), Look.at(child, "--save", snapshot))) {
                // Without its memory, only the start of a thread's name is known.
                assertThat(look.finding("suspect").text("/subject")).contains(subject.replaceFirst("-\\*$", ""));
                assertThat(look.finding("suspect").toString()).contains(evidence);
            }
            assertThat(Look.at(child, "--since", snapshot).verdicts())
                    .as("nothing grew")
                    .doesNotContain("leak");
            child.step(step.replace("DIR", folder.toString()), "kept");
            Look leak = walked(child, "--since", snapshot).finding("leak");
            assertThat(leak.text("/subject")).endsWith(subject);
            assertThat(leak.text("/summary")).contains(" by Subject.KEPT");
        }
    }

    @OnJdks(
            value = {8, 25},
            full = {11, 21})
    void classLoadersAndFullThreadNamesNeedNoAttach(int version) {
        try (Child child = Child.start(Tools.jdk(version), "-Xmx128m")) {
            child.step("loaders", 2_500, "kept");
            child.step("thread", "kafka-coordinator-heartbeat-17");
            Look look = Look.at(child, "--no-attach");
            assertThat(look.row("thread-stacks").find("/children", "name", "kafka-coordinator-heartbeat-*"))
                    .isPresent();
            assertThat(look.finding("suspect").text("/summary"))
                    .contains("2,500 class loaders", "Loaders$RequestLoader");
        }
    }

    @Test
    void nettysPoolIsACacheUntilItGrows() {
        try (Child child = planted("netty 4000")) {
            Path snapshot = folder.resolve("before.json");
            Look look = Look.at(child, "--save", snapshot);
            assertThat(look.verdicts()).containsExactly("cache");
            assertThat(look.finding("cache").text("/summary")).contains("Netty", "pool");
            child.step("netty 4000 closed");
            assertThat(Look.at(child, "--since", snapshot).verdicts()).containsExactly("cache");
            child.step("netty 4000 kept");
            assertThat(Look.at(child, "--since", snapshot).finding("leak").text("/subject"))
                    .contains("Netty");
        }
    }

    @ParameterizedTest
    @CsvSource({"direct 150 dropped, direct buffers, -XX:+DisableExplicitGC"})
    void whatACollectionFreesIsAwaitingGc(String step, String subject, String advice) {
        try (Child child = Child.start(Jdk.current(), "-Xms600m", "-Xmx600m", "-Xmn400m", "-XX:+DisableExplicitGC")) {
            child.step(step);
            Look look = walked(child);
            assertThat(look.verdicts()).containsExactly("awaiting-gc");
            assertThat(look.finding("awaiting-gc").text("/subject")).contains(subject);
            assertThat(look.finding("awaiting-gc").json().get("advice").toString())
                    .contains(advice);
        }
    }

    @Test
    void classLoadersAreCountedIfTheNewestIsInAMappingThatCameDuringTheLook() {
        try (Child child = Child.start(Child.command(Jdk.current(), "-Xmx128m"), Map.of("MALLOC_ARENA_MAX", "200"))) {
            child.step("loaders", 2_500, "kept");
            child.step("when-read loaders 1 kept");
            assertThat(Look.at(child).finding("suspect").text("/summary")).containsPattern("2,50[01] class loaders");
        }
    }

    @Test
    void classLoadersThatNothingReachesAreAwaitingGc() {
        try (Child child = Child.start(Jdk.current(), "-Xmx256m", "-XX:MetaspaceSize=1g", "-XX:+UseSerialGC")) {
            child.step("loaders", 2_500, "dropped");
            assertThat(walked(child).verdicts()).containsExactly("awaiting-gc");
        }
    }

    @Test
    void niosBufferPerThreadIsACache() {
        try (Child child = Child.start(Jdk.current(), "-Xmx256m");
                Child twin = Child.start(Jdk.current(), "-Xmx256m", "-Djdk.nio.maxCachedBufferSize=262144")) {
            child.step("nio", folder.resolve("a"), 20, 8);
            twin.step("nio", folder.resolve("b"), 20, 8);
            Look look = Look.at(child);
            assertThat(look.verdicts()).containsExactly("cache");
            assertThat(look.finding("cache").toString())
                    .contains("20 threads times 8.0 MiB", "jdk.nio.maxCachedBufferSize");
            assertThat(Look.at(twin).verdicts()).doesNotContain("cache", "suspect");
        }
    }

    @Test
    void blocksOfManySizesAreSuspectAndGrowthShowsInTheirRow() {
        try (Child child = Child.start(Jdk.current(), "-Xmx64m")) {
            Path snapshot = folder.resolve("before.json");
            Look.at(child, "--save", snapshot);
            child.step("malloc-varied", 200);
            Run run = Run.tidemark("memory", child.pid(), "--since", snapshot, "--fail-on", "leak");
            assertThat(run.status()).isEqualTo(3);
            assertThat(run.out()).contains("LEAK", "many sizes").containsPattern("malloc, in use +\\+(19|20)\\d\n");
            Look look = Look.at(child, "--since", snapshot);
            assertThat(look.text("/growth/ledger/0/kind")).isEqualTo("malloc-in-use");
            assertThat(look.number("/growth/ledger/0/resident")).isCloseTo(200 * MIB, withinPercentage(5));
        }
    }

    @Rows(
            value = {"17,-XX:+UseZGC,direct 150", "25,-XX:+UseG1GC,direct-varied 200"},
            full = {"17,-XX:+UseShenandoahGC,deflaters 600"})
    void aPauseShowsGarbageUnderEveryCollectorAndForAnySizes(int version, String collector, String step) {
        try (Child child = Child.start(Tools.jdk(version), "-Xms2g", "-Xmx2g", collector)) {
            child.step(step, "dropped");
            assertThat(walked(child, "--classes").verdicts()).containsExactly("awaiting-gc");
        }
    }

    @Test
    void deepStacksAreNotBlamedOnThePoolBesideThemAndTheirGrowthIsSeen() {
        try (Child child = Child.start(Jdk.current(), "-Xmx64m")) {
            Path snapshot = folder.resolve("before.json");
            child.step("executors", 200, "kept");
            child.step("stacks", 20, 6_000);
            assertThat(Look.at(child, "--no-read-memory").list("/findings"))
                    .singleElement()
                    .asString()
                    .contains("20 threads with deep stacks")
                    .doesNotContain("pool-");
            Look.at(child, "--save", snapshot);
            child.step("stacks", 10, 6_000);
            assertThat(Look.at(child, "--since", snapshot).finding("leak").text("/subject"))
                    .isEqualTo("deep-*");
        }
    }

    @Test
    void zgcCountedThreeTimesIsNoFinding() {
        try (Child child = Child.start(Tools.jdk(17), "-Xmx400m", "-XX:+UseZGC")) {
            for (int i = 0; i < 3; i++) {
                child.step("garbage", 1_000);
                child.step("gc");
            }
            child.step("gc");
            Look look = Look.at(child);
            assertThat(look.number("/rss")).isGreaterThan(look.number("/pss") + 50 * MIB);
            assertThat(look.number("/pss"))
                    .isCloseTo(Kernel.kilobytes(child.pid(), "smaps_rollup", "Pss:"), withinPercentage(10));
            assertThat(look.verdicts()).isEmpty();
            assertThat(look.notes()).contains("PSS", "true figure");
        }
    }
}
