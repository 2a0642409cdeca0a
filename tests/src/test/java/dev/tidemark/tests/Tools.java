package dev.tidemark.tests;

import static org.assertj.core.api.Assertions.assertThat;

import dev.tidemark.harness.Checkout;
import dev.tidemark.harness.Child;
import dev.tidemark.harness.Jdk;
import dev.tidemark.harness.Kernel;
import dev.tidemark.harness.Run;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import java.util.stream.Stream;
import org.junit.jupiter.api.Assumptions;

/** What a test needs from the machine. A missing tool skips the test by name, and fails it when CI=true. */
final class Tools {
    private Tools() {}

    static void require(boolean present, String tool) {
        if ("true".equals(System.getenv("CI"))) {
            assertThat(present).as(tool + " must be there in CI").isTrue();
        }
        if (!present) {
            System.out.println("Skipped: needs " + tool);
        }
        Assumptions.assumeTrue(present, "needs " + tool);
    }

    static Jdk jdk(int version) {
        Optional<Jdk> jdk = Jdk.find(version);
        require(jdk.isPresent(), "JDK " + version);
        return jdk.orElseThrow();
    }

    static boolean fullMatrix() {
        return "full".equals(System.getProperty("matrix"));
    }

    /** For a slow test of what differs little between JDKs: the oldest and the newest, or with {@code -Dmatrix=full} all. */
    static List<Integer> someJdks() {
        return jdks(List.of(8, 25), List.of(11, 17, 21));
    }

    /**
     * The usual versions, and with {@code -Dmatrix=full} the others too. A machine that has none of the usual ones would
     * skip the whole test, so there it also runs on the JDK of the build, if that is one of the others.
     */
    static List<Integer> jdks(List<Integer> usual, List<Integer> others) {
        boolean noneIsHere =
                usual.stream().allMatch(version -> Jdk.find(version).isEmpty());
        Stream<Integer> added = others.stream()
                .filter(version ->
                        fullMatrix() || (noneIsHere && version == Jdk.current().version()));
        return Stream.concat(usual.stream(), added).sorted().toList();
    }

    /** One release of a JDK, such as 17.0.9, as {@code .ci/run} installs it. */
    static Jdk release(String release) {
        Path home = Path.of(System.getProperty("user.home"), ".cache/tidemark/jdk" + release, "lib/jvm");
        require(Files.isDirectory(home), "JDK " + release);
        return new Jdk(Integer.parseInt(release.split("\\.")[0]), home);
    }

    static String library(String fileName) {
        Optional<Path> found = Stream.of(
                        "/usr/lib/x86_64-linux-gnu", "/usr/lib/aarch64-linux-gnu", "/usr/lib64", "/usr/lib")
                .map(folder -> Path.of(folder, fileName))
                .filter(Files::exists)
                .findFirst();
        require(found.isPresent(), "the library " + fileName);
        return found.orElseThrow().toString();
    }

    /** A library by its file name, or as {@code PACKAGE/FILE} from a package that {@code .ci/run} installs. */
    static String allocator(String name) {
        if (!name.contains("/")) {
            return library(name);
        }
        Path file = Path.of(System.getProperty("user.home"), ".cache/tidemark", name.replace("/", "/lib/"));
        require(Files.exists(file), name);
        return file.toString();
    }

    /** The option that tracks from the start. {@link TrackerTroubleTest} checks that {@code jvm-options} gives the same. */
    static String tracking(Path state) {
        return "-agentpath:" + Checkout.TRACKER + "=state=" + state;
    }

    /** A watch that has begun. */
    static Child leaks(Child target, Object... options) {
        List<String> command = Stream.concat(Stream.of(Checkout.LAUNCHER, "leaks", target.pid()), Stream.of(options))
                .map(String::valueOf)
                .toList();
        Child leaks =
                Child.launch(command, Map.of("JAVA_HOME", Jdk.current().home().toString()));
        leaks.await("Watching");
        return leaks;
    }

    static void awaitTrackersEnd(Child child) {
        await(
                "the tracker has stopped",
                () -> Kernel.threadNames(child.pid()).stream().noneMatch(name -> name.startsWith("tidemark")));
    }

    /** Waits for something that another process does in its own time. */
    static void await(String what, BooleanSupplier condition) {
        for (long end = System.nanoTime() + 60_000_000_000L;
                !condition.getAsBoolean();
                LockSupport.parkNanos(50_000_000)) {
            assertThat(System.nanoTime() - end).as("waiting until " + what).isNegative();
        }
    }

    static boolean works(String... command) {
        List<String> throughShell = new ArrayList<>(List.of("sh", "-c", "\"$@\"", "sh"));
        throughShell.addAll(List.of(command));
        return Run.of(throughShell, Map.of()).status() == 0;
    }

    static void requireProgram(String name) {
        require(works("command", "-v", name), name);
    }

    /** @param kinds the options of {@code unshare} */
    static void requireNamespaces(String... kinds) {
        String[] command = Stream.of(Stream.of("unshare"), Stream.of(kinds), Stream.of("true"))
                .flatMap(words -> words)
                .toArray(String[]::new);
        requireProgram("unshare");
        if (List.of(kinds).contains("--mount")) {
            requireProgram("mount");
        }
        require(works(command), "the right to make namespaces");
    }

    /** Under Yama, only root may read the memory of a process that is not its own child. */
    static void requireMemoryAccess() {
        require(
                works(
                        "sh",
                        "-c",
                        "[ $(id -u) = 0 ] || [ \"$(cat /proc/sys/kernel/yama/ptrace_scope || echo 0)\" = 0 ]"),
                "root, or ptrace_scope=0");
    }

    /** Exit 1 or 2, nothing on standard output, and one line with a cause and a next step. */
    static void assertRefused(Run run, int status, String... words) {
        assertThat(run.status()).as(run.err()).isEqualTo(status);
        assertThat(run.out()).isEmpty();
        assertThat(run.err().lines())
                .singleElement()
                .asString()
                .startsWith("tidemark: ")
                .contains("; ")
                .contains(words);
    }
}
