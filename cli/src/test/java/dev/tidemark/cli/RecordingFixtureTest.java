package dev.tidemark.cli;

import static dev.tidemark.internal.base.Sizes.MIB;
import static org.assertj.core.api.Assertions.assertThat;

import dev.tidemark.cli.command.InputFiles;
import dev.tidemark.internal.diagnosis.Diagnosis;
import dev.tidemark.internal.evidence.Finding;
import dev.tidemark.internal.evidence.Verdict;
import dev.tidemark.internal.ledger.Kind;
import dev.tidemark.internal.recording.jfr.RecordingReader;
import dev.tidemark.internal.sources.history.History;
import dev.tidemark.internal.sources.history.HistoryEvidence;
import dev.tidemark.internal.sources.history.Topic;
import dev.tidemark.internal.tracker.Ending;
import dev.tidemark.internal.tracker.Frame;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;

/** A recording of each version opens whole. */
class RecordingFixtureTest {
    /** Its subject ran on JDK 8, kept 300 gzip streams, took 3,000 blocks of 100,000 bytes, and was killed. */
    @Test
    void version1Opens() {
        History history = InputFiles.look(List.of(Path.of("src/test/resources/recording-v1.jfr")), List.of())
                .merged();
        assertThat(history.about().ending()).isEqualTo(new Ending(Ending.How.KILLED, 137));
        assertThat(history.notes()).isEmpty();
        assertThat(history.timelines())
                .containsOnlyKeys(
                        Topic.RSS, Topic.LEDGER, Topic.NMT, Topic.OWNERS, Topic.HEAP, Topic.CPU, Topic.THREADS);
        assertThat(history.tracking().owner("libplanted.so").orElseThrow().live())
                .isEqualTo(3_000 * 100_008L);
        assertThat(history.stacks().sites().get(0).frames())
                .extracting(Frame::name)
                .contains("dev.tidemark.subjects.NativeSteps.hold");
        assertThat(history.ledger().ledger().children(Kind.MALLOC_IN_USE).get(0).name())
                .isEqualTo("libplanted.so");
        assertThat(history.nmt().orElseThrow().committed()).containsEntry("Java Heap", 128 * MIB);
        assertThat(history.cpu().threads().get(0).name()).isEqualTo("main");
        assertThat(Diagnosis.of(HistoryEvidence.of(history)).findings())
                .extracting(Finding::subject)
                .containsExactly("zlib deflate streams", "libplanted.so");
    }

    @Test
    void version1OpensWithTheHeapsEvents() throws IOException {
        // Its subject kept 20 MiB a second among 100 of garbage, and was killed before a full collection.
        Finding growth = Diagnosis.of(
                        HistoryEvidence.of(RecordingReader.read(Path.of("src/test/resources/recording-heap-v1.jfr"))))
                .findings()
                .get(0);
        assertThat(growth.verdict()).isEqualTo(Verdict.SUSPECT);
        assertThat(growth.subject()).isEqualTo("dev.tidemark.subjects.Services.visits");
        assertThat(growth.line().name()).isEqualTo("dev.tidemark.subjects.Services.remember");
    }
}
