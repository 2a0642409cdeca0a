package dev.tidemark.cli;

import static dev.tidemark.internal.base.Sizes.KIB;
import static dev.tidemark.internal.base.Sizes.MIB;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;
import static org.assertj.core.api.Assertions.withinPercentage;

import dev.tidemark.internal.diagnosis.Diagnosis;
import dev.tidemark.internal.evidence.Finding;
import dev.tidemark.internal.evidence.Verdict;
import dev.tidemark.internal.ledger.Kind;
import dev.tidemark.internal.sources.history.Histories;
import dev.tidemark.internal.sources.history.HistoryEvidence;
import dev.tidemark.internal.sources.state.SavedState;
import dev.tidemark.internal.sources.state.StateLook;
import dev.tidemark.internal.tracker.Frame;
import dev.tidemark.internal.tracker.Owner;
import dev.tidemark.internal.tracker.TrackedHeap;
import dev.tidemark.internal.tracker.Tracking;
import java.io.IOException;
import java.io.InputStream;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.zip.GZIPInputStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A state file of each version, as a killed JVM left it, opens whole; a damaged one gives a result or one line. */
class StateFixtureTest {
    @TempDir
    Path folder;

    private static byte[] fixture() throws IOException {
        try (InputStream in = new GZIPInputStream(StateFixtureTest.class.getResourceAsStream("/state-v1.gz"))) {
            return in.readAllBytes();
        }
    }

    @Test
    void version1Opens() throws IOException {
        // Its subject held 1,000 blocks of 50,000 bytes and 80 MiB of mappings, after a spike of 2,000 more of 100,000.
        SavedState state = StateLook.at(Files.write(folder.resolve("state"), fixture()));
        Tracking tracking = state.tracking();
        assertThat(tracking.run().status()).isEqualTo(Tracking.Status.KILLED);
        assertThat(tracking.run().main()).isEqualTo("dev.tidemark.subjects.Subject");
        Owner planted = tracking.owner("libplanted.so").orElseThrow();
        assertThat(List.of(planted.live(), planted.liveBlocks(), planted.mapped()))
                .containsExactly(1_000 * 50_008L, 1_000L, 80 * MIB);
        assertThat(planted.peak()).isCloseTo(planted.held() + 2_000 * 100_008L, within(64 * KIB));
        assertThat(tracking.sites().get(0).frames().stream().map(Frame::name))
                .containsSubsequence(
                        "Java_dev_tidemark_subjects_NativeSteps_hold",
                        "dev.tidemark.subjects.NativeSteps.hold",
                        "dev.tidemark.subjects.Subject.main");
        assertThat(state.timeline()).hasSizeGreaterThan(10);
        assertThat(state.high().ledger().resident(Kind.NATIVE_MAPPINGS)).isCloseTo(80 * MIB, withinPercentage(10));
        assertThat(Diagnosis.of(HistoryEvidence.of(Histories.of(state))).findings().stream()
                        .map(Finding::verdict))
                .contains(Verdict.SPIKE)
                .doesNotContain(Verdict.LEAK);
        assertThat(state.notes()).isEmpty();
    }

    @Test
    void version1OpensWithTheHeapsTables() throws IOException {
        // Its subject kept 20 MiB a second among 100 of garbage, and was killed before a full collection.
        try (InputStream in = new GZIPInputStream(getClass().getResourceAsStream("/state-heap-v1.gz"))) {
            SavedState state = StateLook.at(Files.write(folder.resolve("state"), in.readAllBytes()));
            Finding growth = Diagnosis.of(HistoryEvidence.of(Histories.of(state)))
                    .findings()
                    .get(0);
            assertThat(growth.verdict()).isEqualTo(Verdict.SUSPECT);
            assertThat(growth.line().name()).isEqualTo("dev.tidemark.subjects.Services.remember");
        }
        assertThat(StateLook.at(Files.write(folder.resolve("older"), fixture())).heap())
                .isEqualTo(TrackedHeap.NONE);
    }

    @Test
    void damageNeverGivesAStackTrace() throws IOException {
        byte[] whole = fixture();
        // Zeros are mostly rows that are not in use.
        int[] used =
                IntStream.range(16, whole.length).filter(at -> whole[at] != 0).toArray();
        Random random = new Random(1);
        for (int round = 0; round < 60; round++) {
            byte[] bytes = round % 4 == 0 ? Arrays.copyOf(whole, used[random.nextInt(used.length)]) : whole.clone();
            for (int i = 1 << random.nextInt(14); i > 0; i--) {
                int at = random.nextBoolean()
                        ? used[random.nextInt(used.length)] + random.nextInt(8)
                        : 24 + random.nextInt(24_000);
                bytes[at % bytes.length] = (byte) random.nextInt();
            }
            // A state that says it is running is watched for a heartbeat first.
            bytes[16] = 2;
            Arrays.fill(bytes, 17, Math.min(24, bytes.length), (byte) 0);
            Path file = Files.write(folder.resolve("damaged"), bytes);
            for (String option : List.of("--all", "--json")) {
                StringWriter out = new StringWriter();
                StringWriter err = new StringWriter();
                int status = Main.run(new PrintWriter(out), new PrintWriter(err), "report", file.toString(), option);
                assertThat(err.toString()).as("round " + round).doesNotContain("bug in Tidemark");
                assertThat(status == 0 ? out.toString() : err.toString())
                        .isNotEmpty()
                        .doesNotContainPattern("[\\x00-\\x09\\x0b-\\x1f]");
            }
        }
    }
}
