package dev.tidemark.internal.sources.imports;

import static dev.tidemark.internal.base.Sizes.KIB;
import static dev.tidemark.internal.base.Sizes.MIB;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import dev.tidemark.internal.base.Basis;
import dev.tidemark.internal.image.Mapping;
import dev.tidemark.internal.ledger.Kind;
import dev.tidemark.internal.ledger.Ledger;
import dev.tidemark.internal.ledger.Region;
import dev.tidemark.internal.runtime.Breakdown;
import dev.tidemark.internal.runtime.Category;
import dev.tidemark.internal.runtime.Nmt;
import dev.tidemark.internal.sources.history.Merger;
import dev.tidemark.internal.sources.history.Timeline;
import dev.tidemark.internal.sources.history.Topic;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;
import net.jqwik.api.constraints.LongRange;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ImportsTest {
    private static final String JAVACORE = """
        0SECTION       NATIVEMEMINFO subcomponent dump routine
        1MEMUSER       JRE: 1,000,300 bytes / 7 allocations
        1MEMUSER       |
        2MEMUSER       +--VM: 1,000,200 bytes / 6 allocations
        3MEMUSER       |  +--Port Library: 1,000,000 bytes / 2 allocations
        4MEMUSER       |  |  +--Unused <32bit allocation regions: 999,000 bytes / 1 allocation
        4MEMUSER       |  |  +--Other: 1,000 bytes / 1 allocation
        3MEMUSER       |  +--Other: 200 bytes / 4 allocations
        2MEMUSER       +--JIT: 100 bytes / 1 allocation
        """;

    private static String sample(String name) {
        try (InputStream in = ImportsTest.class.getResourceAsStream("/nmt/" + name + ".txt")) {
            return new String(in.readAllBytes(), UTF_8);
        } catch (IOException failure) {
            throw new UncheckedIOException(failure);
        }
    }

    /** Their subject took one more direct buffer of 8 MiB after the baseline. */
    @ParameterizedTest
    @CsvSource({
        "jdk8-summary-diff,Internal",
        "jdk17-summary-diff,Other",
        "jdk25-summary-diff,Other",
        "jdk8-detail-diff,Internal",
        "jdk25-detail-diff,Other"
    })
    void aDiffGivesBothItsEnds(String name, String category) {
        NmtReport report = NmtReport.all(sample(name)).get(0);
        Timeline timeline = Merger.merge(report.histories()).timeline(Topic.NMT);
        assertThat(timeline.last().of(category) - timeline.first().of(category)).isCloseTo(8 * MIB, within(200 * KIB));
        assertThat(report.whole()).isTrue();
        if (name.contains("detail")) {
            assertThat(report.stacks().growth().get(0))
                    .matches(site -> site.owner().equals(category) && site.live() / MIB == 8);
        }
    }

    @Test
    void aSavedMapSaysHowMuchOfARowIsInHugePages() {
        String smaps = """
            55d000000000-55d000800000 rw-p 00000000 00:00 0 [heap]
            Rss: 6144 kB
            AnonHugePages: 4096 kB
            """;
        String pmap = """
            Address Perm Size Rss AnonHugePages VmFlags Mapping
            55d000000000 rw-p 8192 6144 4096 rd wr [heap]
            """;

        for (String text : List.of(smaps, pmap)) {
            Ledger ledger = MapLook.of(MemoryMap.all(text).get(0), List.of(), null)
                    .ledger()
                    .ledger();
            assertThat(ledger.row(Kind.MALLOC).orElseThrow().hugePages()).isEqualTo(4 * MIB);
        }
    }

    @Test
    void pastedTextReadsLikeTheFile() {
        String clean = sample("jdk25-summary-diff");
        Nmt expected = NmtReport.all(clean).get(0).nmt();
        assertThat(expected.committed()).isEqualTo(122_255 * KIB);
        for (String pasted : List.of(
                "me@box:~$ jcmd 1 VM.native_memory\n" + clean + "me@box:~$ ",
                clean.replace("\n", "\r\n"),
                clean.indent(4),
                Pattern.compile("(?m)^").matcher(clean).replaceAll(line -> "03:04:05." + line.start() + "Z "),
                clean.replaceAll("(?m)^", "2026-01-02T03:04:05Z stdout F "))) {
            assertThat(NmtReport.all(pasted))
                    .singleElement()
                    .extracting(NmtReport::nmt)
                    .isEqualTo(expected);
        }
        assertThat(NmtReport.all(clean + clean)).hasSize(2);
        assertThat(NmtReport.all(clean.substring(0, 900)).get(0).whole()).isFalse();
    }

    @Property(seed = "5")
    void aChangeIsTakenOffItsFigure(
            @ForAll @LongRange(max = 1L << 30) long before,
            @ForAll @LongRange(max = 1L << 30) long after,
            @ForAll @IntRange(max = 2) int power) {
        String unit = List.of("", "KB", "MB").get(power);
        String line = "committed=%d%s %+d%s)".formatted(after, unit, after - before, unit);
        assertThat(NmtReport.after(line)).isEqualTo("committed=" + after + unit + ")");
        assertThat(NmtReport.before(line)).isEqualTo("committed=" + (before << (10 * power)) + ")");
    }

    @Test
    void aJavacoresLeavesAreKeptByPath() {
        Breakdown tree = Javacore.parse(JAVACORE.replace("\n", "\r\n"))
                .orElseThrow()
                .nmt()
                .orElseThrow();
        assertThat(tree.total()).isEqualTo(new Category("Total", null, 1_000_300, 7L, null));
        assertThat(tree.committed())
                .isEqualTo(Map.of(
                        "VM / Port Library / Unused <32bit allocation regions",
                        999_000L,
                        "VM / Port Library / Other",
                        1_000L,
                        "VM / Other",
                        200L,
                        "JIT",
                        100L));
    }

    @Test
    void bothOfNativeImagesReports() {
        Breakdown old = NativeImageText.parse("""
            Native memory tracking
              Peak total used memory: 900 bytes
              Total alive allocations at peak usage: 9
              Total used memory: 500 bytes
              Total alive allocations: 5
              Heap Dump peak used memory: 80 bytes
              Heap Dump alive allocations at peak: 2
              Heap Dump currently used memory: 40 bytes
              Heap Dump currently alive allocations: 1
            """).orElseThrow().nmt().orElseThrow();
        assertThat(old.total())
                .isEqualTo(
                        new Category("Total", 500L, 500, 5L, new Category.Peak(900L, 900, 9L, Basis.MEASURED, null)));
        assertThat(old.categories())
                .containsExactly(
                        new Category("Heap Dump", 40L, 40, 1L, new Category.Peak(80L, 80, 2L, Basis.MEASURED, null)));

        String block = """
                (reserved=101KB, committed=11KB)
                (malloc=1KB, count=3)
                (peak malloc=2KB, count at peak=4)
                (mmap: reserved=100KB, committed=10KB)
                (mmap: peak reserved=200KB, peak committed=20KB)
            """;
        assertThat(NativeImageText.parse("Native memory tracking\n\nTotal\n" + block + "Serviceability)\n" + block)
                        .orElseThrow()
                        .nmt()
                        .orElseThrow()
                        .categories())
                .containsExactly(new Category(
                        "Serviceability)",
                        101 * KIB,
                        11 * KIB,
                        3L,
                        new Category.Peak(202 * KIB, 22 * KIB, 4L, Basis.MEASURED, null)));
    }

    @Test
    void systemMapOfJdk23HasNoResidentSizes() {
        MemoryMap map = MemoryMap.all("""
            0x0000000700000000 - 0x0000000700100000     1048576  rw-p 00000000    JAVAHEAP
            0x00007f0000000000 - 0x00007f0000001000        4096  rw-p 00000000    STACK(12 "pool-3 /worker")
            0x00007f0000001000 - 0x00007f0000002000        4096  r-xp 00001000    /lib/a b.so
            Total: 3 mappings with a total vsize of 1056768 (1M)
            """).get(0);
        assertThat(map.resident()).isFalse();
        assertThat(map.total().reserved()).isEqualTo(1_056_768);
        assertThat(map.known()).extracting(Region::name).containsExactly("JAVAHEAP", "pool-* /worker");
        assertThat(map.space().mappings()).extracting(Mapping::path).containsExactly("", "", "/lib/a b.so");
    }

    @Property(seed = "5", tries = 300)
    void damagedTextNeverThrowsOrGoesNegative(@ForAll long seed) {
        Random random = new Random(seed);
        StringBuilder text = new StringBuilder(random.nextBoolean() ? JAVACORE : sample("jdk25-detail-diff"));
        for (int i = 0; i < 12; i++) {
            int at = random.nextInt(text.length());
            text.replace(
                    at,
                    at + random.nextInt(8),
                    List.of("9".repeat(14), "\n", " -", "#", "(", "=", "0").get(random.nextInt(7)));
        }
        Stream.concat(
                        NmtReport.all(text.toString()).stream().flatMap(report -> report.histories().stream()),
                        Javacore.parse(text.toString()).stream())
                .forEach(history -> assertThat(history.nmt().orElseThrow().categories())
                        .allMatch(category -> category.committed() >= 0));
    }
}
