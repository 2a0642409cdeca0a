package dev.tidemark.tests;

import static dev.tidemark.harness.Kernel.MIB;
import static org.assertj.core.api.Assertions.assertThat;

import dev.tidemark.harness.Child;
import dev.tidemark.harness.Jdk;
import dev.tidemark.harness.Look;
import dev.tidemark.harness.Run;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.Random;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Reclaimable slab, {@code memory.high} and swap, with the figures that Linux 6.1 gave. {@code bench/run kernel} has the real ones. */
class LimitsTest {
    private static final Child CHILD = Child.start(Jdk.current(), "-Xint", "-Xmx32m");

    @TempDir
    Path folder;

    @AfterAll
    static void end() {
        CHILD.close();
    }

    /** Each file is {@code NAME=TEXT}, without the {@code memory.} of its name. */
    private static Map<String, String> cgroup(Path group, String... files) throws IOException {
        Files.createDirectories(group);
        for (String file : files) {
            String[] parts = file.split("=", 2);
            Files.writeString(group.resolve("memory." + parts[0]), parts[1] + "\n");
        }
        return Map.of("TIDEMARK_CGROUP", group.toString());
    }

    @Test
    void theKernelsCachesAreHeadroomThoughKubernetesCountsThem() throws IOException {
        Look look = Look.at(
                CHILD.pid(),
                cgroup(
                        folder,
                        "max=419430400",
                        "current=347553792",
                        "stat=anon 26877952\nfile 4370432\nkernel 316215296\ninactive_file 4296704\nactive_file 73728\nslab_reclaimable 315603584"));
        assertThat(look.verdicts()).isEmpty();
        assertThat(look.number("/cgroup/headroom") / MIB).isEqualTo(373);
        assertThat(look.number("/cgroup/workingSet")).isEqualTo(347553792 - 4296704);
    }

    @Test
    void aThrottledContainerHasNoHeadroom() throws IOException {
        Map<String, String> cgroup = cgroup(
                folder,
                "max=419430400",
                "high=209715200",
                "current=220557312",
                "swap.max=0",
                "events=high 1404\noom_kill 0",
                "pressure=some avg10=32.51 avg60=6.44 avg300=1.36 total=5264847",
                "stat=anon 218411008\nfile 32768\nkernel 1908736\ninactive_file 32768\nslab_reclaimable 50736");
        assertThat(Run.tidemark(cgroup, "memory", CHILD.pid(), "--force")
                        .succeeded()
                        .out())
                .contains("limit 400, throttled from 200 with 0.0 left", "1,404 times", "33% of the last 10 s")
                .contains("the kernel throttles it at its memory.high of 200 MiB");
        assertThat(Run.tidemark(cgroup, "top", CHILD.pid(), "--once", "--for", "100ms", "--force")
                        .succeeded()
                        .out())
                .contains("container 105% of memory.high");
        Tools.assertRefused(Run.tidemark(cgroup, "memory", CHILD.pid()), 1, "has 0 MiB left", "throttled");
    }

    @Test
    void swapThatIsLeftPutsOffTheKill() throws IOException {
        Map<String, String> cgroup = cgroup(
                folder,
                "max=314572800",
                "current=314015744",
                "swap.max=419430400",
                "swap.current=142737408",
                "stat=anon 307159040\nfile 225280\nkernel 3158016\ninactive_file 61440\nactive_file 163840");
        // What the machine itself has free is a limit too.
        Look look = Look.at(CHILD.pid(), cgroup, "--force");
        assertThat(look.number("/cgroup/swap")).isEqualTo(142737408);
        assertThat(look.number("/cgroup/swapLeft")).isLessThanOrEqualTo(419430400 - 142737408);
        assertThat(look.find("/findings", "subject", "swap").orElseThrow().text("/summary"))
                .contains("435 MiB in memory and swap together");
    }

    @Test
    void theLauncherAndJavaAgreeOnTheHeadroom() throws IOException {
        Random random = new Random(15);
        for (int round = 0; round < 6; round++) {
            Path pod = folder.resolve("pod" + round);
            randomCgroup(pod, random, round % 2 == 0);
            Map<String, String> cgroup = randomCgroup(pod.resolve("app"), random, round % 2 == 0);
            Look look = Look.at(CHILD.pid(), cgroup, "--force", "--no-attach", "--no-read-memory");
            long room = look.number("/cgroup/headroom")
                    + (look.has("/cgroup/swapLeft") ? look.number("/cgroup/swapLeft") : 0);
            Tools.assertRefused(Run.tidemark(cgroup, "demo"), 1, "has " + room / MIB + " MiB left");
        }
    }

    private static Map<String, String> randomCgroup(Path group, Random random, boolean unified) throws IOException {
        long[] size = random.longs(7, 1, 50).map(mebibytes -> mebibytes * MIB).toArray();
        long limit = 200 * MIB + size[0];
        long usage = limit - size[1];
        return unified
                ? cgroup(
                        group,
                        "max=" + limit,
                        "current=" + usage,
                        "high=" + (random.nextBoolean() ? "max" : limit - size[2]),
                        "swap.current=" + size[3],
                        "swap.max=" + 2 * size[4],
                        "stat=active_file " + size[5] + "\nslab_reclaimable " + size[6])
                : cgroup(
                        group,
                        "limit_in_bytes=" + limit,
                        "usage_in_bytes=" + usage,
                        "stat=active_file 1\ntotal_inactive_file " + size[5] + "\ntotal_swap " + size[3]
                                + "\nhierarchical_memsw_limit " + (limit + size[3] + size[4]));
    }
}
