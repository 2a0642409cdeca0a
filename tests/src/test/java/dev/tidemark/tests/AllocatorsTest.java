package dev.tidemark.tests;

import static dev.tidemark.harness.Kernel.MIB;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;

import dev.tidemark.harness.Child;
import dev.tidemark.harness.Jdk;
import dev.tidemark.harness.Kernel;
import dev.tidemark.harness.Look;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** jemalloc, tcmalloc and mimalloc from outside, against their own statistics and planted amounts. */
class AllocatorsTest {
    private static final String JEMALLOC = "libjemalloc.so.2";
    private static final String JEMALLOC_5_2 = "libjemalloc-5.2.1/libjemalloc.so.2";
    private static final String TCMALLOC = "libtcmalloc_minimal.so.4";
    private static final String MIMALLOC = "libmimalloc.so.2";
    private static final long FREED = 10_000L * 21_000 * 99 / 100;

    @BeforeAll
    static void access() {
        Tools.requireMemoryAccess();
    }

    private static Child under(String library, Map<String, String> settings) {
        Map<String, String> environment = new HashMap<>(settings);
        environment.put("LD_PRELOAD", Tools.allocator(library));
        return Child.start(Child.command(Jdk.current(), "-Xint", "-Xmx64m"), environment);
    }

    @ParameterizedTest
    @CsvSource({"jemalloc," + JEMALLOC, "jemalloc," + JEMALLOC_5_2, "tcmalloc," + TCMALLOC, "mimalloc," + MIMALLOC})
    void whatIsInUseIsCounted(String name, String library) {
        try (Child child = under(library, Map.of())) {
            long before = Look.at(child).number("/malloc/inUse");
            child.step("malloc", 20_000, 8_192);
            assertThat(Look.by("doctor", child.pid())
                            .find("/checks", "name", "malloc")
                            .orElseThrow()
                            .text("/works"))
                    .isEqualTo("true");
            child.step("malloc", 300_000, 64);
            child.step("malloc", 10, 4 * MIB);
            Look look = LedgerTest.balanced(child);
            assertThat(look.text("/malloc/allocator")).isEqualTo(name);
            assertThat(look.number("/malloc/inUse") - before)
                    .isCloseTo(20_000L * 8_192 + 300_000 * 64 + 40 * MIB, withinPercentage(3));
            assertThat(look.resident("unattributed")).isLessThan(look.number("/rss") / 20);
            assertThat(look.find("/malloc/sizes", "size", 8_192).orElseThrow().number("/count"))
                    .isCloseTo(20_000L, withinPercentage(1));
            if (!name.equals("mimalloc")) {
                assertThat(look.number("/malloc/inUse")).isCloseTo(child.step("allocated"), withinPercentage(3));
            }

            Look unread = LedgerTest.balanced(child, "--no-read-memory");
            assertThat(unread.has("/malloc/inUse")).isFalse();
            assertThat(unread.resident("malloc-in-use", "malloc-retained")).isZero();
            assertThat(unread.notes()).contains(name);
        }
    }

    @ParameterizedTest
    @CsvSource({
        JEMALLOC + ",MALLOC_CONF,dirty_decay_ms:-1,background_thread:true",
        JEMALLOC_5_2 + ",MALLOC_CONF,dirty_decay_ms:-1,background_thread:true",
        TCMALLOC + ",TCMALLOC_RELEASE_RATE,0,TCMALLOC_AGGRESSIVE_DECOMMIT"
    })
    void whatIsKeptIsNoLeakAndATrimReturnsIt(String library, String setting, String value, String advice) {
        try (Child child = under(library, Map.of(setting, value))) {
            child.step("freed", 10_000, 21_000, 100);
            Look before = Look.at(child);
            assertThat(before.verdicts()).containsExactly("retained");
            assertThat(before.resident("malloc-retained")).isCloseTo(FREED, withinPercentage(20));
            assertThat(before.finding("retained").toString())
                    .contains("--trim", advice)
                    .doesNotContain("MALLOC_ARENA_MAX");
            long rss = Kernel.rss(child.pid());

            Look after = Look.at(child, "--trim");
            assertThat(rss - Kernel.rss(child.pid()))
                    .isCloseTo(before.number("/malloc/trimmable"), withinPercentage(5));
            assertThat(after.verdicts()).isEmpty();
            assertThat(child.step("malloc", 100, 21_000)).isNotNegative();
        }
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                JEMALLOC + "|MALLOC_CONF|background_thread:true,dirty_decay_ms:1000,muzzy_decay_ms:0",
                TCMALLOC + "|TCMALLOC_AGGRESSIVE_DECOMMIT|true",
                MIMALLOC + "|MIMALLOC_DECOMMIT_DELAY|0"
            })
    void theAdvisedSettingGivesFreePagesBack(String library, String setting, String value) {
        try (Child child = under(library, Map.of(setting, value))) {
            long before = Kernel.rss(child.pid());
            child.step("freed", 10_000, 21_000, 100);
            Tools.await("most of it is given back", () -> Kernel.rss(child.pid()) - before < FREED / 3);
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {JEMALLOC, JEMALLOC_5_2})
    void holdersFindsWhoHasJemallocsBlocks(String library) {
        try (Child child = under(library, Map.of())) {
            child.step("deflaters 400 kept");
            Look look = Look.by("holders", child.pid());
            Look holder = look.list("/holders").get(0);
            assertThat(holder.toString()).contains("Deflater");
            assertThat(holder.number("/native")).isCloseTo(400L * 256 * 1024, withinPercentage(10));
        }
    }

    @Test
    void buffersGetOneFindingWhereBlocksCannotBeListed() {
        try (Child child = under(TCMALLOC, Map.of())) {
            child.step("direct", 60, "kept");
            Look look = Look.at(child);
            assertThat(look.verdicts()).containsExactly("suspect");
            assertThat(look.finding("suspect").text("/summary")).contains("direct buffers", "Subject.KEPT");
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"mimalloc-3.1.5", "mimalloc-3.4.1"})
    void anAllocatorInsideALibraryIsNamedWithIt(String release, @TempDir Path folder) throws IOException {
        Path library =
                Files.copy(Path.of(Tools.allocator(release + "/libmimalloc.so")), folder.resolve("libengine.so"));
        try (Child child = Child.start(Jdk.current(), "-Xint", "-Xmx64m")) {
            child.step("mi-malloc", library, 15_000, 8_192);
            Look look = LedgerTest.balanced(child);
            assertThat(look.text("/malloc/allocator")).isEqualTo("glibc");
            assertThat(look.list("/ledger").stream()
                            .flatMap(
                                    row -> row.find("/children", "name", "libengine.so, in its own mimalloc").stream()))
                    .singleElement()
                    .satisfies(part ->
                            assertThat(part.number("/resident")).isCloseTo(15_000L * 8_192, withinPercentage(3)));
            assertThat(look.resident("unattributed")).isLessThan(look.number("/rss") / 20);
        }
    }
}
