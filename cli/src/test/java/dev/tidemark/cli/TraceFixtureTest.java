package dev.tidemark.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.tidemark.internal.tracing.TraceLine;
import dev.tidemark.internal.tracing.file.TraceFiles;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A file of tracepoint records of each version, as a killed JVM left it, opens whole. */
class TraceFixtureTest {
    @Test
    void version1Opens(@TempDir Path folder) throws IOException {
        // Two threads each took 100 steps, and then a traced method threw.
        Path file = folder.resolve("a.trc");
        Files.copy(getClass().getResourceAsStream("/trace-v1.trc"), file);
        List<TraceLine> lines = new ArrayList<>();
        try (TraceFiles files = new TraceFiles()) {
            files.add(file);
            files.read(point -> true, lines::add);
            assertThat(files.notes()).singleElement().asString().contains("was killed");
        }
        assertThat(lines).isSortedAccordingTo(Comparator.comparing(TraceLine::time));
        assertThat(lines.stream()
                        .filter(line -> line.threadName().equals("pool-1-thread-2"))
                        .map(TraceLine::text))
                .isEqualTo(IntStream.range(0, 100)
                        .mapToObj(i -> "step " + i + " " + ~i + " " + "x".repeat(i % 23))
                        .toList());
        assertThat(lines.subList(200, lines.size()))
                .extracting(line -> line.point().name())
                .containsExactly("mt.0", "mt.18", "mt.22", "mt.29");
        assertThat(lines.get(200).text()).contains("Cart.add(");
        assertThat(lines.get(202).text()).isEqualTo("??? bytecode method, exception thrown");
    }
}
