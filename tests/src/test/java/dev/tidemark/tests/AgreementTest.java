package dev.tidemark.tests;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;

import dev.tidemark.harness.Checkout;
import dev.tidemark.harness.Child;
import dev.tidemark.harness.Jdk;
import dev.tidemark.harness.Look;
import dev.tidemark.harness.Run;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import jdk.jfr.consumer.RecordingFile;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** One real JVM with two faults gets the same findings through {@code leaks}, {@code --since}, its state and a recording. */
class AgreementTest {
    @TempDir
    Path folder;

    private static List<String> leaks(Look look) {
        return look.list("/findings").stream()
                .filter(finding -> !List.of("spike", "retained").contains(finding.text("/verdict")))
                .map(finding -> String.join(
                        " ",
                        finding.text("/rule"),
                        finding.text("/verdict"),
                        finding.text("/subject"),
                        finding.json().path("line").asText().replaceAll(".*subjects\\.|:\\d+", "")))
                .sorted()
                .toList();
    }

    @Test
    void twoLeaksAndASpike() throws IOException {
        Path state = folder.resolve("a.state");
        Path snapshot = folder.resolve("a.json");
        Path recording = folder.resolve("a.jfr");
        Look watch;
        Look since;
        try (Child child = Child.start(Jdk.current(), "-Xmx256m", "-XX:MaxDirectMemorySize=2g", Tools.tracking(state));
                Child recorder = Child.launch(
                        List.of(
                                Checkout.LAUNCHER.toString(),
                                "record",
                                String.valueOf(child.pid()),
                                "-o",
                                recording.toString()),
                        Map.of())) {
            Look.at(child, "--save", snapshot);
            child.step("spike", 2_000, 100_000);
            child.step("every", 20, "deflaters 1 kept");
            child.step("every", 100, "direct 1 kept");
            watch = Look.by("leaks", child.pid(), "--for", "7s");
            since = Look.at(child, "--since", snapshot);
            child.kill();
            recorder.await("Recorded");
        }
        Look killed = Look.by("report", state);
        Look recorded = Look.by("report", recording);
        for (Look look : List.of(watch, since, killed, recorded)) {
            assertThat(leaks(look))
                    .as("%s", look.json().get("findings"))
                    .containsExactly(
                            "growth leak direct buffers JavaSteps.direct",
                            "growth leak zlib deflate streams StreamSteps.deflaters");
            assertThat(look.json().get("allClear").asBoolean()).isFalse();
            // Only a live look lists the children.
            assertThat(look.json().get("notJudged").toString().contains("child-processes"))
                    .isEqualTo(look.equals(killed) || look.equals(recorded));
            assertThat(look.finding("leak").has("/sinceSeconds")).isTrue();
        }
        assertThat(killed.finding("spike").text("/subject")).isEqualTo("libplanted.so");
        assertThat(killed.finding("spike").number("/bytes")).isCloseTo(200_000_000L, withinPercentage(10));
        assertThat(RecordingFile.readAllEvents(recording))
                .filteredOn(event -> event.getEventType().getName().equals("tidemark.Finding")
                        && "leak".equals(event.getString("verdict")))
                .isNotEmpty()
                .allMatch(event -> event.getString("rule").equals("growth") && event.getLong("growingFor") > 0);
        assertThat(Run.tidemark("report", state).out())
                .containsPattern("Stack: +dev.tidemark.subjects.StreamSteps.deflaters:")
                .doesNotContain("libjvm.so+0x");
    }
}
