package dev.tidemark.tests;

import static dev.tidemark.harness.Kernel.KIB;
import static dev.tidemark.harness.Kernel.MIB;
import static org.assertj.core.api.Assertions.assertThat;

import dev.tidemark.harness.Checkout;
import dev.tidemark.harness.Child;
import dev.tidemark.harness.Jdk;
import dev.tidemark.harness.Look;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The buffers and files that hold the records of tracepoints. */
class TraceFilesTest extends AbstractTraceTest {
    /** Returns the numbers by thread, which have to run on without a gap. */
    private static Map<Long, List<Long>> wholeSteps(List<Look> records) {
        Map<Long, List<Long>> byThread = new HashMap<>();
        for (Look record : records) {
            long number = Long.parseLong(record.text("/text").split(" ")[1]);
            assertThat(record.text("/text"))
                    .isEqualTo("step " + number + " " + ~number + " " + "x".repeat((int) (number % 23)));
            byThread.computeIfAbsent(record.number("/thread"), key -> new ArrayList<>())
                    .add(number);
        }
        assertThat(records.stream()
                        .map(record -> Instant.parse(record.text("/time")))
                        .toList())
                .isSorted();
        byThread.values()
                .forEach(numbers -> assertThat(numbers.get(numbers.size() - 1) - numbers.get(0))
                        .isEqualTo(numbers.size() - 1));
        return byThread;
    }

    @ParameterizedTest
    @ValueSource(strings = {"buffers=4k", "output={%s/a.trc,256k}", "output={%s/a#.trc,64k,3}"})
    void noRecordIsTornByAKill(String option) {
        try (Child child = start(Jdk.current(), "maximal=shop," + option.replace("%s", folder.toString()))) {
            child.step("steps", 1, 10);
            child.step("times 0 1 steps 4 2000000000");
            LockSupport.parkNanos(700_000_000);
            child.kill();
        }
        assertThat(files("*.trc").stream()
                        .mapToLong(file -> file.toFile().length())
                        .sum())
                .isLessThanOrEqualTo(256 * KIB);
        assertThat(wholeSteps(records(files("*.trc"), "shop")).values())
                .filteredOn(numbers -> numbers.get(0) > 1000)
                .hasSize(4);
    }

    @Test
    void anOutputHasEveryRecordAndVirtualThreadsShareBuffers() {
        Path file = folder.resolve("all.trc");
        try (Child child = start(Tools.jdk(21), "maximal=shop,output=" + file)) {
            child.step("steps", 10_000, 3, "virtual");
        }
        Map<Long, List<Long>> steps = wholeSteps(records(List.of(file), "shop.0"));
        assertThat(steps).hasSize(10_000);
        assertThat(steps.values()).containsOnly(List.of(0L, 1L, 2L));
        assertThat(file.toFile().length())
                .as("100 bytes a record, and not a block a thread")
                .isLessThan(3 * MIB);
    }

    @Test
    void exceptionsHaveTheirOwnFileAndOneThreadCanBePicked() throws IOException {
        Path all = folder.resolve("all.trc");
        Path thrown = folder.resolve("thrown.trc");
        try (Child child = start(
                Jdk.current(),
                "none,maximal=mt,exception=mt{exception},methods=*$Cart.add,output=" + all + ",exception.output="
                        + thrown)) {
            child.step("cart", 9);
            child.step("odd-thread");
        }
        // What a kill leaves of a generation that is being made.
        assertThat(records(List.of(thrown, Files.createFile(folder.resolve("unborn.trc"))), "mt"))
                .singleElement()
                .satisfies(record -> assertThat(record.text("/threadName")).isEqualTo("main"));
        assertThat(Look.by("trace", "format", all, "--thread", "odd").list("/records").stream()
                        .map(record -> record.text("/threadName") + " " + record.number("/id")))
                .containsExactly("odd 0", "odd 6");
    }

    @Test
    void newOptionsKeepTheirBuffersAndOutliveAnEarlierTimeLimit() {
        try (Child child = start(Jdk.current(), "none,maximal=mt,methods=*$Cart.price")) {
            child.step("set", "for=500ms");
            child.step("set", "off,none,buffers=64k,maximal=mt,methods=*$Cart.price");
            LockSupport.parkNanos(1_000_000_000);
            child.step("cart", 1);
            assertThat(records(List.of(folder.resolve("tidemark-" + child.pid() + ".trc")), "mt"))
                    .hasSize(2);
        }
    }

    @Test
    void aFullDiskEndsTheTracingAndNotTheProgram() {
        Tools.requireNamespaces("--mount");
        List<String> command = new ArrayList<>(List.of(
                "unshare",
                "--mount",
                "sh",
                "-c",
                "mount -t tmpfs -o size=1m none \"$0\" && exec \"$@\"",
                folder.toString()));
        command.addAll(Traced.command(
                Jdk.current(), "-javaagent:" + Checkout.AGENT + "=maximal=shop,output=" + folder.resolve("a.trc")));
        try (Child child = Child.start(command, Map.of())) {
            child.step("steps", 4, 50_000);
            Tools.await("it is off", () -> child.step("steps", 1, 1) == 0);
            assertThat(child.otherOutput())
                    .containsOnlyOnce("tracing is off after a failure (No space left on device)")
                    .doesNotContain("Exception");
            Path file = Path.of("/proc/" + child.pid() + "/root" + folder.resolve("a.trc"));
            assertThat(records(List.of(file), "shop")).hasSizeGreaterThan(10_000);
        }
    }
}
