package dev.tidemark.tests;

import static dev.tidemark.internal.base.Sizes.MIB;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;

import dev.tidemark.harness.Child;
import dev.tidemark.harness.Histogram;
import dev.tidemark.harness.Jdk;
import dev.tidemark.harness.Look;
import dev.tidemark.harness.Run;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** {@code report} on the files that the JVM's own tools make of its heap. */
class HeapFilesTest {
    @TempDir
    Path folder;

    private static String jcmd(Jdk jdk, Child child, String... command) {
        return Run.of(
                        Stream.concat(
                                        Stream.of(jdk.tool("jcmd").toString(), String.valueOf(child.pid())),
                                        Stream.of(command))
                                .toList(),
                        Map.of())
                .succeeded()
                .out();
    }

    @OnJdks(
            value = 25,
            full = {8, 11, 17, 21})
    void aDumpGivesTheHoldersOfAWalkAndNoValue(int version) {
        Jdk jdk = Tools.jdk(version);
        Path dump = folder.resolve("heap");
        try (Child child = Child.withLibraries(
                jdk, "-Xmx256m", version == 25 ? "-XX:+UseCompactObjectHeaders" : "-XX:-UseCompressedOops")) {
            child.step("visits leak 70000");
            child.step("direct 40 kept");
            Histogram oracle = Histogram.of(child);
            jcmd(
                    jdk,
                    child,
                    version >= 17
                            ? new String[] {"GC.heap_dump", "-gz=1", dump.toString()}
                            : new String[] {"GC.heap_dump", dump.toString()});
            Look report = Look.by("report", dump);
            assertThat(report.finding("suspect").text("/subject")).isEqualTo(HeapTest.VISITS);
            assertThat(report.number("/heap/live")).isCloseTo(oracle.bytes(), withinPercentage(2));
            String visit = "dev.tidemark.subjects.Services$Visit";
            assertThat(report.find("/classes", "name", visit).orElseThrow().number("/bytes"))
                    .isEqualTo(oracle.of(visit).bytes());
            assertThat(report.number("/holders/0/heap"))
                    .isEqualTo(Look.by("holders", child.pid()).number("/holders/0/heap"));
            assertThat(report.text("/holders/1/path/0")).endsWith("Subject.KEPT");
            assertThat(report.number("/holders/1/native")).isEqualTo(40 * MIB);
            assertThat(Run.tidemark("holders", dump, "--all").succeeded().out())
                    .contains("Services.visits")
                    .doesNotContain("no answer may show");
        }
    }

    @Test
    void aDumpAtAnOutOfMemoryErrorNamesTheThreadAndTheLocalVariable() {
        Path dump = folder.resolve("heap.hprof");
        List<String> command = new ArrayList<>(
                Child.command(Jdk.current(), "-Xmx32m", "-XX:+HeapDumpOnOutOfMemoryError", "-XX:HeapDumpPath=" + dump));
        command.add("exhaust");
        Run.of(command, Map.of());
        Look report = Look.by("report", dump);
        assertThat(report.text("/event")).contains("OutOfMemoryError in thread \"main\"");
        assertThat(report.finding("suspect").text("/subject")).endsWith("Services.exhaust");
    }

    @Test
    void oneRequestThatIsTooLargeIsNoFullHeap() {
        Path dump = folder.resolve("heap.hprof");
        List<String> command = new ArrayList<>(
                Child.command(Jdk.current(), "-Xmx64m", "-XX:+HeapDumpOnOutOfMemoryError", "-XX:HeapDumpPath=" + dump));
        command.add("slots 100000000");
        Run.of(command, Map.of());
        Look report = Look.by("report", dump);
        assertThat(report.verdicts()).containsExactly("sizing");
        assertThat(report.finding("sizing").text("/summary")).contains("most of its heap was free");
    }

    @Test
    void histogramsAndOldObjectSamplesShowALeak() throws IOException {
        Path recording = folder.resolve("old.jfr");
        Jdk jdk = Jdk.current();
        try (Child child =
                Child.start(jdk, "-Xmx512m", "-XX:+UseG1GC", "-XX:StartFlightRecording=name=all,settings=profile")) {
            child.step("serve leak 10000 20");
            StringBuilder histograms = new StringBuilder();
            for (int i = 0; i < 5; i++) {
                LockSupport.parkNanos(1_000_000_000);
                histograms.append(jcmd(jdk, child, "GC.class_histogram"));
            }
            jcmd(jdk, child, "JFR.dump", "name=all", "path-to-gc-roots=true", "filename=" + recording);
            Look trend = Look.by("report", Files.writeString(folder.resolve("histograms.txt"), histograms));
            assertThat(trend.finding("leak").text("/subject")).endsWith("Services$Visit");
        }
        Look report = Look.by("report", recording);
        assertThat(report.finding("leak").toString()).contains("\"line\":\"" + HeapTest.REMEMBER);
        assertThat(report.finding("leak").text("/subject")).isEqualTo(HeapTest.VISITS);
        assertThat(report.json().get("allocations").toString()).contains("Services.lambda$serve");
    }
}
