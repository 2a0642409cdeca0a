package dev.tidemark.tests;

import static dev.tidemark.harness.Kernel.GIB;
import static dev.tidemark.harness.Kernel.MIB;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Map.entry;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.tidemark.harness.Checkout;
import dev.tidemark.harness.Child;
import dev.tidemark.harness.Jdk;
import dev.tidemark.harness.Run;
import dev.tidemark.internal.evidence.Verdict;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.net.Proxy;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * Each command still emits the names that it did in a release. They all run once against a JVM in which there is something
 * to say in every field. {@code compat/freeze} adds the names of a new release.
 */
class ReleasedNamesTest {
    /** The first release listed its JSON fields by the class that wrote them. These are the commands of each. */
    private static final Map<String, String> COMMANDS = Map.ofEntries(
            entry("CatalogueOutput", "trace-list.*"),
            entry("DoctorOutput", "doctor"),
            entry("HistoryJson", "report|record"),
            entry("InfoOutput", "vm-info"),
            entry("Json", "memory"),
            entry("MemoryJson", "memory|snapshot"),
            entry("NmtCostOutput", "nmt-cost"),
            entry("PoolsOutput", "vm-(pools|gc)"),
            entry("PsOutput", "ps"),
            entry("ReplayJson", "replay"),
            entry("Result", "vm-info"),
            entry("SettingsOutput", "vm-(flags|set|properties|command|reset|heapdump|watch)"),
            entry("ThreadsOutput", "vm-(threads|deadlocks)"),
            entry("TopJson", "top"),
            entry("TraceLines", "trace-format"),
            entry("TraceStatusOutput", "trace"),
            entry("TrackingJson", "leaks|report-state|jvm-options"));

    private static final ObjectMapper JSON = new ObjectMapper();
    private static final EmittedNames EMITTED = new EmittedNames();

    @TempDir
    static Path folder;

    private static Map<String, String> environment;

    @Test
    void everyPathKeepsItsTypeAndEveryMetricAndEventItsParts() throws IOException {
        assertThat(released("output.txt").filter(line -> !EMITTED.lines.contains(line)))
                .as("released, and no longer emitted")
                .isEmpty();
    }

    @Test
    void everyNameOfTheFirstReleaseIsEmitted() throws IOException {
        assertThat(released("names.txt")
                        .filter(line ->
                                EMITTED.lines.stream().noneMatch(emittedAs(line).asMatchPredicate())))
                .as("released, and no longer emitted")
                .isEmpty();
    }

    private static Stream<String> released(String file) throws IOException {
        return Files.readAllLines(Checkout.ROOT.resolve("compat").resolve(file)).stream();
    }

    private static Pattern emittedAs(String name) {
        String[] words = name.split(" ");
        return Pattern.compile(
                switch (words[0]) {
                    case "field" -> "json (" + COMMANDS.get(words[1]) + ") .*/" + words[2] + " .*";
                    case "metric" -> name + "(_total|_info)? .*";
                    case "label" -> "label .* " + words[1];
                    case "agent" -> name + " .*";
                    default -> name;
                });
    }

    @BeforeAll
    static void runEveryCommand() throws IOException {
        Tools.requireMemoryAccess();
        environment = Map.of(
                "TIDEMARK_CGROUP", container().toString(),
                "HOSTNAME", "shop",
                "XDG_STATE_HOME", folder.toString(),
                "JAVA_HOME", Jdk.current().home().toString());
        String tracking = json("jvm-options", "jvm-options --state", file("state"))
                .get("option")
                .asText();
        List<String> command = Traced.command(
                Jdk.current(),
                tracking,
                "-Xmx256m",
                "-XX:+UseG1GC",
                "-XX:NativeMemoryTracking=summary",
                "-javaagent:" + Checkout.AGENT + "=none,external=shop,dumpdir=" + folder);
        try (Child child = Child.start(command, environment);
                Child recorder = launch("record", child.pid(), "--track -o", file("a.jfr"))) {
            child.step("every", 100, "garbage", 1);
            memory(child);
            topAndServe(child);
            management(child);
            tracing(child);
            child.step("every", 20, "hold", 10, 40_000);
            json("leaks", "leaks", child.pid(), "--for 3s");
            recorder.signal("TERM");
            assertThat(recorder.status()).isZero();
            // A recording describes only the events that it has, and this one has a note.
            json("record", "record", child.pid(), "--for 100ms --no-attach -o", file("short.jfr"));
        }
        EMITTED.addEvents("event", file("a.jfr"), "");
        EMITTED.addEvents("event", file("short.jfr"), "");
        json("report", "report", file("a.jfr"));
        json("report-state", "report", file("state"));
        otherToolsFiles();
        programs();
        // The tests of the faults see each verdict in real output, which takes them minutes.
        Stream.of(Verdict.values()).forEach(verdict -> EMITTED.lines.add("value Verdict " + verdict.id()));
        Files.write(Path.of("target/output.txt"), EMITTED.lines);
    }

    private static Path file(String name) {
        return folder.resolve(name);
    }

    /** A cgroup that has every file which Tidemark reads. */
    private static Path container() throws IOException {
        Path group = Files.createDirectory(file("cgroup"));
        Map<String, Object> files = Map.ofEntries(
                entry("memory.max", 8 * GIB),
                entry("memory.high", 7 * GIB),
                entry("memory.current", 2 * GIB),
                entry("memory.peak", 3 * GIB),
                entry("memory.swap.current", MIB),
                entry("memory.swap.max", GIB),
                entry("memory.events", "high 1\noom 1\noom_kill 1"),
                entry("memory.pressure", "some avg10=1.50 avg60=0.00 avg300=0.00 total=1"),
                entry(
                        "memory.stat",
                        "anon " + GIB
                                + "\nfile 8192\nkernel 8192\nshmem 4096\ninactive_file 4096\nslab_reclaimable 4096"),
                entry("cpu.max", "150000 100000"));
        for (Map.Entry<String, Object> file : files.entrySet()) {
            Files.writeString(group.resolve(file.getKey()), file.getValue() + "\n");
        }
        return group;
    }

    /** A path is one argument, and anything else is split at its spaces. */
    private static Object[] words(Object... parts) {
        return Stream.of(parts)
                .flatMap(part -> part instanceof Path
                        ? Stream.of(part)
                        : Stream.of(part.toString().split(" ")))
                .toArray();
    }

    /** Runs a command with {@code --json}, and adds what it prints under this name. */
    private static JsonNode json(String name, Object... parts) throws IOException {
        List<Object> words = new ArrayList<>(List.of(words(parts)));
        words.add(words.contains("--") ? words.indexOf("--") : words.size(), "--json");
        Run run = Run.tidemark(environment, words.toArray());
        assertThat(run.status()).as(words + ": " + run.err()).isIn(0, 3);
        // 'run' leaves standard output to its program.
        String text = words.get(0).equals("run") ? run.err().substring(run.err().indexOf('{')) : run.out();
        List<JsonNode> documents =
                JSON.readerFor(JsonNode.class).<JsonNode>readValues(text).readAll();
        documents.forEach(document -> EMITTED.addJson(name, document));
        return documents.get(0);
    }

    private static void memory(Child child) throws IOException {
        long pid = child.pid();
        // Only with no tracker is there memory whose owner is unknown, and malloc that is not divided.
        try (Child untracked = Child.start(Jdk.current(), "-Xmx32m")) {
            untracked.step("mmap", 8);
            json("memory", "memory", untracked.pid(), "--no-attach --no-read-memory");
        }
        json("memory", "memory", pid, "--save", file("before.json"));
        child.step("hold", 2_000, 100_000);
        child.step("hold-mappings", 20);
        child.step("deflaters", 300, "kept");
        child.step("executors", 20, "kept");
        child.step("direct", 2, "kept");
        child.step("map", file("index.dat"), 2);
        json("memory", "memory", pid, "--trim --since", file("before.json"), "--save", file("after.json"));
        EMITTED.addJson("snapshot", JSON.readTree(file("after.json").toFile()));
        json("doctor", "doctor", pid, "--no-attach");
        json("ps", "ps");
    }

    private static Child launch(Object... parts) {
        return Child.launch(
                Stream.concat(Stream.of(Checkout.LAUNCHER), Stream.of(words(parts)))
                        .map(String::valueOf)
                        .toList(),
                environment);
    }

    private static void topAndServe(Child child) throws IOException {
        ScheduledExecutorService throttler = Executors.newSingleThreadScheduledExecutor();
        var unused = throttler.scheduleAtFixedRate(ReleasedNamesTest::throttle, 0, 20, TimeUnit.MILLISECONDS);
        try {
            json("top", "top", child.pid(), "--group --for 500ms");
        } finally {
            throttler.shutdown();
        }
        try (Child serve = launch("serve", child.pid(), "--port 0 --every 200ms --json")) {
            JsonNode started = JSON.readTree(serve.await("{"));
            EMITTED.addJson("serve", started);
            URI url = URI.create(started.get("url").asText());
            Tools.await(
                    "each of its readers has reported",
                    () -> Stream.of("sample", "ledger", "native_memory")
                            .map(reader -> "tidemark_" + reader + "_age_seconds{")
                            .allMatch(scrape(url)::contains));
            EMITTED.addMetrics(scrape(url));
            serve.kill();
        }
    }

    private static void throttle() {
        long periods = System.nanoTime() / 10_000_000;
        String stat = "nr_periods %d\nnr_throttled %d\nthrottled_usec %d\n".formatted(periods, periods, periods);
        try {
            Files.move(Files.writeString(file("next"), stat), file("cgroup/cpu.stat"), StandardCopyOption.ATOMIC_MOVE);
        } catch (IOException failure) {
            throw new UncheckedIOException(failure);
        }
    }

    private static String scrape(URI url) {
        try (InputStream in = url.toURL().openConnection(Proxy.NO_PROXY).getInputStream()) {
            return new String(in.readAllBytes(), UTF_8);
        } catch (IOException failure) {
            throw new UncheckedIOException(failure);
        }
    }

    private static void management(Child child) throws IOException {
        String vm = "vm " + child.pid();
        json("vm-set", vm, "set thread-contention-monitoring on");
        child.step("deadlock", "ring", "lml");
        json("vm-reset", vm, "reset gc contention");
        child.step("gc");
        json("vm-info", vm, "info --no-jmx");
        for (String topic : List.of("pools", "gc", "threads", "deadlocks", "properties")) {
            json("vm-" + topic, vm, topic);
        }
        json("vm-flags", vm, "flags --switches");
        json("vm-command", vm, "command VM.version");
        json("vm-heapdump", vm, "heapdump", file("a.hprof"));
        json("vm-watch", vm, "watch --usage metaspace=1k --count 1 --save", folder);
    }

    private static void tracing(Child child) throws IOException {
        String jcmd = Jdk.current().tool("jcmd").toString();
        String pid = String.valueOf(child.pid());
        String settings = "settings=" + Checkout.AGENT.resolveSibling("classes/tidemark.jfc");
        Run.of(List.of(jcmd, pid, "JFR.start", settings), Map.of()).succeeded();
        json("trace", "trace", pid, Path.of("maximal=mt,count=mt,methods=*$Cart.*,methods=java/lang/Object.hashCode"));
        child.step("cart", 1);
        child.step("steps", 1, 1);
        child.step("category");
        Path records = Path.of(json("trace", "trace", pid).at("/files/0").asText());
        json("trace-format", "trace format", records);
        json("trace-list", "trace list --all --select", Path.of("print=gc"));
        json(
                "trace-list-check",
                "trace list --check",
                Files.writeString(file("stale.md"), "| Component |\n|---|\n| `gcc` |\n"));

        Path own = file("own.jfr");
        Tools.await("the agent has sampled its category", () -> {
            Run.of(List.of(jcmd, pid, "JFR.dump", "filename=" + own), Map.of()).succeeded();
            return Run.tidemark("report", own, "--json").succeeded().out().contains("\"Tiles\"");
        });
        EMITTED.addEvents("agent event", own, "tidemark.");
        json("report", "report", own);
    }

    private static void otherToolsFiles() throws IOException {
        json("report", "report", Files.writeString(file("hs_err_pid77.log"), """
            # There is insufficient memory for the Java Runtime Environment to continue.
            # Native memory allocation (mmap) failed to map 1048576 bytes
            #  Out of Memory Error (os_linux.cpp:2787), pid=77, tid=78
            """));
        json("report", "report", Files.writeString(file("javacore.txt"), """
            0SECTION       NATIVEMEMINFO subcomponent dump routine
            1MEMUSER       JRE: 1,000,300 bytes / 7 allocations
            2MEMUSER       +--VM: 1,000,300 bytes / 7 allocations
            """));
        json("report", "report", Files.writeString(file("maps"), """
            e0000000-f0000000 rw-p 00000000 00:00 0
            7f1000000000-7f1000c00000 r-xp 00001000 fe:00 1234 /jdk/lib/server/libjvm.so
            """));
    }

    /** The commands that start a program of their own, and those that read what it left. */
    private static void programs() throws IOException {
        Path java = Jdk.current().tool("java");
        json("report", "run --", java, "-version");
        json("nmt-cost", "nmt-cost --repeats 2 --", java, "-version");

        Path trace = file("a.mt");
        String option = json("jvm-options", "jvm-options --malloc-trace", trace)
                .get("option")
                .asText();
        try (Child child = Child.start(Jdk.current(), option, "-XX:NativeMemoryTracking=summary")) {
            child.step("freed", 12_000, 8_184, 100);
        }
        String replay = "--settle 100ms --repeats 1 --only glibc";
        Path baseline = Files.writeString(
                file("replay.json"), json("replay", "replay", trace, replay).toString());
        json(
                "replay",
                "replay",
                trace,
                replay + ",glibc-trim --baseline",
                baseline,
                "--allocator",
                Path.of("text=" + baseline));
    }
}
