package dev.tidemark.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.tidemark.Jvm;
import dev.tidemark.cli.command.ResetsFile;
import dev.tidemark.cli.common.ReplayAnswer;
import dev.tidemark.cli.common.Style;
import dev.tidemark.cli.json.HoldersSnapshots;
import dev.tidemark.cli.json.ReplayBaseline;
import dev.tidemark.cli.json.ReplayJson;
import dev.tidemark.cli.text.ReplayText;
import dev.tidemark.internal.base.Problem;
import dev.tidemark.internal.linux.Fields;
import dev.tidemark.internal.replay.Replay;
import dev.tidemark.internal.replay.plan.Recorded;
import dev.tidemark.internal.tracing.BuiltIn;
import dev.tidemark.internal.tracing.file.TdfText;
import java.io.ByteArrayInputStream;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.io.UncheckedIOException;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.function.Function;
import java.util.stream.Stream;
import java.util.zip.GZIPInputStream;
import org.junit.jupiter.api.Assertions;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Every parser gives a result or one line, within 10 s and the heap of the command. {@code -Dfuzz=N} takes N damaged samples
 * for each, and one that fails is kept in {@code target/fuzz}.
 */
class FuzzTest {
    private static final int ROUNDS = Integer.getInteger("fuzz", 8);
    private static final Duration PATIENCE = Duration.ofSeconds(10);
    private static final Path RESOURCES = Path.of("src/test/resources");
    private static final String INTERNAL = "dev.tidemark.internal.";

    @TempDir
    static Path folder;

    private interface Parser {
        void take(byte[] bytes) throws Throwable;
    }

    private record Subject(String name, boolean text, List<byte[]> samples, Parser parser) {
        @Override
        public String toString() {
            return name;
        }
    }

    private static byte[] read(Path file) {
        try (InputStream in = new FileInputStream(file.toFile())) {
            return (file.toString().endsWith(".gz") ? new GZIPInputStream(in) : in).readAllBytes();
        } catch (IOException failure) {
            throw new UncheckedIOException(failure);
        }
    }

    private static List<byte[]> fixture(String... names) {
        return Stream.of(names).map(name -> read(RESOURCES.resolve(name))).toList();
    }

    private static List<byte[]> own(String... names) {
        return Stream.of(names)
                .map(name -> read(Path.of("/proc/self").resolve(name)))
                .toList();
    }

    private static List<byte[]> texts(String... texts) {
        return Stream.of(texts).map(text -> text.getBytes(UTF_8)).toList();
    }

    /** Runs the command here, with the bytes as the file {@code FILE}, or as the word {@code TEXT}. */
    private static Parser command(String fileName, String line) {
        return bytes -> {
            Path file = Files.write(folder.resolve(fileName), bytes);
            StringWriter out = new StringWriter();
            StringWriter err = new StringWriter();
            String[] words = Stream.of(line.split(" "))
                    .map(word -> word.equals("TEXT") ? new String(bytes, UTF_8) : word.replace("FILE", file.toString()))
                    .toArray(String[]::new);
            int status = Main.run(new PrintWriter(out), new PrintWriter(err), words);
            assertThat(err.toString()).doesNotContain("a bug in Tidemark", "\tat ");
            assertThat((out + "" + err).indexOf('\u001b')).as("an escape").isNegative();
            assertThat(status == 0
                            || status == 3
                            || err.toString()
                                    .replaceAll("(?m)^note: .*\\n", "")
                                    .matches("tidemark: [^\\n]*; [^\\n]*\\n"))
                    .as(err.toString())
                    .isTrue();
        };
    }

    /** A parser of what a process says, which no command takes from a file. */
    private static Parser method(String type, String name, Object... more) {
        return bytes -> {
            Method method = Stream.of(Class.forName(INTERNAL + type).getDeclaredMethods())
                    .filter(each -> each.getName().equals(name) && each.getParameterCount() == 1 + more.length)
                    .findFirst()
                    .orElseThrow();
            method.setAccessible(true);
            String text = new String(bytes, UTF_8);
            Object first = Map.of(
                            String.class,
                            text,
                            List.class,
                            text.lines().toList(),
                            byte[].class,
                            bytes,
                            InputStream.class,
                            new ByteArrayInputStream(bytes))
                    .get(method.getParameterTypes()[0]);
            try {
                method.invoke(
                        null, Stream.concat(Stream.of(first), Stream.of(more)).toArray());
            } catch (InvocationTargetException thrown) {
                throw thrown.getCause();
            }
        };
    }

    static Stream<Subject> files() throws IOException {
        String report = "report FILE --force --html FILE.html --pprof FILE.pb --all";
        List<byte[]> nmt;
        try (Stream<Path> all = Files.list(Path.of("../core/src/test/resources/nmt"))) {
            nmt = all.sorted().map(FuzzTest::read).toList();
        }
        String options =
                "print={!gc{level3},mt.0-9},methods={a/b.c*(),!*.d},trigger={method{a.b,snap,,1,2},native{2g,ledger}},output={a#%p,1m,3},for=3s";
        return Stream.of(
                new Subject("recording", false, fixture("recording-v1.jfr"), command("a", report)),
                new Subject("state", false, fixture("state-v1.gz"), command("a", report)),
                new Subject("state as JSON", false, fixture("state-v1.gz"), command("a", "report FILE --json")),
                new Subject("snapshot", true, fixture("snapshot-v1.json"), command("a", report)),
                new Subject(
                        "holders",
                        true,
                        fixture("holders-v1.json"),
                        bytes -> HoldersSnapshots.read(Files.write(folder.resolve("a"), bytes))),
                new Subject("state with the heap", false, fixture("state-heap-v1.gz"), command("a", report)),
                new Subject(
                        "recording with the heap",
                        false,
                        fixture("recording-heap-v1.jfr"),
                        command("a", "size FILE --limit 1g")),
                new Subject(
                        "heap dump",
                        false,
                        List.of(MadeUpDump.of(40, 5, 8, 8, new Random(1)), MadeUpDump.of(40, 5, 8, 4, new Random(2))),
                        command("a", report)),
                new Subject(
                        "GC log",
                        true,
                        Stream.of("8-cms", "8-g1", "11-serial", "21-shenandoah")
                                .map(name -> read(Path.of("../core/src/test/resources/gc/" + name + "-fixed.log.gz")))
                                .toList(),
                        command("a", report)),
                new Subject(
                        "histograms",
                        true,
                        texts(
                                " num #instances #bytes class name\n   1: 9000 90000000 [B (java.base@21)\n   2: 9000 216000 a.B\nTotal 18000 90216000\n"
                                        .repeat(3)),
                        command("a", report)),
                new Subject("NMT", true, nmt, command("a", report)),
                new Subject("smaps", true, own("smaps"), command("a", report)),
                new Subject(
                        "other tools",
                        true,
                        texts(Files.readString(RESOURCES.resolve("seeds/others.txt"))
                                .split("====\n")),
                        command("a", report)),
                new Subject(
                        "state with its end",
                        false,
                        fixture("deaths/own.state.gz", "deaths/other.state.gz"),
                        command("a", report)),
                new Subject("recording with its end", false, fixture("deaths/run.jfr.gz"), command("a", report)),
                new Subject(
                        "kernel's log",
                        true,
                        fixture("deaths/own.log.gz", "deaths/other.log.gz"),
                        command("a", report)),
                new Subject(
                        "log beside a state",
                        true,
                        fixture("deaths/tmpfs.log.gz"),
                        command("a", "report --json FILE " + RESOURCES.resolve("deaths/tmpfs.state.gz"))),
                new Subject(
                        "cgroup's files",
                        true,
                        texts(
                                "memory.max:209715200\nmemory.current:209000000\nmemory.events:oom_kill 2\nmemory.stat:anon 10485760\nmemory.stat:file 157286400\nmemory.stat:shmem 157286400\nmemory.stat:inactive_file 4096\n",
                                "cache 157286400\nrss 10485760\nshmem 4096\ninactive_file 0\nhierarchical_memory_limit 209715200\n"),
                        command("a", report)),
                new Subject(
                        "pod",
                        true,
                        fixture("deaths/pod.txt.gz", "deaths/pod.json.gz", "deaths/pod.yml.gz"),
                        command("a", report + " " + RESOURCES.resolve("deaths/pod.log.gz"))),
                new Subject("saved status", true, fixture("seeds/status.txt.gz"), command("a", report)),
                new Subject("pmap", true, fixture("seeds/pmap.txt.gz", "seeds/busybox.txt.gz"), command("a", report)),
                new Subject(
                        "malloc_info",
                        true,
                        fixture("seeds/malloc-info.txt.gz"),
                        command("a", report + " " + RESOURCES.resolve("seeds/smaps.txt.gz"))),
                new Subject("jeprof", true, fixture("seeds/jeprof.txt.gz"), command("a", report)),
                new Subject("jemalloc's heap file", true, fixture("seeds/jemalloc.heap.gz"), command("a", report)),
                new Subject("nativemem", false, fixture("seeds/nativemem.jfr.gz"), command("a", report)),
                new Subject("core", false, List.of(MadeUpCore.of(2, 6)), command("a", report)),
                new Subject(
                        "comparison",
                        true,
                        fixture("snapshot-v1.json"),
                        command(
                                "a",
                                "compare FILE " + RESOURCES.resolve("state-v1.gz")
                                        + " --force --html FILE.html --all")),
                new Subject("malloc trace", false, fixture("malloc-trace-v1.gz"), bytes -> {
                    Recorded recorded = MallocTraceFixtureTest.read(Files.write(folder.resolve("a"), bytes));
                    Replay replay = new Replay(recorded, Map.of(), Duration.ZERO, 1, List.of(), List.of(), List.of());
                    ReplayAnswer answer = new ReplayAnswer(replay, Optional.empty(), List.of());
                    assertThat(ReplayText.render(answer, Style.PLAIN, true) + ReplayJson.text(answer))
                            .doesNotContain("\u001b");
                }),
                new Subject(
                        "baseline",
                        true,
                        fixture("replay-v1.json"),
                        bytes -> ReplayBaseline.read(Files.write(folder.resolve("a"), bytes), Duration.ZERO)),
                new Subject(
                        "resets",
                        true,
                        fixture("v1.resets"),
                        bytes -> new ResetsFile(Files.write(folder.resolve("a"), bytes)).read()),
                new Subject("records", false, fixture("trace-v1.trc"), command("a", "trace format FILE --indent")),
                new Subject("options", true, texts(options), command("a", "trace list --select TEXT")),
                new Subject(
                        "properties",
                        true,
                        texts(options.replace("},", "}\n")),
                        command("a", "trace list --select properties=FILE")),
                new Subject(
                        "definitions",
                        true,
                        texts(TdfText.text(BuiltIn.components())),
                        command("a.tdf", "trace list --all --markdown --tdf FILE")),
                new Subject(
                        "formats",
                        true,
                        texts("5.1\na.0 2 1 1 N A \" >in %s\"\na.1 5 1 6 N B \"*<out\"\n"),
                        command("a.dat", "trace list --all --tdf FILE")),
                new Subject(
                        "document",
                        true,
                        List.of(read(Path.of("../docs/tracepoints.md"))),
                        command("a", "trace list --check FILE")),
                new Subject(
                        "allocator",
                        true,
                        texts("a=glibc B=1,C=d:e,f:g"),
                        command("a", "replay FILE --settle 1s --allocator TEXT")),
                new Subject(
                        "size",
                        true,
                        texts("peak=12.5MiB,time=10%"),
                        command("a", "replay FILE --baseline FILE --fail-on TEXT")));
    }

    static Stream<Subject> answers() {
        try (Jvm jvm = Jvm.current()) {
            Function<String, List<byte[]>> said = command -> texts(String.join("\n", jvm.execute(command)));
            Path counters = Path.of("/tmp", "hsperfdata_" + System.getProperty("user.name"), String.valueOf(jvm.pid()));
            String mounts = new String(own("mountinfo").get(0), UTF_8);
            return Stream.of(
                    new Subject("VM.info", true, said.apply("VM.info"), method("runtime.hotspot.VmText", "regions")),
                    new Subject("its malloc", true, said.apply("VM.info"), method("runtime.hotspot.VmText", "cHeap")),
                    new Subject(
                            "VM.metaspace",
                            true,
                            said.apply("VM.metaspace vslist"),
                            method("runtime.hotspot.VmText", "metaspace")),
                    new Subject(
                            "Thread.print",
                            true,
                            said.apply("Thread.print -e"),
                            method("runtime.hotspot.structs.ThreadDump", "parse")),
                    new Subject(
                            "loaders",
                            true,
                            said.apply("VM.classloader_stats"),
                            method("runtime.hotspot.ClassLoaders", "parse")),
                    new Subject(
                            "VM.flags",
                            true,
                            said.apply("VM.flags -all"),
                            method("runtime.hotspot.FlagText", "parse", Map.of())),
                    new Subject(
                            "secrets", true, said.apply("VM.system_properties"), method("management.Secrets", "lines")),
                    new Subject(
                            "command line",
                            true,
                            texts("java\n-Xmx1g\n-XX:MaxDirectMemorySize=12m\n-cp\na\n-jar\nb.jar\n"),
                            method("runtime.hotspot.JavaCommand", "parse")),
                    new Subject(
                            "its flags",
                            true,
                            texts("-Xmx1g\n-Xss512k\n-XX:+UseG1GC\n-XX:MaxDirectMemorySize=12m\n"),
                            method("runtime.hotspot.structs.Flags", "parse")),
                    new Subject(
                            "counters", false, List.of(read(counters)), method("runtime.hotspot.PerfData", "parse")),
                    new Subject("own smaps", true, own("smaps", "maps"), method("linux.Smaps", "read")),
                    new Subject("stat", true, own("stat"), method("linux.Proc$Stat", "parse")),
                    new Subject("/proc/stat", true, own("/proc/stat"), method("cpu.Processors", "machine")),
                    new Subject("status", true, own("status"), bytes -> {
                        Fields fields = Fields.parse(new String(bytes, UTF_8));
                        fields.values().keySet().forEach(fields::number);
                    }),
                    new Subject(
                            "cgroup",
                            true,
                            own("cgroup"),
                            bytes -> method("linux.Cgroups", "candidates", new String(bytes, UTF_8), mounts)
                                    .take("memory".getBytes(UTF_8))),
                    new Subject(
                            "mounts",
                            true,
                            own("mountinfo"),
                            bytes -> method(
                                            "linux.Cgroups",
                                            "candidates",
                                            "0::/a\n4:memory:/a\n",
                                            new String(bytes, UTF_8))
                                    .take("memory".getBytes(UTF_8))),
                    new Subject(
                            "C++ names",
                            true,
                            texts(
                                    "_ZN7rocksdb5Arena16AllocateNewBlockEm",
                                    "_ZNSt6vectorIN1a1bESaIS1_EE17_M_realloc_insertIJRKS1_EEEvDpOT_"),
                            method("base.Demangler", "name")));
        }
    }

    @ParameterizedTest
    @MethodSource({"files", "answers"})
    void givesAResultOrOneLine(Subject subject) throws IOException {
        Random random = new Random(subject.name().hashCode());
        for (int round = 0; round < ROUNDS; round++) {
            byte[] bytes =
                    Mutations.of(subject.samples().get(round % subject.samples().size()), subject.text(), random);
            try {
                Assertions.assertTimeoutPreemptively(PATIENCE, () -> {
                    try {
                        subject.parser().take(bytes);
                    } catch (Problem refused) {
                        assertThat(refused).hasMessageContaining("; ");
                    }
                });
            } catch (Throwable failure) {
                Path kept = Files.write(
                        Files.createDirectories(Path.of("target/fuzz"))
                                .resolve(subject.name().replaceAll("\\W", "-")),
                        bytes);
                throw new AssertionError("round " + round + ", kept in " + kept + ": " + failure, failure);
            }
        }
    }
}
