package dev.tidemark.cli;

import static dev.tidemark.internal.base.Sizes.GIB;
import static dev.tidemark.internal.base.Sizes.MIB;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.tidemark.cli.common.HoldersAnswer;
import dev.tidemark.cli.common.Style;
import dev.tidemark.cli.html.Exports;
import dev.tidemark.cli.json.HoldersJson;
import dev.tidemark.cli.json.HoldersSnapshots;
import dev.tidemark.cli.json.Snapshots;
import dev.tidemark.cli.terminal.WalkLine;
import dev.tidemark.cli.text.HoldersText;
import dev.tidemark.internal.base.Basis;
import dev.tidemark.internal.base.Identity;
import dev.tidemark.internal.base.Problem;
import dev.tidemark.internal.diagnosis.HeapSummary;
import dev.tidemark.internal.diagnosis.Report;
import dev.tidemark.internal.diagnosis.rules.Coverage;
import dev.tidemark.internal.holders.Holder;
import dev.tidemark.internal.holders.Holders;
import dev.tidemark.internal.sources.live.HoldersBaseline;
import dev.tidemark.internal.sources.live.HoldersGrowth;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CountDownLatch;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What {@code holders} makes of made-up walks. */
class HoldersOutputTest {
    private static final Path FIXTURE = Path.of("src/test/resources/holders-v1.json");
    private static final Identity SHOP = new Identity(1379, "shop.jar", 5);
    private static final Instant NOON = Instant.parse("2026-01-01T12:00:00Z");
    private static final String HOSTILE = "\033]0;x\007\u202e</script><img src=x onerror=alert(1)>\n";

    private static final Holder SESSIONS = holder(
            Holder.State.REACHABLE,
            673,
            0,
            4_000_000,
            "com.shop.Shop$Session",
            "com.shop.Shop.sessions",
            "java.util.concurrent.ConcurrentHashMap");
    private static final Holder RECEIPTS = receipts(600);
    private static final Holder DICTIONARIES = holder(
            Holder.State.AWAITING_GC,
            0,
            183,
            380,
            "com.github.luben.zstd.ZstdDictCompress",
            "waiting for a collection");
    private static final Holder CACHES =
            holder(Holder.State.ORPHANED, 0, 125, 22, "rocksdb::LRUCache", "nothing points to it");

    @TempDir
    Path folder;

    private static Holder holder(
            Holder.State state, long heapMib, long mallocMib, long count, String type, String... path) {
        return new Holder(
                state,
                List.of(path),
                type,
                count,
                heapMib * MIB,
                mallocMib * MIB,
                0,
                List.of(),
                List.of(),
                Set.of(),
                null,
                null);
    }

    private static Holder receipts(int count) {
        return holder(
                Holder.State.REACHABLE,
                count / 200,
                count / 4,
                count,
                "java.util.zip.GZIPOutputStream",
                "com.shop.Shop.receipts",
                "java.util.ArrayList");
    }

    private static Holders walk(Holders.@Nullable Doubt doubt, Holder... holders) {
        Holder first = holders[0];
        return new Holders(
                doubt,
                doubt == null ? 1 : 0.429,
                Duration.ofMillis(1800),
                null,
                Holders.Heap.of(Stream.of(holders).mapToLong(Holder::heap).sum(), 20_000_000, null, GIB),
                Stream.of(holders).mapToLong(Holder::malloc).sum(),
                true,
                List.of(holders),
                List.of(new Holders.ClassTotal(first.type(), first.count(), first.heap())),
                List.of(new Holders.Keeper(Holders.Kept.THREADS, first.state(), first.path(), "java.lang.Thread", 300)),
                Stream.of(holders)
                        .map(holder ->
                                new Holders.Branch(holder.state(), holder.path(), holder.heap(), holder.malloc()))
                        .toList());
    }

    private static HoldersAnswer answer(Holders walk, @Nullable HoldersBaseline before) {
        Report report = new Report(
                List.of(),
                null,
                List.of(),
                "Judged: all.",
                new Coverage(Set.of(), 0, 0, false, List.of()),
                List.of(),
                false,
                null,
                List.of(),
                HeapSummary.UNKNOWN,
                null,
                false,
                null);
        Instant time = before == null ? NOON : NOON.plusSeconds(600);
        HoldersBaseline now = new HoldersBaseline(SHOP, time, walk.basis(), walk.holders());
        return new HoldersAnswer(
                SHOP,
                HoldersAnswer.Source.PROCESS,
                null,
                time,
                walk,
                report,
                before == null ? null : HoldersGrowth.between(before, now));
    }

    private static String text(Style style, Holder... holders) {
        return HoldersText.render(answer(walk(null, holders), null), style, false);
    }

    @Test
    void rowsAreGroupedByStateAndEveryByteIsInOne() {
        Stream<Holder> small =
                IntStream.range(0, 30).mapToObj(i -> holder(Holder.State.REACHABLE, 1, 0, 1, "byte[]", "a.B.f" + i));
        Holder[] holders = Stream.concat(Stream.of(SESSIONS, DICTIONARIES, RECEIPTS, CACHES), small)
                .toArray(Holder[]::new);
        assertThat(text(new Style(false, true, 120), holders)).contains("""
                heap  native  held by, in MiB
                 673       -  Shop.sessions → ConcurrentHashMap: 4,000,000 Shop$Session  reachable
                 3.0     150  Shop.receipts → ArrayList: 600 GZIPOutputStream
                  30       -  small holders
                   -     183  waiting for a collection: 380 ZstdDictCompress             awaiting-gc
                   -     125  nothing points to it: 22 rocksdb::LRUCache                 orphaned
                """);
    }

    @ParameterizedTest
    @ValueSource(ints = {80, 120})
    void aLongPathKeepsItsRootItsOwnStepsAndItsEndAndFitsTheTerminal(int columns) {
        List<String> path = new ArrayList<>(List.of("thread \"grpc-default-executor-*\""));
        path.addAll(Collections.nCopies(9, "java.util.concurrent.ThreadPoolExecutor$Worker.firstTask"));
        path.add(5, "com.shop.Tiles.frames");
        path.addAll(List.of("io.netty.channel.ChannelOutboundBuffer.flushedEntry", "java.util.ArrayDeque"));
        Holder deep = new Holder(
                Holder.State.REACHABLE,
                path,
                "java.nio.DirectByteBuffer",
                300,
                MIB,
                62 * MIB,
                9 * MIB,
                List.of(),
                List.of(),
                Set.of(Holder.Trait.SLICES, Holder.Trait.SOFT),
                "com.shop.Shop.tiles",
                "com.shop.Render");
        String text = text(new Style(false, false, columns), deep);
        assertThat(text.lines())
                .allMatch(line -> line.length() < columns && line.chars().allMatch(c -> c < 128));
        assertThat(text.replace("reachable", "").replaceAll("\\s+", " "))
                .contains(
                        "1.0 62 9.0 thread \"grpc-default-executor-*\" -> ... -> Tiles.frames -> ...",
                        "ChannelOutboundBuffer.flushedEntry -> ArrayDeque: 300 DirectByteBuffer",
                        "also held by Shop.tiles",
                        "runs Render",
                        "soft",
                        "slices");
        assertThat(HoldersText.render(answer(walk(null, deep), null), Style.PLAIN, true))
                .contains(String.join(" -> ", path));
    }

    @Test
    void anEstimateSaysHowMuchItCoversAndWhy() {
        HoldersAnswer answer = answer(walk(Holders.Doubt.MOVED, SESSIONS), null);
        assertThat(HoldersText.render(answer, Style.PLAIN, false))
                .contains("Estimated in 1.8 s", "cover 42%", "may have moved", "--pause")
                .doesNotContain("Measured");
        assertThat(HoldersJson.result(answer, false))
                .contains("\"basis\" : \"estimated\"", "\"covered\" : 0.429", "\"doubt\" : \"moved\"");
    }

    @Test
    void hostileNamesStayShortText() {
        String huge = HOSTILE + "\uD83D\uDE00".repeat(30_000);
        Holder hostile = new Holder(
                Holder.State.REACHABLE,
                List.of("thread \"" + HOSTILE + "\"", "a.".repeat(30_000) + "B", huge),
                huge,
                2,
                MIB,
                0,
                0,
                List.of(HOSTILE),
                List.of(),
                Set.of(),
                HOSTILE,
                HOSTILE);
        HoldersAnswer answer = answer(walk(null, hostile), new HoldersBaseline(SHOP, NOON, Basis.MEASURED, List.of()));
        String page = UTF_8.decode(Exports.html(answer)).toString();
        String text = HoldersText.render(answer, new Style(false, true, 80), false);
        assertThat(List.of(text, page, HoldersText.render(answer, Style.PLAIN, true), HoldersJson.result(answer, true)))
                .allSatisfy(
                        output -> assertThat(output).contains("img src=x").doesNotContain("\033", "\007", "\u202e"));
        assertThat(text).hasSizeLessThan(3_000);
        assertThat(page).doesNotContain("<img").hasSizeLessThan(100_000);
    }

    @Test
    void sinceVersion1NamesTheHolderThatGrew() {
        HoldersAnswer answer = answer(walk(null, SESSIONS, receipts(1000), CACHES), HoldersSnapshots.read(FIXTURE));
        assertThat(HoldersText.render(answer, Style.PLAIN, false))
                .contains("""
                heap  native  change in 10 min, in MiB
                +2.0    +100  Shop.receipts -> ArrayList: +400 GZIPOutputStream  reachable
                   -    -183  waiting for a collection: -380 ZstdDictCompress    awaiting-gc
                                only in the snapshot
                   -    +125  nothing points to it: +22 rocksdb::LRUCache        orphaned
                                not in the snapshot
                """)
                .doesNotContain("another process", "estimated");
        HoldersBaseline other =
                new HoldersBaseline(new Identity(1379, "shop.jar", 6), NOON, Basis.ESTIMATED, List.of(SESSIONS));
        assertThat(HoldersText.render(answer(walk(null, SESSIONS), other), Style.PLAIN, false))
                .contains("No holder changed", "another process", "One of the two walks is estimated");
    }

    @Test
    void bytesThatOnlyMovedOrAreGarbageAreNoNotableGrowth() {
        HoldersBaseline before = new HoldersBaseline(SHOP, NOON, Basis.MEASURED, List.of(RECEIPTS));
        Function<List<Holder>, Optional<HoldersGrowth.Change>> notable =
                now -> HoldersGrowth.between(before, new HoldersBaseline(SHOP, NOON, Basis.MEASURED, now))
                        .notable();
        assertThat(notable.apply(List.of(receipts(1000), DICTIONARIES)).map(HoldersGrowth.Change::count))
                .contains(400L);
        assertThat(notable.apply(List.of(receipts(620), DICTIONARIES))).isEmpty();
        assertThat(notable.apply(List.of(holder(Holder.State.REACHABLE, 3, 150, 600, "a.B", "a.Other.path"))))
                .isEmpty();
    }

    private HoldersBaseline read(String text) throws IOException {
        return HoldersSnapshots.read(Files.writeString(folder.resolve("a.json"), text));
    }

    @Test
    void aSnapshotReadsTheSameHoweverItWasKept() throws IOException {
        HoldersAnswer answer = answer(walk(null, SESSIONS, DICTIONARIES, RECEIPTS), null);
        HoldersSnapshots.write(folder.resolve("saved.json"), answer, false);
        String saved = Files.readString(folder.resolve("saved.json"));
        for (String text : List.of(
                saved,
                Files.readString(FIXTURE),
                "\uFEFF" + saved.replace("\n", "\r\n"),
                "$ tidemark holders --json\n" + HoldersJson.result(answer, false))) {
            assertThat(read(text))
                    .isEqualTo(new HoldersBaseline(
                            SHOP, NOON, Basis.MEASURED, answer.holders().holders()));
        }
    }

    @Test
    void anotherFileGetsOneLine() throws IOException {
        String good = Files.readString(FIXTURE);
        Map.of(
                        "",
                        "is not a snapshot",
                        "{\"schema\": 1, \"jvms\": []}",
                        "is not a snapshot",
                        good.substring(0, good.length() / 2),
                        "cut short",
                        good.replace("\"version\" : 1", "\"version\" : 2"),
                        "use a newer Tidemark",
                        good.replace("\"count\" : 600", "\"count\" : -1"),
                        "'count' is -1",
                        good.replace("\"java.util.ArrayList\"", "7"),
                        "'path' holds",
                        Files.readString(FIXTURE.resolveSibling("snapshot-v1.json")),
                        "of 'tidemark memory'")
                .forEach((text, message) -> assertThatThrownBy(() -> read(text))
                        .isInstanceOf(Problem.class)
                        .hasMessageContaining(message));
        assertThatThrownBy(() -> Snapshots.read(FIXTURE)).hasMessageContaining("of 'tidemark holders'");
    }

    @Test
    void aLogGetsTheNoticeOfAPauseAndNoBar() {
        StringWriter err = new StringWriter();
        CountDownLatch interruption = new CountDownLatch(1);
        try (WalkLine line = new WalkLine(new PrintWriter(err), Style.PLAIN, 1379, interruption)) {
            line.pausing(Duration.ofMillis(2500));
            line.reached(1, 0.5);
            assertThat(line.interrupted()).isFalse();
            interruption.countDown();
            assertThat(line.interrupted()).isTrue();
        }
        assertThat(err.toString())
                .startsWith("Pausing pid 1379 for about 2.5 s.")
                .hasLineCount(1);
    }
}
