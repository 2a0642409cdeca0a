package dev.tidemark.tests;

import static dev.tidemark.harness.Kernel.MIB;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.ObjectMapper;
import dev.tidemark.harness.Checkout;
import dev.tidemark.harness.Child;
import dev.tidemark.harness.Jdk;
import dev.tidemark.harness.Kernel;
import dev.tidemark.harness.Look;
import dev.tidemark.harness.Run;
import java.io.IOException;
import java.net.URLEncoder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.LongSupplier;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** {@code vm} as a user runs it. {@link ManagementTest} and {@link ManagementThreadsTest} check its figures. */
class VmCommandTest {
    private static final String SECRET = "hunter2";
    private static final String STEERING = "bad\033[2J\033]0;x\007\nname";

    private static Child child;

    @TempDir
    Path folder;

    @BeforeAll
    static void start() {
        List<String> command = Child.command(
                Jdk.current(),
                "-Xmx256m",
                "-XX:+UseG1GC",
                "-Ddb.password=" + SECRET,
                "-XX:OnError=notify --token " + SECRET,
                "-Durl=pg://u:" + SECRET + "@h");
        command.add("ping --password " + SECRET);
        child = Child.start(command, Map.of());
        child.step("deadlock", URLEncoder.encode(STEERING, UTF_8), "ml");
    }

    @AfterAll
    static void end() {
        child.close();
    }

    private Run vm(Object... words) {
        return Run.tidemark(
                Map.of("XDG_STATE_HOME", folder.toString()),
                Stream.concat(Stream.of("vm", child.pid()), Stream.of(words)).toArray());
    }

    private Look json(Object... words) {
        return Look.of(vm(Stream.concat(Stream.of(words), Stream.of("--json")).toArray()));
    }

    @ParameterizedTest
    @ValueSource(strings = {"info", "properties", "flags", "command VM.command_line", "command VM.system_properties"})
    void masksSecretsUnlessAsked(String topic) {
        assertThat(vm((Object[]) topic.split(" ")).succeeded().out())
                .contains("***")
                .doesNotContain(SECRET);
        assertThat(vm((Object[]) (topic + " --json").split(" ")).succeeded().out())
                .contains("***")
                .doesNotContain(SECRET);
        assertThat(vm((Object[]) (topic + " --show-secrets").split(" "))
                        .succeeded()
                        .out())
                .contains(SECRET);
    }

    @Test
    void showsADeadlockAsACycleWithNamesAsText() {
        List<Look> cycle = json("deadlocks").list("/deadlocks/0");
        assertThat(cycle.stream().map(link -> link.text("/name") + link.text("/heldBy")))
                .containsExactly(STEERING + "-0" + STEERING + "-1", STEERING + "-1" + STEERING + "-0");
        assertThat(cycle.get(0).text("/waitsFor")).contains("ReentrantLock");
        assertNameIsText(vm("deadlocks"));
        assertNameIsText(vm("threads"));
    }

    @Test
    void topShowsNamesAsText() {
        Tools.requireMemoryAccess();
        assertNameIsText(Run.tidemark("top", child.pid(), "--all", "--for", "100ms"));
    }

    private static void assertNameIsText(Run run) {
        assertThat(run.succeeded().out()).contains("bad?[2J?]0;x??name-0").doesNotContain("\033", "\007");
    }

    @Test
    void aBaselineLastsFromOneCommandToTheNext() {
        LongSupplier full = () -> json("gc")
                .find("/collectors", "name", "G1 Old Generation")
                .orElseThrow()
                .number("/count");
        child.step("gc");
        assertThat(vm("reset", "gc").succeeded().out()).contains("baseline");
        assertThat(full.getAsLong()).isZero();
        child.step("gc");
        assertThat(vm("gc").succeeded().out())
                .contains("Counted from the reset", "Last of G1 Old Generation")
                .containsPattern("G1 Old Generation +1 ");
        vm("reset", "--undo").succeeded();
        assertThat(full.getAsLong())
                .hasToString(child.bean("java.lang:type=GarbageCollector,name=G1 Old Generation", "CollectionCount"));
    }

    @Test
    void setsFlagsAndAttributes() {
        assertThat(vm("set", "SoftMaxHeapSize=200m").succeeded().out()).startsWith("SoftMaxHeapSize is 209715200");
        assertThat(child.value("bean-flag", "SoftMaxHeapSize")).startsWith("209715200 ");
        assertThat(json("set", "thread-contention-monitoring", "on").text("/value"))
                .isEqualTo("true");
        assertThat(vm("flags", "contention").succeeded().out()).containsPattern("thread-contention-monitoring .* true");
        assertThat(vm("pools").succeeded().out()).containsPattern("(?m)^heap .* 256$");
    }

    @Test
    void narrowsTheFlags() {
        assertThat(json("flags", "--changed").list("/flags").stream().map(flag -> flag.text("/name")))
                .contains("MaxHeapSize", "OnError")
                .doesNotContain("HeapDumpPath");
        Look writable = json("flags", "--writable", "--switches");
        assertThat(writable.list("/flags").stream().map(flag -> flag.text("/name")))
                .contains("HeapDumpPath")
                .doesNotContain("MaxHeapSize");
        assertThat(writable.json().get("switches").size()).isEqualTo(5);
    }

    @Test
    void cutsStacksAndFindsALockThatNobodyWaitsFor() {
        child.step("deep", 1, 100);
        child.step("hold-lock", "holder");
        Look cut = json("threads", "--depth", 50);
        assertThat(cut.find("/threads", "name", "deep-0").orElseThrow().list("/frames"))
                .hasSize(50);
        assertThat(cut.find("/threads", "name", "holder").orElseThrow().list("/holds"))
                .isEmpty();
        assertThat(json("threads", "--all-locks")
                        .find("/threads", "name", "holder")
                        .orElseThrow()
                        .text("/holds/0/lock"))
                .contains("ReentrantLock");
    }

    @Test
    void aWatchEndsAtItsCount() {
        assertThat(json("watch", "--rss", "1m", "--count", 1).text("/event")).isEqualTo("high");
    }

    @Test
    void neverReplacesAFileWithADump() throws IOException {
        Path kept = Files.writeString(folder.resolve("kept.hprof"), "precious");
        Tools.assertRefused(vm("heapdump", kept, "--force"), 1, "exists already");
        assertThat(kept).hasContent("precious");
        Path link = Files.createSymbolicLink(folder.resolve("link.hprof"), folder.resolve("absent"));
        Tools.assertRefused(vm("heapdump", link), 1, "exists already");
        assertThat(json("heapdump", folder.resolve("new.hprof")).number("/bytes"))
                .isEqualTo(Files.size(folder.resolve("new.hprof")))
                .isGreaterThan(MIB);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            set MaxHeapSize 1g              | 1 | read-only
            set NoSuchFlag 1                | 1 | has no flag NoSuchFlag
            set PrintConcurrentLocks maybe  | 1 | true or false
            watch --usage eden=1m           | 1 | has no usage threshold
            watch --collection metasp=1m    | 1 | has no collection threshold
            watch --usage G1=1m             | 1 | more than one pool
            watch --nmt Thread=1m           | 1 | without Native Memory Tracking
            watch --rss 1m:2m               | 1 | above the high one
            watch --rss 90                  | 2 | needs a unit
            watch                           | 2 | give a threshold
            heapdump a.hprof --all --live   | 2 | --live
            pools --no-jmx                  | 1 | leave out --no-jmx
            flags --no-attach               | 1 | leave out --no-attach
            command VM.nonsense             | 1 | Unknown diagnostic command
            reset everything                | 2 | peak-threads
            deadlock                        | 2 | deadlocks
            """)
    void refusesInOneLine(String words, int status, String cause) {
        Tools.assertRefused(vm((Object[]) words.split(" ")), status, cause);
    }

    private Map<String, String> container(long limit, long usage) throws IOException {
        Path cgroup = Files.createDirectories(folder.resolve("cgroup"));
        Files.writeString(cgroup.resolve("memory.max"), limit + "\n");
        Files.writeString(cgroup.resolve("memory.stat"), "inactive_file " + 10 * MIB + "\n");
        Files.move(
                Files.writeString(cgroup.resolve("next"), usage + "\n"),
                cgroup.resolve("memory.current"),
                StandardCopyOption.ATOMIC_MOVE);
        return Map.of(
                "TIDEMARK_CGROUP",
                cgroup.toString(),
                "TIDEMARK_FORCE",
                "1",
                "JAVA_HOME",
                System.getProperty("java.home"));
    }

    @Test
    void aCrossingOfTheLimitSavesALedgerAndADump() throws IOException {
        List<String> command = Stream.of(
                        Checkout.LAUNCHER,
                        "vm",
                        child.pid(),
                        "watch",
                        "--container",
                        "90%:50%",
                        "--save",
                        folder,
                        "--dump",
                        folder,
                        "--every",
                        "50ms",
                        "--json")
                .map(String::valueOf)
                .toList();
        try (Child watch = Child.launch(command, container(1000 * MIB, 905 * MIB))) {
            watch.await("note: Watching");
            container(1000 * MIB, 910 * MIB);
            ObjectMapper json = new ObjectMapper();
            assertThat(json.readTree(watch.await("{")).get("value").asLong()).isEqualTo(900 * MIB);
            Path ledger = Path.of(json.readTree(watch.await("{")).get("file").asText());
            assertThat(Path.of(json.readTree(watch.await("{")).get("file").asText()))
                    .content(ISO_8859_1)
                    .startsWith("JAVA PROFILE");
            container(1000 * MIB, 100 * MIB);
            assertThat(json.readTree(watch.await("{")).get("event").asText()).isEqualTo("low");
            assertThat(Look.at(child, "--since", ledger)
                            .json()
                            .at("/growth/sameProcess")
                            .asBoolean())
                    .isTrue();
        }
    }

    @Test
    void startsNoAgentInAFullContainer() throws IOException {
        try (Child fresh = Child.start(Jdk.current())) {
            Tools.assertRefused(
                    Run.tidemark(container(1000 * MIB, 990 * MIB), "vm", fresh.pid(), "pools"),
                    1,
                    "20 MiB left",
                    "--force");
            assertThat(Kernel.threadNames(fresh.pid())).noneMatch(name -> name.startsWith("RMI"));
        }
    }

    @Test
    void reachesNoAgentInAnotherNetwork() {
        Tools.requireNamespaces("--net");
        try (Child apart = Child.start(
                Stream.concat(Stream.of("unshare", "--net"), Child.command(Jdk.current()).stream())
                        .toList(),
                Map.of())) {
            Tools.assertRefused(Run.tidemark("vm", apart.pid(), "gc"), 1, "network namespace", "nsenter");
            assertThat(Look.by("vm", apart.pid(), "info").text("/closed/jmx")).contains("network namespace");
        }
    }

    /** With no safepoint in its counted loops, the subject cannot be paused, so whatever needs a pause hangs. */
    @Test
    @OnlyInFullMatrix
    void aJvmThatHangsOrDiesInTheMiddleOfACallGetsOneLine() {
        try (Child hung = Child.start(
                Jdk.current(),
                "-XX:+UseSerialGC",
                "-XX:-UseCountedLoopSafepoints",
                "-XX:-TieredCompilation",
                "-Xbatch")) {
            Run.tidemark("vm", hung.pid(), "pools").succeeded();
            hung.step("hang");
            Tools.assertRefused(Run.tidemark("vm", hung.pid(), "threads"), 1, "did not answer");
            CompletableFuture<Run> waiting = CompletableFuture.supplyAsync(
                    () -> Run.tidemark("vm", hung.pid(), "heapdump", folder.resolve("never")));
            assertThat(Look.by("top", hung.pid(), "--for", "500ms", "--no-attach")
                            .list("/threads")
                            .get(0)
                            .text("/name"))
                    .isEqualTo("hanger");
            hung.kill();
            Run run = waiting.join();
            Tools.assertRefused(run, 1, "pid " + hung.pid());
            assertThat(run.err()).containsAnyOf("has ended", "no process has pid");
        }
    }
}
