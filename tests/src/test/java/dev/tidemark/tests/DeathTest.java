package dev.tidemark.tests;

import static dev.tidemark.harness.Kernel.MIB;
import static org.assertj.core.api.Assertions.assertThat;

import dev.tidemark.harness.Child;
import dev.tidemark.harness.Jdk;
import dev.tidemark.harness.Look;
import dev.tidemark.harness.Run;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** How a real JVM died. The kernel's own kills are in {@code bench/kernel/death.sh}. */
class DeathTest {
    @TempDir
    Path folder;

    /** It leaves no core, and its crash report is in the folder. */
    private List<String> command(Jdk jdk, String... flags) {
        List<String> command = new ArrayList<>(List.of("sh", "-c", "ulimit -c 0; exec \"$@\"", "sh"));
        command.addAll(Child.command(
                jdk,
                Stream.concat(Stream.of("-Xmx64m", "-XX:ErrorFile=" + folder.resolve("hs_err")), Stream.of(flags))
                        .toArray(String[]::new)));
        return command;
    }

    @ParameterizedTest
    @CsvSource({
        "8, -XX:+ExitOnOutOfMemoryError, out-of-memory-error",
        "11, -XX:+ExitOnOutOfMemoryError, out-of-memory-error",
        "25, -XX:+ExitOnOutOfMemoryError, out-of-memory-error",
        "17, -Xint, out-of-memory-error",
        "21, -XX:+CrashOnOutOfMemoryError, crash"
    })
    void aStateTellsHowAFullHeapEndedIt(int version, String flag, String cause) {
        Path state = folder.resolve("state");
        List<String> command = command(Tools.jdk(version), flag, Tools.tracking(state));
        command.add("heap 200");
        Run.of(command, Map.of());
        Look report = Look.by("report", state);
        assertThat(report.text("/death/cause")).isEqualTo(cause);
        assertThat(report.text("/death/basis")).isEqualTo("measured");
    }

    @ParameterizedTest
    @CsvSource({"KILL, killed", "SEGV, crash", "TERM,"})
    void aStateAndAWatchTellAKillFromACrash(String signal, String cause) {
        Path state = folder.resolve("state");
        try (Child child = Child.start(command(Jdk.current(), Tools.tracking(state)), Map.of());
                Child leaks = Tools.leaks(child, "--for", "2m")) {
            child.signal(signal);
            child.status();
            Look report = Look.by("report", state);
            if (cause == null) {
                assertThat(report.has("/death")).isFalse();
            } else {
                assertThat(report.text("/death/cause")).isEqualTo(cause);
                assertThat(leaks.await("DIED"))
                        .contains(cause.equals("crash") ? "It crashed" : "It was killed")
                        .doesNotContain("OOM-killed");
            }
        }
    }

    @Test
    void anErrorThatWasCaughtIsNotWhatKilledIt() {
        Path state = folder.resolve("state");
        try (Child child = Child.start(command(Jdk.current(), Tools.tracking(state)), Map.of())) {
            child.step("caught", "heap", 200);
            assertThat(Look.by("report", state).has("/death")).isFalse();
            child.kill();
        }
        Look report = Look.by("report", state);
        assertThat(report.text("/death/cause")).isEqualTo("killed");
        assertThat(report.list("/death/evidence").toString()).contains("it threw an OutOfMemoryError");
    }

    @Test
    void runSaysItAndItsRecordingKeepsIt() {
        Path recording = folder.resolve("a.jfr");
        List<Object> words = new ArrayList<>(List.of("run", "-o", recording, "--"));
        words.addAll(Child.command(Jdk.current(), "-Xmx64m"));
        words.add("heap 200");
        Run run = Run.tidemark(words.toArray());
        assertThat(run.out() + run.err())
                .containsPattern("DIED +It ended with an OutOfMemoryError \\(Java heap space\\)");
        assertThat(Look.by("report", recording).text("/death/cause")).isEqualTo("out-of-memory-error");
    }

    @Test
    void aRefusedHeapOfJdk8IsReadWholeAndOnlyLimitsInQuestionAreNamed() {
        List<String> command = new ArrayList<>(List.of("sh", "-c", "ulimit -d 250000; exec \"$@\"", "sh"));
        command.addAll(command(Tools.jdk(8), "-Xmx512m", "-Xms8m", "-XX:+UseSerialGC"));
        command.add("heap 400");
        Run.of(command, Map.of());
        Look report = Look.by("report", folder.resolve("hs_err"));
        assertThat(report.text("/death/cause")).isEqualTo("crash");
        assertThat(report.find("/mapped", "type", "Java heap").orElseThrow().number("/reserved"))
                .isEqualTo(512 * MIB);
        assertThat(report.find("/mapped", "type", "metaspace").orElseThrow().number("/committed"))
                .isBetween(MIB, 16 * MIB);
        assertThat(report.finding("sizing").toString())
                .contains("available", "ulimit -d")
                .doesNotContain("ulimit -v");
    }
}
