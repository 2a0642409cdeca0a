package dev.tidemark.internal.linux;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Random;
import java.util.stream.LongStream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class CgroupsTest {
    private static final String V1 = "33 25 0:28 %s /sys/fs/cgroup/memory rw shared:9 - cgroup cgroup rw,memory\n";
    private static final String V2 = "29 23 0:26 %s /sys/fs/cgroup rw - cgroup2 cgroup2 rw\n";

    @Test
    void findsTheFolderOnAHostAndInAContainer() {
        assertThat(Cgroups.candidates("memory", "0::/pods/a:b\n", V2.formatted("/")))
                .containsExactly(Path.of("/sys/fs/cgroup/pods/a:b"));
        assertThat(Cgroups.candidates("memory", "5:cpu:/x\n4:memory:/docker/1\n", V1.formatted("/docker/1")))
                .containsExactly(Path.of("/sys/fs/cgroup/memory"));
        assertThat(Cgroups.candidates("memory", "0::/../sibling\n", V2.formatted("/")))
                .as("a sidecar")
                .isEmpty();
        assertThat(Cgroups.candidates("memory", "4:memory:/docker/12\n", V1.formatted("/docker/1")))
                .isEmpty();
    }

    @Test
    void thePodsLimitBindsWhenItLeavesLess(@TempDir Path pod) throws IOException {
        Path container = Files.createDirectory(pod.resolve("app"));
        write(pod, "1000", 900);
        write(container, "max", 300);
        assertThat(Cgroups.read(container).orElseThrow().headroom()).isEqualTo(110);
        write(container, "350", 300);
        assertThat(Cgroups.read(container).orElseThrow().limit()).isEqualTo(350);
    }

    @Test
    void killsInTheContainerAreKeptWhenThePodsLimitBinds(@TempDir Path pod) throws IOException {
        Path container = Files.createDirectory(pod.resolve("app"));
        write(pod, "1000", 900);
        write(container, "1000", 800);
        Files.writeString(pod.resolve("memory.events"), "oom_kill 0\n");
        Files.writeString(container.resolve("memory.events"), "oom_kill 3\n");
        assertThat(Cgroups.read(container).orElseThrow())
                .extracting(Cgroup::usage, Cgroup::oomKills)
                .containsExactly(900L, 3L);
    }

    @Test
    void anAncestorsThrottleAndSwapLimitBind(@TempDir Path pod, @TempDir Path proc) throws IOException {
        Path container = Files.createDirectory(pod.resolve("app"));
        write(pod, "max", 900);
        write(container, "1000", 300);
        Files.writeString(pod.resolve("memory.high"), "950\n");
        Files.writeString(pod.resolve("memory.swap.max"), "5000\n");
        Files.writeString(pod.resolve("memory.swap.current"), "1000\n");
        Files.writeString(proc.resolve("meminfo"), "SwapTotal: 100 kB\nSwapFree: 90 kB\n");
        assertThat(Cgroups.read(container, proc).orElseThrow())
                .extracting(Cgroup::limit, Cgroup::headroom, Cgroup::swapLeft)
                .containsExactly(1000L, 60L, 4000L);

        Files.writeString(proc.resolve("meminfo"), "SwapTotal: 100 kB\nSwapFree: 2 kB\n");
        assertThat(Cgroups.read(container, proc).orElseThrow().swapLeft()).isEqualTo(2048);
        Files.writeString(Files.createDirectories(proc.resolve("sys/vm")).resolve("swappiness"), "0\n");
        assertThat(Cgroups.read(container, proc).orElseThrow().swapLeft()).isZero();
    }

    @Test
    void version1LimitsMemoryAndSwapTogetherAndHidesItsSlab(@TempDir Path group, @TempDir Path proc)
            throws IOException {
        Files.writeString(group.resolve("memory.limit_in_bytes"), "100000\n");
        Files.writeString(group.resolve("memory.memsw.limit_in_bytes"), "150000\n");
        Files.writeString(group.resolve("memory.usage_in_bytes"), "90000\n");
        Files.writeString(group.resolve("memory.kmem.usage_in_bytes"), "51024\n");
        Files.writeString(group.resolve("memory.stat"), "total_swap 20000\n");
        Files.writeString(
                proc.resolve("meminfo"),
                "SwapTotal: 900 kB\nSwapFree: 800 kB\nSReclaimable: 70 kB\nSUnreclaim: 1 kB\n");
        assertThat(Cgroups.read(group, proc).orElseThrow())
                .extracting(Cgroup::headroom, Cgroup::swapLeft)
                .containsExactly(60_000L, 30_000L);
    }

    private static void write(Path folder, String limit, long usage) throws IOException {
        Files.writeString(folder.resolve("memory.max"), limit + "\n");
        Files.writeString(folder.resolve("memory.current"), usage + "\n");
        Files.writeString(folder.resolve("memory.stat"), "anon 200\ninactive_file 10\n");
    }

    @Property(seed = "4")
    void sharesAddUpToTheUsageHoweverTheCountersDisagree(@ForAll long seed) {
        long[] n = new Random(seed).longs(8, 0, 1_000).toArray();
        Cgroup.Shares shares = new Cgroup(
                        2,
                        null,
                        new Cgroup.Charges(n[0], n[1], n[2], n[3], 0, 0, n[4], 0),
                        null,
                        null,
                        null,
                        null,
                        null)
                .shares(n[5], n[6], n[7]);
        long[] parts = {
            shares.process(),
            shares.observer(),
            shares.otherProcesses(),
            shares.tmpfs(),
            shares.pageCache(),
            shares.kernel(),
            shares.rest()
        };
        assertThat(LongStream.of(parts).sum()).isEqualTo(n[0]);
        assertThat(LongStream.of(parts).min().orElseThrow()).isNotNegative();
    }
}
