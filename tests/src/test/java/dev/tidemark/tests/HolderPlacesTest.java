package dev.tidemark.tests;

import static dev.tidemark.internal.base.Sizes.KIB;
import static dev.tidemark.internal.base.Sizes.MIB;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;

import dev.tidemark.harness.Child;
import dev.tidemark.harness.Histogram;
import dev.tidemark.harness.Jdk;
import dev.tidemark.harness.Look;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** Holders in the JDK's own places get remedies that work, and those that are easy to miss are found. */
class HolderPlacesTest {
    private static final String BACKLOGS = "dev.tidemark.subjects.Backlogs";
    private static final int JOBS = 20_000;

    @BeforeAll
    static void access() {
        Tools.requireMemoryAccess();
    }

    private static Child start() {
        return Child.start(Jdk.current(), "-Xmx160m", "-XX:+UseG1GC");
    }

    @Rows(
            value = {
                "thread-local, Backlogs.context, remove() on the ThreadLocal",
                "executor, Backlogs.executors, bounded queue",
                "cleaner, their own objects, an action that does not refer to the object"
            },
            full = {
                "shutdown-hook, ApplicationShutdownHooks.hooks, removeShutdownHook",
                "handler, Logger.global, removeHandler",
                "object-stream, Subject.KEPT, call reset()",
                "future, Subject.KEPT, reuse the first result",
                "scheduler, Backlogs.executors, setRemoveOnCancelPolicy",
                "timer, Subject.KEPT, call purge()",
                "delete-on-exit, DeleteOnExitHook.files, do not call deleteOnExit"
            })
    void aBacklogIsNamedAndItsRemedyPreventsIt(String place, String field, String remedy) {
        try (Child child = start()) {
            child.step("briefly backlog", place, JOBS, "fixed");
            assertThat(Histogram.of(child).bytes()).isLessThan(8 * MIB);

            child.step("briefly backlog", place, JOBS, "bug");
            Look finding = Look.by("memory", child.pid(), "--budget", "60s")
                    .list("/findings")
                    .get(0);
            assertThat(finding.text("/subject")).endsWith(field);
            assertThat(finding.number("/bytes")).isCloseTo(Histogram.of(child).bytes(), withinPercentage(5));
            assertThat(finding.text("/advice/0")).contains(remedy);
            child.kill();
        }
    }

    @Test
    void objectsBehindAStuckFinalizerAreNoGarbage() {
        try (Child child = start()) {
            child.step("briefly backlog finalizer", JOBS, "bug");
            Look walk = Look.by("holders", child.pid());
            assertThat(HoldersTest.sum(walk, "reachable", "Finalizer thread", "heap"))
                    .isCloseTo(JOBS * 4 * KIB, withinPercentage(5));
            assertThat(walk.text("/findings/0/advice/0")).contains("finalize()");
        }
    }

    @Test
    void aNativeListGoesOnPastMembersThatTheJvmHasAddressesOf() {
        try (Child child = start()) {
            long all = child.step("briefly chain 3");
            Look walk = Look.by("holders", child.pid(), "--all");
            // The upper bound shows that the JVM did take those members.
            assertThat(HoldersTest.sum(walk, "reachable", "Holdings.index", "native"))
                    .as(HoldersTest.table(walk))
                    .isBetween(all - all / 50, all - 3 * 4 * KIB);
            assertThat(HoldersTest.sum(walk, "orphaned", "", "native")).isLessThan(MIB);
        }
    }

    /** Up to JDK 14, a thread's structure lies deep within its block, and so does the link to the next thread. */
    @Rows(
            value = "8",
            full = {"11", "17"})
    void aBlockThatKeepsAJniEnvIsNotChargedForTheThreads(int jdk) {
        try (Child child = Child.start(Tools.jdk(jdk), "-Xmx160m", "-XX:+UseSerialGC")) {
            long block = child.step("briefly kept-environment");
            Look walk = Look.by("holders", child.pid(), "--all");
            assertThat(HoldersTest.sum(walk, "reachable", "Holdings.index", "native"))
                    .as(HoldersTest.table(walk))
                    .isLessThanOrEqualTo(block);
            assertThat(HoldersTest.sum(walk, "orphaned", "", "native")).isLessThan(MIB);
        }
    }

    @Test
    void aQueueInUseAndSharedMembersAndAddressesInBytesAreFound() {
        try (Child child = Child.start(Jdk.current(), "-Xms400m", "-Xmx400m", "-Xmn200m", "-XX:+UseSerialGC")) {
            long queued = child.step("briefly inbox", JOBS / 2);
            long shared = child.step("briefly shared-jobs", JOBS);
            long blocks = child.step("briefly addresses", 500);
            child.step("every 10 inbox-turns 3");

            Look walk = Look.by("holders", child.pid());
            String rows = HoldersTest.table(walk);
            assertThat(HoldersTest.sum(walk, "reachable", BACKLOGS + ".inbox", "heap"))
                    .as(rows)
                    .isCloseTo(queued, withinPercentage(5));
            assertThat(HoldersTest.sum(walk, "reachable", BACKLOGS + ".addresses", "native"))
                    .as(rows)
                    .isCloseTo(blocks, withinPercentage(5));
            assertThat(walk.number("/holders/0/heap")).as(rows).isCloseTo(shared, withinPercentage(5));
            assertThat(walk.json().at("/holders/0").toString()).contains(BACKLOGS + ".byId", BACKLOGS + ".byAge");
        }
    }
}
