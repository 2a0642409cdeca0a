package dev.tidemark.tests;

import static dev.tidemark.harness.Kernel.MIB;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;

import dev.tidemark.harness.Child;
import dev.tidemark.harness.Histogram;
import dev.tidemark.harness.Jdk;
import dev.tidemark.harness.Look;
import dev.tidemark.harness.Run;
import dev.tidemark.internal.linux.Fields;
import dev.tidemark.internal.linux.Proc;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** A heap that changes, is damaged or goes away gives a right answer, a partial one that says so, or one line. */
class HoldersTroubleTest {
    private static final String CROWDS = "dev.tidemark.subjects.Crowds";
    private static final List<String> FIELDS = List.of(CROWDS + ".visitors", CROWDS + ".events");

    @BeforeAll
    static void access() {
        Tools.requireMemoryAccess();
    }

    static List<String> collectors() {
        return Tools.fullMatrix() ? List.of("G1", "Parallel", "Serial", "Shenandoah", "Z") : List.of("G1");
    }

    @ParameterizedTest
    @MethodSource("collectors")
    void aHeapWhoseOldObjectsAreReplacedGetsNoWrongRow(String collector) {
        try (Child child = crowded(300_000, "-Xmx200m", "-XX:+Use" + collector + "GC")) {
            long live = Histogram.of(child).bytes();
            Look still = Look.by("holders", child.pid(), "--pause");
            assertThat(FIELDS.stream().mapToLong(field -> heap(still, field)).sum())
                    .isCloseTo(live, withinPercentage(5));

            child.step("every 5 revisit 3000");
            for (int i = 0; i < (Tools.fullMatrix() ? 5 : 1); i++) {
                assertNotWrong(Run.tidemark("holders", child.pid(), "--json"), still);
                Run paused = Run.tidemark("holders", child.pid(), "--json", "--pause");
                assertThat(Look.of(paused).text("/basis")).isEqualTo("measured");
                assertNotWrong(paused, still);
            }
            assertThat(child.otherOutput()).isEmpty();
        }
    }

    /** This ZGC is nearly always marking, and it has new objects in pages that it has just emptied. */
    @Rows(
            value = "17, -XX:+UseZGC",
            full = {"21, -XX:-ZGenerational", "21, -XX:+ZGenerational", "25, -XX:+UseZGC"})
    void aPauseWithinACycleOfZgcLosesNoObject(int version, String kind) {
        try (Child child =
                Child.start(Tools.jdk(version), "-Xmx400m", "-XX:+UseZGC", kind, "-XX:ZCollectionInterval=0.01")) {
            child.step("briefly visitors", 300_000);
            child.step("every 5 revisit 3000");
            for (int i = 0; i < (Tools.fullMatrix() ? 6 : 2); i++) {
                Look walk = Look.by("holders", child.pid(), "--pause");
                assertThat(walk.text("/basis")).isEqualTo("measured");
                // The stacks may still have a few of those that were replaced.
                assertThat(walk.find("/classes", "name", CROWDS + "$Visitor")
                                .orElseThrow()
                                .number("/count"))
                        .isBetween(300_000L, 300_010L);
            }
        }
    }

    @Test
    void aThreadThatWorksAndRestsInTurnKeepsItsLocalVariables() {
        try (Child child = Child.start(Jdk.current(), "-Xms200m", "-Xmx200m", "-Xmn150m", "-XX:+UseSerialGC")) {
            child.step("shifts", 4);
            for (int i = 0; i < (Tools.fullMatrix() ? 8 : 2); i++) {
                Look walk = Look.by("holders", child.pid());
                assertThat(walk.number("/heap/live"))
                        .as(HoldersTest.table(walk))
                        .isBetween(32 * MIB, 36 * MIB);
            }
        }
    }

    @Test
    void wildPointersAndBadHeadersLeaveTheOtherRowsRight() {
        try (Child child = crowded(100_000, "-Xms400m", "-Xmx400m", "-Xmn300m", "-XX:+UseSerialGC")) {
            Look whole = Look.by("holders", child.pid());
            child.step("damage", 400);
            Run run = Run.tidemark("holders", child.pid(), "--json");
            assertThat(HoldersTest.rows(Look.of(run), "reachable", FIELDS.get(0)))
                    .isNotEmpty();
            assertNotWrong(run, whole);
            assertThat(child.otherOutput()).isEmpty();
        }
    }

    @Test
    void aJvmThatDiesMidwayGivesOneLine() {
        try (Child child = crowded(1_000_000, "-Xmx500m", "-XX:+UseSerialGC")) {
            CompletableFuture<Run> walk = CompletableFuture.supplyAsync(
                    () -> Run.tidemark("holders", child.pid(), "--json"), task -> new Thread(task).start());
            Tools.await("the walk has read a part of the heap", () -> walk.isDone() || bytesReadByWalks() > 40 * MIB);
            child.kill();
            Tools.assertRefused(walk.join(), 1, "ended");
        }
    }

    private static long bytesReadByWalks() {
        return ProcessHandle.current()
                .children()
                .filter(process -> process.info().commandLine().orElse("").contains("cli.Main holders"))
                .mapToLong(process -> Fields.parse(Proc.text(Path.of("/proc/" + process.pid(), "io")))
                        .number("rchar", 0))
                .sum();
    }

    private static Child crowded(int count, String... flags) {
        Child child = Child.start(Jdk.current(), flags);
        child.step("briefly visitors", count);
        child.step("briefly events", count);
        return child;
    }

    /** An estimate may fall short, or count the objects that moved twice. It has no other large row. */
    private static void assertNotWrong(Run run, Look truth) {
        if (run.status() != 0) {
            Tools.assertRefused(run, 1, "--pause");
            return;
        }
        Look walk = Look.of(run);
        String rows = walk.json().path("walk") + "\n" + HoldersTest.table(walk);
        boolean measured = walk.text("/basis").equals("measured");
        for (String field : FIELDS) {
            long expected = heap(truth, field);
            assertThat(heap(walk, field))
                    .as(field + " in " + rows)
                    .isBetween(measured ? expected * 95 / 100 : 0, measured ? expected * 105 / 100 : expected * 9 / 8);
        }
        assertThat(walk.list("/holders"))
                .as(rows)
                .filteredOn(
                        row -> FIELDS.stream().noneMatch(row.json().path("path").toString()::contains))
                .allMatch(row -> row.number("/heap") < 3 * MIB)
                .noneMatch(row -> row.text("/state").equals("orphaned") && row.number("/native") > MIB);
    }

    private static long heap(Look walk, String field) {
        return HoldersTest.sum(walk, "reachable", field, "heap");
    }

    @Test
    void aListThatGrowsAtItsHeadIsNotLost() {
        try (Child child = Child.start(Jdk.current(), "-Xmx64m")) {
            child.step("push", 200_000, 200);
            child.step("every 5 push 10 200");
            Look look = Look.by("holders", child.pid());
            assertThat(look.verdicts()).doesNotContain("leak");
            Look holder = look.list("/holders").get(0);
            assertThat(holder.text("/path/0")).isEqualTo("libplanted.so's own variables");
            assertThat(holder.number("/native")).isGreaterThan(200_000L * 200);
        }
    }

    @Test
    void aQueueWhoseMembersAreReplacedDuringTheWalkIsNotLost() {
        try (Child child = Child.start(Jdk.current(), "-Xmx64m")) {
            child.step("hold", 3_000, 10_000);
            child.step("every 1 replace 30");
            for (int i = 0; i < 2; i++) {
                Look look = Look.by("holders", child.pid(), "--all");
                assertThat(look.verdicts()).as(HoldersTest.table(look)).doesNotContain("leak");
            }
        }
    }
}
