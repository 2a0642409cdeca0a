package dev.tidemark.cli;

import static dev.tidemark.internal.base.Sizes.MIB;
import static org.assertj.core.api.Assertions.assertThat;

import dev.tidemark.cli.json.ReplayBaseline;
import dev.tidemark.internal.replay.Replay;
import dev.tidemark.internal.replay.plan.Plan;
import dev.tidemark.internal.replay.plan.Recorded;
import dev.tidemark.internal.replay.plan.TraceCompiler;
import dev.tidemark.internal.replay.trace.MallocTrace;
import dev.tidemark.internal.replay.trace.MallocTraceFile;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.zip.GZIPInputStream;
import org.assertj.core.groups.Tuple;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A malloc trace of each version, as a killed JVM left it, opens whole. */
class MallocTraceFixtureTest {
    @TempDir
    Path folder;

    static byte[] fixture() throws IOException {
        try (InputStream in =
                new GZIPInputStream(MallocTraceFixtureTest.class.getResourceAsStream("/malloc-trace-v1.gz"))) {
            return in.readAllBytes();
        }
    }

    static Recorded read(Path file) throws IOException {
        try (MallocTraceFile trace = MallocTraceFile.open(file)) {
            TraceCompiler compiler = new TraceCompiler(trace.about(), new Plan(window -> {}));
            return compiler.finish(trace.play(compiler, share -> {}));
        }
    }

    private Recorded read(byte[] bytes) throws IOException {
        return read(Files.write(folder.resolve("trace"), bytes));
    }

    @Test
    void version1Opens() throws IOException {
        // Its subject held 1,000 blocks of 5,000 bytes, 200 of 300 from two threads, and a mapping of 8 MiB.
        Recorded recorded = read(fixture());
        assertThat(recorded.trace().end()).isEqualTo(MallocTrace.End.OPEN);
        assertThat(recorded.types()).extracting(Recorded.TypeSums::name).contains("Symbol", "Class", "Arena Chunk");
        assertThat(recorded.types())
                .filteredOn(type -> type.name().equals("libplanted.so"))
                .extracting(Recorded.TypeSums::objects, Recorded.TypeSums::requested, Recorded.TypeSums::samples)
                .containsExactly(Tuple.tuple(1_200L, 5_060_000L, 4_800L));
        assertThat(recorded.virtual().owners()).contains(new Recorded.Held("libplanted.so", 8 * MIB, 8 * MIB));
    }

    @Test
    void aTruncatedOneGivesMoreTheLongerItIs() throws IOException {
        byte[] whole = fixture();
        long before = 0;
        for (int size = 32 << 10; size < whole.length; size += 9_001) {
            Recorded part = read(Arrays.copyOf(whole, size));
            assertThat(part.trace().end()).isEqualTo(MallocTrace.End.TRUNCATED);
            assertThat(part.samples()).isBetween(before, read(whole).samples());
            before = part.samples();
        }
        assertThat(before).isGreaterThan(read(whole).samples() / 2);
    }

    @Test
    void aBufferThatWasCopiedJustBeforeTheKillCountsOnce() throws IOException {
        byte[] whole = fixture();
        byte[] longer = Arrays.copyOf(whole, whole.length + (16 << 10));
        System.arraycopy(whole, 32 << 10, longer, whole.length, 4096);
        assertThat(read(longer).types()).isEqualTo(read(whole).types());
    }

    @Test
    void aHoleInTheMiddleIsNoticed() throws IOException {
        byte[] bytes = fixture();
        Arrays.fill(bytes, bytes.length - (96 << 10), bytes.length - (16 << 10), (byte) 0);
        assertThat(read(bytes).trace().end()).isEqualTo(MallocTrace.End.DAMAGED);
    }

    @Test
    void aBaselineOfVersion1Opens() throws IOException {
        Path file = folder.resolve("old.json");
        Files.copy(getClass().getResourceAsStream("/replay-v1.json"), file);
        assertThat(ReplayBaseline.read(file, Duration.ZERO))
                .allSatisfy(each -> assertThat(each.finalResident()).isBetween(5 * MIB, 20 * MIB))
                .extracting(Replay.Earlier::name)
                .containsExactly("glibc", "glibc-2-arenas");
    }
}
