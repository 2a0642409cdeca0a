package dev.tidemark.tests;

import static dev.tidemark.harness.Kernel.MIB;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.tidemark.harness.Checkout;
import dev.tidemark.harness.Child;
import dev.tidemark.harness.Jdk;
import dev.tidemark.harness.Look;
import dev.tidemark.harness.Run;
import java.io.IOException;
import java.io.InputStream;
import java.net.Proxy;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The tarballs and jars, used away from the checkout. */
class ReleaseTest {
    private static final String VERSION = System.getProperty("tidemark.version");

    @TempDir
    Path folder;

    private Path unpack(String archive) throws IOException {
        Path place = Files.createDirectory(folder.resolve("my tools"));
        Run.of(
                        List.of(
                                "tar",
                                "-xzf",
                                Checkout.ROOT
                                        .resolve("dist/target")
                                        .resolve(archive)
                                        .toString(),
                                "-C",
                                place.toString()),
                        Map.of())
                .succeeded();
        return place.resolve("tidemark-" + VERSION);
    }

    /** Starts it through a link, with nothing on the PATH but what the launcher calls. */
    private void assertWorks(Path home, String javaHome, boolean everyCommand) throws IOException {
        Path bin = Files.createDirectory(folder.resolve("bin"));
        Files.createSymbolicLink(bin.resolve("readlink"), Path.of("/usr/bin/readlink"));
        Files.createSymbolicLink(bin.resolve("od"), Path.of("/usr/bin/od"));
        String link = Files.createSymbolicLink(bin.resolve("tidemark"), home.resolve("bin/tidemark"))
                .toString();
        Function<String, Look> run = words -> Look.of(Run.of(
                List.of((link + " " + words + " --json").split(" ")),
                Map.of("PATH", bin.toString(), "JAVA_HOME", javaHome)));
        assertFindsItsParts(link, run, Map.of("PATH", bin.toString(), "JAVA_HOME", javaHome));
        if (everyCommand) {
            assertEveryOtherCommandWorks(link, run, Map.of("PATH", bin.toString(), "JAVA_HOME", javaHome));
        }
    }

    private void assertEveryOtherCommandWorks(
            String link, Function<String, Look> run, Map<String, String> environment) {
        assertThat(run.apply("demo").verdicts()).contains("suspect");
        try (Child child = Child.start(Tools.jdk(8))) {
            child.step("every", 50, "malloc", 10, 100_000);
            assertThat(run.apply("memory " + child.pid()).resident("java-heap")).isPositive();
            assertThat(run.apply("leaks " + child.pid() + " --for 1s")
                            .owner("libplanted.so")
                            .number("/live"))
                    .isGreaterThan(MIB);
            assertThat(run.apply("vm " + child.pid() + " gc").list("/collectors"))
                    .isNotEmpty();
            Path recording = folder.resolve("a.jfr");
            assertThat(run.apply("record " + child.pid() + " --for 500ms -o " + recording)
                            .number("/bytes"))
                    .isPositive();
            assertThat(run.apply("report " + recording + " --html " + folder.resolve("a.html") + " --pprof "
                                    + folder.resolve("a.pb"))
                            .number("/rss"))
                    .isPositive();
            assertThat(run.apply("ps").find("/jvms", "pid", child.pid())).isPresent();
            assertThat(run.apply("doctor " + child.pid()).list("/checks")).isNotEmpty();
            assertThat(run.apply("top " + child.pid() + " --once --for 200ms").list("/threads"))
                    .isNotEmpty();
            try (Child server = Child.launch(
                    List.of(link, "serve", String.valueOf(child.pid()), "--port", "0", "--json"), environment)) {
                assertThat(server.await("{")).contains("http://127.0.0.1:");
                server.kill();
            }
        }
        String java = Jdk.current().tool("java").toString();
        assertThat(Look.of(Run.of(
                                List.of(link, "nmt-cost", "--json", "--repeats", "2", "--", java, "-version"),
                                environment))
                        .list("/levels"))
                .hasSize(3);
        try (Child child = Child.start(Jdk.current())) {
            assertThat(run.apply("trace " + child.pid() + " none,count=gc").text("/on"))
                    .isEqualTo("true");
        }
    }

    /** The tarball was packed in another folder. A JVM that is given an archive which does not fit maps none. */
    private void assertUsesItsArchiveOnlyWhileThatFits(Path home) throws IOException {
        assertThat(mappedBy(home)).contains("tidemark.jsa");
        Files.setLastModifiedTime(home.resolve("tidemark.jar"), FileTime.fromMillis(1_000_000));
        assertThat(mappedBy(home)).doesNotContain("tidemark.jsa").contains("classes.jsa");
        Run.of(List.of(home.resolve("bin/tidemark-prepare").toString()), Map.of())
                .succeeded();
        assertThat(mappedBy(home)).contains("tidemark.jsa");
    }

    /** This Java refuses to start with an archive that does not fit its class paths, and lists what it loads. */
    private void assertTheUsualLookLoadsFromItsArchive(Path home) throws IOException {
        Path java = Files.createDirectories(folder.resolve("strict/bin")).resolve("java");
        Path loaded = folder.resolve("loaded");
        Files.writeString(java, """
            #!/bin/sh
            for word; do
                shift
                case $word in
                -Xshare:auto) set -- "$@" -Xshare:on ;;
                -cp) set -- "$@" -Xlog:class+load:file=%s -cp ;;
                *) set -- "$@" "$word" ;;
                esac
            done
            exec %s "$@"
            """.formatted(loaded, Jdk.current().tool("java")));
        assertThat(java.toFile().setExecutable(true)).isTrue();
        try (Child idle = Child.start(Jdk.current())) {
            Run.of(
                            List.of(home.resolve("bin/tidemark").toString(), "memory", String.valueOf(idle.pid())),
                            Map.of("JAVA_HOME", folder.resolve("strict").toString()))
                    .succeeded();
        }
        assertThat(Files.readAllLines(loaded))
                .filteredOn(line -> line.matches(".* dev\\.tidemark\\S*\\.(Main|StopGuard|LedgerBuilder) .*"))
                .hasSize(3)
                .allMatch(line -> line.endsWith("shared objects file"));
    }

    private static String mappedBy(Path home) throws IOException {
        try (Child idle = Child.start(Jdk.current());
                Child server = Child.launch(
                        List.of(
                                home.resolve("bin/tidemark").toString(),
                                "serve",
                                String.valueOf(idle.pid()),
                                "--port",
                                "0",
                                "--json"),
                        Map.of("JAVA_HOME", Jdk.current().home().toString()))) {
            server.await("{");
            String maps = Files.readString(Path.of("/proc/" + server.pid() + "/maps"));
            server.kill();
            return maps;
        }
    }

    /** These commands need the tracker, the agent and the player. */
    private void assertFindsItsParts(String link, Function<String, Look> run, Map<String, String> environment) {
        String java = Jdk.current().tool("java").toString();
        Path mallocs = folder.resolve("a.mt");
        Path records = folder.resolve("a.trc");
        Run.of(
                        List.of(
                                link,
                                "run",
                                "--malloc-trace",
                                mallocs.toString(),
                                "--trace",
                                "maximal=class,output=" + records,
                                "--",
                                java,
                                "-version"),
                        environment)
                .succeeded();
        assertThat(run.apply("replay " + mallocs + " --only glibc --settle 0 --repeats 1")
                        .number("/allocators/0/peakResident"))
                .isGreaterThan(MIB);
        assertThat(run.apply("trace format " + records).list("/records")).isNotEmpty();
        assertThat(run.apply("jvm-options --state " + folder.resolve("state")).text("/option"))
                .contains("/native/libtidemark.so");
    }

    @Test
    void theTarballWorksAnywhere() throws IOException {
        Path home = unpack("tidemark-" + VERSION + ".tar.gz");
        assertTheUsualLookLoadsFromItsArchive(home);
        assertUsesItsArchiveOnlyWhileThatFits(home);
        assertWorks(home, Jdk.current().home().toString(), Tools.fullMatrix());
        assertThat(home.resolve("share/man/man1/tidemark-vm-watch.1"))
                .content()
                .contains(".SH OPTIONS", "\\-\\-container");
        assertThat(Run.of(
                                List.of(
                                        "bash",
                                        "-c",
                                        ". \"$0\"; COMP_WORDS=(tidemark doc); COMP_CWORD=1; COMP_LINE='tidemark doc'; _complete_tidemark; echo \"${COMPREPLY[@]}\"",
                                        home.resolve("share/bash-completion/completions/tidemark")
                                                .toString()),
                                Map.of())
                        .out())
                .isEqualTo("doctor\n");
    }

    @Test
    void theTarballWithARuntimeNeedsNoJavaAndPicksItsTracker() throws IOException {
        Tools.require(Boolean.getBoolean("tidemark.release"), "-Prelease");
        Path home = unpack("tidemark-" + VERSION + "-linux-x86_64.tar.gz");
        // Any command may need a module that this runtime lacks.
        assertWorks(home, Tools.jdk(8).home().toString(), true);
        String launcher = home.resolve("bin/tidemark").toString();
        assertThat(Run.of(List.of(launcher, "jvm-options", "--state", "a", "--musl"), Map.of())
                        .succeeded()
                        .out())
                .contains("/libtidemark-musl.so=");
        assertThat(Run.of(List.of(launcher, "jvm-options", "--state", "a"), Map.of())
                        .succeeded()
                        .out())
                .contains("/libtidemark.so=");
        try (Child serve = Child.launch(List.of(launcher, "serve", "no-such-jvm", "--port", "0"), Map.of());
                InputStream metrics = URI.create(serve.await("Serving ").split(" ")[1])
                        .toURL()
                        .openConnection(Proxy.NO_PROXY)
                        .getInputStream()) {
            assertThat(metrics).asString(UTF_8).contains("tidemark_jvms 0");
        }
    }

    @Test
    @OnlyInFullMatrix
    void aCloneBuildsItselfAndRuns() {
        Tools.requireProgram("git");
        Tools.require(Files.exists(Checkout.ROOT.resolve(".git")), "a git checkout");
        Path clone = folder.resolve("a clone");
        Run.of(List.of("git", "clone", "-q", "file://" + Checkout.ROOT, clone.toString()), Map.of())
                .succeeded();
        String launcher = clone.resolve("tidemark").toString();
        assertThat(Look.of(Run.of(List.of(launcher, "demo", "--json"), Map.of()))
                        .verdicts())
                .contains("suspect");
        try (Child child = Child.start(Jdk.current())) {
            assertThat(Look.of(Run.of(
                                    List.of(launcher, "leaks", String.valueOf(child.pid()), "--for", "500ms", "--json"),
                                    Map.of()))
                            .list("/ledger"))
                    .isNotEmpty();
        }
    }

    /** The jars go into the local repository, as {@code mvn install} would put them. */
    @Test
    void anotherProjectUsesTheLibrary() {
        Tools.requireProgram("mvn");
        for (String jar : List.of("core/target/tidemark-core-" + VERSION, "agent/target/tidemark-agent")) {
            assertThat(List.of("-sources.jar", "-javadoc.jar"))
                    .allSatisfy(suffix ->
                            assertThat(Checkout.ROOT.resolve(jar + suffix)).isNotEmptyFile());
        }
        Run.of(List.of("sh", "-ec", """
            cp -R "$0/examples/in-a-test" "$1/project"; cd "$1"
            export MAVEN_OPTS="${MAVEN_OPTS:-} -XX:TieredStopAtLevel=1"
            install="mvn -B -q org.apache.maven.plugins:maven-install-plugin:3.1.4:install-file"
            $install -Dfile="$0/pom.xml" -DpomFile="$0/pom.xml"
            $install -Dfile="$0/core/target/tidemark-core-$2.jar" -DpomFile="$0/core/pom.xml"
            mvn -B -q -f project test
            """, Checkout.ROOT.toString(), folder.toString(), VERSION), Map.of())
                .succeeded();
        assertThat(folder.resolve("project/target/surefire-reports/example.NativeMemoryTest.txt"))
                .content()
                .contains("Tests run: 1, Failures: 0, Errors: 0, Skipped: 0");
    }
}
