package dev.tidemark.tests;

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
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A command that is ended, stopped or run several times at once leaves the JVM as it found it. */
class AttachHarmTest {
    @TempDir
    Path folder;

    private static List<String> agentsIn(Child child, String stem) throws IOException {
        return Files.readAllLines(Path.of("/proc/" + child.pid() + "/maps")).stream()
                .filter(line -> line.matches(".*/" + stem + "[^/]*"))
                .map(line -> line.substring(line.indexOf('/')))
                .distinct()
                .toList();
    }

    @Test
    @OnlyInFullMatrix
    void watchesThatStartTogetherShareOneTracker() throws IOException {
        try (Child child = Child.start(Jdk.current())) {
            child.step("every", 20, "hold", 10, 40_000);
            List<CompletableFuture<Look>> watches = Stream.generate(() -> CompletableFuture.supplyAsync(
                            () -> Look.by("leaks", child.pid(), "--for", "2s"), task -> new Thread(task).start()))
                    .limit(3)
                    .toList();
            watches.forEach(watch ->
                    assertThat(watch.join().inSites("NativeSteps.hold", "live")).isPositive());
            assertThat(agentsIn(child, "libtidemark")).hasSize(1);
            assertThat(Look.by("leaks", child.pid(), "--for", "500ms").inSites("NativeSteps.hold", "live"))
                    .isPositive();
        }
    }

    @Test
    void aSecondCopyOfTheTrackerLeavesTheWorkToTheFirst() throws IOException {
        Path copy = Files.copy(Checkout.TRACKER, folder.resolve("libtidemark-copy.so"));
        try (Child child = Child.start(Jdk.current(), "-agentpath:" + Checkout.TRACKER, "-agentpath:" + copy)) {
            assertThat(Kernel.threadNames(child.pid())).containsOnlyOnce("tidemark-clock");
            long bytes = child.step("hold", 100, 1_000);
            assertThat(Look.at(child).owner("libplanted.so").number("/live")).isEqualTo(bytes);
        }
    }

    /** The trigger is there for a few milliseconds, so a shell that spins sends the signal. */
    @Test
    void aSigtermDuringTheFirstAttachLeavesNoTrigger() {
        try (Child child = Child.start(Jdk.current())) {
            String trigger = "/tmp/.attach_pid" + child.pid();
            String script = "\"$0\" vm $1 flags >/dev/null & until [ -e $2 ] || [ -e /tmp/.java_pid$1 ]; do :; done;"
                    + " kill $!; wait";
            Run.of(List.of("sh", "-c", script, Checkout.LAUNCHER.toString(), "" + child.pid(), trigger), Map.of());
            assertThat(Path.of(trigger)).doesNotExist();
            assertThat(child.otherOutput()).isEmpty();
        }
    }

    @Test
    void aTriggerThatAKilledCommandLeftIsRemoved() throws IOException {
        try (Child child = Child.start(Jdk.current())) {
            Path trigger = Files.createFile(Path.of("/tmp/.attach_pid" + child.pid()));
            Run.tidemark("vm", child.pid(), "flags").succeeded();
            assertThat(trigger).doesNotExist();
        }
    }

    /** The JVM stops for the dump, which it logs, after the request has come and before the answer is sent. */
    @Test
    void jcmdWorksWhileWeAreStoppedInTheMiddleOfAThreadDump() {
        Path log = folder.resolve("log");
        try (Child child = Child.start(Jdk.current(), "-Xlog:vmthread=debug:file=" + log)) {
            child.step("executors", 1_500, "kept");
            String script = """
                "$0" top $1 --for 100ms --no-read-memory --json >/dev/null & ours=$!
                until grep -q PrintThreads $2; do :; done
                kill -s STOP $ours
                timeout 20 "$3" $1 VM.version; answered=$?
                while sleep 0.2 && kill -s CONT $ours; do :; done &
                wait $ours && exit $answered
                """;
            String jcmd = Jdk.current().tool("jcmd").toString();
            Run.of(List.of("sh", "-c", script, "" + Checkout.LAUNCHER, "" + child.pid(), "" + log, jcmd), Map.of())
                    .succeeded();
        }
    }

    @Test
    void openLoadsNothingWhereMemoryCanBeReadAlready() throws IOException {
        Tools.requireMemoryAccess();
        try (Child child = Child.start(Jdk.current())) {
            assertThat(Look.at(child, "--open").text("/access/readMemory")).isEqualTo("true");
            assertThat(agentsIn(child, "tidemark")).isEmpty();
            Tools.assertRefused(Run.tidemark("memory", child.pid(), "--open", "--no-attach"), 2, "--open");
        }
    }
}
