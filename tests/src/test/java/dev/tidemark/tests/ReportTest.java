package dev.tidemark.tests;

import static dev.tidemark.harness.Kernel.KIB;
import static dev.tidemark.harness.Kernel.MIB;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;
import static org.assertj.core.api.Assertions.withinPercentage;

import com.google.protobuf.ByteString;
import com.google.protobuf.UnknownFieldSet;
import dev.tidemark.harness.Checkout;
import dev.tidemark.harness.Child;
import dev.tidemark.harness.Jdk;
import dev.tidemark.harness.Kernel;
import dev.tidemark.harness.Look;
import dev.tidemark.harness.Run;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import java.util.zip.GZIPInputStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** {@code report} on what other tools write of a real JVM. */
class ReportTest {
    @TempDir
    Path folder;

    private Path save(String name, Object... command) throws IOException {
        return Files.writeString(
                folder.resolve(name),
                Run.of(Stream.of(command).map(String::valueOf).toList(), Map.of())
                        .succeeded()
                        .out());
    }

    @Test
    void everyMapOfOneProcessGivesItsLedger() throws IOException {
        Tools.require(Tools.works("pmap", "-V"), "pmap");
        Jdk jdk = Tools.jdk(25);
        try (Child child = Child.start(jdk, "-Xmx300m", "-Xint", "-XX:NativeMemoryTracking=detail")) {
            child.step("heap", 96);
            child.step("malloc", 30_000, 2_000);
            Path detail = save("detail", jdk.tool("jcmd"), child.pid(), "VM.native_memory", "detail", "scale=MB");
            Path smaps = save("smaps", "cat", "/proc/" + child.pid() + "/smaps");
            long rss = Kernel.kilobytes(child.pid(), "smaps_rollup", "Rss:");
            Path pasted = Files.writeString(
                    folder.resolve("pasted"),
                    "admin@box:~$ cat smaps\r\n" + Files.readString(smaps).replace("\n", "\r\n"));
            Look live = Look.at(child);
            for (List<Path> files : List.of(
                    List.of(smaps, detail),
                    List.of(pasted),
                    List.of(save("pmap", "pmap", "-X", child.pid())),
                    List.of(save("pmap-x", "pmap", "-x", child.pid())),
                    List.of(save("pmap-XX", "pmap", "-XX", child.pid())),
                    List.of(save("map", jdk.tool("jcmd"), child.pid(), "System.map")))) {
                Look report = Look.by(
                        Stream.concat(Stream.of("report"), files.stream()).toArray());
                assertThat(report.sumOfRows())
                        .as("%s", files)
                        .isEqualTo(report.number("/rss"))
                        .isCloseTo(rss, withinPercentage(2));
                assertThat(report.resident("java-heap"))
                        .as("%s", files)
                        .isCloseTo(live.resident("java-heap"), withinPercentage(2));
                assertThat(report.resident("malloc")).as("%s", files).isCloseTo(60_000_000L, withinPercentage(15));
                assertThat(report.notes()).doesNotContain("cut off");
            }
            assertThat(Look.by("report", smaps, detail).resident("metaspace"))
                    .isCloseTo(live.resident("metaspace"), within(MIB));
            child.step("malloc", 40_000, 2_000);
            for (Path first : List.of(folder.resolve("pmap"), folder.resolve("map"))) {
                Path second = first.endsWith("pmap")
                        ? save("later", "pmap", "-X", child.pid())
                        : save("later", jdk.tool("jcmd"), child.pid(), "System.map");
                Files.writeString(first, Files.readString(second), StandardOpenOption.APPEND);
                assertThat(Look.by("report", first).finding("leak").number("/bytes"))
                        .isCloseTo(80_000_000L, withinPercentage(10));
            }
            Tools.assertRefused(
                    Run.tidemark("report", save("other", "cat", "/proc/self/smaps"), detail), 1, "different processes");
        }
    }

    @Test
    void twoSnapshotsShowWhatGrew() throws IOException {
        Path first = folder.resolve("1.json");
        Path second = folder.resolve("2.json");
        try (Child child = Child.start(Jdk.current())) {
            Look.at(child, "--save", first);
            child.step("malloc", 1500, 100_000);
            long planted = Look.at(child, "--save", second).resident("malloc-in-use");
            Look report = Look.by("report", first, second);
            assertThat(report.finding("leak").number("/bytes")).isCloseTo(150_000_000, within(8 * MIB));
            assertThat(report.resident("malloc-in-use")).isEqualTo(planted).isGreaterThan(150_000_000);
        }
        // In a container, a restart gives the same pid again.
        Files.writeString(second, Files.readString(second).replaceFirst("(\"startTicks\" *: *)", "$19"));
        assertThat(Look.by("report", first, second).list("/findings"))
                .noneMatch(finding -> finding.text("/rule").equals("growth"));
    }

    @Test
    void aLoopOfDiffsShowsALeakUnlessTheyAreOfSeveralProcesses() throws IOException {
        Jdk jdk = Jdk.current();
        List<String> diffs = new ArrayList<>();
        try (Child child = Child.start(jdk, "-XX:NativeMemoryTracking=summary")) {
            save("baseline", jdk.tool("jcmd"), child.pid(), "VM.native_memory", "baseline");
            for (int i = 0; i < 6; i++) {
                child.step("direct", 40, "kept");
                diffs.add(Files.readString(
                        save("diff" + i, jdk.tool("jcmd"), child.pid(), "VM.native_memory", "summary.diff")));
            }
        }
        Path loop = Files.write(folder.resolve("loop"), diffs);
        assertThat(Look.by("report", loop).finding("leak").number("/bytes")).isCloseTo(240 * MIB, within(MIB));

        diffs.set(3, diffs.get(3).replaceFirst("\\d+:", "1:"));
        diffs.addAll(List.copyOf(diffs.subList(0, 1)));
        Files.writeString(loop, String.join("", diffs).replaceAll("(?m)^", "10:15:00 app[7] "));
        assertThat(Look.by("report", loop).verdicts()).doesNotContain("leak", "spike");
    }

    @Test
    void twoReportsMakeADiffAndProfilesAddUp() throws IOException {
        Jdk jdk = Jdk.current();
        try (Child child = Child.start(jdk, "-XX:NativeMemoryTracking=detail")) {
            Path first = save("1", jdk.tool("jcmd"), child.pid(), "VM.native_memory");
            child.step("direct", 80, "kept");
            Path second = save("2", jdk.tool("jcmd"), child.pid(), "VM.native_memory", "detail", "scale=1");
            Path pprof = folder.resolve("a.pb.gz");
            Path collapsed = folder.resolve("a.txt");
            Look report = Look.by("report", first, second, "--pprof", pprof, "--collapsed", collapsed);
            assertThat(report.finding("leak").text("/subject")).isEqualTo("Other");
            assertThat(report.find("/growth/nmt", "type", "Other").orElseThrow().number("/committed"))
                    .isCloseTo(80 * MIB, within(MIB));
            assertThat(Files.readString(second))
                    .contains("Total: reserved=" + report.number("/total/reserved") + ", committed="
                            + report.number("/total/committed"));

            assertThat(Files.readAllLines(collapsed))
                    .anyMatch(line -> line.matches("Other;.*Unsafe_AllocateMemory0 8388\\d{4}"));
            try (InputStream in = new GZIPInputStream(Files.newInputStream(pprof))) {
                long sum = 0;
                for (ByteString sample :
                        UnknownFieldSet.parseFrom(in).getField(2).getLengthDelimitedList()) {
                    sum += UnknownFieldSet.parseFrom(sample)
                            .getField(2)
                            .getVarintList()
                            .get(2);
                }
                assertThat(sum).isEqualTo(report.inSites("", "live"));
            }
            Tools.assertRefused(Run.tidemark("report", first, "--pprof", pprof), 1, "--force");
            Tools.assertRefused(Run.tidemark("report", first, "--html", first, "--force"), 1, "named twice");
            assertThat(Run.of(
                                    List.of(
                                            "sh",
                                            "-c",
                                            "cat \"$1\" | \"$0\" report -",
                                            Checkout.LAUNCHER.toString(),
                                            second.toString()),
                                    Map.of())
                            .succeeded()
                            .out())
                    .contains("Other");
        }
    }

    @ParameterizedTest
    @ValueSource(ints = {8, 21})
    void aCrashLogGivesItsNmtAndItsMap(int version) throws IOException {
        Path log = folder.resolve("hs_err");
        List<String> command = new ArrayList<>(List.of("sh", "-c", "ulimit -c 0; exec \"$@\"", "sh"));
        command.addAll(Child.command(
                Tools.jdk(version),
                "-Xmx64m",
                "-XX:NativeMemoryTracking=summary",
                "-XX:+CrashOnOutOfMemoryError",
                "-XX:ErrorFile=" + log));
        command.add("heap 200");
        Run.of(command, Map.of());
        Look report = Look.by("report", log);
        assertThat(Files.readString(log, ISO_8859_1))
                .contains("committed=" + report.number("/total/committed") / KIB + "KB");
        assertThat(report.text("/event")).contains("OutOfMemory");
        assertThat(report.find("/mapped", "type", "libraries")).isPresent();
        assertThat(report.has("/ledger")).isFalse();
    }

    /** The JDK's own reader waits for ever for the end of such a chunk. */
    @Test
    void theUnfinishedChunkOfAKilledJvmIsRead() throws IOException {
        try (Child child = Child.start(
                Tools.jdk(21), "-XX:StartFlightRecording", "-XX:FlightRecorderOptions:repository=" + folder)) {
            Path chunk;
            try (Stream<Path> files = Files.walk(folder)) {
                chunk = files.filter(file -> file.toString().endsWith(".jfr"))
                        .findFirst()
                        .orElseThrow();
            }
            Tools.await(
                    "RSS is flushed", () -> Run.tidemark("report", chunk).out().contains("RSS"));
            child.kill();
            assertThat(Look.by("report", folder).notes()).contains("did not finish");
        }
    }
}
