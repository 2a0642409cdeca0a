package dev.tidemark.tests;

import static dev.tidemark.harness.Kernel.MIB;
import static org.assertj.core.api.Assertions.assertThat;

import dev.tidemark.harness.Checkout;
import dev.tidemark.harness.Child;
import dev.tidemark.harness.Jdk;
import dev.tidemark.harness.Look;
import dev.tidemark.harness.Run;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A target as pods have it: pid 1 of its own namespaces, under another uid, on a bare runtime, with a read-only root. */
class HardenedTest {
    /** It makes the folder $0 the root, with its /tmp mounted as $1 says. */
    private static final String ENTER = """
        root=$0 tmp=$1; shift
        mount --bind "$root" "$root"
        for folder in usr lib lib64; do mount --bind "/$folder" "$root/$folder"; done
        mount -t proc proc "$root/proc"
        mount -t tmpfs -o mode=1777 none "$root/var/tmp"
        [ -L "$root/tmp" ] || mount -t tmpfs -o "mode=1777,$tmp" none "$root/tmp"
        [ -L "$root/tmp" ] || mount -o remount,bind,ro "$root"
        cd "$root" && pivot_root . old
        exec /usr/bin/setpriv --reuid=12345 --regid=12345 --clear-groups "$@"
        """;

    @TempDir
    static Path root;

    @TempDir
    Path folder;

    @BeforeAll
    static void makeImage() throws IOException {
        Tools.requireProgram("setpriv");
        Tools.requireNamespaces("--pid", "--mount", "--fork");
        Run.of(
                        List.of(
                                Jdk.current().tool("jlink").toString(),
                                "--add-modules",
                                "java.base,java.management,jdk.management,jdk.unsupported",
                                "--output",
                                root + "/jre"),
                        Map.of())
                .succeeded();
        Run.of(
                        List.of(
                                "sh",
                                "-c",
                                "cp -R \"$1/classes\" \"$1/libplanted.so\" \"$0\" && chmod -R a+rX \"$0\"",
                                root.toString(),
                                Checkout.SUBJECTS.toString()),
                        Map.of())
                .succeeded();
        for (String name : List.of("usr", "lib", "lib64", "proc", "old", "var/tmp")) {
            Files.createDirectories(root.resolve(name));
        }
    }

    @AfterEach
    void removeTmp() throws IOException {
        Files.deleteIfExists(root.resolve("tmp"));
    }

    private static Child start(String tmp) throws IOException {
        if (!Files.isSymbolicLink(root.resolve("tmp"))) {
            Files.createDirectory(root.resolve("tmp"));
        }
        return Child.start(
                List.of(
                        "unshare",
                        "--pid",
                        "--mount",
                        "--fork",
                        "--kill-child",
                        "sh",
                        "-ec",
                        ENTER,
                        root.toString(),
                        tmp,
                        "/jre/bin/java",
                        "-Xmx64m",
                        "-XX:NativeMemoryTracking=summary",
                        "-Dplanted=/libplanted.so",
                        "-cp",
                        "/classes",
                        "dev.tidemark.subjects.Subject"),
                Map.of("PATH", "/usr/sbin:/usr/bin"));
    }

    private static long pid(Child child) {
        return child.handle().children().findFirst().orElseThrow().pid();
    }

    private static Map<String, String> closed(Look doctor) {
        return doctor.list("/checks").stream()
                .filter(check -> check.has("/reason") && !check.text("/name").equals("cgroup"))
                .collect(Collectors.toMap(
                        check -> check.text("/name"), check -> check.text("/reason") + "; " + check.text("/remedy")));
    }

    @Test
    void withANoexecTmpAllWorksButWhatTheRuntimeLacks() throws IOException {
        try (Child child = start("noexec")) {
            long pid = pid(child);
            Map<String, String> closed = closed(Look.by("doctor", pid));
            assertThat(closed).containsOnlyKeys("jmx", "state");
            assertThat(closed.get("jmx")).contains("jdk.management.agent");
            Tools.assertRefused(Run.tidemark("vm", pid, "pools"), 1, "jdk.management.agent");

            child.step("every", 50, "malloc", 10, 100_000);
            assertThat(Look.by("leaks", pid, "--for", "2s").inSites("NativeSteps.allocate", "live"))
                    .isGreaterThan(5 * MIB);
            assertThat(Look.by("memory", pid).list("/nmt")).isNotEmpty();
            assertThat(Look.by("top", pid, "--for", "200ms")
                            .find("/threads", "name", "repeater")
                            .orElseThrow()
                            .has("/allocated"))
                    .isTrue();
            assertThat(Path.of(Look.by("vm", pid, "heapdump", "/tmp/a.hprof").text("/file")))
                    .isNotEmptyFile();
            Run.tidemark("record", pid, "-o", folder.resolve("a.jfr"), "--for", "1500ms")
                    .succeeded();
            assertThat(Look.by("report", folder.resolve("a.jfr")).list("/nmt")).isNotEmpty();
            assertThat(Path.of("/proc/" + pid + "/root/var/tmp")).isEmptyDirectory();
            Map<String, String> withPtraceAlone = closed(Look.of(Run.of(
                    List.of(
                            "setpriv",
                            "--bounding-set=-all,+sys_ptrace",
                            "--inh-caps=-all",
                            Checkout.LAUNCHER.toString(),
                            "doctor",
                            String.valueOf(pid),
                            "--json"),
                    Map.of())));
            assertThat(Stream.of("memory", "counters", "attach").map(withPtraceAlone::get))
                    .allMatch(remedy -> remedy.contains("DAC_OVERRIDE"));
            assertThat(child.otherOutput()).doesNotContain("Full thread dump");
        }
    }

    @Test
    void aReadOnlyTmpLeavesTheLedgerAndNamesTheVolume() throws IOException {
        try (Child child = start("ro")) {
            long pid = pid(child);
            child.step("malloc", 1_000, 50_000);
            assertThat(Look.by("memory", pid).resident("malloc-in-use")).isGreaterThan(47 * MIB);
            assertThat(Look.by("vm", pid, "info").number("/counters/classesLoaded"))
                    .isGreaterThan(300);
            Map<String, String> closed = closed(Look.by("doctor", pid));
            assertThat(closed).containsOnlyKeys("attach", "nmt", "jmx", "tracker", "state");
            assertThat(closed.get("attach")).contains("read-only", "writable volume");
            Tools.assertRefused(Run.tidemark("leaks", pid), 1, "read-only", "jvm-options");

            List<String> withoutPtrace = List.of(
                    "setpriv",
                    "--bounding-set=-sys_ptrace,-sys_admin,-perfmon",
                    "--inh-caps=-all",
                    Checkout.LAUNCHER.toString());
            Function<String, Run> run = words -> Run.of(
                    Stream.concat(withoutPtrace.stream(), Stream.of(words.split(" ")))
                            .toList(),
                    Map.of());
            Tools.assertRefused(run.apply("memory " + pid), 1, "12345", "SYS_PTRACE");
            assertThat(closed(Look.of(run.apply("doctor --json " + pid))).get("map"))
                    .contains("--reuid=12345", "SYS_PTRACE");
            assertThat(Look.of(run.apply("top --json --for 100ms " + pid)).list("/threads"))
                    .hasSizeGreaterThan(5);
            assertThat(child.otherOutput()).doesNotContain("Full thread dump");
        }
    }

    /** Its /tmp leads through two links to a folder whose path is also that of one of ours. */
    @Test
    void itsLinksLeadNowhereButIntoItsOwnRoot() throws IOException {
        Path ours = Files.createTempDirectory(Path.of("/var/tmp"), "tidemark");
        Files.createSymbolicLink(root.resolve("hop"), ours.getParent());
        Files.createSymbolicLink(root.resolve("tmp"), Path.of("/hop").resolve(ours.getFileName()));
        FileTime untouched = Files.getLastModifiedTime(ours);
        try (Child child = start("rw")) {
            Path its = Files.createDirectory(Path.of("/proc/" + pid(child) + "/root" + ours));
            Files.setAttribute(its, "unix:mode", 0777);
            assertThat(Look.by("leaks", pid(child), "--for", "200ms").text("/status"))
                    .isEqualTo("running");
            assertThat(its.resolve(".java_pid1")).exists();
            assertThat(Files.getLastModifiedTime(ours)).isEqualTo(untouched);
        } finally {
            Files.delete(ours);
        }
    }
}
