package dev.tidemark.internal.runtime.hotspot;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;

import dev.tidemark.internal.runtime.Nmt;
import java.io.IOException;
import java.io.InputStream;
import java.util.List;
import java.util.Random;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class NmtTextTest {
    private static List<String> sample(String name) throws IOException {
        try (InputStream in = NmtTextTest.class.getResourceAsStream("/nmt/" + name + ".txt")) {
            return new String(in.readAllBytes(), UTF_8).lines().toList();
        }
    }

    private static Nmt.NmtCategory category(String sample, String type) throws IOException {
        return NmtText.parse(sample(sample)).orElseThrow().categories().stream()
                .filter(category -> category.type().equals(type))
                .findFirst()
                .orElseThrow();
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "jdk8-summary",
                "jdk11-summary-bytes",
                "jdk17-summary-bytes",
                "jdk21-summary-bytes",
                "jdk25-summary-bytes"
            })
    void categoriesAddUpToTheTotal(String name) throws IOException {
        Nmt nmt = NmtText.parse(sample(name)).orElseThrow();
        assertThat(nmt.categories().stream()
                        .mapToLong(Nmt.NmtCategory::committed)
                        .sum())
                .isCloseTo(nmt.committed(), withinPercentage(0.01));
    }

    @Test
    void mallocAgreesWithTheReportsOwnTotal() throws IOException {
        assertThat(NmtText.parse(sample("jdk17-summary-bytes")).orElseThrow().malloced())
                .isEqualTo(12_326_956);
        assertThat(NmtText.parse(sample("jdk25-summary-bytes")).orElseThrow().malloced())
                .isEqualTo(34_723_164);
    }

    @Test
    void aPeakIsGivenOnlyWhereEveryPartHasOne() throws IOException {
        long compiler = 39_408 + 7_168_232;
        assertThat(category("jdk25-summary-bytes", "Compiler"))
                .isEqualTo(new Nmt.NmtCategory("Compiler", 224_920, 224_920, 224_920, 72L, compiler, compiler, 76L));
        assertThat(category("jdk25-summary-bytes", "Shared class space").peakCommitted())
                .isEqualTo(96 + 14_454_784);
        assertThat(category("jdk25-summary-bytes", "Code").peakReserved()).isNull();
        assertThat(category("jdk17-summary-bytes", "Other").countAtPeak()).isEqualTo(3);
        assertThat(category("jdk17-summary-bytes", "Code").peakCommitted()).isNull();
        assertThat(category("jdk8-summary", "Compiler").peakCommitted()).isNull();
    }

    @Property(seed = "8", tries = 300)
    void damagedTextGivesNoNegativeFigure(@ForAll long seed) throws IOException {
        Random random = new Random(seed);
        List<String> lines = sample("jdk25-summary-bytes").stream()
                .map(line -> random.nextInt(5) > 0
                        ? line
                        : new StringBuilder(line)
                                .insert(
                                        random.nextInt(line.length() + 1),
                                        "9".repeat(random.nextInt(25)) + "B(".substring(random.nextInt(3)))
                                .toString())
                .toList();
        NmtText.parse(lines)
                .ifPresent(nmt -> assertThat(nmt.categories())
                        .allMatch(category -> category.committed() >= 0 && category.malloced() >= 0));
    }
}
