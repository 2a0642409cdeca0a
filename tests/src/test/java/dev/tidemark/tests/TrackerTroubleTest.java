package dev.tidemark.tests;

import static dev.tidemark.harness.Kernel.MIB;
import static org.assertj.core.api.Assertions.assertThat;

import dev.tidemark.harness.Checkout;
import dev.tidemark.harness.Child;
import dev.tidemark.harness.Jdk;
import dev.tidemark.harness.Kernel;
import dev.tidemark.harness.Look;
import dev.tidemark.harness.Run;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Whatever goes wrong around the tracker, the JVM runs on. */
class TrackerTroubleTest {
    @TempDir
    Path folder;

    @OnJdks(
            value = 25,
            full = {8, 17})
    void aKilledWatchSwitchesItselfOffAndTheNextStartsAfresh(int version) throws IOException {
        try (Child child = Child.start(Tools.jdk(version))) {
            child.step("churn", 1);
            for (int round = 0; round < 2; round++) {
                try (Child leaks = Tools.leaks(child, "--for", "1h")) {
                    long bytes = child.step("hold", 1_000, 1_000);
                    assertThat(Look.at(child).owner("libplanted.so").number("/live"))
                            .isGreaterThanOrEqualTo(bytes);
                    leaks.kill();
                }
                Tools.awaitTrackersEnd(child);
            }
            assertThat(Files.readString(Path.of("/proc/" + child.pid() + "/maps")))
                    .doesNotContain("tidemark-state");
            Look look = Look.at(child);
            assertThat(look.has("/owners")).isFalse();
            assertThat(look.row("libraries")
                            .find("/children", "name", "libtidemark.so")
                            .orElseThrow()
                            .number("/resident"))
                    .isLessThan(MIB);
            // Other tests load their own copies meanwhile, so the folder itself cannot tell.
            assertThat(Files.readAllLines(Path.of("/proc/" + child.pid() + "/maps")))
                    .filteredOn(mapping -> mapping.contains("/libtidemark-"))
                    .isNotEmpty()
                    .allMatch(mapping -> mapping.endsWith(" (deleted)"));
        }
    }

    @Test
    void twoWatchesShareTheTrackerAndCtrlCReports() {
        try (Child child = Child.start(Jdk.current())) {
            child.step("every", 20, "hold", 10, 40_000);
            try (Child first = Tools.leaks(child, "--for", "1h", "--save", folder.resolve("saved"))) {
                assertThat(Look.by("leaks", child.pid(), "--for", "2s").verdicts())
                        .contains("leak");
                assertThat(Kernel.threadNames(child.pid())).contains("tidemark-clock");
                // A shell that runs this in the background has SIGINT ignored; SIGTERM takes the same path.
                first.signal("TERM");
                assertThat(first.await("LEAK")).contains("libplanted.so");
                assertThat(first.await("note: Interrupted")).contains("until then");
                first.await("note: Saved");
            }
            Tools.awaitTrackersEnd(child);
            Look saved = Look.by("report", folder.resolve("saved"));
            assertThat(saved.text("/status")).isEqualTo("stopped");
            assertThat(saved.inSites("NativeSteps.hold", "live")).isGreaterThan(10 * MIB);
        }
    }

    @Test
    void aTargetThatIsKilledDuringTheWatchStillGetsItsVerdict() {
        try (Child child = Child.start(Jdk.current());
                Child leaks = Tools.leaks(child, "--for", "9s")) {
            child.step("every", 20, "hold", 10, 40_000);
            leaks.await("3 s");
            child.kill();
            assertThat(leaks.await("DIED")).contains("was killed");
            assertThat(leaks.await("LEAK")).contains("libplanted.so");
        }
    }

    @OnJdks(
            value = 21,
            full = {11, 17})
    void withDynamicLoadingOffOnlyATrackerFromTheStartWorks(int version) {
        String off = "-XX:-EnableDynamicAgentLoading";
        try (Child child = Child.start(Tools.jdk(version), off)) {
            Tools.assertRefused(Run.tidemark("leaks", child.pid()), 1, "EnableDynamicAgentLoading", "jvm-options");
            assertThat(child.otherOutput()).isEmpty();
        }
        try (Child child = Child.start(Tools.jdk(version), off, Tools.tracking(folder.resolve("state")))) {
            assertThat(Look.by("leaks", child.pid(), "--for", "1s", "--gc").text("/fromStart"))
                    .isEqualTo("true");
            assertThat(Kernel.threadNames(child.pid())).contains("tidemark-clock");
        }
    }

    @Test
    void whatCannotBeTrackedIsRefused() {
        try (Child sleeper = Child.launch(List.of("sleep", "60"), Map.of());
                Child deaf = Child.start(Jdk.current(), "-XX:+DisableAttachMechanism")) {
            Tools.assertRefused(Run.tidemark("leaks", sleeper.pid()), 1, "not a HotSpot JVM");
            Tools.assertRefused(Run.tidemark("leaks", deaf.pid()), 1, "DisableAttachMechanism", "jvm-options");
            Tools.assertRefused(Run.tidemark("leaks", deaf.pid(), "--for", "0"), 2, "--for");
            Tools.assertRefused(Run.tidemark("jvm-options", "--state", folder), 1, "is a folder");
        }
    }

    /** The JVM starts, says why in one line, and is tracked all the same. */
    private static void assertTrackedInMemory(Child child, String reason) {
        assertThat(child.otherOutput().lines())
                .singleElement()
                .asString()
                .startsWith("tidemark: ")
                .contains(reason, "tracking in memory");
        long bytes = child.step("hold", 100, 1_000);
        assertThat(Look.at(child).owner("libplanted.so").number("/live")).isEqualTo(bytes);
    }

    @ParameterizedTest
    @CsvSource({"size=1m, No space left", "ro, Read-only file system"})
    void aFullOrReadOnlyDisk(String options, String reason) {
        Tools.requireProgram("mount");
        Tools.require(
                Tools.works("unshare", "-rm", "mount", "-t", "tmpfs", "none", folder.toString()),
                "the right to make namespaces");
        List<String> command = new ArrayList<>(List.of(
                "unshare",
                "-rm",
                "sh",
                "-c",
                "mount -t tmpfs -o " + options + " none " + folder + " && exec \"$@\"",
                "sh"));
        command.addAll(Child.command(Jdk.current(), Tools.tracking(folder.resolve("state"))));
        try (Child child = Child.start(command, Map.of())) {
            assertTrackedInMemory(child, reason);
        }
    }

    @Test
    void aFileThatIsNotOursOrIsInUseIsLeftAlone() throws IOException {
        Path precious = Files.writeString(folder.resolve("app.jar"), "precious");
        try (Child child = Child.start(Jdk.current(), Tools.tracking(precious))) {
            assertTrackedInMemory(child, "another kind of file");
        }
        assertThat(precious).hasContent("precious");

        Path odd = folder.resolve("%p, with a comma");
        assertThat(Run.tidemark("jvm-options", "--state", odd).succeeded().out())
                .isEqualTo(Tools.tracking(odd) + "\n");
        String option = Tools.tracking(folder.resolve("state"));
        try (Child first = Child.start(Jdk.current(), option);
                Child second = Child.start(Jdk.current(), option);
                Child third = Child.start(Jdk.current(), Tools.tracking(odd))) {
            assertTrackedInMemory(second, "a running process has it");
            assertThat(Look.by("report", folder.resolve("state")).number("/pid"))
                    .isEqualTo(first.pid());
            assertThat(folder.toFile().list())
                    .containsExactlyInAnyOrder("app.jar", "state", third.pid() + ", with a comma");
        }
    }

    @Test
    void truncatingTheStateEndsTheFileAndNothingElse() throws IOException {
        Path state = folder.resolve("state");
        try (Child child = Child.start(Jdk.current(), Tools.tracking(state))) {
            // A store into a mapped file can wait for the disk, and is a SIGBUS after this.
            assertThat(Files.readString(Path.of("/proc/" + child.pid() + "/maps")))
                    .doesNotContain(state.toString());
            assertThat(state.toFile().setWritable(true)).isTrue();
            Files.write(state, new byte[0]);
            Tools.await("it has noticed", () -> !child.otherOutput().isEmpty());
            assertTrackedInMemory(child, "truncated");
        }
    }

    @ParameterizedTest
    @CsvSource({"8, 1024", "17, 1024", "21, 1024", "25, 4096", "25, 8192"})
    void nearTheEndOfAStackBlocksAreCountedWithoutASample(int version, int left) {
        String option = "-agentpath:" + Checkout.TRACKER + "=malloc-trace=" + folder.resolve("trace");
        try (Child child = Child.start(Tools.jdk(version), option)) {
            long blocks = child.step("briefly", "stack-end", left);
            Look look = Look.at(child);
            assertThat(look.owner("libplanted.so").number("/liveBlocks")).isEqualTo(blocks);
            assertThat(look.notes()).contains("too little stack left");
        }
    }

    @Test
    void badOptionsDoNotKeepTheJvmFromStarting() {
        try (Child child = Child.start(Jdk.current(), "-agentpath:" + Checkout.TRACKER + "=nonsense")) {
            assertThat(child.otherOutput().lines())
                    .singleElement()
                    .asString()
                    .contains("the tracker is off", "jvm-options");
        }
    }

    @Test
    void aDamagedFileGivesWhatIsReadableOrOneLine() throws IOException {
        Path state = folder.resolve("state");
        long bytes;
        try (Child child = Child.start(Jdk.current(), Tools.tracking(state))) {
            bytes = child.step("hold", 100, MIB);
            Tools.await(
                    "it is saved",
                    () -> Look.by("report", state).owner("libplanted.so").number("/live") == bytes);
            child.kill();
        }
        byte[] whole = Files.readAllBytes(state);
        Look cut = Look.by("report", Files.write(folder.resolve("cut"), Arrays.copyOf(whole, 100_000)));
        assertThat(cut.owner("libplanted.so").number("/live")).isEqualTo(bytes);
        assertThat(cut.notes()).contains("cut short");
        Tools.assertRefused(
                Run.tidemark("report", Files.write(folder.resolve("stub"), Arrays.copyOf(whole, 100))),
                1,
                "ends before");
        whole[8] = 9;
        Tools.assertRefused(Run.tidemark("report", Files.write(folder.resolve("newer"), whole)), 1, "version 9");
        Tools.assertRefused(Run.tidemark("report", Checkout.LAUNCHER), 1, "no format", "dmesg");
        Tools.assertRefused(Run.tidemark("report", folder.resolve("missing")), 1, "no such file");
        Tools.assertRefused(Run.tidemark("report", folder), 1, "folder");
    }
}
