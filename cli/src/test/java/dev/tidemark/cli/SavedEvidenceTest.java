package dev.tidemark.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.tidemark.internal.diagnosis.Diagnosis;
import dev.tidemark.internal.diagnosis.Report;
import dev.tidemark.internal.evidence.EndSigns;
import dev.tidemark.internal.evidence.Events;
import dev.tidemark.internal.evidence.Evidence;
import dev.tidemark.internal.evidence.Finding;
import dev.tidemark.internal.evidence.Interval;
import dev.tidemark.internal.evidence.Verdict;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;
import net.jqwik.api.constraints.IntRange;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * The diagnosis of evidence that was saved from real JVMs, with faults and repaired. {@code verdicts.tsv} has each fixture's
 * name and then its findings, as rule, verdict and subject. {@link SavedEvidence} makes a new one.
 */
class SavedEvidenceTest {
    private static final Path FOLDER = Path.of("src/test/resources/evidence");

    record Fixture(String name, List<String> findings) {
        Evidence evidence() throws IOException {
            return SavedEvidence.read(FOLDER.resolve(name + ".json.gz"));
        }
    }

    static List<Fixture> fixtures() throws IOException {
        return Files.readAllLines(FOLDER.resolve("verdicts.tsv")).stream()
                .map(line -> List.of(line.split("\t")))
                .map(cells -> new Fixture(cells.get(0), cells.subList(1, cells.size())))
                .toList();
    }

    @Provide
    Arbitrary<Fixture> repairedTwins() throws IOException {
        return Arbitraries.of(fixtures().stream()
                .filter(fixture -> fixture.name().matches(".*-fixed-(watch|state|recording)"))
                .toList());
    }

    @Provide
    Arbitrary<Fixture> steadyLeaks() throws IOException {
        return Arbitraries.of(fixtures().stream()
                .filter(fixture -> fixture.name().matches("(ffmarena|netty42)-bug-(watch|recording)"))
                .toList());
    }

    private static List<String> findings(Report report) {
        return report.findings().stream()
                .map(finding ->
                        String.join(" ", finding.rule().id(), finding.verdict().id(), finding.subject()))
                .toList();
    }

    /** As if the readings had ended after this share of the time, in percent. */
    private static Evidence cut(Evidence whole, int percent) {
        Events events = whole.events();
        Interval watched = new Interval(
                events.watched().from(),
                events.watched().from() + events.watched().millis() * percent / 100);
        return new Evidence(
                whole.program(),
                whole.limits(),
                new Events(
                        watched,
                        events.timed(),
                        events.continuous(),
                        events.fromJvmStart(),
                        List.of(),
                        false,
                        null,
                        null,
                        EndSigns.NONE),
                whole.rss(),
                whole.meters(),
                whole.rows(),
                whole.ledger(),
                whole.censuses(),
                whole.survivors(),
                whole.callers(),
                List.of(),
                List.of());
    }

    @ParameterizedTest
    @MethodSource("fixtures")
    void getsItsVerdicts(Fixture fixture) throws IOException {
        Report report = Diagnosis.of(fixture.evidence());
        assertThat(findings(report)).isEqualTo(fixture.findings());
        assertThat(report.allClear() == null)
                .isEqualTo(!report.findings().isEmpty() || !report.doubts().isEmpty());
        for (Finding finding : report.findings()) {
            assertThat(String.join(
                            "\n",
                            finding.summary(),
                            finding.evidence().toString(),
                            finding.advice().toString()))
                    .doesNotContain(" null", "{", "libtidemark", "Allocated by libjvm.so", "like all others");
            assertThat(finding.advice()).allMatch(advice -> advice.matches("[A-Z][a-z ]+: .*"));
        }
    }

    @Property(seed = "1", tries = 100)
    void aRepairedTwinIsNoLeakWhereverItIsCut(
            @ForAll("repairedTwins") Fixture twin, @ForAll @IntRange(min = 50, max = 100) int percent)
            throws IOException {
        assertThat(Diagnosis.of(cut(twin.evidence(), percent)).findings())
                .noneMatch(finding -> finding.verdict() == Verdict.LEAK);
    }

    @Property(seed = "1", tries = 50)
    void aSteadyLeakIsTheSameWhereverItIsCut(
            @ForAll("steadyLeaks") Fixture leak, @ForAll @IntRange(min = 40, max = 100) int percent)
            throws IOException {
        assertThat(findings(Diagnosis.of(cut(leak.evidence(), percent)))).isEqualTo(leak.findings());
    }
}
