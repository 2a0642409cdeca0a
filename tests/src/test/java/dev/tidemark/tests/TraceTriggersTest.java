package dev.tidemark.tests;

import static dev.tidemark.harness.Kernel.KIB;
import static dev.tidemark.harness.Kernel.MIB;
import static org.assertj.core.api.Assertions.assertThat;

import dev.tidemark.harness.Checkout;
import dev.tidemark.harness.Child;
import dev.tidemark.harness.Jdk;
import dev.tidemark.harness.Run;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import jdk.jfr.consumer.RecordingFile;
import org.junit.jupiter.api.Test;

/** The JVM's own tracepoints, and what a trigger does at one. */
class TraceTriggersTest extends AbstractTraceTest {
    @Test
    void nativeMemoryPastItsThresholdDumpsTheThreadsOnce() throws IOException {
        String options =
                "trigger={native{200m,javadump},group{threshold,ledger},group{large,jstacktrace,0,1},group{full,snap}},print={native{large},j9mm{gclogger},class.0,thread}";
        try (Child child = start(Jdk.current(), options, "-Xmx600m")) {
            child.step("heap", 300);
            child.step("gc");
            child.step("direct", 2, "kept");
            Tools.await("it has snapped", () -> child.otherOutput().contains("wrote " + folder + "/Snap."));
            assertThat(files("javacore.*")).as("the heap is not native memory").isEmpty();
            child.step("together 1 malloc 2000 100000");
            Tools.await("it has its ledger", () -> child.otherOutput().contains("wrote " + folder + "/ledger."));
            assertThat(String.join("\n", printed(child)))
                    .contains(
                            "allocating 1048576 bytes",
                            "java.nio.DirectByteBuffer.<init>",
                            "full collection, G1 Old Generation (System.gc())")
                    .contains(
                            "loading dev/tidemark/tests/Traced by jdk.internal.loader", "starting \"pool-1-thread-1\"");
        }
        assertThat(files("javacore.*"))
                .singleElement()
                .satisfies(file -> assertThat(file).content().contains("\"pool-1-thread-1\"", "\"main\""));
        assertThat(Files.readString(files("ledger.*").get(0))).containsPattern("Java heap +3\\d\\d MiB");
        assertThat(records(files("Snap.*").subList(0, 1), "gc{full}"))
                .as("once, though it is in two rings")
                .hasSize(1);
    }

    @Test
    void aConcurrentCollectorHasOneLineForACycleAndItsHeapIsNotNative() {
        try (Child child = start(Tools.jdk(25), "print={gc{gclogger},native.0}", "-XX:+UseZGC", "-Xmx600m")) {
            child.step("heap", 200);
            child.step("gc");
            child.step("malloc", 600, 100_000);
            Tools.await(
                    "it has both",
                    () -> child.otherOutput().contains("full collection, ZGC Major Cycles (System.gc())")
                            && child.otherOutput().matches("(?s).*new peak of ([89]|1\\d)\\d MiB.*"));
            assertThat(child.otherOutput())
                    .doesNotContain("0 to 0 KiB of 0")
                    .doesNotContainPattern("new peak of [2-9]\\d\\d MiB");
        }
    }

    @Test
    void suspensionNestsAndExternalReachesJfr() throws IOException {
        Path recording = folder.resolve("a.jfr");
        String options =
                "resumecount=2,external=mt,methods=*$Cart.*,trigger={method{*$Cart.add,resumethis,suspendthis},method{*$Cart.price,resumethis,suspendthis,1}}";
        try (Child child = start(Jdk.current(), options, "-XX:StartFlightRecording:filename=" + recording)) {
            for (int i = 0; i < 2; i++) {
                child.step("cart", 1);
                child.step("set", "resumecount=2");
            }
            child.step("cart", 1);
            child.signal("TERM");
            child.status();
        }
        assertThat(RecordingFile.readAllEvents(recording).stream()
                        .filter(event -> event.getEventType().getName().equals("tidemark.Tracepoint"))
                        .map(event -> event.getString("type") + " "
                                + event.getString("text").replace(CART, "")))
                .containsExactly(
                        "Entry .price(D)J bytecode static method", "Exit .price(D)J bytecode static method",
                        "Entry .price(D)J bytecode static method", "Exit .price(D)J bytecode static method");
    }

    @Test
    void aNativeTriggerLeavesDirectMemoryToTheProgram() {
        try (Child child = start(Jdk.current(), "", "-XX:MaxDirectMemorySize=8m", "-XX:+UseG1GC")) {
            child.step("small-buffers", 126, 64 * KIB);
            Run.tidemark("trace", child.pid(), "none,dumpdir=" + folder + ",trigger=native{4m,ledger}")
                    .succeeded();
            Tools.await(
                    "it has fired",
                    () -> files("ledger.*").stream()
                            .anyMatch(file -> file.toFile().length() > 0));
            child.step("small-buffers", 1, 64 * KIB);
            assertThat(child.bean("java.lang:type=GarbageCollector,name=G1 Old Generation", "CollectionCount"))
                    .isEqualTo("0");
        }
    }

    @Test
    void runTakesAnXtraceLineAsTyped() {
        List<Object> command = new ArrayList<>(List.of("run", "--trace", "dumpdir=" + folder, "--"));
        command.addAll(
                Traced.command(
                        Jdk.current(),
                        "-Xmx32m",
                        "--upgrade-module-path",
                        folder.toString(),
                        "-Xtrace:none",
                        "-Xtrace:print=mt,methods=*$Cart.price,sleeptime=10ms,trigger={method{*$Cart.price,heapdump,sleep},method{*$Cart.add,,abort}}"));
        command.addAll(List.of("cart 1", "cart 1"));
        Run run = Run.tidemark(command.toArray());
        assertThat(run.status()).as(run.err()).isEqualTo(134);
        assertThat(run.err()).containsOnlyOnce("> " + CART + ".price(D)J").contains("sleeps for 10 ms", "aborting");
        assertThat(files("heapdump.*.hprof"))
                .singleElement()
                .satisfies(file -> assertThat(Files.size(file)).isGreaterThan(MIB));

        Tools.assertRefused(
                Run.tidemark("run", "--trace", "trigger=method{a.b,sysdump}", "--", "java"),
                2,
                "'sysdump' cannot exist on HotSpot");
    }

    @Test
    void theManualsTablesAreThoseOfTheDefinitions() throws IOException {
        Path manual = Checkout.ROOT.resolve("docs/tracepoints.md");
        assertThat(Files.readString(manual))
                .endsWith(
                        Run.tidemark("trace", "list", "--markdown").succeeded().out());
        Path stale = Files.writeString(
                folder.resolve("stale.md"),
                Files.readString(manual)
                        .replace("`gclogger` |", "`gcloger` |")
                        .replace("| `peak` | `native` |", "| `peak` | `gc` |")
                        .replace("| `thread` | 2 |\n", ""));
        Run check = Run.tidemark("trace", "list", "--check", stale);
        assertThat(check.status()).isEqualTo(3);
        assertThat(check.out().replaceAll(" +", " ").lines())
                .containsExactly(
                        "3 differences from the definitions:",
                        "missing component thread",
                        "misspelt group gcloger should be gclogger",
                        "wrong owner group peak is given to gc, and belongs to native");
    }
}
