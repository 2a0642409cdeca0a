package dev.tidemark.tests;

import static dev.tidemark.harness.Kernel.MIB;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;
import static org.assertj.core.api.Assertions.withinPercentage;

import dev.tidemark.harness.Checkout;
import dev.tidemark.harness.Child;
import dev.tidemark.harness.Jdk;
import dev.tidemark.harness.Look;
import dev.tidemark.harness.Run;
import dev.tidemark.harness.Tmux;
import java.io.IOException;
import java.net.URLEncoder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** {@code top}, in a pipe and in tmux. */
class TopTest {
    @TempDir
    Path folder;

    private static Tmux terminal() {
        Tools.requireProgram("tmux");
        return new Tmux(80, 24);
    }

    private static void await(Tmux terminal, String pattern) {
        Pattern wanted = Pattern.compile(pattern, Pattern.MULTILINE | Pattern.DOTALL);
        try {
            Tools.await(pattern, () -> wanted.matcher(terminal.screen()).find());
        } catch (AssertionError absent) {
            throw new AssertionError(terminal.screen(), absent);
        }
    }

    private static void start(Tmux terminal, String arguments) {
        terminal.enter("clear; modes=$(stty -g); $T top " + arguments
                + "; echo \"exit $?\"; [ $modes = $(stty -g) ] && echo same' 'modes");
    }

    private static void assertRestored(Tmux terminal, int status) {
        await(terminal, "exit " + status + "\nsame modes");
        assertThat(terminal.state("#{alternate_on} #{cursor_flag}")).isEqualTo("0 1");
    }

    private Map<String, String> container() throws IOException {
        Files.writeString(folder.resolve("memory.max"), 1024 * MIB + "\n");
        Files.writeString(folder.resolve("memory.current"), 512 * MIB + "\n");
        Files.writeString(folder.resolve("memory.stat"), "anon 0\n");
        Files.writeString(folder.resolve("cpu.max"), "50000 100000\n");
        Files.writeString(folder.resolve("cpu.stat"), "nr_periods 9\n");
        return Map.of("TIDEMARK_CGROUP", folder.toString());
    }

    @Test
    void givesOneIntervalAsJson() throws IOException {
        try (Child child = Child.start(Jdk.current())) {
            child.step("allocate", "allocator", 500);
            child.step("burn", "a-burner-with-a-long-name", 1_000_000);
            child.step("pollers", 5, 1000);
            Look top = Look.of(Run.tidemark(container(), "top", child.pid(), "--json", "--group", "--for", "500ms"));

            assertThat(top.list("/threads").get(0).text("/name")).isEqualTo("a-burner-with-a-long-name");
            assertThat(top.list("/threads").stream()
                            .mapToDouble(thread -> thread.json().get("user").asDouble())
                            .sum())
                    .isPositive()
                    .isCloseTo(top.json().at("/process/user").asDouble(), within(0.01));
            assertThat(top.find("/threads", "name", "allocator").orElseThrow().number("/allocated"))
                    .isCloseTo(500 * MIB, withinPercentage(1));
            assertThat(top.find("/groups", "name", "planted-polling-worker-*")
                            .orElseThrow()
                            .number("/count"))
                    .isEqualTo(5);
            assertThat(top.json().at("/process/available").asDouble()).isEqualTo(0.5);
            assertThat(top.number("/containerUsed")).isEqualTo(512 * MIB);
            assertThat(top.find("/ledger", "kind", "java-heap")).isPresent();
        }
    }

    @Test
    void sortsAsAsked() {
        try (Child child = Child.start(Jdk.current())) {
            child.step("burn", "zz-burner", 1_000_000);
            child.step("named", "AA-idler");
            String byName = Run.tidemark("top", child.pid(), "--all", "--sort", "name", "--for", "200ms")
                    .succeeded()
                    .out();
            assertThat(byName).containsSubsequence("AA-idler", "main", "zz-burner");
        }
    }

    @Test
    void givesTheCpuOfAnyProcess() {
        try (Child shell = Child.start(List.of("sh", "-c", "echo ready; while :; do :; done"), Map.of())) {
            Look top = Look.by("top", shell.pid(), "--for", "300ms");
            assertThat(top.list("/threads").get(0).text("/kind")).isEqualTo("native");
            assertThat(top.list("/threads").get(0).json().get("user").asDouble())
                    .isPositive();
            assertThat(top.json().get("notes").toString()).contains("not a HotSpot JVM");
        }
    }

    @Test
    void drawsSortsGroupsAndResizes() throws IOException {
        container();
        try (Child child = Child.start(Jdk.current(), "-Xmx64m", Tools.tracking(folder.resolve("a.state")));
                Tmux terminal = terminal()) {
            child.step("malloc", 20, MIB);
            child.step("burn", URLEncoder.encode("burner\033[2J", UTF_8), 1_000_000);
            child.step("every", 50, "garbage", 1);
            child.step("pollers", 40, 60_000);
            terminal.enter("export TIDEMARK_CGROUP='" + folder + "'");
            start(terminal, child.pid() + " --for 200ms");

            await(
                    terminal,
                    "^RSS .* of 1,024 .*container 50%.*\\|.*^CPU .* a quota of 0.50 cores.*^Heap .*^GC .*^LEDGER, \\d+ s old.*libplanted.so +20$");
            await(terminal, "NAME\n[^\n]* burner\\?\\[2J$");
            terminal.press("a");
            await(terminal, "NAME\n[^\n]* repeater$");
            terminal.press("r");
            await(terminal, "^Java heap +[\\d.~]+ +[▁-█]{2}");
            terminal.resize(130, 60);
            terminal.press("g");
            await(terminal, "KIND.*^ +40 [^\n]* java +planted-polling-worker-\\*$");
            assertThat(terminal.screen().lines().toList().get(59)).startsWith("q quit");
            terminal.press("g", "n", "End");
            await(terminal, " VM Thread\nq quit");
            terminal.resize(20, 3);
            await(terminal, "\\Adev.tidemark.subjec\nRSS");
            terminal.resize(80, 24);
            terminal.press("q");
            assertRestored(terminal, 0);
        }
    }

    @Test
    void restoresTheTerminalHoweverItEnds() {
        try (Child child = Child.start(Jdk.current());
                Tmux terminal = terminal()) {
            start(terminal, String.valueOf(child.pid()));
            await(terminal, "LEDGER");
            assertThat(terminal.state("#{alternate_on} #{cursor_flag}")).isEqualTo("1 0");
            terminal.press("C-c");
            assertRestored(terminal, 0);

            start(terminal, String.valueOf(child.pid()));
            await(terminal, "LEDGER");
            terminal.program().destroy();
            assertRestored(terminal, 143);

            start(terminal, String.valueOf(child.pid()));
            await(terminal, "LEDGER");
            child.kill();
            assertRestored(terminal, 1);
            assertThat(terminal.screen()).contains("tidemark: pid " + child.pid());
        }
    }

    /** In a pid namespace of its own, the list holds only the JVMs that this test has started. */
    @Test
    void listsJvmsToPickFrom() {
        Tools.requireNamespaces("--pid", "--fork", "--mount-proc");
        String subject = "sleep 100 | " + Jdk.current().tool("java") + " -XX:+PerfDisableSharedMem -Xmx%dm -cp "
                + Checkout.SUBJECTS.resolve("classes") + " dev.tidemark.subjects.Subject >/dev/null &";
        try (Tmux terminal = terminal()) {
            terminal.enter("unshare --pid --fork --kill-child --mount-proc sh -c '" + subject.formatted(64)
                    + " sleep 0.5; " + subject.formatted(96) + " sleep 1; \"$0\" top' \"$T\"");
            await(terminal, "^> [^\n]*Subject\n  [^\n]*Subject\n");
            terminal.press("Down", "Enter");
            await(terminal, "^Heap .* max 96");
        }
    }
}
