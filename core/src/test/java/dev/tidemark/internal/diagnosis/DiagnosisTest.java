package dev.tidemark.internal.diagnosis;

import static dev.tidemark.internal.base.Sizes.MIB;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;

import dev.tidemark.internal.diagnosis.rules.Coverage;
import dev.tidemark.internal.evidence.Finding;
import dev.tidemark.internal.evidence.Verdict;
import dev.tidemark.internal.ledger.Kind;
import dev.tidemark.internal.tracker.Owner;
import java.time.Duration;
import java.util.EnumSet;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.function.DoubleUnaryOperator;
import java.util.stream.Stream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** One fault gets the same rule, verdict and subject through every source whose evidence allows it. */
class DiagnosisTest {
    private static final String[] DEFLATER = {"java.util.zip.Deflater.init", "app.Reply.send:7"};
    private static final String[] SECOND_DEFLATER = {"java.util.zip.Deflater.init", "app.Reply.send:9"};
    private static final String[] DIRECT = {
        "jdk.internal.misc.Unsafe.allocateMemory0", "java.nio.DirectByteBuffer.<init>", "app.Upload.read:3"
    };
    private static final String[] UNKNOWN = {"org.unheard.Codec.open", "app.Decode.run:5"};
    private static final String[] OTHER_UNKNOWN = {"org.unheard.Codec.table", "app.Start.run:2"};
    private static final String ZLIB = "growth leak zlib deflate streams app.Reply.send:7";
    private static final String LIBRARY = "growth leak libunheard.so app.Decode.run:5";
    private static final Set<SimulatedProcess.Source> ALL = EnumSet.allOf(SimulatedProcess.Source.class);
    private static final Set<SimulatedProcess.Source> OVER_TIME =
            EnumSet.complementOf(EnumSet.of(SimulatedProcess.Source.SINCE));
    private static final Set<SimulatedProcess.Source> WITH_LEDGERS =
            EnumSet.complementOf(EnumSet.of(SimulatedProcess.Source.STATE));

    private static final Set<SimulatedProcess.Source> WATCHED =
            EnumSet.of(SimulatedProcess.Source.LEAKS, SimulatedProcess.Source.RECORDING);

    private static SimulatedProcess clients(DoubleUnaryOperator count) {
        return new SimulatedProcess().threads("HttpClient-*-SelectorManager", count);
    }

    private static SimulatedProcess zlib(DoubleUnaryOperator mebibytes) {
        return new SimulatedProcess().line("libz.so.1", mebibytes, DEFLATER);
    }

    private static SimulatedProcess unknown(DoubleUnaryOperator mebibytes) {
        return new SimulatedProcess().line("libunheard.so", mebibytes, UNKNOWN);
    }

    private static Stream<Arguments> row(
            String name, SimulatedProcess process, Set<SimulatedProcess.Source> sources, String... findings) {
        return sources.stream().map(source -> Arguments.of(name, source, process, List.of(findings)));
    }

    static Stream<Arguments> faults() {
        DoubleUnaryOperator spike = time -> Math.abs(time - 0.3) < 0.05 ? 200 : 0;
        DoubleUnaryOperator step = time -> time > 0.3 ? 140 : 0;
        DoubleUnaryOperator filling = time -> 120 * Math.max(0, time - 0.3);
        DoubleUnaryOperator reserving = time -> 10 * Math.floor(4.5 * time);
        String roseOnce = "large suspect libunheard.so app.Decode.run:5";
        String garbageClients = "awaiting-gc awaiting-gc HttpClient instances";
        Set<SimulatedProcess.Source> leaks = EnumSet.of(SimulatedProcess.Source.LEAKS);
        return Stream.of(
                        row("a steady leak", zlib(time -> 200 * time), ALL, ZLIB),
                        row("in steps", unknown(time -> 50 * Math.floor(4.5 * time)), ALL, LIBRARY),
                        row("by doubling", unknown(time -> Long.highestOneBit((long) (200 * time))), ALL, LIBRARY),
                        row(
                                "with a pause",
                                unknown(time -> 300 * (Math.min(time, 0.3) + Math.max(0, time - 0.7))),
                                ALL,
                                LIBRARY),
                        row("paused at the end", zlib(time -> 300 * Math.min(time, 0.6)), ALL, ZLIB),
                        row(
                                "up to a stall at the limit",
                                unknown(time -> 900 * Math.min(time, 0.3)).killedAtItsLimit(),
                                OVER_TIME,
                                LIBRARY),
                        row(
                                "on two lines of a method",
                                zlib(time -> 200 * time).line("libz.so.1", time -> 100 * time, SECOND_DEFLATER),
                                ALL,
                                ZLIB,
                                ZLIB.replace(":7", ":9")),
                        row(
                                "beside a table of the same library",
                                unknown(time -> 100 * time)
                                        .line("libunheard.so", time -> time > 0.05 ? 300 : 0, OTHER_UNKNOWN),
                                OVER_TIME,
                                LIBRARY,
                                "large suspect libunheard.so app.Start.run:2"),
                        row(
                                "beside metaspace",
                                zlib(time -> 100 * time).row(Kind.METASPACE, time -> 15 + 250 * time),
                                WITH_LEDGERS,
                                "growth leak metaspace",
                                ZLIB),
                        row(
                                "threads",
                                new SimulatedProcess().threads(time -> 1 + 700 * time),
                                ALL,
                                "growth leak worker-*"),
                        row(
                                "a spike that a leak outgrows",
                                zlib(time -> 400 * time).line(Owner.JVM, spike, DIRECT),
                                WATCHED,
                                ZLIB,
                                "spike spike direct buffers app.Upload.read:3"),
                        row(
                                "the same, where its stack is gone",
                                zlib(time -> 400 * time).line(Owner.JVM, spike, DIRECT),
                                EnumSet.of(SimulatedProcess.Source.STATE),
                                ZLIB,
                                "spike spike malloc through the JVM"),
                        row("a spike", unknown(spike), OVER_TIME, "spike spike libunheard.so app.Decode.run:5"),
                        row(
                                "a burst before the kill",
                                unknown(time -> time > 0.97 ? 600 : 0).killedAtItsLimit(),
                                OVER_TIME,
                                "spike spike libunheard.so app.Decode.run:5"),
                        row(
                                "garbage",
                                new SimulatedProcess().line(Owner.JVM, time -> 100 * (time * 3.7 % 1), DIRECT),
                                OVER_TIME,
                                "awaiting-gc awaiting-gc direct buffers app.Upload.read:3"),
                        row(
                                "direct buffers, after the compilers' spikes",
                                new SimulatedProcess()
                                        .line(Owner.JVM, time -> 80 * time, DIRECT)
                                        .line(
                                                Owner.JVM,
                                                time -> (time > 0.03 && time < 0.06) || (time > 0.1 && time < 0.12)
                                                        ? 60
                                                        : 0),
                                OVER_TIME,
                                "growth leak direct buffers app.Upload.read:3"),
                        row(
                                "beside a full cache that turns over",
                                unknown(time -> 30 * time)
                                        .line(
                                                "libunheard.so",
                                                time -> 143 * Math.min(1, 4 * time) + time * 300 % 2 / 50,
                                                OTHER_UNKNOWN),
                                OVER_TIME,
                                LIBRARY,
                                "cache cache libunheard.so app.Start.run:2"),
                        row(
                                "beside a periodic job",
                                unknown(time -> 150 * time)
                                        .line(
                                                "libunheard.so",
                                                time -> time * 3 % 1 > 0.8 && time * 3 % 1 < 0.9 ? 120 : 0,
                                                OTHER_UNKNOWN),
                                OVER_TIME,
                                LIBRARY,
                                "spike spike libunheard.so app.Start.run:2"),
                        row(
                                "after one small blip",
                                unknown(time -> 200 * time + (time < 0.1 ? 300 * time : 0)),
                                OVER_TIME,
                                LIBRARY),
                        row(
                                "a cache that has filled",
                                unknown(time -> 300 * Math.min(time, 0.4)),
                                OVER_TIME,
                                "cache cache libunheard.so app.Decode.run:5"),
                        row(
                                "huge pages",
                                new SimulatedProcess()
                                        .row(Kind.UNATTRIBUTED, time -> 5 + 50 * time)
                                        .hugePages(time -> 50 * time),
                                WITH_LEDGERS,
                                "huge-pages retained transparent huge pages"),
                        row("one step that is being filled", unknown(step).written(filling, false), WATCHED, LIBRARY),
                        row(
                                "mapped steps that are still being filled",
                                unknown(time -> 30 * Math.floor(10 * Math.min(time, 0.45)))
                                        .written(time -> 110 * time, true),
                                WATCHED,
                                LIBRARY),
                        row(
                                "one step that has been filled",
                                unknown(step).written(time -> filling.applyAsDouble(Math.min(time, 0.6)), false),
                                OVER_TIME,
                                roseOnce),
                        row(
                                "one step, while the heap grows",
                                unknown(step).written(time -> 0, false).row(Kind.JAVA_HEAP, time -> 60 + 100 * time),
                                OVER_TIME,
                                roseOnce),
                        row(
                                "one step, while another library leaks",
                                unknown(step).written(time -> 0, false).line("libz.so.1", time -> 100 * time, DEFLATER),
                                OVER_TIME,
                                ZLIB,
                                roseOnce),
                        row(
                                "mappings that are never written to",
                                unknown(reserving).written(time -> time, true),
                                ALL),
                        row(
                                "mappings that are written to",
                                unknown(reserving).written(reserving, true),
                                OVER_TIME,
                                LIBRARY),
                        row(
                                "blocks that are never written to",
                                unknown(reserving).written(time -> time, false),
                                OVER_TIME,
                                LIBRARY),
                        row(
                                "clients from before the watch that go with a collection",
                                clients(time -> time < 0.3 ? 200 + 400 * time : 30 + 400 * (time - 0.3)),
                                leaks,
                                garbageClients),
                        row(
                                "clients that build up again after a collection",
                                clients(time -> time < 0.7 ? 50 + 850 * time : 70 + 550 * (time - 0.7)),
                                leaks,
                                garbageClients),
                        row(
                                "clients of which a collection frees only some",
                                clients(time -> 100 + 850 * time - (time > 0.5 ? 250 : 0)),
                                leaks,
                                "growth leak HttpClient instances"),
                        row(
                                "an index whose files differ by letters",
                                new SimulatedProcess().files("/index/_*%s.cfs", time -> 10 + 150 * time),
                                EnumSet.of(SimulatedProcess.Source.LEAKS, SimulatedProcess.Source.SINCE),
                                "growth leak Lucene's index files"),
                        row(
                                "an index that stays as it is",
                                new SimulatedProcess().files("/index/_*%s.cfs", time -> 600),
                                ALL),
                        row("nothing", unknown(time -> time > 0 ? 3 : 0), ALL))
                .flatMap(rows -> rows);
    }

    private static String describe(Finding finding) {
        return String.join(" ", finding.rule().id(), finding.verdict().id(), finding.subject())
                + (finding.line() == null ? "" : " " + finding.line().text());
    }

    @ParameterizedTest(name = "{0}, through {1}")
    @MethodSource("faults")
    void everySourceAgrees(
            String name, SimulatedProcess.Source source, SimulatedProcess process, List<String> findings) {
        Report report = process.through(source);
        assertThat(report.findings()).map(DiagnosisTest::describe).isEqualTo(findings);
        assertThat(report.allClear() != null).isEqualTo(findings.isEmpty());
    }

    @ParameterizedTest
    @EnumSource
    void eachLineHasItsOwnBytes(SimulatedProcess.Source source) {
        List<Finding> findings = zlib(time -> 200 * time)
                .line("libz.so.1", time -> 100 * time, SECOND_DEFLATER)
                .through(source)
                .findings();
        assertThat(findings.get(0).bytes()).isCloseTo(200 * MIB, withinPercentage(5));
        assertThat(findings.get(1).bytes()).isCloseTo(100 * MIB, withinPercentage(5));
    }

    @ParameterizedTest
    @ValueSource(doubles = {0.7, 1.3})
    void theOnlyLineThatGrowsGetsTheExactFigureOfItsLibrary(double sampleError) {
        Report report = unknown(time -> 12 * time).sampledAs(sampleError).through(SimulatedProcess.Source.LEAKS);
        assertThat(report.findings()).map(DiagnosisTest::describe).containsExactly(LIBRARY);
        assertThat(report.findings().get(0).bytes()).isCloseTo(12 * MIB, withinPercentage(3));
    }

    @Test
    void oneObjectThatIsOpenedAndThenUsedIsOneFinding() {
        Report report = unknown(time -> 40 * time)
                .line("libunheard.so", time -> 160 * time, "org.unheard.Codec.read", "app.Decode.run:6")
                .through(SimulatedProcess.Source.LEAKS);
        assertThat(report.findings()).map(DiagnosisTest::describe).containsExactly(LIBRARY);
        assertThat(report.findings().get(0).summary()).contains("run:5 and :6", "200 MiB");
    }

    @ParameterizedTest
    @EnumSource(names = "SINCE", mode = EnumSource.Mode.EXCLUDE)
    void aFindingSaysWhenItsGrowthBegan(SimulatedProcess.Source source) {
        assertThat(unknown(time -> 400 * Math.max(0, time - 0.4))
                        .through(source)
                        .findings()
                        .get(0)
                        .since())
                .isBetween(Duration.ofSeconds(11), Duration.ofSeconds(13));
    }

    @ParameterizedTest
    @EnumSource
    void growthThatNothingExplainsRulesOutAnAllClear(SimulatedProcess.Source source) {
        Report report = new SimulatedProcess()
                .row(Kind.JAVA_HEAP, time -> 60 + 200 * time)
                .through(source);
        assertThat(report.findings()).isEmpty();
        assertThat(report.allClear()).isNull();
        assertThat(report.doubts()).singleElement().asString().contains("RSS grew by 200 MiB", "'Java heap'");
        assertThat(report.coverage().notJudged())
                .contains(Coverage.Area.HEAP)
                .doesNotContain(Coverage.Area.MALLOC, Coverage.Area.GROWTH);
    }

    @Test
    void anAllClearSaysWhichRowGrewALittle() {
        assertThat(new SimulatedProcess()
                        .row(Kind.JAVA_HEAP, time -> 60 + 20 * time)
                        .through(SimulatedProcess.Source.LEAKS)
                        .allClear())
                .startsWith("No leak seen.")
                .contains("20 MiB", "'Java heap'");
    }

    @Test
    void twoLooksGiveNoAllClearOnAHeapThatGrew() {
        Report report = new SimulatedProcess()
                .row(Kind.JAVA_HEAP, time -> 60 + 20 * time)
                .through(SimulatedProcess.Source.SINCE);
        assertThat(report.allClear()).isNull();
        assertThat(report.doubts()).singleElement().asString().contains("'Java heap'", "tidemark leaks 7");
    }

    /** Whatever else the same library holds, a line that stands still or levels off is never blamed for the leak. */
    @Property(seed = "1", tries = 25)
    void onlyTheLineThatLeaksIsBlamed(@ForAll long seed) {
        Random random = new Random(seed);
        double rate = 60 + 900 * random.nextDouble();
        double onset = 0.4 * random.nextDouble();
        double table = 600 * random.nextDouble();
        double full = 0.02 + 0.3 * random.nextDouble();
        SimulatedProcess process = unknown(time -> rate * Math.max(0, time - onset))
                .line("libunheard.so", time -> table * Math.min(1, time / full), OTHER_UNKNOWN);
        for (SimulatedProcess.Source source : OVER_TIME) {
            assertThat(process.through(source).findings())
                    .as("%s", source)
                    .filteredOn(finding -> finding.verdict() == Verdict.LEAK)
                    .map(DiagnosisTest::describe)
                    .containsExactly(LIBRARY);
        }
    }
}
