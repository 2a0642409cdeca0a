package dev.tidemark.tests;

import static dev.tidemark.harness.Kernel.KIB;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;

import dev.tidemark.harness.Child;
import dev.tidemark.harness.Jdk;
import dev.tidemark.harness.Look;
import dev.tidemark.harness.Run;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** {@code report} on what jemalloc, async-profiler, glibc and procps write of a real JVM. */
class ProfilesTest {
    /** A deflate stream has four blocks of 64 KiB and its state. */
    private static final long STREAM = 262 * KIB;

    @TempDir
    Path folder;

    private Path save(String name, String script, Object... arguments) throws IOException {
        List<String> command = Stream.concat(
                        Stream.of("sh", "-c", script), Stream.of(arguments).map(String::valueOf))
                .toList();
        return Files.writeString(
                folder.resolve(name), Run.of(command, Map.of()).succeeded().out());
    }

    private static void assertStreams(Look report, long count, int percent) {
        Look finding =
                report.find("/findings", "subject", "zlib deflate streams").orElseThrow();
        assertThat(finding.number("/bytes")).isCloseTo(count * STREAM, withinPercentage(percent));
    }

    @Test
    void jemallocsHeapFileAndJeprofsTextNameTheStreams() throws IOException {
        Tools.requireProgram("jeprof");
        Jdk jdk = Jdk.current();
        Map<String, String> profiled = Map.of(
                "LD_PRELOAD",
                Tools.library("libjemalloc.so.2"),
                "MALLOC_CONF",
                "prof:true,prof_final:true,lg_prof_sample:15,prof_prefix:" + folder.resolve("je"));
        try (Child child = Child.start(Child.command(jdk), profiled)) {
            child.step("deflaters", 700, "kept");
            child.step("exit-in", 200);
            child.status();
        }
        Path heap;
        try (Stream<Path> files = Files.list(folder)) {
            heap = files.findFirst().orElseThrow();
        }
        assertStreams(Look.by("report", heap), 700, 10);
        assertStreams(
                Look.by(
                        "report",
                        save(
                                "text",
                                "jeprof --text \"$0\" \"$1\"",
                                jdk.tool("java").toRealPath(),
                                heap)),
                700,
                10);
    }

    @Test
    void asyncProfilersNativememNamesTheLineAndNotWhatWasFreed() throws IOException {
        Path library = folder.resolve("libasyncProfiler.so");
        try (InputStream in = getClass()
                .getResourceAsStream("/linux-" + (System.getProperty("os.arch").equals("amd64") ? "x64" : "arm64")
                        + "/libasyncProfiler.so")) {
            Files.copy(in, library);
        }
        Path recording = folder.resolve("a.jfr");
        try (Child child =
                Child.start(Jdk.current(), "-agentpath:" + library + "=start,nativemem=1k,file=" + recording)) {
            child.step("deflaters", 500, "kept");
            child.step("deflaters", 500, "closed");
            child.step("exit-in", 1_500);
            child.status();
        }
        Look report = Look.by("report", recording);
        assertStreams(report, 500, 5);
        assertThat(report.list("/findings").get(0).text("/summary")).contains("StreamSteps.deflaters:");
    }

    @Test
    void mallocInfoStatusAndPastedMapsAgreeWithTheLiveLook() throws IOException {
        Tools.require(Tools.works("pmap", "-V"), "pmap");
        Jdk jdk = Tools.jdk(25);
        try (Child child = Child.start(jdk, "-Xmx100m", "-Xint")) {
            child.step("freed", 20_000, 8_000, 4);
            Look live = Look.at(child);
            long malloc = live.resident("malloc-in-use", "malloc-retained");
            Path info = save("info", "\"$0\" $1 System.native_heap_info", jdk.tool("jcmd"), child.pid());
            assertThat(Look.by("report", info).verdicts()).containsExactly("retained");
            assertThat(Look.by("report", info, save("smaps", "cat /proc/$0/smaps", child.pid()))
                            .resident("malloc-retained"))
                    .isCloseTo(live.resident("malloc-retained"), withinPercentage(10));
            assertThat(Look.by("report", save("status", "cat /proc/$0/status", child.pid()))
                            .number("/rss"))
                    .isCloseTo(live.number("/rss"), withinPercentage(3));
            for (String edit : List.of(
                    "sort -k3 -n | grep -v Address",
                    "sort -k3 -nr | grep '^0' | head -15",
                    "sed '5~3s/$/ <1>/; 6~3s/$/   <-- this one/'")) {
                Look report = Look.by("report", save("pmap", "pmap -x $0 | " + edit, child.pid()));
                assertThat(report.resident("malloc")).as(edit).isCloseTo(malloc, withinPercentage(5));
                assertThat(report.toString()).as(edit).doesNotContain("<1>", "this one");
            }
        }
    }
}
