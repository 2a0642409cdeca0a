package dev.tidemark.internal.diagnosis;

import static dev.tidemark.internal.base.Sizes.MIB;
import static dev.tidemark.internal.diagnosis.SimulatedWalks.holder;
import static dev.tidemark.internal.diagnosis.SimulatedWalks.kept;
import static dev.tidemark.internal.diagnosis.SimulatedWalks.walk;
import static dev.tidemark.internal.holders.Holder.State.AWAITING_GC;
import static dev.tidemark.internal.holders.Holder.State.ORPHANED;
import static dev.tidemark.internal.holders.Holder.State.REACHABLE;
import static org.assertj.core.api.Assertions.assertThat;

import dev.tidemark.internal.holders.Holder;
import dev.tidemark.internal.holders.Holders;
import dev.tidemark.internal.tracker.Owner;
import java.util.List;
import java.util.function.DoubleUnaryOperator;
import java.util.function.LongFunction;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Leaks beside garbage, and memory that only comes and goes, in made-up watches. */
class GarbageDiagnosisTest {
    private static final String DEFLATER = "java.util.zip.Deflater";
    private static final String INIT = DEFLATER + ".init";

    private static Holder streams(Holder.State state, String path, long mebibytes) {
        return holder(state, path, DEFLATER, 4 * mebibytes, 0, "65552x" + 16 * mebibytes);
    }

    private static Holder lost(long mebibytes, long size) {
        return holder(ORPHANED, "", "blocks of " + size + " bytes", 1, 0, size + "x" + mebibytes * MIB / size);
    }

    /** Each finding as its verdict, its line and the root of its path. */
    private static List<String> watched(SimulatedProcess process) {
        return process.through(SimulatedProcess.Source.LEAKS).findings().stream()
                .map(finding -> String.join(
                                " ",
                                finding.verdict().id(),
                                finding.line() == null ? "-" : finding.line().text(),
                                finding.path().stream().findFirst().orElse(""))
                        .strip())
                .toList();
    }

    private static DoubleUnaryOperator collectedAt(double moment) {
        return time -> 60 * (time < moment ? time : time - moment);
    }

    @ParameterizedTest
    @ValueSource(doubles = {0.4, 0.7, 0.97})
    void aLeakStaysOneWhenAnotherLinesOlderGarbageIsCollected(double moment) {
        assertThat(watched(new SimulatedProcess()
                        .line("libz.so.1", collectedAt(moment), INIT, "app.Reply.send:7")
                        .line("libz.so.1", time -> 15 * time, INIT, "app.Audit.open:9")
                        .collects(moment, 30)))
                .containsExactly("leak app.Audit.open:9", "awaiting-gc app.Reply.send:7");
    }

    @ParameterizedTest
    @CsvSource({"20, cache", "5, leak"})
    void aLineBesideGarbageIsAFullCacheIfItsHolderGainedNothing(long atFirst, String verdict) {
        assertThat(watched(new SimulatedProcess()
                        .line("libz.so.1", collectedAt(0.97), INIT, "app.Reply.send:7")
                        .line("libz.so.1", time -> 15 * time, INIT, "app.Cache.put:9")
                        .collects(0.97, 30)
                        .walkedAtFirst(walk(streams(REACHABLE, "app.Cache.all", atFirst)))
                        .walked(walk(streams(REACHABLE, "app.Cache.all", 20)))))
                .containsExactlyInAnyOrder(verdict + " app.Cache.put:9 app.Cache.all", "awaiting-gc app.Reply.send:7");
    }

    @ParameterizedTest
    @CsvSource({"0.001, 0.8, spike", "0.001, 0.995, spike", "0.03, 0.995, spike", "0.6, 0.995, awaiting-gc"})
    void aBurstThatACollectionFreesIsASpikeEvenIfTheWatchEndsThen(double rise, double fall, String verdict) {
        assertThat(watched(new SimulatedProcess()
                        .line(
                                "libz.so.1",
                                time -> time >= fall ? 0 : 100 * Math.max(0, Math.min(1, (time - 0.395) / rise)),
                                INIT,
                                "app.Batch.run:7")
                        .collects(fall, 0)))
                .containsExactly(verdict + " app.Batch.run:7");
    }

    @Test
    void theHeapOfALeaksOwnObjectsIsNoSecondLeakHoweverLateTheLastWalkComes() {
        LongFunction<Holders> afterWatches = watches -> walk(holder(
                REACHABLE,
                "app.Audit.open",
                DEFLATER,
                480 * watches + 4,
                40 * watches + 1,
                "65552x" + (1920 * watches + 16)));
        assertThat(watched(new SimulatedProcess()
                        .line("libz.so.1", time -> 120 * time, INIT, "app.Audit.open:9")
                        .walkedAtFirst(afterWatches.apply(0))
                        .walked(afterWatches.apply(1))
                        .walkedAt(6, afterWatches.apply(6))))
                .containsExactly("leak app.Audit.open:9 app.Audit.open");
    }

    /** A line that takes 120 MiB in the watch, of which so much outlives our collection. */
    private static DoubleUnaryOperator leaving(long mebibytes) {
        return time -> time < SimulatedProcess.COLLECTED ? 120 * Math.max(0, time) : mebibytes;
    }

    @ParameterizedTest
    @CsvSource({"50, awaiting-gc", "0, leak"})
    void whatOutlivesOurCollectionIsNoLeakIfThatFreedAsMuchThatWasOlder(long older, String verdict) {
        assertThat(watched(new SimulatedProcess()
                        .line("libz.so.1", leaving(50), INIT, "app.Cache.put:9")
                        .withGc(older)))
                .first()
                .isEqualTo(verdict + " app.Cache.put:9");
    }

    @Test
    void aLeakOnTheLineOfAFullCacheIsHeldByWhatGained() {
        Holder cache = streams(REACHABLE, "app.Cache.all", 50);
        assertThat(watched(new SimulatedProcess()
                        .line("libz.so.1", leaving(62), INIT, "app.Streams.open:5")
                        .withGc(50)
                        .walkedAtFirst(walk(cache, streams(REACHABLE, "app.Audit.open", 2)))
                        .walked(walk(cache, streams(REACHABLE, "app.Audit.open", 14)))))
                .filteredOn(finding -> finding.startsWith("leak"))
                .containsExactly("leak app.Streams.open:5 app.Audit.open");
    }

    @ParameterizedTest
    @CsvSource({"12, leak", "0, awaiting-gc"})
    void ourCollectionsShowWhetherTheTroughsOfAShortSawtoothRise(long leaked, String verdict) {
        assertThat(watched(new SimulatedProcess()
                        .line(
                                "libz.so.1",
                                time -> time < 0
                                        ? 0
                                        : leaked * time
                                                + (time < SimulatedProcess.COLLECTED ? 110 * ((time + 0.2) % 0.42) : 0),
                                INIT,
                                "app.Streams.open:5")
                        .withGc(0)))
                .first()
                .isEqualTo(verdict + " app.Streams.open:5");
    }

    @ParameterizedTest
    @CsvSource({"3, 'suspect - app.Album.all'", "10, ''", "15, ''"})
    void aHolderThatGainsIsASuspectThoughItsLibraryFreedMoreThatWasOlder(long atFirst, String found) {
        SimulatedProcess process = new SimulatedProcess()
                .line("libimage.so", time -> 12 * time, "app.Native.alloc", "app.Image.<init>:4")
                .collects(0.6, 50);
        assertThat(process.through(SimulatedProcess.Source.LEAKS).worthAWalk()).isTrue();
        assertThat(String.join(
                        ",",
                        watched(process.walkedAtFirst(
                                        walk(kept("app.Album.all", "app.Image", 4 * atFirst, "262144x" + 4 * atFirst)))
                                .walked(walk(kept("app.Album.all", "app.Image", 60, "262144x60"))))))
                .isEqualTo(found);
    }

    @Test
    void aFullCacheDoesNotMakeALeakOfItsOwnGarbage() {
        Holder cache = streams(REACHABLE, "app.Cache.all", 70);
        assertThat(watched(new SimulatedProcess()
                        .line("libz.so.1", time -> 120 * time, INIT, "app.Cache.put:9")
                        .walkedAtFirst(walk(cache))
                        .walked(walk(cache, streams(AWAITING_GC, "", 120)))))
                .contains("awaiting-gc app.Cache.put:9")
                .noneMatch(finding -> finding.startsWith("leak"));
    }

    @Test
    void aLineThatOnlyReplacesItsOwnOlderGarbageIsNoLeak() {
        assertThat(watched(new SimulatedProcess()
                        .line("libz.so.1", time -> 30 * time, INIT, "app.Cache.put:9")
                        .collects(0.9, 30)))
                .containsExactly("awaiting-gc app.Cache.put:9");
    }

    @ParameterizedTest
    @CsvSource({"0, 5, true", "0, 20, false", "0.5, 12, true"})
    void aHolderThatGainsBesideTheGarbageOfItsLineIsASuspect(double firstWalk, long atFirst, boolean gains) {
        List<String> found = watched(new SimulatedProcess()
                .line("libz.so.1", time -> 90 * time, INIT, "app.Streams.open:5")
                .walkedAt(firstWalk, walk(streams(REACHABLE, "app.Audit.open", atFirst)))
                .walked(walk(streams(REACHABLE, "app.Audit.open", 20), streams(AWAITING_GC, "", 80))));
        assertThat(found).contains("awaiting-gc app.Streams.open:5").hasSize(gains ? 2 : 1);
        assertThat(found.contains("suspect - app.Audit.open")).isEqualTo(gains);
    }

    @Test
    void ofTwoLinesTheOneThatGrewAsMuchAsAHolderGetsIt() {
        assertThat(watched(new SimulatedProcess()
                        .line("libz.so.1", time -> 80 * time, INIT, "app.Reply.send:7")
                        .line("libz.so.1", time -> 15 * time, INIT, "app.Audit.open:9")
                        .walkedAtFirst(walk(streams(REACHABLE, "app.Audit.open", 5)))
                        .walked(walk(streams(REACHABLE, "app.Audit.open", 20), streams(AWAITING_GC, "", 80)))))
                .containsExactly("leak app.Audit.open:9 app.Audit.open", "awaiting-gc app.Reply.send:7");
    }

    @ParameterizedTest
    @CsvSource({"40, 'leak -,spike app.Tiles.load:3'", "1, leak app.Tiles.load:3"})
    void whatWasLostBeforeTheWatchIsNotBlamedOnALineThatHasFreedItsOwn(long atFirst, String found) {
        assertThat(watched(new SimulatedProcess()
                        .line("libtiles.so", time -> 40 * time, "app.Native.alloc", "app.Tiles.load:3")
                        .untracked(atFirst)
                        .walkedAtFirst(walk(lost(atFirst, 4_016)))
                        .walked(walk(lost(40, 4_016)))))
                .containsExactly(found.split(","));
    }

    @Test
    void threadsAreNotTakenToHaveEndedBecauseMallocStayedSmall() {
        assertThat(watched(new SimulatedProcess()
                        .line(
                                Owner.JVM,
                                time -> 3 * time,
                                "jdk.internal.misc.Unsafe.allocateMemory0",
                                "jdk.internal.net.http.HttpClientImpl.<init>",
                                "java.net.http.HttpClient.newHttpClient",
                                "app.Prices.fetch:4")
                        .threads("HttpClient-*-SelectorManager", time -> 400 * time)
                        .walked(walk(kept("app.Prices.few", "app.Price", 1, "8000x1")))))
                .containsExactly("leak app.Prices.fetch:4");
    }

    @ParameterizedTest
    @CsvSource({"0, spike", "40, cache"})
    void whatIsFreedAsOftenAsItIsTakenIsASpikeUnlessMuchOfItStays(long stays, String verdict) {
        assertThat(watched(new SimulatedProcess()
                        .line(
                                "libtiles.so",
                                time -> stays + (time * 10 % 2 >= 1 || time == 1 ? 60 : 0),
                                "app.Native.alloc",
                                "app.Tiles.load:3")))
                .first()
                .isEqualTo(verdict + " app.Tiles.load:3");
    }
}
