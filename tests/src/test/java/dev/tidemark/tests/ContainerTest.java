package dev.tidemark.tests;

import static dev.tidemark.harness.Kernel.MIB;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import dev.tidemark.harness.Checkout;
import dev.tidemark.harness.Child;
import dev.tidemark.harness.Jdk;
import dev.tidemark.harness.Kernel;
import dev.tidemark.harness.Look;
import dev.tidemark.harness.Run;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Limits, from fixture files, and a target in other namespaces. */
class ContainerTest {
    @TempDir
    Path folder;

    /** A cgroup that holds this much anonymous memory, 30 MiB of tmpfs, 50 of page cache and 10 of kernel memory. */
    private Map<String, String> cgroup(int version, long limit, long anonymous) throws IOException {
        Path group = Files.createTempDirectory(folder, "cgroup");
        long usage = anonymous + 90 * MIB;
        Map<String, Object> files = version == 2
                ? Map.of(
                        "memory.max",
                        limit,
                        "memory.current",
                        usage,
                        "memory.events",
                        "oom 5\noom_kill 2",
                        "memory.stat",
                        "anon %d\nfile %d\nkernel %d\nshmem %d\nactive_file %d\ninactive_file %d"
                                .formatted(anonymous, 80 * MIB, 10 * MIB, 30 * MIB, 20 * MIB, 30 * MIB))
                : Map.of(
                        "memory.limit_in_bytes",
                        9223372036854771712L,
                        "memory.usage_in_bytes",
                        usage,
                        "memory.kmem.usage_in_bytes",
                        10 * MIB,
                        "memory.oom_control",
                        "oom_kill_disable 0\noom_kill 2",
                        "memory.stat",
                        "active_file 1\nhierarchical_memory_limit %d\ntotal_rss %d\ntotal_cache %d\ntotal_shmem %d\ntotal_active_file %d\ntotal_inactive_file %d"
                                .formatted(limit, anonymous, 80 * MIB, 30 * MIB, 20 * MIB, 30 * MIB));
        for (Map.Entry<String, Object> file : files.entrySet()) {
            Files.writeString(group.resolve(file.getKey()), file.getValue() + "\n");
        }
        return Map.of("TIDEMARK_CGROUP", group.toString());
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 2})
    void theCgroupIsReconciledAndAHeapThatCannotFitIsFound(int version) throws IOException {
        try (Child child = Child.start(Jdk.current(), "-Xint", "-Xmx480m")) {
            child.step("malloc", 1_000, 20_000);
            long anonymous = Kernel.kilobytes(child.pid(), "smaps_rollup", "Anonymous:");
            Look look = Look.at(child.pid(), cgroup(version, 512 * MIB, anonymous + 40 * MIB));
            assertThat(look.number("/limit")).isEqualTo(512 * MIB);
            assertThat(look.number("/cgroup/process")).isCloseTo(anonymous, within(2 * MIB));
            assertThat(look.number("/cgroup/otherProcesses")).isCloseTo(40 * MIB, within(2 * MIB));
            assertThat(look.number("/cgroup/tmpfs")).isCloseTo(30 * MIB, within(MIB));
            assertThat(look.number("/cgroup/pageCache")).isEqualTo(50 * MIB);
            assertThat(look.number("/cgroup/kernel")).isEqualTo(10 * MIB);
            assertThat(look.number("/cgroup/oomKills")).isEqualTo(2);
            assertThat(look.number("/cgroup/headroom")).isEqualTo(512 * MIB - anonymous - 80 * MIB);
            assertThat(look.verdicts()).containsExactly("sizing");

            // The advice has to work: a JVM that fills the suggested heap stays under the limit.
            Matcher advised =
                    Pattern.compile("-Xmx\\d+m").matcher(look.finding("sizing").toString());
            assertThat(advised.find()).isTrue();
            try (Child twin = Child.start(
                    Jdk.current(),
                    "-Xint",
                    advised.group(),
                    advised.group().replace("mx", "ms"),
                    "-XX:+AlwaysPreTouch")) {
                twin.step("malloc", 1_000, 20_000);
                long full = Kernel.kilobytes(twin.pid(), "smaps_rollup", "Anonymous:") + 40 * MIB;
                assertThat(full + 40 * MIB).isBetween(450 * MIB, 512 * MIB);
                assertThat(Look.at(twin.pid(), cgroup(version, 512 * MIB, full), "--force")
                                .verdicts())
                        .isEmpty();
            }
        }
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 2})
    void theLauncherRefusesToStartInAFullContainer(int version) throws IOException {
        // Page cache counts as free, so this leaves the limit less 440 MiB.
        Map<String, String> full = cgroup(version, 479 * MIB, 400 * MIB);
        Tools.assertRefused(Run.tidemark(full, "ps"), 1, "39 MiB", "needs 40", "on the host", "TIDEMARK_FORCE=1");
        assertThat(Run.tidemark(full, "ps", "--force", "--json").succeeded().out())
                .contains("schema");
        Map<String, String> tight = cgroup(version, 480 * MIB, 400 * MIB);
        assertThat(Run.tidemark(tight, "ps", "--json").succeeded().out()).contains("schema");
        Tools.assertRefused(Run.tidemark(tight, "demo"), 1, "'tidemark demo' needs");
        Path unbuilt = Files.copy(Checkout.LAUNCHER, folder.resolve("tidemark"));
        Tools.assertRefused(Run.of(List.of("sh", unbuilt.toString(), "ps"), tight), 1, "building Tidemark");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "--help",
                "--version",
                "help memory",
                "vm 1 gc -h",
                "jvm-options --state app.state",
                "jvm-options --json --state=/tmp/%p.state"
            })
    void whatNeedsNoJvmIsAnsweredInAFullContainer(String line) throws IOException {
        Object[] arguments = line.split(" ", -1);
        Map<String, String> full = new HashMap<>(cgroup(2, 440 * MIB, 400 * MIB));
        // Starting this in place of Java would print nothing.
        Path java = Files.createDirectories(folder.resolve("jdk/bin")).resolve("java");
        Files.copy(Path.of("/bin/false"), java, StandardCopyOption.COPY_ATTRIBUTES);
        full.put("JAVA_HOME", folder.resolve("jdk").toString());
        assertThat(Run.tidemark(full, arguments).succeeded().out())
                .isEqualTo(Run.tidemark(arguments).succeeded().out());
    }

    @Test
    void muchMallocThatCannotBeReadGetsNoAllClear() throws IOException {
        try (Child child = Child.start(Jdk.current(), "-Xint", "-Xmx32m")) {
            child.step("malloc", 3_000, 20_000);
            Path snapshot = folder.resolve("a.json");
            Path page = folder.resolve("a.html");
            Run look = Run.tidemark("memory", child.pid(), "--no-read-memory", "--save", snapshot, "--html", page);
            assertThat(List.of(
                            look.succeeded().out(),
                            Run.tidemark("report", snapshot).out(),
                            Files.readString(page)))
                    .allMatch(
                            text -> text.contains("No verdict: malloc holds") && !text.contains("Nothing stands out"));
        }
    }

    @Test
    void aShellPointsToTheJvmBelowIt() {
        List<String> command = new ArrayList<>(List.of("sh", "-c", "\"$@\"; exit", "sh"));
        command.addAll(Child.command(Jdk.current(), "-Xint"));
        try (Child shell = Child.start(command, Map.of())) {
            long jvm = shell.handle().children().findFirst().orElseThrow().pid();
            for (String line :
                    List.of("memory %d", "leaks %d", "vm %d info", "doctor %d", "top %d --once", "serve %d")) {
                Object[] arguments = line.formatted(shell.pid()).split(" ", -1);
                Tools.assertRefused(Run.tidemark(arguments), 1, "(sh) is not a JVM", "give pid " + jvm);
            }
        }
    }

    @Test
    void aLargeParentOfAJvmIsLookedAtWithAPointer() {
        List<String> command = new ArrayList<>(List.of("sh", "-c", "kept=$(printf %20000000s); \"$@\"; exit", "sh"));
        command.addAll(Child.command(Jdk.current(), "-Xint"));
        try (Child shell = Child.start(command, Map.of())) {
            long jvm = shell.handle().children().findFirst().orElseThrow().pid();
            assertThat(Run.tidemark("memory", shell.pid()).succeeded().err()).contains("give pid " + jvm);
        }
    }

    @Test
    void aContainerWithNoRoomLeftIsAFinding() throws IOException {
        try (Child child = Child.start(Jdk.current(), "-Xint", "-Xms200m", "-Xmx200m", "-XX:+AlwaysPreTouch")) {
            long anonymous = Kernel.kilobytes(child.pid(), "smaps_rollup", "Anonymous:");
            Look look = Look.at(child.pid(), cgroup(2, anonymous + 44 * MIB, anonymous), "--force");
            assertThat(look.finding("sizing").text("/summary")).contains("Only 4.0 MiB is left");
        }
    }

    @ParameterizedTest
    @ValueSource(ints = {8, 21})
    void aTargetInOtherPidAndMountNamespacesIsReached(int version) {
        Tools.require(
                Tools.works("unshare", "--pid", "--mount", "--fork", "true"),
                "unshare, and the right to make namespaces");
        List<String> command = new ArrayList<>(List.of(
                "unshare",
                "--pid",
                "--mount",
                "--fork",
                "--mount-proc",
                "--kill-child",
                "sh",
                "-c",
                // The checkout may be under /tmp, so it is mounted again inside the new one.
                "exec 3<\"$0\" && mount -t tmpfs tmpfs /tmp && mkdir -p \"$0\" && mount --no-canonicalize --bind /proc/self/fd/3 \"$0\" && exec \"$@\"",
                Checkout.ROOT.toString()));
        command.addAll(Child.command(Tools.jdk(version), "-Xmx64m", "-XX:NativeMemoryTracking=summary"));
        try (Child child = Child.start(command, Map.of())) {
            child.step("stacks", 5, 1024);
            Look look =
                    Look.at(child.handle().children().findFirst().orElseThrow().pid(), Map.of());
            assertThat(look.list("/nmt")).as("attach").isNotEmpty();
            assertThat(look.number("/jvm/loadedClasses")).as("counters").isGreaterThan(300);
            assertThat(look.row("thread-stacks").text("/children/0/name")).isEqualTo("deep-*");
            assertThat(look.resident("unattributed")).isLessThan(8 * MIB);
        }
    }
}
