package dev.tidemark;

import static dev.tidemark.internal.base.Sizes.MIB;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.sun.management.HotSpotDiagnosticMXBean;
import dev.tidemark.Threshold.Mark;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class CurrentJvmTest {
    @Test
    void answersAboutItselfWithNoAttachAndNoAgent(@TempDir Path folder) throws IOException {
        try (Jvm jvm = Jvm.current()) {
            assertThat(jvm.support().closed()).isEmpty();
            assertThat(jvm.info().arguments())
                    .isEqualTo(ManagementFactory.getRuntimeMXBean().getInputArguments());
            assertThat(jvm.properties()).containsEntry("java.home", System.getProperty("java.home"));
            assertThat(jvm.pools().pools()).hasSameSizeAs(ManagementFactory.getMemoryPoolMXBeans());
            assertThat(jvm.collectors()).hasSameSizeAs(ManagementFactory.getGarbageCollectorMXBeans());
            assertThat(jvm.deadlocks()).isEmpty();
            assertThat(jvm.execute("VM.version"))
                    .anyMatch(line -> line.contains(System.getProperty("java.vm.version")));
            assertThatThrownBy(() -> jvm.execute("VM.nonsense")).isInstanceOf(TidemarkException.class);

            VmThread own = jvm.threads(100, false).stream()
                    .filter(thread ->
                            thread.name().equals(Thread.currentThread().getName()))
                    .findFirst()
                    .orElseThrow();
            assertThat(own.stack())
                    .anyMatch(frame -> frame.getClassName().equals(getClass().getName()));
            assertThat(own.tid())
                    .hasToString(Files.readSymbolicLink(Path.of("/proc/thread-self"))
                            .getFileName()
                            .toString());
            assertThat(jvm.cpu().read().threads())
                    .anyMatch(thread -> thread.name().equals(own.name()) && thread.allocated() >= own.allocated());

            jvm.setFlag("HeapDumpPath", folder.toString());
            assertThat(ManagementFactory.getPlatformMXBean(HotSpotDiagnosticMXBean.class)
                            .getVMOption("HeapDumpPath")
                            .getValue())
                    .isEqualTo(folder.toString());
            assertThat(jvm.dumpHeap(folder.resolve("own.hprof"), true)).isNotEmptyFile();
            assertThat(jvm.watch(List.of(Threshold.rss(Mark.bytes(MIB), Mark.bytes(MIB))))
                            .poll())
                    .singleElement()
                    .matches(Crossing::high);

            MemoryLedger ledger = jvm.ledger();
            assertThat(ledger.rows().stream()
                            .mapToLong(MemoryLedger.Row::resident)
                            .sum())
                    .isEqualTo(ledger.rss());
            assertThat(Path.of("/tmp/.java_pid" + jvm.pid())).doesNotExist();
            assertThat(Thread.getAllStackTraces().keySet())
                    .noneMatch(thread -> thread.getName().startsWith("RMI"));
        }
    }

    @Test
    void aClosedOneAndAMissingOneSaySo() {
        Jvm jvm = Jvm.current();
        jvm.close();
        assertThatThrownBy(jvm::info).isInstanceOf(IllegalStateException.class);
        assertThatThrownBy(() -> Jvm.attach(Long.MAX_VALUE))
                .isInstanceOf(TidemarkException.class)
                .hasMessageContaining("no process has pid");
    }
}
