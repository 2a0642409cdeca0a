package dev.tidemark.internal.recording.jfr;

import static dev.tidemark.internal.base.Sizes.GIB;
import static dev.tidemark.internal.base.Sizes.MIB;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.tidemark.internal.base.Basis;
import dev.tidemark.internal.base.Identity;
import dev.tidemark.internal.base.Problem;
import dev.tidemark.internal.ledger.Kind;
import dev.tidemark.internal.ledger.Ledger;
import dev.tidemark.internal.ledger.Row;
import dev.tidemark.internal.sources.history.History;
import dev.tidemark.internal.sources.history.Timeline;
import dev.tidemark.internal.sources.history.Topic;
import dev.tidemark.internal.tracker.Frame;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.IntStream;
import jdk.jfr.consumer.RecordedEvent;
import jdk.jfr.consumer.RecordingFile;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What we write, as the JDK's own reader sees it. */
class RecordingFileTest {
    private static final Instant START = Instant.parse("2026-01-02T03:04:05Z");

    @TempDir
    Path folder;

    private final AtomicLong clock = new AtomicLong();

    private RecordingWriter writer(Path file, Long maxSize) throws IOException {
        return new RecordingWriter(file, maxSize, new Identity(7, "app.jar", 0), START, clock::get);
    }

    @Property(seed = "5", tries = 60)
    void anyNumberTextAndStackComesBack(
            @ForAll long number, @ForAll String name, @ForAll @IntRange(max = 300) int depth) throws IOException {
        String text = new String(name.getBytes(UTF_8), UTF_8);
        List<Frame> frames = IntStream.range(0, depth)
                .<Frame>mapToObj(i -> i % 2 == 0
                        ? new Frame.Java("a.b.C.m" + i, i + 1)
                        : new Frame.Native("f<a/b>::" + text, new Frame.Module("libz.so.1", ""), 0))
                .toList();
        Chunks chunks = new Chunks(START.toEpochMilli());
        Path file = Files.createTempFile("chunks", ".jfr");
        try (FileChannel out = FileChannel.open(file, StandardOpenOption.WRITE)) {
            // The second chunk has other constants, which must not be taken for those of the first.
            chunks.add(EventKind.SITE, 1, List.of(new Frame.Java("x.Y.z", 9)), "other", false, 1, 1, 1, 0, 0);
            out.write(chunks.cut(2));
            chunks.add(EventKind.SITE, 86_400_000, frames, text, true, number, null, 0, 0, 0);
            out.write(chunks.cut(86_400_001));

            RecordedEvent event = RecordingFile.readAllEvents(file).get(1);
            assertThat(event.getStartTime()).isEqualTo(START.plus(Duration.ofDays(1)));
            assertThat(event.getLong("live")).isEqualTo(number);
            assertThat(event.getString("owner")).isEqualTo(text);
            assertThat(new EventValues(event).frames()).isEqualTo(frames);
            assertThat(new EventValues(event).known("blocks")).isNull();
        } finally {
            Files.delete(file);
        }
    }

    @Test
    void aFileCutAnywhereGivesItsWholeChunks() throws IOException {
        Path file = folder.resolve("a.jfr");
        List<Long> ends = new ArrayList<>();
        try (RecordingWriter writer = writer(file, null)) {
            for (int i = 1; i <= 4; i++) {
                clock.addAndGet(1_000);
                writer.rss(clock.get(), i * MIB, i * MIB);
                writer.flush();
                ends.add(Files.size(file));
            }
        }
        byte[] whole = Files.readAllBytes(file);
        for (int length = 4; length <= whole.length; length += 97) {
            Path cut = Files.write(folder.resolve("cut.jfr"), Arrays.copyOf(whole, length));
            long size = length;
            long chunks = ends.stream().filter(end -> end <= size).count();
            if (chunks == 0) {
                assertThatThrownBy(() -> RecordingReader.read(cut)).hasMessageContaining("before its first chunk");
            } else {
                History history = RecordingReader.read(cut);
                assertThat(history.levels().rss()).isEqualTo(chunks * MIB);
                assertThat(history.notes().toString().contains("cut short")).isEqualTo(!ends.contains(size));
            }
        }
    }

    @Test
    void aDamagedFileGivesAResultOrOneLine() throws IOException {
        Path file = folder.resolve("a.jfr");
        try (RecordingWriter writer = writer(file, null)) {
            for (int i = 1; i <= 2; i++) {
                writer.ledger(clock.get(), ledger(i * MIB), List.of());
                writer.flush();
            }
        }
        Random random = new Random(5);
        int read = 0;
        for (int i = 0; i < 200; i++) {
            byte[] bytes = Files.readAllBytes(file);
            bytes[4 + random.nextInt(bytes.length - 4)] = (byte) random.nextInt();
            try {
                read += RecordingReader.read(Files.write(folder.resolve("damaged.jfr"), bytes))
                        .formats()
                        .size();
            } catch (Problem refusal) {
                assertThat(refusal).hasMessageContaining("; ");
            }
        }
        assertThat(read).isBetween(100, 199);
    }

    private static Ledger ledger(long bytes) {
        return new Ledger(List.of(new Row(Kind.MALLOC_IN_USE, bytes, null, null, Basis.MEASURED, List.of(), 0)));
    }

    @Test
    void aBoundedRecordingKeepsItsPeakItsEndsAndSomeOfAllBetween() throws IOException {
        Path file = folder.resolve("a.jfr");
        int chunks = 6_000;
        try (RecordingWriter writer = writer(file, RecordingWriter.LEAST_MAX_SIZE)) {
            for (int i = 0; i < chunks; i++) {
                long rss = i == 1_234 ? GIB : (100 + i % 7) * MIB;
                clock.set(5_000L * i);
                writer.rss(clock.get(), rss, 0);
                if (i % 12 == 0 || rss == GIB) {
                    writer.ledger(clock.get(), ledger(rss), List.of());
                } else {
                    writer.ledger(clock.get(), ledger(rss));
                }
                writer.flush();
                assertThat(Files.size(file)).isLessThanOrEqualTo(RecordingWriter.LEAST_MAX_SIZE / 3 * 2);
            }
        }
        History history = RecordingReader.read(file);
        long start = START.toEpochMilli();
        Timeline rss = history.timeline(Topic.RSS);
        assertThat(rss.peak("rss")).isEqualTo(new Timeline.Point(start + 1_234 * 5_000, Map.of("rss", GIB)));
        assertThat(history.ledger().rss()).isEqualTo(GIB);
        assertThat(List.of(rss.first().millis(), rss.last().millis()))
                .containsExactly(start, start + 5_000L * (chunks - 1));
        assertThat(rss.points().stream()
                        .map(point -> (point.millis() - start) * 20 / (5_000L * chunks))
                        .distinct())
                .hasSize(20);
        assertThat(folder.toFile().list()).containsExactly("a.jfr");
    }

    @Test
    void aLaterVersionIsRefused() throws IOException {
        Chunks chunks = new Chunks(0);
        chunks.add(EventKind.RECORDING, 0, EventKind.VERSION + 1, 1, "a", null, null, null);
        Path file = Files.write(folder.resolve("a.jfr"), chunks.cut(1).array());
        assertThatThrownBy(() -> RecordingReader.read(file)).hasMessageContaining("format version 2");
    }

    @Test
    void theManualListsEveryEventAndField() throws IOException {
        List<String> manual = Files.readAllLines(Path.of("../docs/recording.md"));
        for (EventKind kind : EventKind.values()) {
            assertThat(manual)
                    .filteredOn(line -> line.startsWith("| `" + kind.typeName + "` |"))
                    .singleElement()
                    .asString()
                    .contains(kind.fields.stream()
                            .map(field -> "`" + field.name() + "`")
                            .toList());
        }
    }
}
