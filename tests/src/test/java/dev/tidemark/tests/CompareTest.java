package dev.tidemark.tests;

import static dev.tidemark.harness.Kernel.MIB;
import static org.assertj.core.api.Assertions.assertThat;

import dev.tidemark.harness.Checkout;
import dev.tidemark.harness.Child;
import dev.tidemark.harness.Jdk;
import dev.tidemark.harness.Look;
import dev.tidemark.harness.Run;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Two runs of a real JVM, one with a leak and one with its fix. */
class CompareTest {
    @TempDir
    static Path folder;

    @BeforeAll
    static void runBoth() {
        for (String streams : List.of("kept", "closed")) {
            try (Child child = Child.start(
                    Jdk.current(),
                    "-Xmx128m",
                    "-XX:NativeMemoryTracking=summary",
                    Tools.tracking(folder.resolve(streams + ".state")))) {
                child.step("every", 10, "deflaters", 1, streams);
                Run.tidemark("record", child.pid(), "-o", folder.resolve(streams + ".jfr"), "--for", "6s")
                        .succeeded();
                Look.at(child, "--save", folder.resolve(streams + ".json"));
                child.kill();
            }
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {".jfr", ".state", ".json"})
    void aFixIsBetterAndItsReverseFailsTheGate(String kind) {
        Path leaking = folder.resolve("kept" + kind);
        Path mended = folder.resolve("closed" + kind);
        Look better = Look.by("compare", leaking, mended, "--fail-on", "leak,suspect", "--max-growth", "10m");
        assertThat(better.list("/fixed"))
                .anyMatch(finding -> finding.text("/subject").equals("zlib deflate streams"));
        assertThat(better.list("/introduced")).isEmpty();
        assertThat(better.text("/outcome")).isEqualTo("better");
        assertThat(better.number("/growth")).isLessThan(-50 * MIB);

        assertThat(Run.tidemark("compare", mended, leaking, "--fail-on", "leak,suspect")
                        .status())
                .isEqualTo(3);
        assertThat(Run.tidemark("compare", mended, leaking, "--max-growth", "10m")
                        .status())
                .isEqualTo(3);
        assertThat(Run.tidemark("compare", leaking, leaking, "--fail-on", "leak,suspect", "--max-growth", 0)
                        .succeeded()
                        .out())
                .contains("No real difference", "Still there");
    }

    @Test
    void aLeakIsNotFixedByARunThatIsShortOrCutOffOrFailed() throws IOException {
        Path leaking = folder.resolve("kept.jfr");
        Path brief = folder.resolve("brief.jfr");
        Path failed = folder.resolve("failed.jfr");
        try (Child child = Child.start(Jdk.current(), "-Xmx128m", Tools.tracking(folder.resolve("brief.state")))) {
            child.step("every", 40, "deflaters", 1, "kept");
            Run.tidemark("record", child.pid(), "-o", brief, "--for", "1s").succeeded();
        }
        assertThat(Look.by("compare", leaking, brief).list("/fixed")).isEmpty();

        Run.tidemark("run", "-o", failed, "--", Jdk.current().tool("java"), "NoSuchClass");
        Run gate = Run.tidemark("compare", leaking, failed, "--max-growth", "10m");
        assertThat(gate.status()).isEqualTo(3);
        assertThat(gate.out())
                .contains("Worse. The later run failed with exit status 1.")
                .doesNotContain("Fixed:");

        byte[] mended = Files.readAllBytes(folder.resolve("closed.jfr"));
        Path cut = Files.write(folder.resolve("cut.jfr"), Arrays.copyOf(mended, mended.length - 1));
        Run unfinished = Run.tidemark("compare", leaking, cut, "--fail-on", "leak");
        assertThat(unfinished.status()).isOne();
        assertThat(unfinished.out()).contains("No verdict.", "cut short");
    }

    @Test
    void reportOfTwoRunsPointsToCompareAndMakesNoSpikeOfThem() {
        Look report = Look.by("report", folder.resolve("kept.jfr"), folder.resolve("closed.jfr"));
        assertThat(report.notes()).contains("tidemark compare");
        assertThat(report.verdicts()).doesNotContain("spike");
    }

    @ParameterizedTest
    @ValueSource(strings = {"native-memory-committed", "cpu-load"})
    void theJdkViewsARecording(String view) {
        assertThat(Run.of(
                                List.of(
                                        Tools.jdk(25).tool("jfr").toString(),
                                        "view",
                                        view,
                                        folder.resolve("kept.jfr").toString()),
                                Map.of())
                        .succeeded()
                        .out())
                .containsPattern("Java Heap +128.0 MB|JVM User \\(Average\\): \\d");
    }

    @ParameterizedTest
    @ValueSource(strings = {".jfr", ".state", ".json"})
    void eachIsReadGzippedFromAPipe(String kind) {
        Path file = folder.resolve("kept" + kind);
        Look piped = Look.of(Run.of(
                List.of(
                        "sh",
                        "-c",
                        "gzip -1 <\"$1\" | \"$0\" report - --json",
                        Checkout.LAUNCHER.toString(),
                        file.toString()),
                Map.of()));
        assertThat(piped.number("/rss")).isEqualTo(Look.by("report", file).number("/rss"));
    }
}
