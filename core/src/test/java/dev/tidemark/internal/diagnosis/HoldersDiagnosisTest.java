package dev.tidemark.internal.diagnosis;

import static dev.tidemark.internal.base.Sizes.MIB;
import static dev.tidemark.internal.diagnosis.SimulatedWalks.MAX_HEAP;
import static dev.tidemark.internal.diagnosis.SimulatedWalks.bytes;
import static dev.tidemark.internal.diagnosis.SimulatedWalks.findings;
import static dev.tidemark.internal.diagnosis.SimulatedWalks.holder;
import static dev.tidemark.internal.diagnosis.SimulatedWalks.inHeap;
import static dev.tidemark.internal.diagnosis.SimulatedWalks.kept;
import static dev.tidemark.internal.diagnosis.SimulatedWalks.text;
import static dev.tidemark.internal.diagnosis.SimulatedWalks.walk;
import static dev.tidemark.internal.holders.Holder.State.AWAITING_GC;
import static dev.tidemark.internal.holders.Holder.State.ORPHANED;
import static dev.tidemark.internal.holders.Holder.State.REACHABLE;
import static org.assertj.core.api.Assertions.assertThat;

import dev.tidemark.internal.allocator.Malloc;
import dev.tidemark.internal.base.Basis;
import dev.tidemark.internal.base.Identity;
import dev.tidemark.internal.evidence.Census;
import dev.tidemark.internal.evidence.Finding;
import dev.tidemark.internal.evidence.Verdict;
import dev.tidemark.internal.holders.Holder;
import dev.tidemark.internal.holders.Holders;
import dev.tidemark.internal.ledger.Kind;
import dev.tidemark.internal.ledger.Ledger;
import dev.tidemark.internal.ledger.MappedFiles;
import dev.tidemark.internal.ledger.Row;
import dev.tidemark.internal.linux.Footprint;
import dev.tidemark.internal.runtime.Vm;
import dev.tidemark.internal.sources.live.Access;
import dev.tidemark.internal.sources.live.Baseline;
import dev.tidemark.internal.sources.live.FollowUpWalk;
import dev.tidemark.internal.sources.live.LookEvidence;
import dev.tidemark.internal.sources.live.Memory;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;

/** What made-up walks add to a diagnosis. A finding reads as its rule, verdict, subject and the root of its path. */
class HoldersDiagnosisTest {
    private static final String GZIP = "java.util.zip.GZIPOutputStream";
    private static final String ZLIB_BLOCKS = "65552x2400 5968x600";
    private static final String DIRECT = "java.nio.DirectByteBuffer";
    private static final String BLOCK_CACHE = "4080x25001 112x25348 96x25199";
    private static final String NETTY_BUFFER = "io.netty.buffer.PooledUnsafeDirectByteBuf";

    private static Row row(Kind kind, long bytes, Row.Child... children) {
        return new Row(kind, bytes, null, null, Basis.MEASURED, List.of(children), 0);
    }

    /** One look at a process that has this library, and just the blocks of these holders. */
    private static Memory look(String library, long oldHeap, Holder... rows) {
        List<Malloc.Blocks> sizes = Stream.of(rows)
                .flatMap(holder -> holder.sizes().stream())
                .collect(Collectors.groupingBy(Malloc.Blocks::size, Collectors.summingLong(Malloc.Blocks::count)))
                .entrySet()
                .stream()
                .map(size -> new Malloc.Blocks(size.getKey(), size.getValue(), size.getKey() * size.getValue()))
                .sorted(Comparator.comparingLong(size -> -size.bytes()))
                .toList();
        Ledger ledger = new Ledger(List.of(
                row(Kind.JAVA_HEAP, 40 * MIB + oldHeap),
                row(Kind.MALLOC_IN_USE, 8 * MIB + bytes(sizes)),
                row(Kind.LIBRARIES, 20 * MIB, new Row.Child(library, MIB, null))));
        long rss = ledger.rows().stream().mapToLong(Row::resident).sum();
        return new Memory(
                new Identity(7, "app.Main", 1),
                Instant.ofEpochSecond(1_800_000_000),
                new Footprint(rss, rss, 0, 0, rss, 0, 0, 0),
                ledger,
                new Malloc(Malloc.GLIBC, null, 8 * MIB + bytes(sizes), Basis.MEASURED, 4, null, sizes),
                new MappedFiles(200, null, List.of()),
                new Vm(
                        "21", "G1", MAX_HEAP, oldHeap, oldHeap, null, null, List.of(), List.of(), Set.of(), List.of(),
                        null),
                null,
                null,
                null,
                null,
                null,
                new Access(true, true, null, List.of()));
    }

    private static Report report(String library, Holders holders) {
        Holder[] rows = holders.holders().toArray(Holder[]::new);
        return Diagnosis.of(
                LookEvidence.of(look(library, holders.heap().live(), rows).with(holders)));
    }

    private static Arguments row(String name, String library, String findings, String said, Holder... rows) {
        return Arguments.of(name, library, walk(rows), findings, said);
    }

    @Test
    void lostBlocksAreNotNettysIfItsClassesWereNeverLoaded() {
        Report report =
                report("netty-buffer-4.1.100.jar", walk(holder(ORPHANED, "", "blocks of 32 bytes", 4, 0, "4198400x4")));
        assertThat(findings(report)).isEqualTo("orphaned leak blocks of 4,198,400 bytes");
    }

    @Test
    void aWalkFromTheLaterHalfOfAWatchStandsInForALastOneThatFailed() {
        Holder streams = kept("app.Receipts.sent > java.util.ArrayList", GZIP, 600, ZLIB_BLOCKS);
        Memory last = look("libz.so", 0, streams);
        List<Census> earlier =
                List.of(new Census(1_000, walk()), new Census(3_500, walk()), new Census(5_000, walk(streams)));

        Memory recent = FollowUpWalk.failed(last, "it was spoilt", earlier, 3_000);
        assertThat(findings(Diagnosis.of(LookEvidence.of(recent)))).contains("app.Receipts.sent");
        assertThat(recent.access().notes()).singleElement().asString().contains("earlier walk", "it was spoilt");

        Memory stale = FollowUpWalk.failed(last, "it was spoilt", earlier, 6_000);
        assertThat(stale.holders()).isNull();
        assertThat(stale.access().notes())
                .singleElement()
                .asString()
                .contains("walk for holders failed", "it was spoilt");
    }

    private static String grownTo(int kept, int garbage) {
        String cache = "app.Tiles.cache > java.util.HashMap";
        Memory first = look("libz.so", 0, kept(cache, DIRECT, 800, "65552x800"));
        Holder[] rows = {
            kept(cache, DIRECT, kept, "65552x" + kept),
            holder(Holder.State.AWAITING_GC, "", DIRECT, garbage, 0, "65552x" + garbage)
        };
        Baseline earlier = new Baseline(
                first.process(),
                first.time().minusSeconds(60),
                first.rss(),
                0,
                first.ledger(),
                first.malloc().inUse(),
                first.malloc().sizes(),
                Map.of(),
                null,
                null,
                true,
                true);
        return findings(Diagnosis.of(LookEvidence.of(look("libz.so", 0, rows).with(walk(rows)), earlier)));
    }

    @Test
    void blocksThatGrewBetweenTwoLooksAreNoLeakIfAsManyOfThemAreGarbage() {
        assertThat(grownTo(800, 1_000))
                .containsOnlyOnce("awaiting-gc awaiting-gc")
                .doesNotContain("leak");
        assertThat(grownTo(1_800, 600)).contains("growth leak");
    }

    static Stream<Arguments> looks() {
        return Stream.of(
                row(
                        "a pile of streams",
                        "libz.so",
                        "large suspect zlib deflate streams app.Shop.receipts",
                        "153 MiB in 600 zlib deflate streams, held by Shop.receipts.",
                        kept("app.Shop.receipts > java.util.ArrayList", GZIP, 600, ZLIB_BLOCKS)),
                row(
                        "streams among other things",
                        "libz.so",
                        "large suspect zlib deflate streams app.Shop.all",
                        "600 zlib deflate streams and others",
                        kept("app.Shop.all", GZIP, 600, ZLIB_BLOCKS + " 1052672x100")),
                row("a few streams", "libz.so", "", "", kept("app.Shop.receipts", GZIP, 30, "65552x120 5968x30")),
                row(
                        "one buffer for each thread",
                        "libz.so",
                        "cache cache direct buffers threads \"pool-*\"",
                        "make them smaller, or run fewer threads",
                        kept(
                                "threads \"pool-*\" > app.Scratch.buffer",
                                DIRECT,
                                10,
                                "4198400x10",
                                Holder.Trait.THREAD_LOCAL)),
                row(
                        "a list of buffers for each thread",
                        "libz.so",
                        "large suspect direct buffers threads \"pool-*\"",
                        "remove() on the ThreadLocal",
                        kept(
                                "threads \"pool-*\" > app.Scratch.buffers > java.util.ArrayList",
                                DIRECT,
                                300,
                                "204816x300",
                                Holder.Trait.THREAD_LOCAL)),
                row(
                        "the field nearest to the pile",
                        "libz.so",
                        "large suspect direct buffers app.Main.SHOP",
                        "held by Tiles.frames.",
                        kept("app.Main.SHOP > app.Tiles.frames > org.unheard.Ring.slots", DIRECT, 300, "204816x300")),
                row(
                        "the user's field behind a framework's root",
                        "libz.so",
                        "large suspect direct buffers org.unheard.Logs.PROVIDER",
                        "held by Tiles.frames.",
                        kept(
                                "org.unheard.Logs.PROVIDER > org.springframework.beans.Registry.singletons > com.app.Tiles$$SpringCGLIB$$0.CGLIB$CALLBACK_0 > com.app.Tiles.frames > com.app.Tiles$$Lambda.arg$1",
                                DIRECT,
                                300,
                                "204816x300")),
                row(
                        "a path through libraries alone",
                        "libz.so",
                        "large suspect direct buffers org.slf4j.LoggerFactory.PROVIDER",
                        "held by Registry.meters.",
                        kept(
                                "org.slf4j.LoggerFactory.PROVIDER > io.micrometer.Registry.meters > java.util.HashMap",
                                DIRECT,
                                300,
                                "204816x300")),
                row(
                        "garbage",
                        "libz.so",
                        "awaiting-gc awaiting-gc zlib deflate streams",
                        "only waits for a collection",
                        holder(AWAITING_GC, "", GZIP, 600, 0, ZLIB_BLOCKS)),
                row(
                        "garbage beside a pile of the same kind",
                        "libz.so",
                        "large suspect zlib deflate streams app.Shop.receipts, awaiting-gc awaiting-gc zlib deflate streams",
                        "in 600 zlib",
                        kept("app.Shop.receipts", GZIP, 600, ZLIB_BLOCKS),
                        holder(AWAITING_GC, "", GZIP, 600, 0, ZLIB_BLOCKS)),
                row(
                        "lost blocks",
                        "libunheard.so",
                        "orphaned leak unheard::Codec",
                        "nothing points to it",
                        holder(ORPHANED, "", "unheard::Codec", 1_000, 0, "20016x1000")),
                row(
                        "lost blocks that are few beside the rest",
                        "librocksdbjni.so",
                        "cache cache RocksDB's memtables app.Store.db",
                        "",
                        kept("app.Store.db", "org.rocksdb.RocksDB", 1, "1048592x400"),
                        holder(ORPHANED, "", "blocks of 20,016 bytes", 500, 0, "20016x500")),
                row(
                        "a cache",
                        "librocksdbjni.so",
                        "cache cache RocksDB's block cache app.Store.db",
                        "It is held by Store.db.",
                        kept("app.Store.db", "org.rocksdb.RocksDB", 1, BLOCK_CACHE)),
                row(
                        "the caches of many databases",
                        "librocksdbjni.so",
                        "cache cache RocksDB's block cache app.Store.all",
                        "To shrink it",
                        kept("app.Store.all", "org.rocksdb.RocksDB", 30, BLOCK_CACHE)),
                row(
                        "caches that were lost",
                        "librocksdbjni.so",
                        "orphaned leak RocksDB's block cache",
                        "Fix: close every RocksDB object",
                        holder(ORPHANED, "", "rocksdb::LRUCache", 22, 0, BLOCK_CACHE)),
                row(
                        "buffers that only look like memtables",
                        "librocksdbjni.so",
                        "large suspect direct buffers app.Tiles.frames",
                        "Fix: reuse the buffers",
                        kept("app.Tiles.frames", DIRECT, 116, "1052672x116")),
                row(
                        "a pool that its sizes do not give away",
                        "libz.so",
                        "cache cache Netty's pooled allocator app.Main.ALLOCATOR",
                        "If it grows",
                        kept("app.Main.ALLOCATOR > io.netty.buffer.PoolArena.q100", DIRECT, 300, "4198400x300")),
                row(
                        "a pool's buffers in the user's list",
                        "libnetty.so",
                        "large suspect Netty's pooled allocator app.Chat.unsent",
                        "Fix: release()",
                        kept(
                                "app.Chat.unsent > java.util.ArrayDeque",
                                NETTY_BUFFER,
                                2_000,
                                "4198400x33",
                                Holder.Trait.SLICES)),
                row(
                        "the same in gRPC's queue",
                        "libnetty.so",
                        "large suspect Netty's pooled allocator app.Upload.call",
                        "isReady()",
                        kept(
                                "app.Upload.call > io.grpc.internal.ClientCallImpl.stream > io.netty.channel.CoalescingBufferQueue.pairs",
                                NETTY_BUFFER,
                                2_000,
                                "4198400x33",
                                Holder.Trait.SLICES)),
                row(
                        "the same in another library's queue",
                        "libnetty.so",
                        "large suspect Netty's pooled allocator app.Upload.channel",
                        "not yours to release",
                        kept(
                                "app.Upload.channel > io.netty.channel.ChannelOutboundBuffer.flushedEntry",
                                NETTY_BUFFER,
                                2_000,
                                "4198400x33",
                                Holder.Trait.SLICES)),
                row(
                        "objects that only weak references reach",
                        "libunheard.so",
                        "large suspect app.Engine " + Holder.WEAKLY,
                        "no cleaner or finalizer is seen",
                        holder(AWAITING_GC, Holder.WEAKLY, "app.Engine", 4_000, 0, "20016x4000")),
                row(
                        "the same of a kind that a cleaner frees",
                        "libz.so",
                        "awaiting-gc awaiting-gc zlib deflate streams " + Holder.WEAKLY,
                        "only waits for a collection",
                        holder(AWAITING_GC, Holder.WEAKLY, GZIP, 600, 0, ZLIB_BLOCKS)),
                row(
                        "a pool that is built on Netty's",
                        "libnetty.so",
                        "cache cache Arrow's buffers org.apache.arrow.memory.netty.NettyAllocationManager.INNER",
                        "close every ArrowBuf",
                        kept(
                                "org.apache.arrow.memory.netty.NettyAllocationManager.INNER > io.netty.buffer.PoolArena.q100",
                                DIRECT,
                                40,
                                "4198400x40")),
                row(
                        "the pool of gRPC's Netty, with nothing in a queue",
                        "libz.so",
                        "cache cache Netty's pooled allocator io.grpc.netty.shaded.io.netty.buffer.PoolArena.q100",
                        "If it grows",
                        kept("io.grpc.netty.shaded.io.netty.buffer.PoolArena.q100", DIRECT, 600, "266240x600")),
                row(
                        "the records of objects with finalizers, beside those objects",
                        "libz.so",
                        "large suspect zlib deflate streams app.Shop.receipts",
                        "Fix: close",
                        kept("app.Shop.receipts", GZIP, 600, ZLIB_BLOCKS),
                        holder(REACHABLE, Holder.CLEANERS, "java.lang.ref.Finalizer", 5_000_000, 300, "")),
                row(
                        "an object of the JDK in a local variable",
                        "libz.so",
                        "large suspect com.sun.jmx.mbeanserver.Repository.domainTb a local variable in app.Main.main",
                        "unregisterMBean",
                        inHeap(
                                "a local variable in app.Main.main > com.sun.jmx.mbeanserver.Repository.domainTb > java.util.HashMap",
                                300)),
                row(
                        "the JDK's own streams, with a stale address of much else",
                        "libz.so",
                        "large suspect blocks of 8,208 bytes",
                        "no one holder",
                        kept(
                                "jdk.internal.loader.BuiltinClassLoader.ucp > java.util.ArrayList",
                                "java.util.zip.Inflater",
                                80,
                                "8208x11000 32784x80 7168x80")),
                row(
                        "many small holders",
                        "libz.so",
                        "large suspect zlib deflate streams",
                        "no one holder",
                        kept("many places", GZIP, 600, ZLIB_BLOCKS, Holder.Trait.REST)),
                row(
                        "a full heap",
                        "libz.so",
                        "large suspect app.Shop.sessions app.Shop.sessions",
                        "300 MiB of heap in 1,000,000 Session and what they hold, held by Shop.sessions.",
                        inHeap("app.Shop.sessions", 300),
                        inHeap("app.Shop.prices", 40)),
                row(
                        "threads that do not end",
                        "libz.so",
                        "large suspect virtual threads app.Calls.timer",
                        "130,000 virtual threads that have not ended",
                        holder(REACHABLE, "app.Calls.timer", "java.lang.VirtualThread", 130_000, 200, "")),
                row(
                        "a heap with room",
                        "libz.so",
                        "",
                        "",
                        inHeap("app.Shop.sessions", 120),
                        inHeap("app.Shop.prices", 100)),
                row(
                        "a quarter of the maximum",
                        "libz.so",
                        "large suspect app.Shop.sessions app.Shop.sessions",
                        "100% of the 200 MiB",
                        inHeap("app.Shop.sessions", 200)),
                row(
                        "the same in one buffer",
                        "libz.so",
                        "",
                        "",
                        holder(REACHABLE, "app.Log.buffer", "byte[]", 1, 200, "")),
                row(
                        "a heap that soft references fill",
                        "libz.so",
                        "",
                        "",
                        inHeap("app.Shop.pictures", 300, Holder.Trait.SOFT),
                        inHeap("app.Shop.sessions", 150)));
    }

    @ParameterizedTest(name = "{0}")
    @MethodSource("looks")
    void oneLook(String name, String library, Holders holders, String findings, String said) {
        Report report = report(library, holders);
        assertThat(findings(report)).as(name).isEqualTo(findings);
        assertThat(text(report)).contains(said).doesNotContain("null", "{", "estimated");
    }

    @Test
    void aWalkInDoubtProvesNoLeakAndSaysSo() {
        Holder lost = holder(ORPHANED, "", "unheard::Codec", 1_000, 0, "20016x1000");
        Report report = report("libunheard.so", walk(Holders.Doubt.MOVED, List.of(), lost));
        assertThat(findings(report)).isEqualTo("orphaned suspect unheard::Codec");
        assertThat(text(report)).contains("An estimated", "tidemark holders 7 --pause");
    }

    @Test
    void aLargeHeapThatWasNotAllWalkedGetsNoAllClear() {
        Memory look = look("libz.so", 300 * MIB);
        Holder small = inHeap("app.Shop.prices", 30);
        assertThat(Diagnosis.of(LookEvidence.of(look)).allClear()).isNull();
        assertThat(Diagnosis.of(LookEvidence.of(look.with(walk(Holders.Doubt.OUT_OF_TIME, List.of(), small))))
                        .doubts())
                .singleElement()
                .asString()
                .contains("tidemark holders 7");
        assertThat(Diagnosis.of(LookEvidence.of(look.with(walk(small)))).findings())
                .extracting(Finding::verdict)
                .containsExactly(Verdict.AWAITING_GC);
    }

    @Test
    void aCacheWithNoKnownHolderLeavesADoubt() {
        Report report = report(
                "librocksdbjni.so",
                walk(holder(Holder.State.NATIVE, "no holder", "", 0, 0, BLOCK_CACHE, Holder.Trait.REST)));
        assertThat(findings(report)).isEqualTo("cache cache RocksDB's block cache");
        assertThat(report.doubts()).singleElement().asString().contains("no holder for 102 MiB");
    }

    @ParameterizedTest
    @CsvSource({"100, 30, false", "100, 600, true", "300, 30, true"})
    void onlySomethingToExplainIsWorthAWalk(long oldHeap, long streams, boolean worth) {
        Holder pile = kept("app.Shop.receipts", GZIP, streams, "65552x" + 4 * streams + " 5968x" + streams);
        assertThat(Diagnosis.of(LookEvidence.of(look("libz.so", oldHeap * MIB, pile)))
                        .worthAWalk())
                .isEqualTo(worth);
    }

    static Stream<Arguments> watches() {
        Holder receipts = kept("app.Shop.receipts", GZIP, 600, ZLIB_BLOCKS);
        String leak = "growth leak zlib deflate streams";
        return Stream.of(
                Arguments.of(walk(receipts), leak + " app.Shop.receipts"),
                Arguments.of(
                        walk(holder(AWAITING_GC, "", GZIP, 600, 0, ZLIB_BLOCKS)),
                        "awaiting-gc awaiting-gc zlib deflate streams"),
                Arguments.of(
                        walk(Holders.Doubt.MOVED, List.of(), holder(AWAITING_GC, "", GZIP, 60, 0, "65552x240")), leak),
                // A collection came just before this walk.
                Arguments.of(
                        walk(kept("app.Shop.few", GZIP, 10, "65552x40")),
                        "awaiting-gc awaiting-gc zlib deflate streams"),
                Arguments.of(
                        walk(
                                kept("app.Shop.few", GZIP, 10, "65552x40"),
                                holder(
                                        Holder.State.NATIVE,
                                        "no holder",
                                        "smaller holders",
                                        900,
                                        0,
                                        "65552x2400",
                                        Holder.Trait.REST)),
                        leak),
                Arguments.of(
                        walk(kept("app.Tiles.frames", DIRECT, 2_400, "65552x2400")),
                        leak + ", large suspect direct buffers app.Tiles.frames"),
                Arguments.of(
                        walk(receipts, kept("app.Shop.labels", GZIP, 600, ZLIB_BLOCKS)),
                        leak
                                + ", large suspect zlib deflate streams app.Shop.receipts, large suspect zlib deflate streams app.Shop.labels"));
    }

    @ParameterizedTest
    @MethodSource("watches")
    void growthKeepsItsLineAndGainsOnlyAHolderThatClearlyMatches(Holders holders, String findings) {
        Report report = new SimulatedProcess()
                .line("libz.so.1", time -> 150 * time, "java.util.zip.Deflater.init", "app.Reply.send:7")
                .walked(holders)
                .through(SimulatedProcess.Source.LEAKS);
        assertThat(findings(report)).isEqualTo(findings);
        assertThat(report.findings().get(0).summary()).contains("app.Reply.send:7");
    }

    @ParameterizedTest
    @CsvSource({"0, false, 1", "150, false, 2", "0, true, 2"})
    void growthIsInTheLostBlocksIfNoOtherHolderHasRoomForIt(long elsewhere, boolean mapped, int findings) {
        Holder lost = holder(ORPHANED, "", "blocks of 176 bytes", 300, 0, "524304x300 98592x300 16400x600");
        Holder tiles = kept("app.Tiles.frames", "app.Tile", 1, "8000x" + elsewhere * 128);
        Report report = new SimulatedProcess()
                .line("libcodec.so", time -> 5 * time, "app.Codec.open", "app.Reply.send:7")
                .written(time -> 5 * time, mapped)
                .line("libcodec.so", time -> 145 * time, "app.Codec.write", "app.Reply.send:8")
                .written(time -> 145 * time, mapped)
                .walked(walk(lost, tiles, kept("app.Jars.open", "app.Jar", 1, "8000x1000")))
                .through(SimulatedProcess.Source.LEAKS);
        assertThat(report.findings()).as(findings(report)).hasSize(findings);
        assertThat(report.findings())
                .filteredOn(finding -> finding.summary().contains("app.Reply.send:7"))
                .singleElement()
                .matches(finding -> finding.summary().contains("It is lost") == (findings == 1));
    }

    @ParameterizedTest
    @CsvSource({"600, app.Jobs.pools", "100,"})
    void threadsGainAKeeperThatHasMostOfThem(long count, String named) {
        Holders.Keeper keeper = new Holders.Keeper(
                Holders.Kept.THREADS, REACHABLE, List.of("app.Jobs.pools"), "java.lang.Thread", count);
        Finding finding = new SimulatedProcess()
                .threads(time -> 600 * time)
                .walked(walk(null, List.of(keeper)))
                .through(SimulatedProcess.Source.LEAKS)
                .findings()
                .get(0);
        assertThat(finding.path()).isEqualTo(Stream.ofNullable(named).toList());
    }
}
