package dev.tidemark.cli;

import java.io.IOException;
import java.nio.file.Files;
import java.io.PrintWriter;
import com.fasterxml.jackson.databind.JsonNode;
import java.util.stream.Stream;
import java.nio.file.Path;
import java.util.stream.Collectors;
import java.util.List;
import org.junit.jupiter.api.Test;
import com.fasterxml.jackson.databind.ObjectMapper;
import org.junit.jupiter.api.io.TempDir;
import java.io.StringWriter;
import org.junit.jupiter.params.provider.ValueSource;
import org.junit.jupiter.params.provider.CsvSource;
import java.io.InputStream;
import java.util.zip.GZIPInputStream;
import org.junit.jupiter.params.ParameterizedTest;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static dev.tidemark.internal.base.Sizes.MIB;
import static dev.tidemark.internal.base.Sizes.KIB;
import static org.assertj.core.api.Assertions.withinPercentage;

/** {@code report} on what real kills left in the guest, by {@code bench/kernel/death.sh} and {@code pod.sh}, as people pass it on. */
class DeathFilesTest {
private static final Path DEATHS = Path.of("src/test/resources/deaths");
private static final Path SEEDS = Path.of("src/test/resources/seeds");
private static final String UPTIME = "(?m)^\\[ *\\d+\\.\\d+] ";

@TempDir Path folder;

private static String text(Path file) throws IOException {
try (InputStream in = new GZIPInputStream(Files.newInputStream(file))) { return new String(in.readAllBytes(), UTF_8); }
}

private static Path left(String name) { return DEATHS.resolve(name + ".gz"); }

private Path saved(String text) throws IOException { return Files.writeString(Files.createTempFile(folder, "pasted", ""), text); }

private static JsonNode report(Path... files) throws IOException {
StringWriter out = new StringWriter();
StringWriter err = new StringWriter();
String[] words = Stream.concat(Stream.of("report", "--json"), Stream.of(files).map(Path::toString)).toArray(String[]::new);
assertThat(Main.run(new PrintWriter(out), new PrintWriter(err), words)).as(err.toString()).isZero();
return new ObjectMapper().readTree(out.toString());
}

private static String refusal(Path... files) {
StringWriter err = new StringWriter();
String[] words = Stream.concat(Stream.of("report"), Stream.of(files).map(Path::toString)).toArray(String[]::new);
assertThat(Main.run(new PrintWriter(new StringWriter()), new PrintWriter(err), words)).isOne();
assertThat(err.toString()).hasLineCount(1);
return err.toString();
}

/** The cause, its basis and what filled the container. */
private static String death(JsonNode report) {
return Stream.of("cause", "basis", "filledBy").map(field -> report.at("/death/" + field).asText()).collect(Collectors.joining(" ")).strip();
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
@ValueSource(strings = {"", "[Thu Dec 31 06:48:07 2026] ", "Dec 31 06:48:07 node-1 kernel: ", "Dec 31 06:48:07 node-1 kernel: [   81.123456] ", "2026-12-31T06:48:07.123456+00:00 node-1 kernel: ", "kern  :info  : [   81.123456] ", "<6>[   81.123456] "})
void aLogReadsTheSameUnderEachPrefixAndWithCrlf(String prefix) throws IOException {
String log = "$ sudo dmesg\n" + text(left("tmpfs.log")).replaceAll(UPTIME, prefix);
JsonNode report = report(saved(log.replace("\n", "\r\n")));
assertThat(death(report)).isEqualTo("oom-kill measured tmpfs");
assertThat(report.get("cgroup")).isEqualTo(report(left("tmpfs.log")).get("cgroup"));
}

@Test
void oneLineGivesTheKillAndItsSize() throws IOException {
String line = text(left("own.log")).lines().filter(each -> each.contains("Killed process")).findFirst().orElseThrow();
JsonNode report = report(saved(line));
assertThat(death(report)).isEqualTo("oom-kill measured");
assertThat(report.at("/death/rss").asLong()).isEqualTo((202_692 + 21_564 + 676) * KIB);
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
@CsvSource({"true, 137, oom-kill measured", "false, 137, killed estimated", "false, 134, crash measured", "false, 3, out-of-memory-error estimated", "false, 0, ''"})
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
@ValueSource(strings = {"anon 10485760\nfile 157286400\nshmem 157286400\nkernel 1048576\nactive_file 0\ninactive_file 0\n", "cache 157286400\nrss 10485760\nshmem 157286400\nactive_file 0\ninactive_file 0\nhierarchical_memory_limit 209715200\n"})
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
assertThat(pmap.at(row + "/resident").asLong()).isCloseTo(smaps.at(row + "/resident").asLong(), withinPercentage(2));
}
}

@Test
void aMapAndAnNmtSummaryOfDifferentProcessesAreRefused() throws IOException {
Path summary = saved("Native Memory Tracking:\n\nTotal: reserved=2600000KB, committed=300000KB\n-                 Java Heap (reserved=1048576KB, committed=262144KB)\n                            (mmap: reserved=1048576KB, committed=262144KB)\n");
assertThat(refusal(SEEDS.resolve("smaps.txt.gz"), summary)).contains("of different processes");
}

@ParameterizedTest
@CsvSource({"'[    1.000000] Linux version 6.12', journalctl -k", "'NAME READY STATUS', kubectl describe pod", "'MemTotal: 1 kB', tidemark memory", "'Full thread dump OpenJDK', tidemark memory", "hello, dmesg"})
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
