package dev.tidemark.tests;

import static dev.tidemark.harness.Kernel.KIB;
import static dev.tidemark.harness.Kernel.MIB;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;
import static org.assertj.core.api.Assertions.withinPercentage;

import dev.tidemark.harness.Checkout;
import dev.tidemark.harness.Child;
import dev.tidemark.harness.Jdk;
import dev.tidemark.harness.Kernel;
import dev.tidemark.harness.Look;
import dev.tidemark.harness.Run;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.locks.LockSupport;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The tracker's figures in real JVMs. The oracles are {@code malloc_usable_size} in the subject, and the kernel. */
class TrackerTest {
    private static final String PLANTED = "libplanted.so";

    @TempDir
    Path folder;

    private Path state() {
        return folder.resolve("app.state");
    }

    private Child tracked(Jdk jdk, Map<String, String> environment) {
        return Child.start(Child.command(jdk, Tools.tracking(state())), environment);
    }

    /** Names follow the samples by some milliseconds. */
    private Look reportWithNames() {
        Tools.await("frames are named", () -> Look.by("report", state()).inSites("NativeSteps.hold", "atPeak") > 0);
        return Look.by("report", state());
    }

    @Rows(
            value = {"8,", "25,libjemalloc.so.2"},
            full = {"25,", "11,libjemalloc.so.2", "17,libtcmalloc_minimal.so.4", "21,libmimalloc.so.2"})
    void countsAreExactAndSitesAreClose(int version, String allocator) {
        try (Child child = tracked(
                Tools.jdk(version), allocator == null ? Map.of() : Map.of("LD_PRELOAD", Tools.library(allocator)))) {
            long bytes = child.step("hold", 100_000, 8) + child.step("hold", 100 * MIB / 48, 48);
            child.step("malloc", 100, MIB);
            Look look = reportWithNames();
            long large = look.owner(PLANTED).number("/live") - bytes;
            // Every allocator rounds 1 MiB to whole pages, and glibc then takes a header off.
            assertThat(large).isIn(100 * MIB, 100 * (MIB + 4096 - 16), 100 * (MIB + 8));
            assertThat(look.owner(PLANTED).number("/liveBlocks")).isEqualTo(100_100 + 100 * MIB / 48);
            assertThat(look.inSites("NativeSteps.hold", "live")).isCloseTo(bytes, withinPercentage(20));
            assertThat(look.inSites("NativeSteps.allocate", "live")).isCloseTo(large, withinPercentage(20));

            child.step("release");
            Look after = Look.by("report", state());
            assertThat(after.owner(PLANTED).number("/live")).isEqualTo(large);
            assertThat(after.owner(PLANTED).number("/peak")).isCloseTo(bytes + large, within(520 * KIB));
            assertThat(after.list("/sites"))
                    .filteredOn(site -> site.text("/owner").equals(PLANTED)
                            && site.toString().contains("NativeSteps.hold"))
                    .isNotEmpty()
                    .allMatch(site -> site.number("/live") == 0);
            assertThat(after.inSites("NativeSteps.hold", "atPeak")).isCloseTo(bytes, withinPercentage(20));
            assertThat(after.json().get("dropped")).isEmpty();

            Look memory = Look.at(child);
            assertThat(memory.resident("tidemark"))
                    .isPositive()
                    .isLessThan(8 * MIB + (bytes + large) * (allocator == null ? 4 : 13) / 100);
            assertThat(memory.sumOfRows()).isEqualTo(memory.number("/rss"));
            assertThat(child.otherOutput()).doesNotContain("tidemark: ");
        }
    }

    @Test
    void aSpikeBetweenTwoTicksIsNotMissed() {
        try (Child child = tracked(Jdk.current(), Map.of())) {
            long bytes = child.step("spike", 20_000, 1_000);
            Look owner = Look.by("report", state()).owner(PLANTED);
            assertThat(owner.number("/live")).isZero();
            assertThat(owner.number("/peak")).isCloseTo(bytes, within(520 * KIB));
            assertThat(owner.number("/blocksAtPeak")).isCloseTo(20_000, within(530L));
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"--no-attach", "--no-read-memory"})
    void memoryShowsOwnersAndTheirStacks(String access) {
        try (Child child = tracked(Jdk.current(), Map.of())) {
            long bytes = child.step("hold", 3_000, 50_000);
            child.step("mmap", 80);
            reportWithNames();
            Look look = Look.at(child, access);
            assertThat(look.row("malloc-in-use")
                            .find("/children", "name", PLANTED)
                            .orElseThrow()
                            .number("/resident"))
                    .isCloseTo(bytes, withinPercentage(10));
            assertThat(look.row("native-mappings")
                            .find("/children", "name", PLANTED)
                            .orElseThrow()
                            .number("/resident"))
                    .isCloseTo(80 * MIB, within(MIB));
            assertThat(look.owner(PLANTED).number("/mapped")).isEqualTo(80 * MIB);
            assertThat(look.sumOfRows()).isEqualTo(look.number("/rss"));
            assertThat(look.finding("suspect").json().get("frames").toString()).contains("NativeSteps.hold");
        }
    }

    @Test
    void aKillInMidSpikeLeavesTheCulpritAndTheRestartKeepsIt() throws IOException {
        Files.writeString(folder.resolve("memory.max"), 700 * MIB + "\n");
        Files.writeString(folder.resolve("memory.current"), 650 * MIB + "\n");
        long rss;
        try (Child child = tracked(Jdk.current(), Map.of("TIDEMARK_CGROUP", folder.toString()))) {
            // Every JVM shoots up in its first second, so that is no spike.
            LockSupport.parkNanos(1_500_000_000);
            child.step("every", 1, "hold", 40, 50_000);
            Tools.await("it is large", () -> Kernel.rss(child.pid()) > 400 * MIB);
            child.signal("STOP");
            rss = Kernel.rss(child.pid());
            child.kill();
        }
        Look look = Look.by("report", state());
        assertThat(look.text("/status")).isEqualTo("killed");
        assertThat(look.number("/limit")).isEqualTo(700 * MIB);
        assertThat(look.owner(PLANTED).number("/live")).isBetween(rss - 100 * MIB, rss);
        assertThat(look.inSites("NativeSteps.hold", "atPeak"))
                .isCloseTo(look.owner(PLANTED).number("/peak"), withinPercentage(20));
        assertThat(look.list("/findings").get(0).text("/subject")).isEqualTo(PLANTED);
        assertThat(look.verdicts().get(0)).isIn("spike", "leak");
        assertThat(look.list("/timeline")).hasSizeGreaterThan(2).allMatch(tick -> tick.number("/cgroup") == 650 * MIB);
        assertThat(look.resident("malloc-in-use")).isGreaterThan(50 * MIB);

        byte[] evidence = Files.readAllBytes(state());
        try (Child restarted = tracked(Jdk.current(), Map.of())) {
            assertThat(restarted.otherOutput().lines())
                    .singleElement()
                    .asString()
                    .contains("died abruptly", "RSS of", PLANTED, state() + ".1");
            assertThat(Look.by("report", state()).text("/status")).isEqualTo("running");
        }
        assertThat(Path.of(state() + ".1")).hasBinaryContent(evidence);
        assertThat(Look.by("report", state()).text("/status")).isEqualTo("exited");
        for (int age = 2; age <= 4; age++) {
            try (Child restarted = tracked(Jdk.current(), Map.of())) {
                assertThat(restarted.otherOutput()).isEmpty();
            }
            assertThat(Arrays.equals(Files.readAllBytes(Path.of(state() + "." + Math.min(3, age))), evidence))
                    .isEqualTo(age <= 3);
        }
        assertThat(Path.of(state() + ".4")).doesNotExist();
    }

    @Test
    void aSteadyLeakIsALeakAfterTheKillAndWhatStandsStillIsNot() {
        try (Child child = tracked(Jdk.current(), Map.of())) {
            child.step("malloc", 1_000, 100_000);
            child.step("every", 20, "hold", 10, 50_000);
            Tools.await(
                    "it has leaked a while",
                    () -> Look.by("report", state()).owner(PLANTED).number("/live") > 200 * MIB);
            child.kill();
        }
        Look look = Look.by("report", state());
        assertThat(look.verdicts()).containsExactly("leak", "suspect");
        assertThat(look.finding("leak").toString()).contains("NativeSteps.hold");
        assertThat(Run.tidemark("report", state(), "--fail-on", "leak").status())
                .isEqualTo(3);
        assertThat(Run.tidemark("report", state()).out())
                .contains("Died abruptly", "LEAK", "Owners", "Stacks", "Time", "Near the highest RSS");
    }

    @Test
    void theLastRampOfASawtoothIsNoLeak() {
        try (Child child = Child.start(Jdk.current(), "-XX:MaxDirectMemorySize=100m", Tools.tracking(state()))) {
            child.step("direct", 90, "dropped");
            LockSupport.parkNanos(300_000_000);
            child.step("gc");
            child.step("times", 50, 80, "direct", 1, "dropped");
            Tools.await("it has risen again", () -> Look.by("report", state()).number("/direct/used") > 50 * MIB);
            child.kill();
        }
        assertThat(Look.by("report", state()).verdicts())
                .contains("awaiting-gc")
                .doesNotContain("leak");
    }

    @Test
    void theOptionForMethodIdsIsStillAccepted() {
        try (Child child =
                Child.start(Jdk.current(), Tools.tracking(state()).replace("=state=", "=classes=100,state="))) {
            child.step("deflaters", 50, "kept");
            assertThat(Look.by("report", state()).inSites("StreamSteps.deflaters", "live"))
                    .isGreaterThan(10 * MIB);
        }
    }

    @ParameterizedTest
    @CsvSource({"memory.max, memory.current, max", "memory.limit_in_bytes, memory.usage_in_bytes, 9223372036854771712"})
    void theStateHasTheLimitOfTheAncestorThatBinds(String limit, String usage, String none) throws IOException {
        Path own = Files.createDirectories(folder.resolve("node/pod/container"));
        Map<Path, List<Object>> levels = Map.of(
                own,
                List.of(none, 100 * MIB),
                own.getParent(),
                List.of(900 * MIB, 300 * MIB),
                folder.resolve("node"),
                List.of(4_000 * MIB, 4_000 * MIB));
        // The node is full, but only of caches.
        Files.writeString(
                folder.resolve("node/memory.stat"),
                "anon 1\ninactive_file " + 500 * MIB + "\nslab_reclaimable " + 500 * MIB + "\ntotal_inactive_file "
                        + 1_000 * MIB + "\n");
        for (Map.Entry<Path, List<Object>> level : levels.entrySet()) {
            Files.writeString(level.getKey().resolve(limit), level.getValue().get(0) + "\n");
            Files.writeString(level.getKey().resolve(usage), level.getValue().get(1) + "\n");
        }
        tracked(Jdk.current(), Map.of("TIDEMARK_CGROUP", own.toString())).close();
        Look look = Look.by("report", state());
        assertThat(look.number("/limit")).isEqualTo(900 * MIB);
        assertThat(look.list("/timeline")).isNotEmpty().allMatch(tick -> tick.number("/cgroup") == 300 * MIB);
    }

    @Test
    void theLibraryLoadsOnOldSystems() {
        Tools.require("true".equals(System.getenv("CI")), "a build against glibc 2.17, as .ci/run makes it");
        String symbols = Run.of(List.of("objdump", "-T", Checkout.TRACKER.toString()), Map.of())
                .succeeded()
                .out();
        assertThat(Pattern.compile("GLIBC_2\\.(\\d+)")
                        .matcher(symbols)
                        .results()
                        .map(version -> Integer.valueOf(version.group(1))))
                .isNotEmpty()
                .allMatch(minor -> minor <= 17);
    }
}
