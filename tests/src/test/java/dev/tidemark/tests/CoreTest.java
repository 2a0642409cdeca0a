package dev.tidemark.tests;

import static dev.tidemark.harness.Kernel.MIB;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;
import static org.junit.jupiter.api.Assumptions.assumeFalse;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.tidemark.harness.Child;
import dev.tidemark.harness.Jdk;
import dev.tidemark.harness.Look;
import dev.tidemark.harness.Run;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Cores of a real JVM, against the look at it while it ran. */
class CoreTest {
    @TempDir
    Path folder;

    private Child start(Jdk jdk, String... flags) {
        List<String> command = new ArrayList<>(
                List.of("sh", "-c", "cd \"$0\" && ulimit -c unlimited; exec \"$@\"", folder.toString()));
        command.addAll(Child.command(
                jdk,
                Stream.concat(
                                Stream.of(
                                        "-Xmx200m",
                                        "-Xint",
                                        "-XX:CompressedClassSpaceSize=16m",
                                        "-XX:ReservedCodeCacheSize=16m"),
                                Stream.of(flags))
                        .toArray(String[]::new)));
        Child child = Child.start(command, Map.of("MALLOC_ARENA_MAX", "2"));
        child.step("heap", 96);
        child.step("direct", 60, "kept");
        child.step("hold", 3_000, 20_000);
        child.step("deflaters", 300, "kept");
        return child;
    }

    private Path kernelCore(Child child) throws IOException {
        String pattern =
                Files.readString(Path.of("/proc/sys/kernel/core_pattern")).strip();
        assumeTrue(pattern.equals("core"), "needs a kernel that writes cores into the working folder");
        child.signal("ABRT");
        child.status();
        Path core = Stream.of("core", "core." + child.pid())
                .map(folder::resolve)
                .filter(Files::exists)
                .findFirst()
                .orElse(null);
        assumeTrue(core != null, "needs leave to write a core");
        return core;
    }

    private Path gcore(Child child) {
        Tools.requireProgram("gcore");
        Run.of(List.of("gcore", "-o", folder.resolve("g").toString(), String.valueOf(child.pid())), Map.of())
                .succeeded();
        return folder.resolve("g." + child.pid());
    }

    private static Look kept(Look answer) {
        return answer.list("/holders").stream()
                .filter(holder -> holder.toString().contains("Subject.KEPT"))
                .findFirst()
                .orElseThrow();
    }

    @Rows(
            value = {"25, -XX:+UseG1GC"},
            full = {"8, -XX:+UseParallelGC"})
    void theKernelsCoreAgreesWithTheLiveLook(int version, String collector) throws IOException {
        Tools.requireMemoryAccess();
        try (Child child = start(Tools.jdk(version), collector)) {
            Look live = Look.at(child);
            Look holders = Look.by("holders", child.pid());
            Path core = kernelCore(child);
            Look report = Look.by("report", core);
            assertThat(report.text("/death/cause")).isEqualTo("crash");
            assertThat(report.sumOfRows()).isEqualTo(report.number("/rss"));
            for (String row : List.of("java-heap", "malloc-in-use")) {
                assertThat(report.resident(row)).as(row).isCloseTo(live.resident(row), withinPercentage(2));
            }
            assertThat(report.find("/malloc/sizes", "size", 20_016)
                            .orElseThrow()
                            .number("/count"))
                    .isBetween(3_000L, 3_010L);
            assertThat(report.finding("suspect").text("/summary")).contains("zlib deflate streams", "Subject.KEPT");
            assertThat(kept(Look.by("holders", core)).number("/heap"))
                    .isCloseTo(kept(holders).number("/heap"), withinPercentage(1));

            try (RandomAccessFile file = new RandomAccessFile(core.toFile(), "rw")) {
                file.setLength(file.length() / 2);
            }
            Look half = Look.by("report", core);
            assertThat(half.notes()).contains("cut short");
            assertThat(half.number("/rss")).isBetween(MIB, report.number("/rss"));
            assertThat(half.text("/allClear")).isEqualTo("false");
        }
    }

    @Test
    @OnlyInFullMatrix
    void zgcsHeapCountsOnceAndOnlyAsFarAsItIsUsed() throws IOException {
        try (Child child = start(Jdk.current(), "-XX:+UseZGC", "-Xms200m")) {
            assertThat(Look.by("report", kernelCore(child)).resident("java-heap"))
                    .isBetween(96 * MIB, 130 * MIB);
        }
    }

    /** The JDK is copied, and moved once the core is taken, as if that were read on another machine. */
    @Test
    void aCoreFromElsewhereIsReadWithTheSameLibraryAndNoOther() throws IOException {
        assumeFalse(Tools.jdk(8).home().startsWith("/usr/lib/jvm"), "needs a JDK 8 that is not found by itself");
        Path there = folder.resolve("there");
        Run.of(List.of("cp", "-RL", Tools.jdk(8).home().resolve("jre").toString(), there.toString()), Map.of())
                .succeeded();
        try (Child child = start(new Jdk(8, there))) {
            // Only the first page of a library is then in the core.
            Files.writeString(Path.of("/proc/" + child.pid() + "/coredump_filter"), "0x33");
            Path core = kernelCore(child);
            Path here = Files.move(there, folder.resolve("here"));
            Tools.assertRefused(
                    Run.tidemark("holders", core, "--libs", Tools.jdk(11).home()),
                    1,
                    "libjvm.so",
                    "is of another build",
                    "--libs");
            assertThat(kept(Look.by("holders", core, "--libs", here)).number("/heap"))
                    .isGreaterThan(96 * MIB);
        }
    }

    @Test
    @OnlyInFullMatrix
    void gcoresAgreesToo() {
        Tools.requireMemoryAccess();
        Look live;
        Path core;
        try (Child child = start(Jdk.current())) {
            live = Look.at(child);
            core = gcore(child);
        }
        Look report = Look.by("report", core);
        assertThat(report.has("/death")).isFalse();
        assertThat(report.resident("java-heap")).isCloseTo(live.resident("java-heap"), withinPercentage(2));
        assertThat(report.number("/malloc/inUse")).isCloseTo(live.number("/malloc/inUse"), withinPercentage(2));
        assertThat(report.resident("thread-stacks")).isCloseTo(live.resident("thread-stacks"), withinPercentage(50));
        assertThat(kept(report).number("/heap")).isGreaterThan(96 * MIB);
    }
}
