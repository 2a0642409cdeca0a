package dev.tidemark.tests;

import static dev.tidemark.internal.base.Sizes.MIB;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;

import dev.tidemark.harness.Child;
import dev.tidemark.harness.Histogram;
import dev.tidemark.harness.Jdk;
import dev.tidemark.harness.Look;
import dev.tidemark.harness.Run;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/** The verdicts on the Java heap of a running JVM, which makes much garbage all the while. */
class HeapTest {
    static final String VISITS = "dev.tidemark.subjects.Services.visits";
    static final String REMEMBER = "dev.tidemark.subjects.Services.remember:";

    @TempDir
    Path folder;

    static Stream<Arguments> collectors() {
        Stream<Arguments> usual = Stream.of(Arguments.of(25, "Z"));
        return !Tools.fullMatrix()
                ? usual
                : Stream.concat(
                        usual,
                        Stream.of(
                                Arguments.of(8, "Parallel"),
                                Arguments.of(11, "Serial"),
                                Arguments.of(17, "Z"),
                                Arguments.of(21, "Shenandoah"),
                                Arguments.of(25, "G1")));
    }

    @ParameterizedTest
    @MethodSource("collectors")
    void aLeakAmongGarbageGetsItsHolderItsLineAndTheTimeLeft(int version, String collector) {
        try (Child child = Child.start(Tools.jdk(version), "-Xmx1g", "-XX:+Use" + collector + "GC")) {
            child.step("serve leak 1000 20");
            Look look = Look.by("leaks", child.pid(), "--for", "10s");
            assertThat(look.verdicts()).as("%s", look).containsExactly("leak");
            Look leak = look.finding("leak");
            assertThat(leak.text("/path/0")).isEqualTo(VISITS);
            assertThat(leak.has("/line") && leak.text("/line").startsWith(REMEMBER))
                    .as("%s", leak)
                    .isEqualTo(version >= 11);
            assertThat(look.number("/heap/secondsToFull")).isBetween(600L, 1_400L);
            assertThat(look.json().get("notJudged").toString()).doesNotContain("heap");
        }
    }

    @Test
    void cachesAreNoLeaksAndSamplingCanBeSwitchedOff() {
        // With few collections and small caches, a busy machine still gets several walks done.
        try (Child child = Child.start(Tools.jdk(21), "-Xms1g", "-Xmx1g", "-Xmn800m", "-XX:+UseG1GC")) {
            child.step("visits window 30000");
            child.step("serve window 3000 20");
            child.step("serve lru 2000 0");
            child.step("serve soft 2000 0");
            Look look = Look.by("leaks", child.pid(), "--for", "7s", "--no-heap-samples");
            assertThat(look.verdicts()).as("%s", look).containsExactly("cache", "cache");
            assertThat(look.json().get("findings").toString())
                    .contains("Services.favourites", "has a cap", "Services.recent", "soft references");
            assertThat(look.text("/heapSampling")).isEqualTo("off");
        }
    }

    @OnJdks(value = 25, full = 21)
    void virtualThreadsAreCountedWhereTheyWaitAndTheRemedyEndsThem(int version) {
        try (Child child = Child.start(Tools.jdk(version), "-Xmx256m")) {
            // So many start that some have compiled frames.
            child.step("watchdogs 20000 fixed");
            child.step("watchdogs 20000");
            Tools.await(
                    "all wait",
                    () -> Look.by("holders", child.pid()).list("/virtualThreads").stream()
                            .anyMatch(group -> group.number("/count") == 20_000
                                    && group.text("/line").contains("Services.awaitTimeout:")));
            child.step("every 20 watchdogs 20");
            Look look = Look.by("leaks", child.pid(), "--for", "6s");
            assertThat(look.verdicts()).as("%s", look).containsExactly("leak");
            assertThat(look.finding("leak").text("/subject")).isEqualTo("virtual threads");
            assertThat(look.finding("leak").text("/line")).contains("Services.awaitTimeout:");
            assertThat(look.text("/heapSampling")).isEqualTo("spares-virtual-threads");
        }
    }

    @Test
    void oneLookTellsAFullHeapFromGarbage() {
        try (Child child = Child.start(Jdk.current(), "-Xmx128m", "-Xmn4m", "-XX:+UseSerialGC")) {
            child.step("heap", 112);
            Look full = Look.at(child);
            assertThat(full.verdicts()).containsExactly("suspect", "sizing");
            assertThat(full.number("/heap/live")).isCloseTo(Histogram.of(child).bytes(), withinPercentage(2));
            child.step("drop");
            Look garbage = Look.at(child);
            assertThat(garbage.verdicts()).containsExactly("awaiting-gc");
            assertThat(garbage.finding("awaiting-gc").number("/bytes")).isCloseTo(112 * MIB, withinPercentage(5));
        }
    }

    @Test
    void aLeakKeepsItsLineAfterAKill() {
        Path state = folder.resolve("state");
        try (Child child =
                Child.start(Tools.jdk(11), "-Xmx512m", "-Xmn16m", "-XX:+UseSerialGC", Tools.tracking(state))) {
            child.step("serve leak 10000 20");
            long end = System.nanoTime() + Duration.ofSeconds(8).toNanos();
            Tools.await("it has leaked for long enough", () -> System.nanoTime() > end);
            child.handle().destroyForcibly();
            child.status();
        }
        // It is only a leak if a collection of the whole heap happened to run.
        Look growth = Look.by("report", state).list("/findings").get(0);
        assertThat(growth.text("/verdict")).isIn("leak", "suspect");
        assertThat(growth.text("/line")).startsWith(REMEMBER);
    }

    @Test
    void runNamesTheHolderThatTheErrorUnwinds() {
        List<Object> line = new ArrayList<>(List.of("run", "--json", "--"));
        line.addAll(Child.command(Jdk.current(), "-Xmx64m"));
        line.add("exhaust");
        Run run = Run.tidemark(line.toArray());
        assertThat(run.status()).isEqualTo(1);
        Look report = Look.of(new Run(0, run.err().substring(run.err().indexOf("{\n")), "", run.time()));
        assertThat(report.finding("suspect").json().get("path").toString())
                .contains("a local variable in dev.tidemark.subjects.Services.exhaust");
        assertThat(report.finding("sizing").text("/rule")).isEqualTo("exhaustion");
    }

    @Test
    void sizeGivesFlagsThatStartAndRefusesAroundALeak() {
        List<String> flags = new ArrayList<>(List.of("-Xms600m", "-Xmx600m", "-XX:+UseSerialGC"));
        try (Child child = Child.start(Jdk.current(), flags.toArray(String[]::new))) {
            child.step("visits window 20000");
            child.step("direct 32 kept");
            Look size = Look.by("size", child.pid(), "--limit", "256Mi", "--for", "0s");
            assertThat(size.number("/heap/live")).isCloseTo(Histogram.of(child).bytes(), withinPercentage(5));
            assertThat(size.number("/heap/max") + size.number("/rest")).isBetween(230 * MIB, 250 * MIB);
            size.list("/flags").forEach(flag -> flags.add(flag.json().asText()));
            assertThat(flags).contains("-XX:MaxDirectMemorySize=36m");
            child.step("serve leak 5000 0");
            Look refused = Look.by("size", child.pid());
            assertThat(refused.list("/flags")).isEmpty();
            assertThat(refused.finding("leak").text("/subject")).isEqualTo(VISITS);
        }
        try (Child twin = Child.start(Jdk.current(), flags.toArray(String[]::new))) {
            twin.step("visits window 20000");
            twin.step("direct 32 kept");
            assertThat(twin.otherOutput()).isEmpty();
        }
    }

    @Test
    void sizeRefusesAroundANativeLeakUnderTheTrackerToo(@TempDir Path folder) {
        try (Child child = Child.start(Jdk.current(), "-Xmx64m", Tools.tracking(folder.resolve("state")))) {
            child.step("every 20 deflaters 1 kept");
            Look refused = Look.by("size", child.pid());
            assertThat(refused.list("/flags")).isEmpty();
            assertThat(refused.finding("leak").text("/subject")).isEqualTo("zlib deflate streams");
        }
    }
}
