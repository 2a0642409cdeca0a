package dev.tidemark.tests;

import static dev.tidemark.harness.Kernel.KIB;
import static dev.tidemark.harness.Kernel.MIB;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;

import dev.tidemark.harness.Child;
import dev.tidemark.harness.Jdk;
import dev.tidemark.harness.Kernel;
import dev.tidemark.harness.Look;
import dev.tidemark.harness.Run;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The walk of glibc's heaps against {@code mallinfo2}, and what is said of other allocators and of NMT. */
class MallocTest {
    @BeforeAll
    static void access() {
        Tools.requireMemoryAccess();
    }

    /** The interpreter alone leaves malloc still. */
    private static Child quiet(Map<String, String> environment) {
        return Child.start(Child.command(Jdk.current(), "-Xint", "-Xmx64m"), environment);
    }

    @Rows(
            value = {"16"},
            full = {"1"})
    void inUseEqualsMallinfoWithSmallFreedBlocks(String arenas) {
        try (Child child = quiet(Map.of("MALLOC_ARENA_MAX", arenas))) {
            child.step("malloc", 3_000, 50_000);
            child.step("malloc", 7, 3 * MIB);
            child.step("freed", 30_000, 88, 3);
            Look few = Look.at(child);
            assertThat(few.number("/malloc/inUse")).isCloseTo(child.step("mallinfo"), withinPercentage(0.2));
            assertThat(few.text("/malloc/basis")).isEqualTo("measured");
            assertThat(few.find("/malloc/sizes", "size", 50_016).orElseThrow().number("/count"))
                    .isEqualTo(3_000);

            // These stay in a fastbin, with headers that say they are in use.
            child.step("freed", 4_000_000, 40, 100);
            Look many = Look.at(child);
            assertThat(many.number("/malloc/inUse")).isCloseTo(child.step("mallinfo"), withinPercentage(2));
            assertThat(many.resident("malloc-retained")).isCloseTo(4_000_000L * 48 * 99 / 100, withinPercentage(10));
        }
    }

    @Test
    void pastItsBudgetTheWalkSamplesAndSaysSo() {
        // One large heap, whose start is nothing like the rest.
        try (Child child = quiet(Map.of("MALLOC_ARENA_MAX", "1"))) {
            child.step("malloc", 100_000, 100);
            child.step("freed", 2_000_000, 200, 2);
            Look look = LedgerTest.balanced(child, "--budget", "0s");
            assertThat(look.row("malloc-in-use").text("/basis")).isEqualTo("estimated");
            assertThat(look.text("/malloc/basis")).isEqualTo("estimated");
            assertThat(look.notes()).contains("--budget");
            assertThat(look.number("/malloc/inUse")).isCloseTo(child.step("mallinfo"), withinPercentage(20));
        }
    }

    @Test
    void whatIsGivenBackDuringALookIsNotCalledKept() {
        try (Child child = quiet(Map.of("MALLOC_ARENA_MAX", "1"))) {
            child.step("freed", 1_500, 21_000, 100);
            child.step("when-read release");
            child.step("hold", 1_500, 100_000);
            Look look = Look.at(child);
            assertThat(look.number("/rss")).isCloseTo(Kernel.rss(child.pid()), withinPercentage(10));
            assertThat(look.resident("malloc-retained")).isLessThan(48 * MIB);
        }
    }

    @Test
    void pagesThatWereOnlyReadAreNotResident() {
        try (Child child = quiet(Map.of())) {
            child.step("malloc-read", 4_000, 100_000);
            child.step("freed", 5_000, 21_000, 100);
            Look look = Look.at(child);
            assertThat(look.verdicts()).containsExactly("retained");
            assertThat(look.resident("malloc-retained")).isCloseTo(5_000L * 21_000, withinPercentage(5));
        }
    }

    @Test
    @OnlyInFullMatrix
    void aProcessThatAllocatesFuriouslyStillBalances() {
        try (Child child = Child.start(Jdk.current(), "-Xmx64m")) {
            child.step("malloc", 10_000, 10_000);
            child.step("churn", 3);
            for (int i = 0; i < 3; i++) {
                Look look = Look.at(child);
                assertThat(look.sumOfRows()).isEqualTo(look.number("/rss"));
                assertThat(look.resident("unattributed")).isLessThan(look.number("/rss") / 10);
                assertThat(look.find("/malloc/sizes", "size", 10_016)
                                .orElseThrow()
                                .number("/count"))
                        .isCloseTo(10_000L, withinPercentage(5));
            }
            assertThat(child.step("ping")).isEqualTo(1);
        }
    }

    @ParameterizedTest
    @ValueSource(ints = {8, 17, 25})
    void nmtAgreesWithJcmdAndWhatItMissesIsShown(int version) {
        Jdk jdk = Tools.jdk(version);
        try (Child child = Child.start(jdk, "-Xint", "-Xmx256m", "-XX:NativeMemoryTracking=summary")) {
            child.step("direct", 30, "kept");
            child.step("direct", 100, "dropped");
            child.step("gc");
            child.step("malloc", 2_000, 50_000);
            Look look = Look.at(child);
            String type = version == 8 ? "Internal" : "Other";
            Look direct = look.find("/nmt", "type", type).orElseThrow();
            String oracle = Run.of(List.of(jdk.tool("jcmd").toString(), child.pid() + "", "VM.native_memory"), Map.of())
                    .succeeded()
                    .out();
            Matcher committed = Pattern.compile(type + " \\(reserved=\\d+KB, committed=(\\d+)KB")
                    .matcher(oracle);
            assertThat(committed.find()).isTrue();
            assertThat(direct.number("/committed"))
                    .isCloseTo(Long.parseLong(committed.group(1)) * KIB, withinPercentage(1));
            assertThat(look.number("/malloc/outsideNmt")).isCloseTo(2_000L * 50_000, withinPercentage(5));
            if (version == 8) {
                assertThat(direct.has("/peakCommitted"))
                        .as("JDK 8 keeps no peaks")
                        .isFalse();
            } else {
                assertThat(direct.number("/peakCommitted")).isCloseTo(130 * MIB, withinPercentage(1));
                assertThat(direct.number("/countAtPeak")).isBetween(130L, 135L);
                assertThat(look.finding("spike").text("/subject")).isEqualTo("Other");
            }
        }
    }

    @Test
    void trimReturnsWhatWasPromisedAndReportsIt() {
        try (Child child = quiet(Map.of())) {
            child.step("freed", 10_000, 21_000, 100);
            Look before = Look.at(child);
            assertThat(before.verdicts()).containsExactly("retained");
            assertThat(before.finding("retained").toString())
                    .contains("not a leak", "--trim", "MALLOC_ARENA_MAX", "jemalloc");
            long rss = Kernel.rss(child.pid());
            Look after = Look.at(child, "--trim");
            assertThat(after.number("/trim/returned"))
                    .isCloseTo(rss - Kernel.rss(child.pid()), withinPercentage(2))
                    .isCloseTo(before.number("/malloc/trimmable"), withinPercentage(5));
            assertThat(after.verdicts()).isEmpty();
        }
    }

    @Test
    void jdk8CannotTrimAndIsNotToldTo() {
        try (Child child = Child.start(Tools.jdk(8), "-Xmx64m")) {
            child.step("freed", 10_000, 21_000, 100);
            assertThat(Look.at(child).finding("retained").toString()).doesNotContain("--trim");
            Tools.assertRefused(Run.tidemark("memory", child.pid(), "--trim"), 1, "cannot trim");
        }
    }
}
