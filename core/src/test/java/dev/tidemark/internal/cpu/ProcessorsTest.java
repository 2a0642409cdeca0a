package dev.tidemark.internal.cpu;

import static org.assertj.core.api.Assertions.assertThat;

import dev.tidemark.internal.linux.Cgroups;
import dev.tidemark.internal.linux.Fields;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ProcessorsTest {
    @TempDir
    Path root;

    @Test
    void idleWaitingAndStolenTimeAreNotBusyAndGuestsCountOnce() {
        assertThat(Processors.machine("cpu  1 2 4 100 200 8 16 400 1 1\ncpu0 1\ncpu1 1\nintr 5\n"))
                .isEqualTo(new CpuSample.Machine(31, 731, 2));
        assertThat(Processors.machine("")).isNull();
        assertThat(Processors.allowed(Fields.parse("Cpus_allowed:\t00000003,000000f1")))
                .isEqualTo(7);
    }

    @Test
    void anAncestorsQuotaBindsIfItIsTighter() throws IOException {
        Path pod = group(
                root.resolve("pod"), "cpu.max", "50000 100000\n", "nr_periods 7\nnr_throttled 3\nthrottled_usec 5\n");
        Path loose = group(pod.resolve("a"), "cpu.max", "200000 100000\n", "");
        Path free = group(pod.resolve("b"), "cpu.max", "max 100000\n", "");
        assertThat(Stream.of(loose, free).map(folder -> Processors.quota(List.of(folder))))
                .containsOnly(new CpuSample.Quota(0.5, 7, 3, 5000));
    }

    @Test
    void readsVersion1() throws IOException {
        Path folder = group(
                root.resolve("v1"), "cpu.cfs_quota_us", "-1\n", "nr_periods 7\nnr_throttled 3\nthrottled_time 5\n");
        Files.writeString(folder.resolve("cpu.cfs_period_us"), "100000\n");
        assertThat(Processors.quota(List.of(folder))).isNull();
        Files.writeString(folder.resolve("cpu.cfs_quota_us"), "150000\n");
        assertThat(Processors.quota(List.of(folder))).isEqualTo(new CpuSample.Quota(1.5, 7, 3, 5));
    }

    @Test
    void findsTheCpuControllerAmongOthersOfItsMount() {
        assertThat(
                        Cgroups.candidates(
                                "cpu",
                                "3:cpuset:/x\n2:cpu,cpuacct:/pod\n",
                                "1 1 0:1 / /c/cpuset rw - cgroup cgroup rw,cpuset\n2 1 0:2 / /c/cpu rw - cgroup cgroup rw,cpu,cpuacct\n"))
                .containsExactly(Path.of("/c/cpu/pod"));
    }

    private static Path group(Path folder, String file, String quota, String stat) throws IOException {
        Files.createDirectories(folder);
        Files.writeString(folder.resolve(file), quota);
        Files.writeString(folder.resolve("cpu.stat"), stat);
        return folder;
    }
}
