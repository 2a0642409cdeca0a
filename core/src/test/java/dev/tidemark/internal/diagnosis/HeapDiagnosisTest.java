package dev.tidemark.internal.diagnosis;

import static dev.tidemark.internal.base.Sizes.MIB;
import static org.assertj.core.api.Assertions.assertThat;

import dev.tidemark.internal.allocator.Malloc;
import dev.tidemark.internal.diagnosis.rules.Coverage;
import dev.tidemark.internal.evidence.Census;
import dev.tidemark.internal.evidence.EndSigns;
import dev.tidemark.internal.evidence.Events;
import dev.tidemark.internal.evidence.Finding;
import dev.tidemark.internal.evidence.Interval;
import dev.tidemark.internal.evidence.Limits;
import dev.tidemark.internal.evidence.ProcessFacts;
import dev.tidemark.internal.evidence.Readings;
import dev.tidemark.internal.evidence.Series;
import dev.tidemark.internal.evidence.Survivors;
import dev.tidemark.internal.evidence.Verdict;
import dev.tidemark.internal.holders.Holder;
import dev.tidemark.internal.holders.Holders;
import dev.tidemark.internal.runtime.HeapCounts;
import dev.tidemark.internal.runtime.Vm;
import dev.tidemark.internal.tracker.Ending;
import dev.tidemark.internal.tracker.Frame;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.function.LongFunction;
import java.util.function.LongUnaryOperator;
import java.util.stream.LongStream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;
import org.junit.jupiter.api.Test;

/** The verdicts on heaps whose live data is known, as a simulated collector's counters and as censuses would show them. */
class HeapDiagnosisTest {
    private static final long START = 1_700_000_000_000L;
    private static final long MAX = 1024 * MIB;
    private static final List<String> SESSIONS = List.of("com.acme.Shop.sessions", "java.util.HashMap");
    private static final String ONE_ARRAY = "java.lang.AbstractStringBuilder.value";
    private static final Frame LOGIN = new Frame.Java("com.acme.Shop.login", 12);
    private static final Frame LOOKUP = new Frame.Java("com.acme.Prices.lookUp", 30);

    private static Report report(Readings readings, int seconds, Ending ending) {
        return report(readings, seconds, ending, "G1");
    }

    private static Report report(Readings readings, int seconds, Ending ending, String collector) {
        ProcessFacts program = new ProcessFacts(
                null,
                "com.acme.Shop",
                21,
                new Vm(null, collector, null, null, null, null, null, List.of(), List.of(), Set.of(), List.of(), null),
                Malloc.named("glibc"),
                List.of(),
                ProcessFacts.Tracker.NEVER,
                true,
                false,
                readings.censuses().stream()
                        .map(Census::holders)
                        .reduce((earlier, later) -> later)
                        .orElse(null),
                0);
        return Diagnosis.of(readings.evidence(
                program,
                new Limits(null, null, null, MAX, null, null, null),
                new Events(
                        new Interval(START, START + 1000L * seconds),
                        true,
                        true,
                        false,
                        List.of(),
                        false,
                        ending,
                        null,
                        EndSigns.NONE)));
    }

    /** Garbage is promoted all the time. A collection of the whole heap frees it, at once or over the next two seconds. */
    private static Readings counters(int seconds, LongUnaryOperator live, int period, boolean full, long seed) {
        Random random = new Random(seed);
        Readings readings = new Readings();
        long garbage = 0;
        long old = 0;
        for (int second = 0; second <= seconds; second++) {
            boolean collects = second > 0 && second % period == 0;
            old += collects ? 1 : 0;
            garbage = collects && full
                    ? 0
                    : !full && old > 0 && second % period == 2
                            ? random.nextInt(3) * MIB
                            : garbage + random.nextInt(6) * MIB;
            long survived = live.applyAsLong(second) + garbage;
            readings.add(
                    START + 1000L * second,
                    new HeapCounts(
                            survived + random.nextInt(200) * MIB, survived, second, old, full ? old : 0, 5L * second));
        }
        return readings;
    }

    private static Holder holder(List<String> path, long bytes, Holder.Trait... traits) {
        return holder(Holder.State.REACHABLE, path, "com.acme.Session", bytes, traits);
    }

    private static Holder holder(
            Holder.State state, List<String> path, String type, long bytes, Holder.Trait... traits) {
        return new Holder(
                state,
                path,
                type,
                path.contains(ONE_ARRAY) ? 1 : bytes / 1024,
                bytes,
                0,
                0,
                List.of(),
                List.of(),
                Set.of(traits),
                null,
                null);
    }

    private static Holder kept(String root, String type, long bytes) {
        return holder(Holder.State.REACHABLE, List.of(root), type, bytes);
    }

    private static Holder dead(String type, long bytes) {
        return holder(Holder.State.AWAITING_GC, List.of(), type, bytes);
    }

    private static Report walks(List<String> path, List<Integer> mebibytes, Holder.Trait... traits) {
        return walks(mebibytes, bytes -> List.of(holder(path, bytes, traits)));
    }

    private static Report walks(List<Integer> mebibytes, LongFunction<List<Holder>> rows) {
        Readings readings = counters(10 * (mebibytes.size() - 1), second -> 50 * MIB, 1_000, true, 1);
        for (int i = 0; i < mebibytes.size(); i++) {
            long bytes = mebibytes.get(i) * MIB;
            readings.add(new Census(
                    START + 10_000L * i,
                    Holders.ofHeap(null, Holders.Heap.of(bytes + MIB, 1, null, MAX), rows.apply(bytes), List.of())));
        }
        return report(readings, 10 * (mebibytes.size() - 1), null);
    }

    private static List<Verdict> verdicts(Report report) {
        return report.findings().stream().map(Finding::verdict).toList();
    }

    @Property(seed = "1", tries = 100)
    void whatCollectionsKeepLeavingIsALeak(
            @ForAll @IntRange(min = 8, max = 60) int period, @ForAll boolean full, @ForAll long seed) {
        Report report = report(counters(600, second -> 100 * MIB + second * MIB, period, full, seed), 600, null);
        assertThat(verdicts(report)).containsExactly(Verdict.LEAK);
        Finding leak = report.findings().get(0);
        assertThat(leak.bytes()).isBetween(400 * MIB, 800 * MIB);
        assertThat(report.heap().untilFull().toSeconds()).as("%s", leak).isBetween(200L, 400L);
    }

    @Property(seed = "1", tries = 200)
    void garbageIsNoLeakHoweverSeldomItIsCollected(
            @ForAll @IntRange(min = 5, max = 300) int period,
            @ForAll @IntRange(min = 5, max = 200) int seconds,
            @ForAll boolean full,
            @ForAll long seed) {
        assertThat(verdicts(report(counters(seconds, second -> 100 * MIB, period, full, seed), seconds, null)))
                .isEmpty();
    }

    @Property(seed = "1", tries = 100)
    void aCacheThatHasFilledIsNoLeak(
            @ForAll @IntRange(min = 8, max = 40) int period,
            @ForAll @IntRange(min = 30, max = 300) int filled,
            @ForAll boolean full,
            @ForAll long seed) {
        Report report = report(
                counters(600, second -> 50 * MIB + 300 * MIB * Math.min(second, filled) / filled, period, full, seed),
                600,
                null);
        assertThat(verdicts(report)).doesNotContain(Verdict.LEAK, Verdict.SUSPECT);
    }

    @Test
    void growthThatNoCollectionHasLookedAtGetsNoAllClear() {
        Report report = report(counters(100, second -> second * MIB, 1_000, true, 1), 100, null);
        assertThat(report.allClear()).isNull();
        assertThat(report.findings()).isEmpty();
        assertThat(report.coverage().notJudged()).contains(Coverage.Area.HEAP);
    }

    @Test
    void aShortHaltAtTheEndIsNoPlateau() {
        assertThat(verdicts(walks(SESSIONS, List.of(10, 30, 50, 70, 90, 110, 130, 130))))
                .containsExactly(Verdict.LEAK);
        assertThat(walks(SESSIONS, List.of(10, 30, 50, 70, 70)).allClear()).isNull();
    }

    @Test
    void aHeapThatStaysFullIsTooSmall() {
        Report report = report(counters(60, second -> 950 * MIB, 3, true, 1), 60, null);
        assertThat(verdicts(report)).containsExactly(Verdict.SIZING);
        assertThat(report.findings().get(0).summary()).contains("too small", "950 MiB");
    }

    @Test
    void aLeakIsStillOneAfterTheErrorHasEmptiedTheHeap() {
        Report report = report(
                counters(100, second -> second < 99 ? Math.min(1000, 50 + 11 * second) * MIB : MIB, 2, true, 1),
                100,
                null);
        assertThat(verdicts(report)).containsExactly(Verdict.LEAK);
    }

    @Test
    void afterAKillTheLineIsTheOneWhoseObjectsAreOfAllAges() {
        Readings readings = counters(100, second -> 6 * second * MIB, 1_000, true, 1)
                .withSurvivors(List.of(
                        new Survivors(
                                List.of(LOGIN),
                                LongStream.range(0, 100)
                                        .mapToObj(second -> new Series.Reading(START + 1000 * second, 6 * MIB))
                                        .toList(),
                                List.of()),
                        new Survivors(
                                List.of(LOOKUP),
                                LongStream.range(80, 100)
                                        .mapToObj(second -> new Series.Reading(START + 1000 * second, 40 * MIB))
                                        .toList(),
                                List.of())));
        Finding growth = report(readings, 100, new Ending(Ending.How.KILLED, 137))
                .findings()
                .get(0);
        // No collection has looked at them, so they may be what a cache has evicted.
        assertThat(growth.verdict()).isEqualTo(Verdict.SUSPECT);
        assertThat(growth.line()).isEqualTo(LOGIN);
        assertThat(verdicts(report(readings, 100, null))).containsExactly(Verdict.SUSPECT);
        // ZGC keeps all samples until its first old collection, so the line of any garbage would look the same.
        Report underZgc = report(readings, 100, null, "ZGC");
        assertThat(underZgc.findings()).isEmpty();
        assertThat(underZgc.allClear()).isNull();
    }

    @Test
    void manyFullCollectionsShowASmallLeakInALargeHeap() {
        assertThat(verdicts(report(counters(30, second -> 550 * MIB + second * MIB / 2, 2, true, 1), 30, null)))
                .containsExactly(Verdict.LEAK);
        Report few = report(counters(30, second -> 550 * MIB, 10, true, 1), 30, null);
        assertThat(few.findings()).isEmpty();
        assertThat(few.heap().leastGrowth()).isEqualTo(22 * MIB);
    }

    @Test
    void aHolderThatStopsGrowingWhenItsProgramGoesIdleIsNoCache() {
        Readings readings = new Readings();
        for (int second = 0; second <= 40; second++) {
            long bytes = (20 + 3L * Math.min(second, 20)) * MIB;
            readings.add(START + 1000L * second, new HeapCounts(bytes + MIB, bytes, 0, 0, 0, 0L));
            if (second % 10 == 0) {
                readings.add(new Census(
                        START + 1000L * second,
                        Holders.ofHeap(
                                null,
                                Holders.Heap.of(bytes + MIB, 1, null, MAX),
                                List.of(holder(SESSIONS, bytes)),
                                List.of())));
            }
        }
        Report report = report(readings, 40, null);
        assertThat(verdicts(report)).containsExactly(Verdict.SUSPECT);
        assertThat(report.findings().get(0).summary()).contains("grew by 60 MiB in 20 s");
    }

    @Test
    void aHolderIsJudgedByItsCourse() {
        Finding leak = walks(SESSIONS, List.of(20, 30, 40, 50)).findings().get(0);
        assertThat(List.of(leak.verdict(), leak.subject(), leak.bytes(), leak.path()))
                .containsExactly(Verdict.LEAK, SESSIONS.get(0), 30 * MIB, SESSIONS);
        assertThat(verdicts(walks(SESSIONS, List.of(20, 60, 90, 90, 90)))).containsExactly(Verdict.CACHE);
        assertThat(verdicts(walks(SESSIONS, List.of(400, 400, 400)))).containsExactly(Verdict.CACHE);
        assertThat(verdicts(walks(SESSIONS, List.of(20, 45, 10, 35, 50)))).isEmpty();
        assertThat(verdicts(walks(SESSIONS, List.of(20, 20, 20, 60)))).isEmpty();
        assertThat(walks(SESSIONS, List.of(20, 20, 20, 60)).allClear()).isNull();
        assertThat(walks(SESSIONS, List.of(20, 20, 20)).allClear()).isNotNull();
    }

    private static Report walksAt(Map<Integer, Integer> mebibytesBySecond) {
        Readings readings = counters(30, second -> 50 * MIB, 1_000, true, 1);
        mebibytesBySecond.forEach((second, mebibytes) -> readings.add(new Census(
                START + 1000L * second,
                Holders.ofHeap(
                        null,
                        Holders.Heap.of((mebibytes + 1) * MIB, 1, null, MAX),
                        List.of(holder(SESSIONS, mebibytes * MIB)),
                        List.of()))));
        return report(readings, 30, null);
    }

    @Test
    void walksThatAreUnevenlySpacedStillShowEvenGrowth() {
        assertThat(verdicts(walksAt(Map.of(0, 10, 4, 18, 30, 70)))).containsExactly(Verdict.LEAK);
        assertThat(verdicts(walksAt(Map.of(0, 10, 4, 13, 30, 70)))).isEmpty();
    }

    @Test
    void aHolderKeepsItsNameIfOneWalkReachedItsObjectsByAnotherPath() {
        List<String> local = List.of("a local variable in com.acme.Shop.login", "java.util.HashMap");
        Report report =
                walks(List.of(20, 30, 40), bytes -> List.of(holder(bytes == 30 * MIB ? local : SESSIONS, bytes)));
        assertThat(verdicts(report)).containsExactly(Verdict.LEAK);
        assertThat(report.findings().get(0).path()).isEqualTo(SESSIONS);
        assertThat(report.findings().get(0).bytes()).isEqualTo(20 * MIB);
    }

    @Test
    void aLargeHolderIsNotBlamedForGrowthThatIsSpreadOverOthers() {
        Report report = walks(List.of(40, 50, 60), bytes -> List.of(holder(SESSIONS, 30 * MIB)));
        assertThat(verdicts(report)).containsExactly(Verdict.LEAK);
        assertThat(report.findings().get(0).path()).isEmpty();
    }

    @Test
    void anArrayThatDoublesHasNotLevelledOff() {
        List<String> builder = List.of("com.acme.Shop.log", ONE_ARRAY);
        assertThat(verdicts(walks(builder, List.of(8, 16, 32, 32, 64, 64, 64)))).containsExactly(Verdict.LEAK);
        assertThat(verdicts(walks(builder, List.of(64, 128, 128, 128)))).containsExactly(Verdict.SUSPECT);
    }

    @Test
    void whatIsSoftOrCappedIsNoLeak() {
        List<Integer> rising = List.of(20, 40, 60, 80);
        assertThat(verdicts(walks(SESSIONS, rising, Holder.Trait.SOFT))).containsExactly(Verdict.CACHE);
        assertThat(verdicts(walks(SESSIONS, rising, Holder.Trait.EVICTS))).containsExactly(Verdict.CACHE);
        assertThat(verdicts(walks(
                        List.of("com.acme.Shop.tomcat", "org.apache.catalina.session.ManagerBase.sessions"), rising)))
                .containsExactly(Verdict.CACHE);
        String caffeine = "com.github.benmanes.caffeine.cache.BoundedLocalCache.data";
        assertThat(verdicts(walks(List.of("com.acme.Shop.cache", caffeine), rising)))
                .containsExactly(Verdict.CACHE);
        assertThat(verdicts(walks(List.of("com.acme.Shop.cache", caffeine, "com.acme.Cart.history"), rising)))
                .containsExactly(Verdict.LEAK);
    }

    @Test
    void aLeakThatHasFilledTheHeapIsNoCache() {
        assertThat(verdicts(walks(SESSIONS, List.of(1000, 1000, 1000))))
                .containsExactly(Verdict.SUSPECT, Verdict.SIZING);
        assertThat(verdicts(walks(SESSIONS, List.of(400, 600, 800, 1000, 1000, 1000))))
                .containsExactly(Verdict.LEAK);
    }

    @Test
    void theRecordsOfFinalizersAreNoLeakIfTheirObjectsAreDead() {
        List<Integer> rising = List.of(20, 40, 60, 80);
        LongFunction<Holder> records = bytes -> kept(Holder.CLEANERS, "java.lang.ref.Finalizer", bytes);
        assertThat(verdicts(walks(rising, bytes -> List.of(records.apply(bytes)))))
                .containsExactly(Verdict.LEAK);
        assertThat(verdicts(walks(rising, bytes -> List.of(records.apply(bytes), dead("com.acme.Image", bytes)))))
                .doesNotContain(Verdict.LEAK, Verdict.SUSPECT);
    }

    @Test
    void upcallStubsOnlyAwaitACollectionIfTheirArenasAreDead() {
        List<Integer> rising = List.of(1, 2, 3, 4);
        LongFunction<Holder> stubs = bytes -> kept(Holder.JNI_REFERENCES, "java.lang.invoke.BoundMethodHandle", bytes);
        assertThat(verdicts(walks(rising, bytes -> List.of(stubs.apply(bytes)))))
                .containsExactly(Verdict.LEAK);
        assertThat(verdicts(walks(
                        rising,
                        bytes -> List.of(stubs.apply(bytes), dead("jdk.internal.foreign.ImplicitSession", bytes)))))
                .containsExactly(Verdict.AWAITING_GC);
    }
}
