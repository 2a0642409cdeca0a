package dev.tidemark.tests;

import static dev.tidemark.harness.Kernel.KIB;
import static dev.tidemark.harness.Kernel.MIB;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;

import dev.tidemark.harness.Child;
import dev.tidemark.harness.Kernel;
import dev.tidemark.harness.Look;
import dev.tidemark.harness.NewestRoot;
import dev.tidemark.harness.Run;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The core scenarios on JDK 26 and 27, over the newest glibc. */
class NewestSystemTest {
    private static final long PLANTED = 200 * MIB;

    @TempDir
    Path folder;

    @BeforeAll
    static void root() {
        Tools.requireMemoryAccess();
        Tools.require(NewestRoot.has(27), "the newest Debian, as .ci/newest-root unpacks it");
        Tools.requireNamespaces("--mount");
    }

    /** Blocks this small fill a heap to its last page, which leaves it with no shape but its alignment. */
    private static void plantRetained(Child child) {
        child.step("freed", 1_000_000, 200, 1_000);
    }

    @Test
    void plantedAmountsLandInTheirRowsAtEveryLevel() throws IOException {
        try (Child child = NewestRoot.start(27, "-Xms16m", "-Xmx300m", "-Xmn8m", "-Xint", "-XX:+UseG1GC")) {
            Look idle = LedgerTest.balanced(child);
            assertThat(idle.text("/jvm/version")).startsWith("27");
            assertThat(idle.text("/malloc/version")).matches("2\\.(4[3-9]|[5-9]\\d).*");
            assertThat(idle.verdicts()).isEmpty();

            child.step("heap", 100);
            assertThat(Look.at(child).resident("java-heap") - idle.resident("java-heap"))
                    .isCloseTo(100 * MIB, withinPercentage(15));
            child.step("stacks", 50, 2048);
            long metaspace = -child.step("loaders", 1, "kept") + child.step("loaders", 2_000, "kept");
            child.step("gc");
            plantRetained(child);
            Look full = LedgerTest.balanced(child);
            Map.of("thread-stacks", 100 * MIB, "malloc-retained", PLANTED, "metaspace", metaspace)
                    .forEach((kind, bytes) -> assertThat(full.resident(kind) - idle.resident(kind))
                            .as(kind)
                            .isCloseTo(bytes, withinPercentage(20)));
            assertThat(full.list("/ledger")).allMatch(row -> row.text("/basis").equals("measured"));
            assertThat(full.resident("unattributed")).isLessThan(4 * MIB);
            assertThat(full.number("/malloc/inUse")).isCloseTo(child.step("mallinfo"), withinPercentage(1));
            assertThat(full.verdicts()).contains("retained");

            Look attached = LedgerTest.balanced(child, "--no-read-memory");
            for (String kind : List.of("java-heap", "metaspace", "thread-stacks", "malloc-retained")) {
                assertThat(attached.resident(kind)).as(kind).isCloseTo(full.resident(kind), withinPercentage(10));
            }
            assertThat(attached.verdicts()).isEqualTo(full.verdicts());

            // Full nodes of metaspace look like full heaps, so some of either may be left unattributed.
            long malloc = full.resident("malloc-in-use", "malloc-retained");
            assertThat(LedgerTest.balanced(child, "--no-read-memory", "--no-attach")
                            .resident("malloc"))
                    .isBetween(10 * MIB, malloc + 10 * MIB);
            assertThat(child.otherOutput()).doesNotContain("Full thread dump");
        }
    }

    @Test
    void arenasAreFoundByShapeAndInSavedMaps() throws IOException {
        Tools.requireProgram("pmap");
        try (Child child = NewestRoot.start(27, "-Xmx64m", "-Xint")) {
            plantRetained(child);
            Path smaps = Files.write(
                    folder.resolve("smaps"), Files.readAllBytes(Path.of("/proc/" + child.pid() + "/smaps")));
            Path pmap = Files.writeString(
                    folder.resolve("pmap"),
                    Run.of(List.of("pmap", "-XX", String.valueOf(child.pid())), Map.of())
                            .succeeded()
                            .out());
            for (Look look : List.of(
                    Look.at(child, "--no-read-memory", "--no-attach"),
                    Look.by("report", smaps),
                    Look.by("report", pmap))) {
                assertThat(look.resident("malloc")).isCloseTo(PLANTED, withinPercentage(10));
                assertThat(look.resident("unattributed")).isLessThan(PLANTED / 10);
            }
        }
    }

    @ParameterizedTest
    @CsvSource({"26,G1", "27,Shenandoah"})
    void threadsKeepTheirNamesPoolsAndKinds(int version, String collector) {
        String[] flags = {
            "-XX:+Use" + collector + "GC", "-XX:ActiveProcessorCount=16", "-XX:-UseDynamicNumberOfGCThreads", "-Xmx64m"
        };
        try (Child child = NewestRoot.start(version, flags)) {
            child.step("executors", 120, "kept");
            child.step("named", "http-nio-8080-exec-12");
            child.step("rename", "renamed-by-another-thread");
            assertThat(Kernel.threadNames(child.pid())).contains("Signal ..atcher", "pool-12..read-1");

            Look full = Look.at(child);
            assertThat(stacks(full))
                    .containsEntry("pool-*-thread-*", 120L)
                    .containsKeys("http-nio-*-exec-*", "VM Periodic Task Thread", "C2 CompilerThread*");
            // The collector's stacks have no mappings of their own where the kernel has MADV_GUARD_INSTALL.
            assertThat(stacks(full).values().stream().mapToLong(Long::longValue).sum())
                    .as("threads that have a stack")
                    .isEqualTo(Kernel.threadNames(child.pid()).size());
            assertThat(full.row("thread-stacks").list("/children"))
                    .allMatch(threads -> !threads.has("/count")
                            || threads.number("/resident") >= threads.number("/count") * 4 * KIB);
            assertThat(stacks(Look.at(child, "--no-read-memory", "--no-attach")))
                    .containsEntry("pool-*-thread-*", 120L)
                    .containsKey("http-ni..xec-*");

            Map<String, String> read = kinds(child, "--no-attach");
            assertThat(read).containsEntry("renamed-by-another-thread", "java").containsEntry("main", "java");
            for (Map<String, String> kinds : List.of(read, kinds(child, "--no-read-memory", "--no-jmx"))) {
                assertThat(kinds)
                        .containsEntry("pool-120-thread-1", "java")
                        .containsEntry("C2 CompilerThread0", "compiler")
                        .containsEntry("VM Periodic Task Thread", "vm");
                assertThat(kinds.entrySet())
                        .filteredOn(thread -> thread.getKey().matches("(G1|GC|Shen).*"))
                        .hasSizeGreaterThan(4)
                        .allMatch(thread -> thread.getValue().equals("gc"));
            }
            assertThat(child.otherOutput()).doesNotContain("Full thread dump");
        }
    }

    private static Map<String, Long> stacks(Look look) {
        return look.row("thread-stacks").list("/children").stream()
                .filter(threads -> threads.has("/count"))
                .collect(Collectors.toMap(threads -> threads.text("/name"), threads -> threads.number("/count")));
    }

    private static Map<String, String> kinds(Child child, String... options) {
        List<Object> words = new ArrayList<>(List.of("top", child.pid(), "--for", "100ms"));
        words.addAll(List.of(options));
        return Look.by(words.toArray()).list("/threads").stream()
                .collect(Collectors.toMap(thread -> thread.text("/name"), thread -> thread.text("/kind"), (a, b) -> a));
    }

    @Test
    void aJvmInAChrootHasCountersAndCanBeTrackedAgain() {
        try (Child child = NewestRoot.startInChroot(27, "-Xmx64m")) {
            assertThat(Look.at(child, "--no-read-memory", "--no-attach").text("/jvm/version"))
                    .startsWith("27");
            for (int watch = 0; watch < 2; watch++) {
                assertThat(Look.by("leaks", child.pid(), "--for", "100ms").text("/status"))
                        .isEqualTo("running");
                Tools.awaitTrackersEnd(child);
            }
        }
    }

    @Test
    void leaksNamesTheLine() {
        try (Child child = NewestRoot.start(27, "-Xmx64m")) {
            child.step("every", 20, "deflaters 1 kept");
            Look leak = Look.by("leaks", child.pid(), "--for", "5s").finding("leak");
            assertThat(leak.text("/summary")).contains("zlib deflate streams", "StreamSteps.deflaters:");
        }
    }

    @Test
    void aKillLeavesWhatWasRetained() {
        Path state = folder.resolve("app.state");
        try (Child child = NewestRoot.start(27, "-Xmx64m", Tools.tracking(state))) {
            plantRetained(child);
            // The state keeps the mappings when RSS rises, so it has to rise again after the blocks were freed.
            child.step("heap", 30);
            Tools.await("the state has them", () -> Look.by("report", state).resident("malloc") > PLANTED / 2);
            child.kill();
        }
        Look report = Look.by("report", state);
        assertThat(report.resident("malloc", "malloc-in-use")).isCloseTo(PLANTED, withinPercentage(15));
        assertThat(report.verdicts()).contains("retained").doesNotContain("suspect", "leak");
    }
}
