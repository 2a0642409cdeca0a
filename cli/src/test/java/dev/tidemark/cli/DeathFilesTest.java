package dev.tidemark.cli;

import static dev.tidemark.internal.base.Sizes.KIB;
import static dev.tidemark.internal.base.Sizes.MIB;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.io.InputStream;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import java.util.zip.GZIPInputStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** {@code report} on what real kills left in the guest, by {@code bench/kernel/death.sh} and {@code pod.sh}, as people pass it on. */
class DeathFilesTest {
    private static final Path DEATHS = Path.of("src/test/resources/deaths");
    private static final Path SEEDS = Path.of("src/test/resources/seeds");
    private static final String UPTIME = "(?m)^\\[ *\\d+\\.\\d+] ";

    @TempDir
    Path folder;

    private static String text(Path file) throws IOException {
        try (InputStream in = new GZIPInputStream(Files.newInputStream(file))) {
            return new String(in.readAllBytes(), UTF_8);
        }
    }

    private static Path left(String name) {
        return DEATHS.resolve(name + ".gz");
    }

    private Path saved(String text) throws IOException {
        return Files.writeString(Files.createTempFile(folder, "pasted", ""), text);
    }

    private static JsonNode report(Path... files) throws IOException {
        StringWriter out = new StringWriter();
        StringWriter err = new StringWriter();
        String[] words = Stream.concat(
                        Stream.of("report", "--json"), Stream.of(files).map(Path::toString))
                .toArray(String[]::new);
        assertThat(Main.run(new PrintWriter(out), new PrintWriter(err), words))
                .as(err.toString())
                .isZero();
        return new ObjectMapper().readTree(out.toString());
    }

    private static String refusal(Path... files) {
        StringWriter err = new StringWriter();
        String[] words = Stream.concat(Stream.of("report"), Stream.of(files).map(Path::toString))
                .toArray(String[]::new);
        assertThat(Main.run(new PrintWriter(new StringWriter()), new PrintWriter(err), words))
                .isOne();
        assertThat(err.toString()).hasLineCount(1);
        return err.toString();
    }

    /** The cause, its basis and what filled the container. */
    private static String death(JsonNode report) {
        return Stream.of("cause", "basis", "filledBy")
                .map(field -> report.at("/death/" + field).asText())
                .collect(Collectors.joining(" "))
                .strip();
    }

    @ParameterizedTest
    @CsvSource({"own, process", "tmpfs, tmpfs", "other, other-processes", "pipes, kernel"})
    void theStateAndTheKernelsLogAgreeOnWhatFilledTheContainer(String name, String filler) throws IOException {
        Path state = left(name + ".state");
        Path log = left(name + ".log");
        assertThat(death(report(state))).isEqualTo("oom-kill estimated " + filler);
        assertThat(death(report(log))).isEqualTo("oom-kill measured " + filler);
        assertThat(death(report(log, state))).isEqualTo("oom-kill measured " + filler);
        assertThat(report(log).at("/death/limit").asLong()).isEqualTo(200 * MIB);
    }

    @Test
    void aKillBesideAFullPageCacheIsNoOomKillEvenWithAnothersLog() throws IOException {
        assertThat(death(report(left("cache.state")))).isEqualTo("killed estimated");
        JsonNode mixed = report(left("cache.state"), left("own.log"));
        assertThat(death(mixed)).isEqualTo("killed estimated");
        assertThat(mixed.get("notes").toString()).contains("No kill in the kernel's log fits");
    }

    @Test
    void theRecordingOfRunKnowsByTheKernelsCount() throws IOException {
        JsonNode report = report(left("run.jfr"));
        assertThat(death(report)).isEqualTo("oom-kill measured process");
        assertThat(report.get("ledgerStale").asBoolean(true)).isFalse();
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "",
                "[Thu Dec 31 06:48:07 2026] ",
                "Dec 31 06:48:07 node-1 kernel: ",
                "Dec 31 06:48:07 node-1 kernel: [   81.123456] ",
                "2026-12-31T06:48:07.123456+00:00 node-1 kernel: ",
                "kern  :info  : [   81.123456] ",
                "<6>[   81.123456] "
            })
    void aLogReadsTheSameUnderEachPrefixAndWithCrlf(String prefix) throws IOException {
        String log = "$ sudo dmesg\n" + text(left("tmpfs.log")).replaceAll(UPTIME, prefix);
        JsonNode report = report(saved(log.replace("\n", "\r\n")));
        assertThat(death(report)).isEqualTo("oom-kill measured tmpfs");
        assertThat(report.get("cgroup")).isEqualTo(report(left("tmpfs.log")).get("cgroup"));
    }

    @Test
    void oneLineGivesTheKillAndItsSize() throws IOException {
        String line = text(left("own.log"))
                .lines()
                .filter(each -> each.contains("Killed process"))
                .findFirst()
                .orElseThrow();
        JsonNode report = report(saved(line));
        assertThat(death(report)).isEqualTo("oom-kill measured");
        assertThat(report.at("/death/rss").asLong()).isEqualTo((202_692 + 21_564 + 676) * KIB);
        assertThat(report.at("/findings/0/summary").asText()).contains("do not say");
    }

    @Test
    void ofSeveralKillsAStateGetsItsOwn() throws IOException {
        Path all = saved(text(left("own.log")) + text(left("tmpfs.log")) + text(left("pipes.log")));
        assertThat(report(all).get("kills").findValuesAsText("name")).containsExactly("java", "java", "java");
        assertThat(death(report(all))).endsWith("kernel");
        assertThat(death(report(all, left("own.state")))).isEqualTo("oom-kill measured process");
        assertThat(death(report(all, left("tmpfs.state")))).isEqualTo("oom-kill measured tmpfs");
    }

    @ParameterizedTest
    @ValueSource(strings = {"pod.txt", "pod.json", "pod.yml"})
    void aRealPodSaysItInEachFormAndItsNodesLogAddsWhatFilledIt(String name) throws IOException {
        JsonNode alone = report(left(name));
        assertThat(death(alone)).isEqualTo("oom-kill measured");
        assertThat(alone.get("name").asText()).isEqualTo("app/app");
        assertThat(alone.get("limit").asLong()).isEqualTo(400 * MIB);
        assertThat(death(report(left(name), left("pod.log")))).isEqualTo("oom-kill measured process");
    }

    private static String described(String name, String reason, int status, String finished, String more) {
        return """
          %s:
            Last State:     Terminated
              Reason:       %s
              Exit Code:    %d
              Finished:     %s +0000
            Restart Count:  1
            Limits:
              memory:  1Gi
        %s""".formatted(name, reason, status, finished, more.indent(4));
    }

    private Path pod(String... containers) throws IOException {
        return saved("Name: shop\nContainers:\n" + String.join("", containers));
    }

    @ParameterizedTest
    @CsvSource({
        "OOMKilled, 137, Mar  3 19:15:01, java, 900000, true",
        "OOMKilled, 137, 2025-03-03T10:15:01, java, 900000, false",
        "OOMKilled, 137, Mar  1 10:15:01, java, 900000, false",
        "OOMKilled, 137, Mar  3 10:15:01, postgres, 900000, false",
        "Error, 137, Mar  3 10:15:01, java, 90000, false",
        "Error, 143, Mar  3 10:15:01, java, 900000, false"
    })
    void aPodTakesOnlyAKillThatCanBeItsOwn(String reason, int status, String time, String name, int kib, boolean fits)
            throws IOException {
        Path line = saved(
                "%s node kernel: Memory cgroup out of memory: Killed process 777 (%s) total-vm:3600000kB, anon-rss:%dkB\n"
                        .formatted(time, name, kib));
        JsonNode report = report(pod(described("app", reason, status, "Tue, 03 Mar 2026 10:15:01", "")), line);
        assertThat(report.at("/death/pid").asInt()).isEqualTo(fits ? 777 : 0);
        assertThat(report.get("notes").toString()).contains(fits ? "is taken for this container's" : "No kill");
    }

    @Test
    void theJvmGoesBeforeASidecarAndItsCommandLineBeforeItsEnvironment() throws IOException {
        String options = "Command:\n  java\n  -Xmx%s\nEnvironment:\n  JAVA_TOOL_OPTIONS:  -Xmx%s";
        String sidecar = described("logs", "OOMKilled", 137, "Wed, 04 Mar 2026 10:15:01", "");
        JsonNode large = report(pod(
                described("app", "OOMKilled", 137, "Tue, 03 Mar 2026 10:15:01", options.formatted("4g", "256m")),
                sidecar));
        assertThat(large.get("name").asText()).isEqualTo("shop/app");
        assertThat(large.at("/findings/0/subject").asText()).isEqualTo("Java heap");
        assertThat(large.get("notes").toString()).contains("shop/logs was OOM-killed");
        JsonNode small = report(
                pod(described("app", "OOMKilled", 137, "Tue, 03 Mar 2026 10:15:01", options.formatted("256m", "4g"))));
        assertThat(small.at("/findings/0/subject").asText()).isEqualTo("limit");
    }

    @Test
    void anOldKernelThatSacrificesAChildMakesOneKill() throws IOException {
        JsonNode report = report(saved("""
        kernel: java invoked oom-killer: gfp_mask=0xd0, order=0, oom_score_adj=969
        kernel: memory: usage 1048576kB, limit 1048576kB, failcnt 9
        kernel: Memory cgroup out of memory: Kill process 12399 (java) score 1970 or sacrifice child
        kernel: Killed process 12345 (java), UID 1000, total-vm:4800000kB, anon-rss:1038000kB, file-rss:14000kB
        """));
        assertThat(report.at("/death/pid").asInt()).isEqualTo(12345);
        assertThat(report.at("/death/limit").asLong()).isEqualTo(1024 * MIB);
    }

    @Test
    void aLogInReverseIsReadAndOneWithoutItsEndIsRefused() throws IOException {
        List<String> lines = new ArrayList<>(text(left("tmpfs.log")).lines().toList());
        assertThat(refusal(saved(String.join("\n", lines.subList(0, lines.size() / 4 * 3)))))
                .contains("'Killed process'");
        Collections.reverse(lines);
        assertThat(death(report(saved(String.join("\n", lines))))).isEqualTo("oom-kill measured tmpfs");
    }

    @ParameterizedTest
    @CsvSource({
        "true, 137, oom-kill measured",
        "false, 137, killed estimated",
        "false, 134, crash measured",
        "false, 3, out-of-memory-error estimated",
        "false, 0, ''"
    })
    void dockersStatusTellsTheCause(boolean oomKilled, int status, String expected) throws IOException {
        String inspected = """
[{"Name": "/app", "RestartCount": 0, "HostConfig": {"Memory": 268435456}, "Config": {"Env": ["PASSWORD=hunter2"]},
  "State": {"Status": "exited", "Running": false, "OOMKilled": %b, "ExitCode": %d,
    "StartedAt": "2026-12-31T06:40:00.5Z", "FinishedAt": "2026-12-31T06:48:07.25Z"}}]
""".formatted(oomKilled, status);
        JsonNode report = report(saved(inspected));
        assertThat(death(report)).isEqualTo(expected);
        assertThat(report.get("limit").asLong()).isEqualTo(256 * MIB);
        assertThat(report.toString()).doesNotContain("hunter2");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "anon 10485760\nfile 157286400\nshmem 157286400\nkernel 1048576\nactive_file 0\ninactive_file 0\n",
                "cache 157286400\nrss 10485760\nshmem 157286400\nactive_file 0\ninactive_file 0\nhierarchical_memory_limit 209715200\n"
            })
    void memoryStatOfEitherVersionShowsTmpfs(String stat) throws IOException {
        JsonNode report = report(saved(stat));
        assertThat(report.at("/cgroup/tmpfs").asLong()).isEqualTo(150 * MIB);
        assertThat(report.at("/findings/0/subject").asText()).isEqualTo("tmpfs");
    }

    @ParameterizedTest
    @ValueSource(strings = {"busybox.txt.gz", "pmap.txt.gz"})
    void aPmapGivesTheRowsOfTheSameProcessesSmaps(String name) throws IOException {
        JsonNode smaps = report(SEEDS.resolve("smaps.txt.gz"));
        JsonNode pmap = report(SEEDS.resolve(name));
        for (String row : List.of("/ledger/0", "/ledger/1")) {
            assertThat(pmap.at(row + "/kind")).isEqualTo(smaps.at(row + "/kind"));
            assertThat(pmap.at(row + "/resident").asLong())
                    .isCloseTo(smaps.at(row + "/resident").asLong(), withinPercentage(2));
        }
    }

    @Test
    void aMapAndAReportOfAnotherProcessAreRefused() throws IOException {
        Path summary = saved(
                "Native Memory Tracking:\n\nTotal: reserved=2600000KB, committed=300000KB\n-                 Java Heap (reserved=1048576KB, committed=262144KB)\n                            (mmap: reserved=1048576KB, committed=262144KB)\n");
        assertThat(refusal(SEEDS.resolve("smaps.txt.gz"), summary)).contains("of different processes");
        Path info = saved(text(SEEDS.resolve("malloc-info.txt.gz")).replaceFirst("\\d+:", "1:"));
        assertThat(refusal(SEEDS.resolve("pmap.txt.gz"), info)).contains("of different processes");
    }

    @ParameterizedTest
    @CsvSource({
        "'[    1.000000] Linux version 6.12', journalctl -k",
        "'NAME READY STATUS', kubectl describe pod",
        "'MemTotal: 1 kB', tidemark memory",
        "'Full thread dump OpenJDK', tidemark memory",
        "Killed process 5 (ffmpeg) after 30 s, dmesg"
    })
    void whatCannotBeReadGetsTheCommandThatMakesWhatCan(String text, String command) throws IOException {
        assertThat(refusal(saved(text + "\n"))).contains(command);
    }

    @Test
    void aCoreWithoutItsLibraryGivesItsSizeAndItsSignal() throws IOException {
        JsonNode report = report(Files.write(folder.resolve("core"), MadeUpCore.of(256, 11)));
        assertThat(death(report)).isEqualTo("crash measured");
        assertThat(report.get("rss").asLong()).isEqualTo(257L * MadeUpCore.PAGE);
        assertThat(report.get("notes").toString()).contains("/opt/lib/libjvm.so", "--libs");
    }
}
