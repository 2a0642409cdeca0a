package dev.tidemark.tests;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;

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
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The commands as a user types them. */
class CommandLineTest {
    @TempDir
    Path folder;

    @Test
    void theDemoFindsItsFault() {
        Tools.requireMemoryAccess();
        Run run = Run.tidemark("demo").succeeded();
        assertThat(run.out())
                .contains("SUSPECT", "1,000 zlib deflate streams, held by Subject.KEPT")
                .containsPattern("4,000 +65,552 .* zlib deflate streams")
                .doesNotContain("\033", "█");
        assertThat(Look.of(Run.tidemark("demo", "retained", "--json")).verdicts())
                .containsExactly("retained");
    }

    @Test
    void helpVersionAndUsage() {
        assertThat(Run.tidemark().succeeded().out())
                .containsSubsequence("Start here:", "memory PID", "It was killed:", "report FILE");
        assertThat(Run.tidemark("memory", "--help").succeeded().out()).contains("Examples:", "--no-read-memory");
        assertThat(Run.tidemark("--version").succeeded().out()).matches("tidemark \\d+\\.\\d+\\.\\d+\n");
        assertThat(Run.tidemark("help", "memory").succeeded().out()).contains("--no-read-memory");
        Tools.assertRefused(Run.tidemark("memory"), 2, "PID");
        Tools.assertRefused(Run.tidemark("memroy", 1), 2, "did you mean memory");
        Tools.assertRefused(Run.tidemark("memory", 1, "--budget", "soon"), 2, "not a duration");
        Tools.assertRefused(Run.tidemark("memory", 1, "--trim", "--no-attach"), 2, "--no-attach");
    }

    @Test
    void theApplicationsOptionsDoNotReachOurJvm() throws IOException {
        Path link = Files.createSymbolicLink(folder.resolve("a link"), Checkout.LAUNCHER);
        Run run = Run.of(
                List.of(link.toString(), "--version"),
                Map.of(
                        "JAVA_TOOL_OPTIONS",
                        "-javaagent:/missing.jar",
                        "JDK_JAVA_OPTIONS",
                        "-Xms64g",
                        "_JAVA_OPTIONS",
                        "-XX:+UseG1GC"));
        assertThat(run.succeeded().err()).isEmpty();
    }

    @Test
    void commandsThatStartTogetherBuildOnce() throws IOException {
        Files.copy(Checkout.LAUNCHER, folder.resolve("tidemark"));
        Files.writeString(
                folder.resolve("mvn"),
                "#!/bin/sh\necho build >>builds; sleep 1; mkdir -p cli/target; echo $PWD/bin/java >cli/target/built\n");
        Files.writeString(Files.createDirectory(folder.resolve("bin")).resolve("java"), "#!/bin/sh\necho ran\n");
        String script = "cd \"$0\"; chmod +x mvn bin/java; PATH=$0:$PATH; for i in 1 2 3; do sh tidemark & done; wait";
        Run run = Run.of(List.of("sh", "-c", script, folder.toString()), Map.of("JAVA_HOME", folder.toString()));
        assertThat(run.succeeded().out().lines()).containsExactly("ran", "ran", "ran");
        assertThat(folder.resolve("builds")).hasContent("build");
    }

    @Test
    void namesOutsideAsciiWorkInTheCLocale() {
        try (Child child = Child.start(Jdk.current())) {
            String script =
                    "cd \"$1\" && name=$(printf '\\303\\251.json') && \"$0\" memory $2 --save $name && \"$0\" memory $2 --since $name && rm $name";
            Run run = Run.of(
                    List.of("sh", "-c", script, Checkout.LAUNCHER.toString(), folder.toString(), child.pid() + ""),
                    Map.of("LC_ALL", "C"));
            assertThat(run.succeeded().out()).contains("Change in");
        }
    }

    @Test
    void psListsAJvmAndItsNameFindsIt() throws IOException {
        Path jar = folder.resolve("billing-" + ProcessHandle.current().pid() + ".jar");
        Run.of(
                        List.of(
                                Jdk.current().tool("jar").toString(),
                                "cfe",
                                jar.toString(),
                                "dev.tidemark.subjects.Subject",
                                "-C",
                                Checkout.SUBJECTS + "/classes",
                                "."),
                        Map.of())
                .succeeded();
        List<String> command = new ArrayList<>(Child.command(Jdk.current()).subList(0, 2));
        command.addAll(List.of("-Dpassword=secret", "-jar", jar.toString()));
        String name = jar.getFileName().toString();
        try (Child child = Child.start(command, Map.of())) {
            Look listed = Look.of(Run.tidemark("ps", "--json"))
                    .find("/jvms", "pid", child.pid())
                    .orElseThrow();
            assertThat(listed.text("/name")).isEqualTo(name);
            assertThat(listed.number("/rss")).isCloseTo(Kernel.rss(child.pid()), withinPercentage(10));
            assertThat(Look.of(Run.tidemark("memory", name.replace(".jar", ""), "--json"))
                            .number("/pid"))
                    .isEqualTo(child.pid());

            child.step("churn", 1);
            assertThat(Look.of(Run.tidemark("ps", "--json"))
                            .find("/jvms", "pid", child.pid())
                            .orElseThrow()
                            .json()
                            .get("cpu")
                            .asDouble())
                    .isBetween(0.05, 2.0);
            assertThat(Run.tidemark("ps").out()).contains(name).doesNotContain("secret");
            try (Child second = Child.start(command, Map.of())) {
                Tools.assertRefused(Run.tidemark("memory", name), 1, "matches 2 JVMs", second.pid() + "");
            }
        }
    }

    @Test
    void aSnapshotReplacesNothingUnlessForced() throws IOException {
        Path file = Files.writeString(folder.resolve("notes.txt"), "mine");
        try (Child child = Child.start(Jdk.current())) {
            Tools.assertRefused(Run.tidemark("memory", child.pid(), "--save", file), 1, "exists", "--force");
            Tools.assertRefused(Run.tidemark("memory", child.pid(), "--since", file), 1, "not a Tidemark snapshot");
            Tools.assertRefused(Run.tidemark("memory", child.pid(), "--save", folder.resolve("no/such")), 1, "folder");
            Path link = Files.createSymbolicLink(folder.resolve("link"), file);
            Tools.assertRefused(Run.tidemark("memory", child.pid(), "--save", link, "--force"), 1, "is a link");
            Files.delete(link);
            assertThat(file).hasContent("mine");
            Look.at(child, "--save", file, "--force");
            assertThat(Look.at(child, "--since", file).text("/growth/sameProcess"))
                    .isEqualTo("true");
            assertThat(folder.toFile().list()).containsExactly("notes.txt");
        }
    }

    @Test
    void aTerminalGetsColourAndBarsButNoEscapesFromTheTarget() {
        Tools.requireProgram("script");
        try (Child child = Child.start(Jdk.current())) {
            child.step("thread", "evil\\e[2Jname");
            List<String> onTerminal =
                    List.of("script", "-qec", "'" + Checkout.LAUNCHER + "' memory --all " + child.pid(), "/dev/null");
            assertThat(Run.of(onTerminal, Map.of("TERM", "xterm", "LC_ALL", "C.UTF-8", "NO_COLOR", ""))
                            .succeeded()
                            .out())
                    .contains("\033[1m", "█", "evil?[")
                    .doesNotContain("evil\033");
            assertThat(Run.of(onTerminal, Map.of("TERM", "xterm", "LC_ALL", "C.UTF-8", "NO_COLOR", "1"))
                            .succeeded()
                            .out())
                    .contains("RSS")
                    .doesNotContain("\033", "█");
        }
    }
}
