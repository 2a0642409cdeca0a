package dev.tidemark.internal.diagnosis.rules;

import static dev.tidemark.internal.base.Sizes.MIB;
import static org.assertj.core.api.Assertions.assertThat;

import dev.tidemark.internal.base.Sizes;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** The manual's table of thresholds is generated from the code. */
class ThresholdsDocTest {
    private static String figure(long value, long unit) {
        return value >= Thresholds.NEVER ? "" : Sizes.count(value / unit);
    }

    private static String row(Thresholds row) {
        String growth = figure(row.growth(false), MIB)
                + (row.growth(true) == row.growth(false) ? "" : ", " + figure(row.growth(true), MIB));
        return String.join(
                        " | ",
                        "| " + row.label(),
                        growth,
                        figure(row.large(), MIB),
                        figure(row.spike(), MIB),
                        figure(row.countGrowth(false), 1),
                        figure(row.many(), 1))
                + " |\n";
    }

    @Test
    void theManualHasTheTable() throws IOException {
        String table = Stream.of(Thresholds.values())
                .map(ThresholdsDocTest::row)
                .collect(Collectors.joining("", "|---|---|---|---|---|---|\n", ""));
        Path generated = Files.writeString(Path.of("target/thresholds.md"), table);
        assertThat(Files.readString(Path.of("../docs/findings.md")).endsWith(table))
                .as("docs/findings.md ends with the table that is in " + generated.toAbsolutePath())
                .isTrue();
    }
}
