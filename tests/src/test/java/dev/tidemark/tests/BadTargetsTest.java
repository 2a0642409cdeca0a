package dev.tidemark.tests;

import static dev.tidemark.harness.Kernel.MIB;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;

import dev.tidemark.harness.Checkout;
import dev.tidemark.harness.Child;
import dev.tidemark.harness.Jdk;
import dev.tidemark.harness.Kernel;
import dev.tidemark.harness.Look;
import dev.tidemark.harness.Run;
import java.io.IOException;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Targets that cannot be looked at in full. None may hang us, and each must survive. */
class BadTargetsTest {
    @TempDir
    Path folder;

    @Test
    void noSuchProcess() {
        Tools.assertRefused(Run.tidemark("memory", 4_194_305), 1, "no process has pid 4194305", "tidemark ps");
        Tools.assertRefused(Run.tidemark("memory", "99999999999999999999"), 1, "no process has pid");
        Tools.assertRefused(Run.tidemark("memory", "NoSuchMainClass\033[2J"), 1, "no JVM has 'NoSuchMainClass?[2J'");
    }

    @Test
    void anotherUsersProcess() {
        // Root without capabilities is just another user, and can still read the checkout.
        List<String> powerless = List.of("setpriv", "--bounding-set=-all", "--inh-caps=-all");
        Tools.requireProgram("setpriv");
        Tools.require(Tools.works("setpriv", "--reuid=65534", "true"), "root");
        try (Child child =
                Child.start(List.of("setpriv", "--reuid=65534", "sh", "-c", "echo ready; read -r line"), Map.of())) {
            List<String> command = new ArrayList<>(powerless);
            command.addAll(List.of(Checkout.LAUNCHER.toString(), "memory", child.pid() + ""));
            Tools.assertRefused(Run.of(command, Map.of()), 1, "uid 65534", "sudo");
        }
    }

    @Rows(
            value = {
                "17,-Xrs",
                "25,-XX:+DisableAttachMechanism",
                "17,-XX:-UsePerfData",
                "25,-XX:+UseCompactObjectHeaders"
            },
            full = {"8,-Xrs", "8,-XX:+DisableAttachMechanism", "11,-XX:-UseCompressedOops", "21,-Xshare:off"})
    void unusualFlagsGiveAnAnswerAndNoThreadDump(int version, String flag) {
        try (Child child = Child.start(Tools.jdk(version), "-Xmx300m", "-Xmn8m", flag)) {
            child.step("heap", 104);
            for (String level : List.of("--all", "--no-read-memory")) {
                Look look = LedgerTest.balanced(child, level);
                assertThat(look.resident("java-heap")).as(level).isCloseTo(110 * MIB, withinPercentage(15));
                assertThat(look.notes().contains("DisableAttachMechanism")).isEqualTo(flag.contains("Attach"));
            }
            assertThat(child.otherOutput()).doesNotContain("Full thread dump");
        }
    }

    @Test
    void aJvmThatDoesNotHandleTheSignalIsNeverSentIt() throws IOException {
        try (Child child = Child.start(Jdk.current(), "-Xrs")) {
            // With -Xrs the listener starts by itself. Without its socket only SIGQUIT could help, and that would kill.
            Path socket = Path.of("/tmp/.java_pid" + child.pid());
            Look.at(child, "--no-read-memory");
            Files.delete(socket);
            assertThat(Look.at(child, "--no-read-memory").notes()).contains("-Xrs");
            assertThat(child.step("ping")).isEqualTo(1);
        }
    }

    /** As when a job cleans /tmp. JDK 8 would answer the signal with all its threads. */
    @ParameterizedTest
    @ValueSource(ints = {8, 11, 17})
    void aDeletedSocketIsBroughtBackWhereTheJvmCan(int version) throws IOException {
        try (Child child = Child.start(Tools.jdk(version))) {
            Look.at(child, "--no-read-memory");
            Files.delete(Path.of("/tmp/.java_pid" + child.pid()));
            Look look = Look.at(child, "--no-read-memory");
            assertThat(look.json().at("/access/attach").asBoolean()).isEqualTo(version > 8);
            assertThat(look.notes().contains("only a restart")).isEqualTo(version == 8);
            assertThat(child.otherOutput()).doesNotContain("Full thread dump");
        }
    }

    @Test
    void aStoppedJvmIsNotAttachedTo() {
        try (Child child = Child.start(Jdk.current(), "-XX:NativeMemoryTracking=summary")) {
            child.signal("STOP");
            Look look = LedgerTest.balanced(child);
            assertThat(look.notes()).contains("stopped", "NMT");
            assertThat(look.resident("java-heap")).isPositive();
            Tools.assertRefused(Run.tidemark("memory", child.pid(), "--trim"), 1, "stopped");
            child.signal("CONT");
            assertThat(child.otherOutput()).doesNotContain("Full thread dump");
        }
    }

    @Test
    void aListenerThatNeverAnswersCostsOneWait() throws IOException {
        try (Child child = Child.start(Jdk.current());
                ServerSocketChannel hung = ServerSocketChannel.open(StandardProtocolFamily.UNIX)) {
            Path socket = Path.of("/tmp/.java_pid" + child.pid());
            hung.bind(UnixDomainSocketAddress.of(socket)).configureBlocking(false);
            try {
                Look look = LedgerTest.balanced(child, "--no-read-memory");
                assertThat(look.notes()).contains("did not answer");
                assertThat(look.row("java-heap").text("/basis")).isEqualTo("estimated");
                assertThat(hung.accept()).isNotNull();
                assertThat(hung.accept()).as("a second connection").isNull();
            } finally {
                Files.delete(socket);
            }
        }
    }

    /** Otherwise JDK 25 writes to the socket during its pause, and stays paused until we have read it all. */
    @Test
    void aJvmThatWouldStreamItsAnswersIsAskedToBufferThem() throws IOException {
        try (Child child = Child.start(Jdk.current());
                ServerSocketChannel listener = ServerSocketChannel.open(StandardProtocolFamily.UNIX)) {
            Path socket = Path.of("/tmp/.java_pid" + child.pid());
            listener.bind(UnixDomainSocketAddress.of(socket));
            try {
                CompletableFuture<Look> look = CompletableFuture.supplyAsync(() -> Look.at(child, "--no-read-memory"));
                assertThat(answer(listener, "0\n2 streaming")).startsWith("1|getversion|options|");
                assertThat(answer(listener, "")).isEqualTo("2|25|jcmd streaming=0|VM.info|");
                assertThat(look.join().notes()).contains("refused");
            } finally {
                Files.delete(socket);
            }
        }
    }

    /** Takes one request, and returns it with bars for its zero bytes. */
    private static String answer(ServerSocketChannel listener, String reply) throws IOException {
        listener.configureBlocking(false);
        try (Selector selector = Selector.open()) {
            listener.register(selector, SelectionKey.OP_ACCEPT);
            assertThat(selector.select(60_000)).as("a connection").isOne();
        }
        try (SocketChannel client = listener.accept()) {
            ByteBuffer request = ByteBuffer.allocate(1_000);
            client.read(request);
            client.write(UTF_8.encode(reply));
            return UTF_8.decode(request.flip()).toString().replace('\0', '|');
        }
    }

    @Test
    void aLargeHeapIsNoSuspectWhenNothingCanBeAsked() {
        try (Child child = Child.start(Jdk.current(), "-Xms16m", "-Xmx40g", "-XX:-UsePerfData")) {
            child.step("heap", 400);
            assertThat(LedgerTest.balanced(child, "--no-attach", "--no-read-memory")
                            .verdicts())
                    .isEmpty();
        }
    }

    @Test
    void aJvmThatIsStillStarting() throws InterruptedException, IOException {
        Path pause = folder.resolve("paused");
        try (Child child = Child.launch(
                Child.command(
                        Jdk.current(),
                        "-XX:+UnlockDiagnosticVMOptions",
                        "-XX:+PauseAtStartup",
                        "-XX:PauseAtStartupFile=" + pause),
                Map.of())) {
            for (int waits = 0; waits < 6_000 && !Files.exists(pause); waits++) {
                Thread.sleep(10);
            }
            for (String level : List.of("--all", "--no-read-memory")) {
                assertThat(LedgerTest.balanced(child, level).notes()).contains("still starting");
            }
            Files.delete(pause);
            child.await("ready");
            assertThat(child.otherOutput()).doesNotContain("Full thread dump");
        }
    }

    @Test
    void aJdkThatWasReplacedUnderItsJvm() throws IOException {
        Tools.requireMemoryAccess();
        Jdk copy = new Jdk(0, folder.resolve("run time"));
        Run.of(
                        List.of(
                                Tools.jdk(21).tool("jlink").toString(),
                                "--add-modules",
                                "java.base",
                                "--output",
                                copy.home().toString()),
                        Map.of())
                .succeeded();
        try (Child child = Child.start(
                Child.command(copy, "-Xmx200m"),
                Map.of("LD_LIBRARY_PATH", Tools.jdk(21).home().resolve("..").toString()))) {
            child.step("heap", 50);
            Path library = copy.home().resolve("lib/server/libjvm.so");
            Files.delete(library);
            Files.writeString(library, "another version");
            Look look = LedgerTest.balanced(child);
            assertThat(look.notes()).contains("replaced");
            assertThat(look.row("java-heap").text("/basis")).isEqualTo("measured");
            assertThat(look.resident("unattributed")).isLessThan(8 * MIB);
            assertThat(look.verdicts()).isEmpty();
            assertThat(Look.at(child, "--no-read-memory").row("java-heap").text("/basis"))
                    .as("attach works on a bare runtime")
                    .isEqualTo("measured");
        }
    }

    @Test
    void aProcessThatIsNoJvm() {
        try (Child child =
                Child.start(List.of("sh", "-c", "echo ready; while read -r line; do echo ok 1; done"), Map.of())) {
            Look look = Look.at(child);
            assertThat(look.sumOfRows()).isEqualTo(Kernel.kilobytes(child.pid(), "smaps_rollup", "Rss:"));
            assertThat(look.has("/jvm")).isFalse();
            assertThat(look.notes()).contains("not a HotSpot JVM");
            assertThat(Look.at(child, "--no-read-memory").resident("libraries")).isPositive();
            Tools.assertRefused(Run.tidemark("memory", child.pid(), "--trim"), 1, "not a HotSpot JVM");
            assertThat(child.step("ping")).isEqualTo(1);
        }
    }

    @Rows(
            value = {"150", "300"},
            full = {"450", "600"})
    void aProcessThatEndsDuringTheLook(int millis) {
        try (Child child = Child.start(Jdk.current(), "-Xmx64m")) {
            child.step("malloc", 5_000_000, 40);
            child.step("exit-in", millis);
            Run run = Run.tidemark("memory", child.pid(), "--json");
            if (run.status() == 0) {
                assertThat(Look.of(run).resident("malloc-in-use", "malloc")).isGreaterThan(200 * MIB);
            } else {
                Tools.assertRefused(run, 1, "tidemark ps");
            }
        }
    }
}
