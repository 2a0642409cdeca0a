package dev.tidemark.tests;

import static dev.tidemark.harness.Kernel.MIB;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;
import static org.assertj.core.api.Assertions.withinPercentage;

import dev.tidemark.harness.Checkout;
import dev.tidemark.harness.Child;
import dev.tidemark.harness.Jdk;
import dev.tidemark.harness.Look;
import dev.tidemark.harness.Run;
import dev.tidemark.internal.linux.Proc;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Predicate;
import java.util.jar.JarEntry;
import java.util.jar.JarFile;
import java.util.stream.Stream;
import jdk.jfr.EventType;
import jdk.jfr.Experimental;
import jdk.jfr.consumer.RecordedEvent;
import jdk.jfr.consumer.RecordingFile;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.openjdk.jmc.common.IMCThread;
import org.openjdk.jmc.common.item.IAttribute;
import org.openjdk.jmc.common.item.IItemCollection;
import org.openjdk.jmc.common.item.ItemFilters;
import org.openjdk.jmc.common.unit.UnitLookup;
import org.openjdk.jmc.flightrecorder.JfrAttributes;
import org.openjdk.jmc.flightrecorder.JfrLoaderToolkit;

/** {@code record} and {@code run}, with the JDK's tools, JMC's parser and the subject's own JFR as oracles. */
class RecordTest {
    private static final String NMT = "-XX:NativeMemoryTracking=summary";

    @TempDir
    Path folder;

    private static Child tidemark(Map<String, String> environment, Object... arguments) {
        return Child.launch(
                Stream.concat(Stream.of(Checkout.LAUNCHER), Stream.of(arguments))
                        .map(String::valueOf)
                        .toList(),
                environment);
    }

    /** Of the chunks that are whole so far. */
    private static List<RecordedEvent> events(Path file, String type) {
        List<RecordedEvent> events = new ArrayList<>();
        try (RecordingFile in = new RecordingFile(file)) {
            while (in.hasMoreEvents()) {
                events.add(in.readEvent());
            }
        } catch (IOException notYet) {
            events.clear();
        }
        return events.stream()
                .filter(event -> event.getEventType().getName().equals(type))
                .toList();
    }

    private static void awaitEvents(Path file, String type, int count) {
        Tools.await(count + " of " + type, () -> events(file, type).size() >= count);
    }

    private static void stop(Child recorder) {
        recorder.handle().destroy();
        recorder.await("To read it");
    }

    @Rows(
            value = {"25,Other,measured"},
            full = {"8,Internal,estimated"})
    void everyReaderGetsItsTimesThreadsAndStacks(int version, String category, String basis) throws Exception {
        Path file = folder.resolve("a.jfr");
        Instant before = Instant.now();
        try (Child child = Child.start(Tools.jdk(version), "-Xmx256m", NMT);
                Child recorder = tidemark(Map.of(), "record", child.pid(), "-o", file, "--track")) {
            awaitEvents(file, "jdk.ThreadCPULoad", 1);
            child.step("allocate", "a-thread-whose-name-the-kernel-cuts", 200);
            child.step("direct", 100, "kept");
            child.step("hold", 400, 100_000);
            Tools.await(
                    "the peak is sampled",
                    () -> events(file, "jdk.NativeMemoryUsage").stream()
                            .anyMatch(event -> event.getString("type").equals(category)
                                    && event.getLong("committed") >= 100 * MIB));
            child.step("drop");
            child.step("gc");
            awaitEvents(
                    file,
                    "jdk.NativeMemoryUsageTotal",
                    events(file, "jdk.NativeMemoryUsageTotal").size() + 2);
            stop(recorder);
        }
        Instant after = Instant.now();

        for (int reader : List.of(17, 25)) {
            String jfr = Tools.jdk(reader).tool("jfr").toString();
            assertThat(Run.of(List.of(jfr, "summary", file.toString()), Map.of())
                            .succeeded()
                            .out())
                    .contains(
                            "jdk.CPULoad",
                            "jdk.ResidentSetSize",
                            "tidemark.NativeMemoryUsageTotalPeak",
                            "tidemark.LedgerRow");
            assertThat(Run.of(List.of(jfr, "print", file.toString()), Map.of())
                            .succeeded()
                            .out())
                    .contains(
                            "thread = \"a-thread-whose-name-the-kernel-cuts\"",
                            "dev.tidemark.subjects.NativeSteps.hold(");
        }
        assertThat(events(file, "jdk.ResidentSetSize"))
                .allSatisfy(event -> assertThat(event.getStartTime()).isBetween(before, after));
        assertThat(events(file, "tidemark.Site").get(0).getEventType())
                .matches(type -> type.getAnnotation(Experimental.class) != null
                        && type.getDescription().contains("Tidemark's own"));
        assertJmcAgrees(file);

        Look report = Look.by("report", file);
        Look peak = report.find("/nmt", "type", category).orElseThrow();
        assertThat(peak.number("/peakCommitted")).isCloseTo(100 * MIB, withinPercentage(10));
        assertThat(peak.text("/peakBasis")).isEqualTo(basis);
        assertThat(report.find("/findings", "subject", "direct buffers")
                        .orElseThrow()
                        .text("/summary"))
                .contains("peaked", category, "UTC");
        assertThat(report.owner("libplanted.so").number("/live")).isEqualTo(400 * 100_008L);
        assertThat(report.inSites("JavaSteps.direct", "atPeak")).isCloseTo(100 * MIB, withinPercentage(20));
        assertThat(report.text("/status")).isEqualTo("stopped");
    }

    private static void assertJmcAgrees(Path file) throws Exception {
        IItemCollection all = JfrLoaderToolkit.loadEvents(file.toFile());
        assertThat(jmc(all, "jdk.CPULoad", JfrAttributes.END_TIME)
                        .map(time -> time.clampedLongValueIn(UnitLookup.EPOCH_MS))
                        .sorted()
                        .toList())
                .zipSatisfy(
                        events(file, "jdk.CPULoad"),
                        (time, event) ->
                                assertThat(time).isCloseTo(event.getEndTime().toEpochMilli(), within(1L)));
        assertThat(jmc(all, "jdk.ThreadCPULoad", JfrAttributes.EVENT_THREAD).map(IMCThread::getThreadName))
                .contains("main", "a-thread-whose-name-the-kernel-cuts");
        assertThat(jmc(all, "tidemark.Site", JfrAttributes.EVENT_STACKTRACE)
                        .filter(Objects::nonNull)
                        .flatMap(stack -> stack.getFrames().stream())
                        .map(frame -> frame.getMethod().getType().getFullName() + "."
                                + frame.getMethod().getMethodName()))
                .contains("dev.tidemark.subjects.NativeSteps.hold");
    }

    private static <T> Stream<T> jmc(IItemCollection all, String type, IAttribute<T> attribute) {
        return all.apply(ItemFilters.type(type)).stream()
                .flatMap(items -> items.stream().map(attribute.getAccessor(items.getType())::getMember));
    }

    private static double mean(Stream<RecordedEvent> events, Instant from, Instant to, String... fields) {
        return events.filter(event ->
                        event.getEndTime().isAfter(from) && event.getEndTime().isBefore(to))
                .mapToDouble(
                        event -> Stream.of(fields).mapToDouble(event::getDouble).sum())
                .average()
                .orElseThrow();
    }

    @Test
    void cpuEventsAgreeWithTheJvmsOwn() throws IOException {
        Path ours = folder.resolve("ours.jfr");
        Path own = folder.resolve("own.jfr");
        try (Child child = Child.start(Tools.jdk(25), NMT, "-XX:StartFlightRecording:jdk.ThreadCPULoad#period=1s");
                Child recorder = tidemark(Map.of(), "record", child.pid(), "-o", ours)) {
            child.step("burn", "burner", 1_000_000);
            awaitEvents(ours, "jdk.CPULoad", 11);
            stop(recorder);
            Run.of(
                            List.of(
                                    Tools.jdk(25).tool("jcmd").toString(),
                                    String.valueOf(child.pid()),
                                    "JFR.dump",
                                    "filename=" + own),
                            Map.of())
                    .succeeded();
        }
        Instant from = events(ours, "jdk.CPULoad").get(1).getEndTime().plusMillis(500);
        Instant to = from.plusSeconds(9);
        assertThat(mean(events(ours, "jdk.CPULoad").stream(), from, to, "jvmUser", "jvmSystem"))
                .isCloseTo(mean(events(own, "jdk.CPULoad").stream(), from, to, "jvmUser", "jvmSystem"), within(0.05));
        Predicate<RecordedEvent> burner = event ->
                event.getThread() != null && "burner".equals(event.getThread().getJavaName());
        assertThat(mean(events(ours, "jdk.ThreadCPULoad").stream().filter(burner), from, to, "user", "system"))
                .isCloseTo(
                        mean(events(own, "jdk.ThreadCPULoad").stream().filter(burner), from, to, "user", "system"),
                        within(0.05));

        for (String type : List.of(
                "CPULoad",
                "ThreadCPULoad",
                "ThreadAllocationStatistics",
                "ResidentSetSize",
                "NativeMemoryUsage",
                "NativeMemoryUsageTotal")) {
            assertThat(shape(events(ours, "jdk." + type).get(0).getEventType()))
                    .isEqualTo(shape(events(own, "jdk." + type).get(0).getEventType()));
        }
        double busiest = events(own, "jdk.ThreadCPULoad").stream()
                .filter(burner)
                .mapToDouble(event -> event.getDouble("user") + event.getDouble("system"))
                .max()
                .orElseThrow();
        assertThat(Look.by("report", own)
                        .find("/cpu/threads", "name", "burner")
                        .orElseThrow()
                        .json()
                        .get("highest")
                        .asDouble())
                .isGreaterThan(0.1)
                .isCloseTo(busiest * Runtime.getRuntime().availableProcessors(), within(0.05));
    }

    private static List<Object> shape(EventType type) {
        return List.of(
                type.getLabel(),
                type.getCategoryNames(),
                type.getFields().stream()
                        .map(field -> field.getName() + " " + field.getLabel() + " " + field.getContentType())
                        .toList());
    }

    @Test
    void aKilledRecorderLeavesItsChunksAndAKilledTargetEndsTheRecording() {
        Path file = folder.resolve("a.jfr");
        try (Child child = Child.start(Jdk.current())) {
            try (Child recorder = tidemark(Map.of(), "record", child.pid(), "-o", file)) {
                awaitEvents(file, "jdk.CPULoad", 1);
                recorder.kill();
            }
            assertThat(Look.by("report", file).text("/status")).isEqualTo("cut");
            Tools.assertRefused(Run.tidemark("record", child.pid(), "-o", file), 1, "--force");
            Tools.assertRefused(Run.tidemark("record", child.pid(), "-o", "x", "--max-size", "1k"), 2, "at least");

            Path second = folder.resolve("b.jfr");
            try (Child recorder = tidemark(Map.of(), "record", child.pid(), "-o", second)) {
                awaitEvents(second, "tidemark.LedgerRow", 1);
                child.step("malloc", 2_000, 100_000);
                Tools.await(
                        "the jump has its ledger",
                        () -> events(second, "tidemark.LedgerRow").stream()
                                .anyMatch(row -> row.getLong("resident") > 190 * MIB));
                child.kill();
                assertThat(recorder.await("Recorded")).contains("ended");
            }
            assertThat(Look.by("report", second).resident("malloc-in-use", "malloc"))
                    .isCloseTo(200 * MIB, withinPercentage(10));
        }
    }

    /** A limit on the size of files stands in for the disk. */
    @Test
    void aFullDiskLeavesAReadableRecording() {
        Tools.requireMemoryAccess();
        Path file = folder.resolve("a.jfr");
        try (Child child = Child.start(Jdk.current())) {
            Run run = Run.of(
                    List.of(
                            "sh",
                            "-c",
                            "ulimit -f 30; exec \"$@\"",
                            "sh",
                            Checkout.LAUNCHER.toString(),
                            "record",
                            String.valueOf(child.pid()),
                            "-o",
                            file.toString()),
                    Map.of());
            Tools.assertRefused(run, 1, "the recording stopped", "can be read");
        }
        assertThat(Look.by("report", file).notes()).doesNotContain("cut short");
    }

    @Test
    void aRecordingOutlivesTheTrackersState() throws IOException {
        Tools.requireMemoryAccess();
        Path file = folder.resolve("a.jfr");
        Path state = folder.resolve("a.state");
        try (Child child = Child.start(Jdk.current(), Tools.tracking(state));
                Child recorder = tidemark(Map.of(), "record", child.pid(), "-o", file)) {
            awaitEvents(file, "tidemark.LedgerRow", 1);
            Path inMemory = Proc.ids(Path.of("/proc/" + child.pid() + "/fd")).stream()
                    .map(descriptor -> Path.of("/proc/" + child.pid() + "/fd/" + descriptor))
                    .filter(link -> Proc.link(link).contains("tidemark-state"))
                    .findFirst()
                    .orElseThrow();
            Files.writeString(inMemory, "damaged!", StandardOpenOption.WRITE);
            recorder.await("note: Owners and stacks end here");
            child.step("malloc", 100, MIB);
            stop(recorder);
        }
        assertThat(Look.by("report", file).resident("malloc-in-use")).isGreaterThan(100 * MIB);
    }

    @Test
    void withClosedMemoryAllocationComesByJmx() {
        Path file = folder.resolve("a.jfr");
        try (Child child = Child.start(Jdk.current());
                Child recorder = tidemark(Map.of(), "record", child.pid(), "-o", file, "--no-read-memory", "--jmx")) {
            awaitEvents(file, "tidemark.ThreadInterval", 1);
            child.step("garbage", 400);
            Tools.await(
                    "its allocation is recorded",
                    () -> events(file, "jdk.ThreadAllocationStatistics").stream()
                            .anyMatch(event ->
                                    event.getThread("thread").getJavaName().equals("main")
                                            && Math.abs(event.getLong("allocated") - 400 * MIB) < 20 * MIB));
            stop(recorder);
        }
    }

    private static Object[] run(Jdk jdk, Object... options) {
        return Stream.of(Stream.of("run"), Stream.of(options), Stream.of("--"), Child.command(jdk, "-Xmx128m").stream())
                .flatMap(words -> words)
                .toArray();
    }

    @Test
    void runSaysWhoHeldWhatAfterAKill() {
        Path file = folder.resolve("a.jfr");
        try (Child run = tidemark(Map.of(), run(Tools.jdk(11), "-o", file))) {
            run.await("ready");
            run.step("spike", 2_000, 100_000);
            run.step("deflaters", 400, "kept");
            awaitEvents(file, "jdk.NativeMemoryUsageTotal", 1);
            run.handle()
                    .children()
                    .filter(each -> each.info().command().orElse("").endsWith("java"))
                    .forEach(ProcessHandle::destroyForcibly);
            run.await("dev.tidemark.subjects.Subject");
            assertThat(run.await("")).contains("killed by SIGKILL");
            assertThat(run.status()).isEqualTo(137);
        }
        Look report = Look.by("report", file);
        assertThat(report.number("/exitStatus")).isEqualTo(137);
        assertThat(report.inSites("NativeSteps.hold", "atPeak")).isCloseTo(200_000_000L, withinPercentage(20));
        assertThat(report.json().get("findings").toString()).contains("zlib deflate streams");
    }

    @Test
    void runPassesOnEnvironmentSignalsAndStatus() throws IOException {
        try (Child run = tidemark(
                Map.of("spring.profile", "x", "JAVA_TOOL_OPTIONS", "-Da=b", "TMPDIR", folder.toString()),
                run(Jdk.current()))) {
            run.await("ready");
            Path program = Path.of("/proc/" + run.value("bean", "java.lang%3Atype%3DRuntime", "Pid"));
            assertThat(Files.readString(program.resolve("environ"), ISO_8859_1))
                    .contains("JAVA_TOOL_OPTIONS=-Da=b\0", "spring.profile=x\0")
                    .doesNotContain("MALLOC_ARENA_MAX");
            assertThat(program.resolve("oom_score_adj"))
                    .hasContent(Files.readString(Path.of("/proc/self/oom_score_adj")));
            run.signal("TERM");
            assertThat(run.status()).isEqualTo(143);
        }
        assertThat(folder).isEmptyDirectory();

        Run quick = Run.tidemark("--force", "run", "--", Jdk.current().tool("java"), "--version")
                .succeeded();
        assertThat(quick.out())
                .isEqualTo(Run.of(List.of(Jdk.current().tool("java").toString(), "--version"), Map.of())
                        .out());
        assertThat(quick.err()).contains("exited");
        assertThat(Run.tidemark("run", "--", Jdk.current().tool("java"), "NoSuchClass")
                        .status())
                .isEqualTo(1);
        Tools.assertRefused(Run.tidemark("run", "--", "./start.sh"), 1, "jvm-options");
    }

    @OnJdks(value = 25, full = 17)
    void theAgentPutsItsEventsIntoTheProgramsOwnRecording(int version) {
        Path file = folder.resolve("a.jfr");
        Jdk jdk = Tools.jdk(version);
        try (Child child = Child.start(
                jdk,
                "-Xmx256m",
                NMT,
                Tools.tracking(folder.resolve("state")),
                "-javaagent:" + Checkout.AGENT,
                "-XX:StartFlightRecording:settings=" + Checkout.AGENT.resolveSibling("classes/tidemark.jfc")
                        + ",tidemark.LedgerRow#period=500ms")) {
            child.step("hold", 400, 100_000);
            child.step("direct", 60, "kept");
            Tools.await("it has a ledger and a peak", () -> {
                Run.of(
                                List.of(
                                        jdk.tool("jcmd").toString(),
                                        String.valueOf(child.pid()),
                                        "JFR.dump",
                                        "filename=" + file),
                                Map.of())
                        .succeeded();
                return events(file, "tidemark.Owner").stream()
                                .anyMatch(owner -> owner.getLong("live") == 400 * 100_008L)
                        && events(file, "tidemark.LedgerRow").stream()
                                .anyMatch(row -> row.getString("kind").equals("malloc-in-use")
                                        && row.getLong("resident") > 38 * MIB)
                        && events(file, "tidemark.NativeMemoryUsagePeak").stream()
                                .anyMatch(peak -> peak.getString("type").equals("Other")
                                        && peak.getLong("peakCommitted") >= 60 * MIB);
            });
            assertThat(child.otherOutput()).doesNotContain("tidemark:", "Exception");
        }
        Look report = Look.by("report", file);
        assertThat(report.row("malloc-in-use").number("/resident")).isGreaterThan(38 * MIB);
        assertThat(report.find("/nmt", "type", "Other").orElseThrow().text("/peakBasis"))
                .isEqualTo("measured");
    }

    @Test
    void theAgentHarmsNoOlderJvmAndBringsNoForeignClass() throws IOException {
        try (Child child = Child.start(Tools.jdk(8), "-javaagent:" + Checkout.AGENT)) {
            assertThat(child.otherOutput()).contains("needs Java 17");
        }
        try (JarFile jar = new JarFile(Checkout.AGENT.toFile())) {
            assertThat(jar.stream().map(JarEntry::getName).filter(name -> name.endsWith(".class")))
                    .isNotEmpty()
                    .allMatch(name -> name.startsWith("dev/tidemark/agent/"));
        }
    }
}
