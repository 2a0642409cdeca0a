package dev.tidemark.tests;

import static dev.tidemark.harness.Kernel.MIB;
import static org.assertj.core.api.Assertions.assertThat;

import dev.tidemark.harness.Child;
import dev.tidemark.harness.Jdk;
import dev.tidemark.harness.Look;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** {@code leaks} follows a sample of Netty's buffers. {@code bench/run remedies} has Netty 4.2, a shaded copy, gRPC and Arrow. */
class PooledBuffersTest {
    private static Look watch(Child child, String fate, Object... options) {
        child.step("pooled", fate);
        child.step("every 5 pooled", fate);
        return Look.by(Stream.concat(Stream.of("leaks", child.pid(), "--for", "4s"), Stream.of(options))
                .toArray());
    }

    @OnJdks(
            value = {8, 25},
            full = {11, 17, 21})
    void droppedBuffersAreNamedByTheirOwnLineAndTheClassesAreRestored(int version, @TempDir Path folder)
            throws IOException {
        Path log = folder.resolve("redefined.log");
        try (Child child = Child.withLibraries(
                Tools.jdk(version),
                "-Xmx512m",
                version == 8 ? "-Xshare:auto" : "-Xlog:redefine+class+load:file=" + log)) {
            Look look = watch(child, "dropped");
            assertThat(look.verdicts()).containsOnlyOnce("leak");
            assertThat(look.finding("leak").text("/summary"))
                    .contains("PooledBuffers.guilty:", "dropped without a release");
            assertThat(look.json().get("findings").toString()).doesNotContain("innocent");
            assertThat(child.step("pooled")).isZero();
        }
        if (version > 8) {
            assertThat(Files.readAllLines(log).stream()
                            .filter(line -> line.contains("redefined name=io.netty"))
                            .collect(Collectors.groupingBy(
                                    line -> line.replaceAll(".*name=|,.*", ""), Collectors.counting()))
                            .values())
                    .isNotEmpty()
                    .containsOnly(2L);
        }
    }

    @Test
    void queuedBuffersAreNotCalledDropped() {
        try (Child child = Child.withLibraries(Jdk.current(), "-Xmx512m")) {
            Look finding = watch(child, "queued").list("/findings").get(0);
            assertThat(finding.text("/summary"))
                    .contains("PooledBuffers.guilty:", "PooledBuffers.outbox")
                    .doesNotContain("dropped");
            assertThat(finding.toString()).contains("They were not dropped.");
        }
    }

    @Test
    void aFullCacheThatTakesMoreIsNotBlamedForAQueue() {
        try (Child child = Child.withLibraries(Jdk.current(), "-Xmx512m")) {
            Look leak = watch(child, "queued cached").finding("leak");
            assertThat(leak.text("/summary")).doesNotContain("PooledBuffers.cache");
            assertThat(leak.toString()).contains("PooledBuffers.guilty:");
        }
    }

    /** The walk finds some of the cache's buffers given back, and those still lead to the pool's chunks. */
    @Test
    void aBusyCacheIsNotChargedForTheRestOfThePool() {
        try (Child child = Child.withLibraries(Jdk.current(), "-Xmx1g")) {
            child.step("pooled cached");
            child.step("times 0 1500 pooled dropped");
            child.step("every 1 pooled cached");
            Look walk = Look.by("holders", child.pid());
            assertThat(
                            HoldersTest.rows(walk, "reachable", "dev.tidemark.subjects.libraries.PooledBuffers.cache")
                                    .stream()
                                    .mapToLong(row -> row.number("/native"))
                                    .sum())
                    .as(HoldersTest.table(walk))
                    .isBetween(94 * MIB, 190 * MIB);
        }
    }

    @Test
    void withoutSamplesNoLineIsNamed() {
        try (Child child = Child.withLibraries(Jdk.current(), "-Xmx512m")) {
            Look finding = watch(child, "dropped", "--no-buffer-samples")
                    .list("/findings")
                    .get(0);
            assertThat(finding.text("/summary")).contains("Netty").doesNotContain("PooledBuffers");
            assertThat(finding.toString()).contains("Which line has the buffers is not known.");
        }
    }

    @Test
    void releasedBuffersAreNoLeak() {
        try (Child child = Child.withLibraries(Jdk.current(), "-Xmx64m")) {
            assertThat(watch(child, "released").verdicts()).doesNotContain("leak", "suspect");
        }
    }
}
