package dev.tidemark.internal.sources.imports;

import static dev.tidemark.internal.base.Sizes.KIB;
import static dev.tidemark.internal.base.Sizes.MIB;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.tidemark.internal.diagnosis.Diagnosis;
import dev.tidemark.internal.diagnosis.Report;
import dev.tidemark.internal.evidence.Finding;
import dev.tidemark.internal.evidence.Verdict;
import dev.tidemark.internal.sources.history.History;
import dev.tidemark.internal.sources.history.HistoryEvidence;
import dev.tidemark.internal.sources.history.Topic;
import java.io.IOException;
import java.io.InputStream;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.zip.GZIPInputStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The logs are of a program in a heap of 96 MiB that keeps 7 MiB a second until it dies, and of a twin that keeps 10 MiB in all. */
class GcLogTest {
    private static String log(String name) throws IOException {
        try (InputStream in = new GZIPInputStream(GcLogTest.class.getResourceAsStream("/gc/" + name + ".log.gz"))) {
            return new String(in.readAllBytes(), UTF_8);
        }
    }

    private static Report report(String text) {
        return Diagnosis.of(HistoryEvidence.of(GcLog.parse(text).orElseThrow()));
    }

    @ParameterizedTest
    @ValueSource(strings = {"8-parallel", "8-g1", "8-cms", "11-serial", "17-g1", "21-shenandoah", "25-zgc"})
    void tellsALeakFromItsTwin(String name) throws IOException {
        Report leak = report(log(name + "-leak"));
        assertThat(leak.findings()).extracting(Finding::verdict).containsExactly(Verdict.LEAK);
        assertThat(leak.heap().max()).isBetween(90 * MIB, 96 * MIB);
        Report twin = report(log(name + "-fixed"));
        assertThat(twin.findings()).isEmpty();
        assertThat(twin.heap().live()).isBetween(10 * MIB, 20 * MIB);
    }

    @ParameterizedTest
    @ValueSource(strings = {"8-parallel", "17-g1"})
    void readsALogAsPeopleSaveIt(String name) throws IOException {
        String text = log(name + "-leak");
        List<Finding> clean = report(text).findings();
        assertThat(report("$ cat gc.log\r\n" + text.replace("\n", "\r\n")).findings())
                .isEqualTo(clean);
        assertThat(report(text.replaceAll("(?<=\\d)\\.(?=\\d{3})", ",")).findings())
                .isEqualTo(clean);
    }

    @Test
    void takesTheLastOfSeveralRuns() throws IOException {
        String both = log("11-serial-leak") + log("11-serial-fixed");
        assertThat(report(both).findings()).isEmpty();
        assertThat(GcLog.parse(both).orElseThrow().notes())
                .singleElement()
                .asString()
                .contains("several runs");
    }

    @Test
    void takesTheWholeHeapAndNotAGeneration() {
        History history = GcLog.parse("""
                1.000: [GC (Allocation Failure) [PSYoungGen: 9000K->100K(10000K)] 20000K->11100K(40000K), 0.0100000 secs]
                2.000: [Full GC (Ergonomics) [PSYoungGen: 100K->0K(10000K)] [ParOldGen: 29000K->7000K(30000K)] 29100K->7000K(40000K), [Metaspace: 3000K->3000K(1056768K)], 0.9900000 secs] [Times: user=0.99 sys=0.00, real=0.99 secs]
                """).orElseThrow();
        assertThat(history.timeline(Topic.HEAP).points())
                .extracting(point -> point.of(Topic.USED))
                .containsExactly(11100 * KIB, 7000 * KIB);
        assertThat(history.about().event()).isEqualTo("2 collections stopped the program for 1,000 ms in all.");
    }

    @Test
    void growthThatOnlyYoungCollectionsSawGetsNoAllClear() {
        String log = IntStream.rangeClosed(1, 6)
                .mapToObj(i ->
                        "[%d.000s][info][gc] GC(%d) Pause Young (Normal) (G1 Evacuation Pause) 90M->%dM(256M) 2.000ms\n"
                                .formatted(2 * i, i, 4 * i))
                .collect(Collectors.joining());
        assertThat(report(log).allClear()).isNull();
    }
}
