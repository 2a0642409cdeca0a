package dev.tidemark.internal.diagnosis;

import static dev.tidemark.internal.base.Sizes.GIB;
import static dev.tidemark.internal.base.Sizes.MIB;
import static org.assertj.core.api.Assertions.assertThat;

import dev.tidemark.internal.base.Basis;
import dev.tidemark.internal.evidence.EndSigns;
import dev.tidemark.internal.evidence.Finding;
import dev.tidemark.internal.evidence.Verdict;
import dev.tidemark.internal.ledger.Kind;
import dev.tidemark.internal.ledger.Ledger;
import dev.tidemark.internal.ledger.Row;
import dev.tidemark.internal.sources.ending.ProcessEnd;
import dev.tidemark.internal.sources.history.Histories;
import dev.tidemark.internal.sources.history.History;
import dev.tidemark.internal.sources.history.HistoryEvidence;
import dev.tidemark.internal.sources.history.Topic;
import dev.tidemark.internal.sources.state.SavedState;
import dev.tidemark.internal.tracker.Ending;
import dev.tidemark.internal.tracker.Frame;
import dev.tidemark.internal.tracker.OtherTools;
import dev.tidemark.internal.tracker.Owner;
import dev.tidemark.internal.tracker.Site;
import dev.tidemark.internal.tracker.Tick;
import dev.tidemark.internal.tracker.TrackedHeap;
import dev.tidemark.internal.tracker.Tracking;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.function.IntToLongFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Ten minutes of made-up timelines. */
class HistoryDiagnosisTest {
    private static List<Finding> findings(History history) {
        return Diagnosis.of(HistoryEvidence.of(history)).findings();
    }

    private static List<Finding> findings(SavedState state) {
        return findings(Histories.of(state));
    }

    private static List<Finding> findings(Topic topic, String name, IntToLongFunction mebibytes, Ending.How end) {
        History.Builder draft = new History.Builder(History.OWN_RECORDING);
        draft.start = 0L;
        draft.end = 600_000L;
        draft.ending = new Ending(end, null);
        draft.rss = 100 * MIB + mebibytes.applyAsLong(600) * MIB;
        for (int second = 0; second <= 600; second++) {
            long bytes = mebibytes.applyAsLong(second) * MIB;
            draft.add(topic, second * 1000L, Map.of(name, bytes));
            draft.add(Topic.RSS, second * 1000L, 100 * MIB + bytes);
        }
        return findings(draft.build());
    }

    @Test
    void aSpikeIsToldOnceWithItsCategoryAndTime() {
        assertThat(findings(Topic.NMT, "Compiler", second -> second == 75 ? 300 : 2, Ending.How.STOPPED))
                .singleElement()
                .extracting(Finding::verdict, Finding::subject, Finding::summary)
                .containsExactly(
                        Verdict.SPIKE,
                        "Compiler",
                        "The JVM's category Compiler peaked at 300 MiB at 00:01:15 UTC, 75 s in, and fell to 2.0 MiB.");
    }

    @Test
    void aLastRiseIsASpikeOnlyIfTheProcessDied() {
        IntToLongFunction rise = second -> second >= 599 ? 900 : 2;
        assertThat(findings(Topic.LEDGER, "malloc-in-use", rise, Ending.How.KILLED))
                .extracting(Finding::subject)
                .containsExactly("malloc");
        assertThat(findings(Topic.LEDGER, "malloc-in-use", rise, Ending.How.STOPPED))
                .extracting(Finding::verdict)
                .containsExactly(Verdict.SUSPECT);
    }

    @ParameterizedTest
    @CsvSource({"0, 0, 0", "0, -400, 0", "-400, -400, 0", "300, 300, 0", "300, 0, 1", "300, -100, 1"})
    void rssBeyondTheHeapIsALeakOnlyIfRssItselfGrows(long rssRise, long heapRise, int leaks) {
        History.Builder draft = new History.Builder(History.OWN_RECORDING);
        draft.start = 0L;
        draft.end = 600_000L;
        for (int second = 0; second <= 600; second += 10) {
            draft.add(Topic.RSS, second * 1000L, 1_100 * MIB + rssRise * MIB * second / 600);
            draft.add(
                    Topic.HEAP,
                    second * 1000L,
                    Map.of(Topic.USED, 50 * MIB, Topic.COMMITTED, 600 * MIB + heapRise * MIB * second / 600));
        }
        assertThat(findings(draft.build()))
                .filteredOn(finding -> finding.verdict() == Verdict.LEAK)
                .hasSize(leaks);
    }

    @Test
    void aFullHeapExplainsAFailureButNotAKill() {
        for (Ending ending : List.of(
                new Ending(Ending.How.EXITED, 3),
                Ending.of(null, 255),
                new Ending(Ending.How.EXITED, 0),
                new Ending(Ending.How.KILLED, 137))) {
            History.Builder draft = new History.Builder(History.OWN_RECORDING);
            draft.ending = ending;
            draft.ledger = new History.LedgerAt(
                    0L,
                    new Ledger(List.of(
                            new Row(Kind.JAVA_HEAP, 60 * MIB, 64 * MIB, 64 * MIB, Basis.MEASURED, List.of(), 0))),
                    List.of());
            draft.add(Topic.HEAP, 0, Map.of(Topic.USED, 56 * MIB));
            assertThat(findings(draft.build())).hasSize(ending.code() == 3 || ending.code() == 255 ? 1 : 0);
        }
    }

    /** Both are direct buffers, and so one owner's. The first were taken at the start, and outlived the fall of the second. */
    @Test
    void anothersFallDoesNotMakeAHolderGarbage() {
        List<Frame> stack = Stream.of(
                        "jdk.internal.misc.Unsafe.allocateMemory0", "java.nio.DirectByteBuffer.<init>", "app.Main.keep")
                .<Frame>map(name -> new Frame.Java(name, 1))
                .toList();
        Owner jvm = new Owner(Owner.JVM, 30 * MIB, 30, 0, 140 * MIB, 140, Duration.ofSeconds(15), 140 * MIB, 0);
        List<Tick> ticks = IntStream.rangeClosed(0, 30)
                .mapToObj(second -> new Tick(
                        second * 1000L,
                        GIB,
                        null,
                        0,
                        9,
                        Map.of(Owner.JVM, (second == 0 ? 0 : second == 15 ? 140 : 30) * MIB),
                        Map.of()))
                .toList();
        List<Finding> findings = findings(new SavedState(
                new Tracking(
                        new Tracking.TrackedRun(
                                1,
                                "app.Main",
                                "17",
                                "glibc",
                                Tracking.Status.EXITED,
                                true,
                                false,
                                Instant.EPOCH,
                                Duration.ofSeconds(30)),
                        new Tracking.Gauges(GIB, GIB, null, null, 0, 0, null),
                        jvm,
                        List.of(jvm),
                        List.of(new Site(Owner.JVM, false, 30 * MIB, 30, 30 * MIB, 500, 900, stack)),
                        List.of(),
                        Map.of(),
                        OtherTools.NONE,
                        List.of()),
                ticks,
                TrackedHeap.NONE,
                null,
                ended(Tracking.Status.EXITED),
                List.of()));
        assertThat(findings).extracting(Finding::verdict).containsExactly(Verdict.SPIKE);
    }

    private static SavedState killed(IntToLongFunction rssByTenth, IntToLongFunction others) {
        Owner jvm = new Owner(Owner.JVM, MIB, 1, 0, MIB, 1, Duration.ZERO, MIB, 0);
        return new SavedState(
                new Tracking(
                        new Tracking.TrackedRun(
                                1,
                                "app.Main",
                                "17",
                                "glibc",
                                Tracking.Status.KILLED,
                                true,
                                false,
                                Instant.EPOCH,
                                Duration.ofSeconds(10)),
                        new Tracking.Gauges(
                                rssByTenth.applyAsLong(100), rssByTenth.applyAsLong(100), GIB, null, 0, 0, null),
                        jvm,
                        List.of(jvm),
                        List.of(),
                        List.of(),
                        Map.of(),
                        OtherTools.NONE,
                        List.of()),
                IntStream.rangeClosed(0, 100)
                        .mapToObj(tenth -> new Tick(
                                tenth * 100L,
                                rssByTenth.applyAsLong(tenth),
                                rssByTenth.applyAsLong(tenth) + others.applyAsLong(tenth),
                                0,
                                9,
                                Map.of(),
                                Map.of()))
                        .toList(),
                TrackedHeap.NONE,
                null,
                ended(Tracking.Status.KILLED),
                List.of());
    }

    @Test
    void aKillThatNoOwnerExplainsStillShowsAFullContainerOrALastRise() {
        assertThat(findings(killed(tenth -> 300 * MIB, tenth -> 100 * MIB))).isEmpty();
        // A usage that has long stood at the limit may be page cache.
        assertThat(findings(killed(tenth -> 300 * MIB, tenth -> 720 * MIB))).isEmpty();
        assertThat(findings(killed(tenth -> 300 * MIB, tenth -> 720 * MIB * tenth / 100)))
                .singleElement()
                .extracting(Finding::verdict, Finding::bytes)
                .containsExactly(Verdict.SIZING, 724 * MIB);
        assertThat(findings(killed(tenth -> (tenth > 90 ? 700 : 300) * MIB, tenth -> 0)))
                .singleElement()
                .extracting(Finding::verdict, Finding::bytes)
                .containsExactly(Verdict.SPIKE, 400 * MIB);
    }

    @Test
    void steadyGrowthIsALeakAndWarmingUpIsNot() {
        assertThat(findings(Topic.NAMED, "GCS buffers", second -> second / 4, Ending.How.STOPPED))
                .singleElement()
                .extracting(Finding::verdict, Finding::bytes)
                .containsExactly(Verdict.LEAK, 150 * MIB);
        assertThat(findings(Topic.NAMED, "Pool", second -> Math.min(second, 150), Ending.How.STOPPED))
                .isEmpty();
        assertThat(findings(Topic.NMT, "Metaspace", second -> second / 8, Ending.How.STOPPED))
                .isEmpty();
        assertThat(findings(Topic.NMT, "Other", second -> second < 230 ? second : second - 230, Ending.How.STOPPED))
                .noneMatch(finding -> finding.verdict() == Verdict.LEAK);
        assertThat(findings(Topic.NMT, "Java Heap", second -> second, Ending.How.STOPPED))
                .isEmpty();
        assertThat(findings(Topic.NMT, "Other", second -> second % 100, Ending.How.STOPPED))
                .extracting(Finding::verdict)
                .containsExactly(Verdict.AWAITING_GC);
    }

    private static ProcessEnd ended(Tracking.Status status) {
        return new ProcessEnd(Ending.of(status), EndSigns.NONE, null);
    }
}
