package dev.tidemark.tests;

import static dev.tidemark.harness.Kernel.GIB;
import static dev.tidemark.harness.Kernel.KIB;
import static dev.tidemark.harness.Kernel.MIB;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;

import dev.tidemark.harness.Child;
import dev.tidemark.harness.Jdk;
import dev.tidemark.harness.Kernel;
import dev.tidemark.harness.Look;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Plants 200 MiB of each kind in a real JVM. The oldest JDK runs here and the newest in {@link NewestSystemTest}; {@code -Dmatrix=full} runs every
 * pair.
 */
class LedgerTest {
    private static final long PLANTED = 200 * MIB;
    private static final List<String> NARROWER = List.of("--no-attach", "--no-read-memory");

    @TempDir
    Path folder;

    record Pair(int jdk, String collector) {
        /** Small young generations keep the heap still while other things are planted. */
        String[] flags() {
            return Stream.of(
                            "-Xms16m -Xmx700m -XX:+UnlockExperimentalVMOptions",
                            switch (collector) {
                                case "ZGC" -> jdk == 21 ? "-XX:+UseZGC -XX:-ZGenerational" : "-XX:+UseZGC";
                                case "generational ZGC" -> "-XX:+UseZGC -XX:+ZGenerational";
                                case "Shenandoah" -> "-XX:+UseShenandoahGC";
                                default -> "-Xmn8m -XX:+Use" + collector + "GC";
                            })
                    .flatMap(flags -> Stream.of(flags.split(" ")))
                    .toArray(String[]::new);
        }
    }

    static List<Pair> pairs() {
        if (!Tools.fullMatrix()) {
            return List.of(new Pair(8, "Parallel"));
        }
        List<Pair> pairs = new ArrayList<>(List.of(new Pair(21, "generational ZGC")));
        for (int jdk : Jdk.WATCHED) {
            List<String> collectors = List.of("G1", "Parallel", "Serial", "ZGC", "Shenandoah");
            collectors
                    .subList(0, jdk == 8 ? 3 : jdk == 11 ? 4 : 5)
                    .forEach(collector -> pairs.add(new Pair(jdk, collector)));
        }
        return pairs;
    }

    @BeforeAll
    static void access() {
        Tools.requireMemoryAccess();
    }

    @ParameterizedTest
    @MethodSource("pairs")
    void plantedAmountsLandInTheirRows(Pair pair) {
        try (Child child = Child.start(Tools.jdk(pair.jdk()), pair.flags())) {
            Look idle = balanced(child);
            assertThat(idle.text("/jvm/collector")).isEqualTo(pair.collector().replace("generational ", ""));
            assertThat(idle.text("/jvm/version")).startsWith(pair.jdk() == 8 ? "1.8" : pair.jdk() + "");
            assertThat(idle.verdicts()).isEmpty();
            assertThat(idle.resident("unattributed")).isLessThanOrEqualTo(Math.max(8 * MIB, idle.number("/rss") / 20));

            child.step("stacks", 100, 2048);
            child.step("malloc", 20_000, 5_243);
            child.step("malloc", 100, MIB);
            child.step("freed", 10_000, 21_000, 1_000);
            child.step("map", folder.resolve("index.dat"), 200);
            Look planted = withMappedFile(child);
            for (String kind : List.of("thread-stacks", "malloc-in-use", "malloc-retained")) {
                assertPlanted(kind, planted.resident(kind) - idle.resident(kind));
            }
            assertThat(planted.row("thread-stacks").text("/children/0/name")).isEqualTo("deep-*");
            assertThat(planted.row("thread-stacks").number("/children/0/count")).isEqualTo(100);
            assertThat(planted.row("mapped-files").text("/children/0/name")).endsWith("/index.dat");

            child.step("heap", 200);
            Look heap = balanced(child);
            assertPlanted("java-heap", uniqueHeap(heap) - uniqueHeap(planted));

            long before = child.step("loaders", 1, "kept");
            long committed = child.step("loaders", 3_000, "kept") - before;
            Look full = balanced(child);
            assertThat(committed).isGreaterThan(PLANTED * 9 / 10);
            assertThat(full.resident("metaspace") - heap.resident("metaspace"))
                    .isCloseTo(committed, withinPercentage(10));
            assertThat(full.resident("unattributed")).isLessThanOrEqualTo(full.number("/pss") * 3 / 100);
            assertThat(full.row("java-heap").number("/reserved")).isCloseTo(700 * MIB, withinPercentage(1));
            assertThat(full.text("/malloc/basis")).isEqualTo("measured");
            assertThat(full.resident("gc")).isLessThan(700 * MIB / 16);
            assertInUseAgreesWithMallinfo(child);
            assertNarrowerLevelsAgree(child, pair, full);

            child.step("trim");
            Look trimmed = balanced(child);
            assertThat(trimmed.resident("malloc-retained")).isLessThan(PLANTED / 10);
            assertThat(trimmed.resident("malloc-in-use"))
                    .isCloseTo(full.resident("malloc-in-use"), withinPercentage(10));
            assertThat(balanced(child, "--no-read-memory").resident("malloc-retained"))
                    .isLessThan(PLANTED / 10);
            assertThat(child.otherOutput()).doesNotContain("Full thread dump");
        }
    }

    /** The kernel may drop a file's pages at any time, so its own figure is read on both sides of the look. */
    private static Look withMappedFile(Child child, Object... flags) {
        long before = Kernel.mapped(child.pid(), "index.dat");
        Look look = balanced(child, flags);
        assertThat(look.resident("mapped-files"))
                .as("mapped files with %s", List.of(flags))
                .isBetween(Kernel.mapped(child.pid(), "index.dat"), before + PLANTED / 10);
        return look;
    }

    private static void assertNarrowerLevelsAgree(Child child, Pair pair, Look full) {
        for (String level : pair.jdk() >= 17 ? NARROWER : NARROWER.subList(0, 1)) {
            Look look = withMappedFile(child, level);
            assertThat(look.resident("unattributed")).as(level).isLessThanOrEqualTo(look.number("/pss") / 10);
            for (String kind : List.of("java-heap", "metaspace", "thread-stacks", "malloc-in-use", "malloc-retained")) {
                assertThat(look.resident(kind))
                        .as(kind + " with " + level)
                        .isCloseTo(full.resident(kind), withinPercentage(10));
            }
        }
        Look shapes = balanced(child, NARROWER.toArray());
        for (String kind : List.of("java-heap", "thread-stacks")) {
            assertThat(shapes.resident(kind))
                    .as(kind + " by shape")
                    .isCloseTo(full.resident(kind), withinPercentage(10));
        }
        assertThat(shapes.row("malloc").text("/basis")).isEqualTo("estimated");
        assertThat(shapes.resident("malloc"))
                .isBetween(PLANTED * 14 / 10, full.resident("malloc-in-use", "malloc-retained") + PLANTED / 10);
        assertThat(shapes.has("/malloc/inUse")).isFalse();
        assertThat(shapes.notes()).contains("--no-attach", "--no-read-memory", "would add");
    }

    /** HotSpot frees its compilers' memory some seconds after they finish, so the oracle is read on both sides of the look. */
    private static void assertInUseAgreesWithMallinfo(Child child) {
        for (int attempt = 1; ; attempt++) {
            long before = child.step("mallinfo");
            Look look = Look.at(child);
            if (Math.abs(child.step("mallinfo") - before) < before / 200 || attempt == 10) {
                assertThat(look.number("/malloc/inUse")).isCloseTo(before, withinPercentage(2));
                return;
            }
        }
    }

    private static long uniqueHeap(Look look) {
        return look.row("java-heap")
                .find("/children", "name", "heap")
                .map(heap -> heap.number("/resident"))
                .orElse(0L);
    }

    private static void assertPlanted(String kind, long bytes) {
        assertThat(bytes).as(kind).isCloseTo(PLANTED, withinPercentage(10));
    }

    /** A look whose rows add up to what the kernel said just before or after it. */
    static Look balanced(Child child, Object... options) {
        long before = Kernel.rss(child.pid());
        Look look = Look.at(child, options);
        long after = Kernel.rss(child.pid());
        assertThat(look.sumOfRows())
                .isEqualTo(look.number("/rss"))
                .isBetween(Math.min(before, after) * 99 / 100, Math.max(before, after) * 101 / 100);
        assertThat(look.list("/ledger"))
                .extracting(row -> row.text("/kind"))
                .doesNotHaveDuplicates()
                .allSatisfy(kind -> assertThat(look.row(kind).list("/children").stream()
                                .mapToLong(part -> part.number("/resident"))
                                .sum())
                        .isEqualTo(look.resident(kind)));
        return look;
    }

    @Test
    void memoryOfUnknownOwnerStaysUnattributedAtEveryLevel() {
        try (Child child = Child.start(Jdk.current(), "-Xmx256m")) {
            child.step("mmap", 256);
            child.step("malloc-untouched", 300, MIB);
            for (List<String> level : List.of(List.<String>of(), NARROWER.subList(0, 1), NARROWER)) {
                Look look = balanced(child, level.toArray());
                assertThat(look.resident("unattributed"))
                        .as("with " + level)
                        .isCloseTo(256 * MIB, withinPercentage(10));
                assertThat(look.finding("suspect").text("/subject")).isEqualTo("anonymous mappings");
            }
            assertThat(balanced(child, "--no-read-memory").resident("unattributed"))
                    .isCloseTo(256 * MIB, withinPercentage(10));
        }
    }

    @Test
    void aMappingThatLooksLikeArenasIsNoMoreMallocThanGlibcHas() {
        try (Child child = Child.start(Jdk.current(), "-Xmx64m")) {
            child.step("mmap-like-arenas", 256);
            assertThat(balanced(child).resident("unattributed")).isCloseTo(256 * MIB, withinPercentage(2));
            assertThat(balanced(child, "--no-read-memory").resident("unattributed"))
                    .isCloseTo(256 * MIB, withinPercentage(10));
        }
    }

    @Test
    void metaspaceOfJdk8ComesFromItsCounterWhenMemoryIsClosed() {
        try (Child child = Child.start(Tools.jdk(8), "-Xmx64m")) {
            child.step("loaders", 3_000, "kept");
            child.step("gc");
            Look look = balanced(child, "--no-read-memory");
            assertThat(look.resident("metaspace")).isCloseTo(PLANTED, withinPercentage(10));
            assertThat(look.row("metaspace").text("/basis")).isEqualTo("estimated");
            assertThat(look.list("/findings"))
                    .extracting(finding -> finding.text("/subject"))
                    .containsExactly("metaspace");
        }
    }

    @Test
    void lookingFaultsNothingIn() {
        try (Child child = Child.start(Jdk.current(), "-Xint", "-Xmx64m")) {
            child.step("malloc-untouched", 2_000, 100_000);
            child.step("malloc-untouched", 50, 40 * MIB);
            long rss = Kernel.kilobytes(child.pid(), "smaps_rollup", "Rss:");
            long pageTables = Kernel.kilobytes(child.pid(), "status", "VmPTE:");
            Look look = Look.at(child);
            assertThat(look.number("/malloc/inUse")).isGreaterThan(2 * GIB);
            assertThat(Kernel.kilobytes(child.pid(), "smaps_rollup", "Rss:") - rss)
                    .isLessThan(200 * KIB);
            assertThat(Kernel.kilobytes(child.pid(), "status", "VmPTE:") - pageTables)
                    .isLessThan(20 * KIB);
            assertThat(Path.of("/tmp/.java_pid" + child.pid()))
                    .as("no attach is needed")
                    .doesNotExist();
        }
    }

    @OnJdks(
            value = 25,
            full = {8, 11, 17, 21})
    void tomcatUnderLoadIsHealthyAndExplained(int version) {
        try (Child child = Child.withLibraries(Tools.jdk(version), "-Xms512m", "-Xmx512m", "-XX:+AlwaysPreTouch")) {
            child.step("tomcat", folder);
            assertThat(child.step("requests", 5_000)).isEqualTo(5_000);
            CompletableFuture<Long> load = CompletableFuture.supplyAsync(() -> child.step("requests", 8_000));
            Look full = Look.at(child);
            Look narrower = Look.at(child, "--no-read-memory");
            assertThat(load.join()).isEqualTo(8_000);
            assertThat(full.resident("unattributed")).isLessThanOrEqualTo(full.number("/rss") * 3 / 100);
            assertThat(narrower.resident("unattributed")).isLessThanOrEqualTo(narrower.number("/rss") / 10);
            assertThat(full.verdicts()).doesNotContain("leak", "suspect");
            assertThat(narrower.verdicts()).doesNotContain("leak", "suspect");
            assertThat(full.row("thread-stacks").list("/children"))
                    .anyMatch(threads -> threads.text("/name").startsWith("http-nio"));
        }
    }
}
