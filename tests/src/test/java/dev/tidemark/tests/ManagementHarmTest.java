package dev.tidemark.tests;

import static dev.tidemark.harness.Kernel.MIB;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.withinPercentage;

import dev.tidemark.Counter;
import dev.tidemark.CpuLoad;
import dev.tidemark.CpuMeter;
import dev.tidemark.Jvm;
import dev.tidemark.Support;
import dev.tidemark.TidemarkException;
import dev.tidemark.harness.Child;
import dev.tidemark.harness.Jdk;
import dev.tidemark.harness.Kernel;
import java.io.IOException;
import java.lang.management.BufferPoolMXBean;
import java.lang.management.ManagementFactory;
import java.net.URLEncoder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Asking a JVM harms neither it nor the program that asks. */
class ManagementHarmTest {
    private static final String LONG_NAME = "a-thread-whose-name-the-kernel-cuts";

    @TempDir
    Path folder;

    @Test
    void measuringAddsNoSafepointAndKnowsEveryName() {
        Tools.requireMemoryAccess();
        try (Child child = Child.start(
                        Jdk.current(),
                        "-XX:+UnlockDiagnosticVMOptions",
                        "-XX:GuaranteedSafepointInterval=0",
                        "-Xint",
                        "-XX:-UseTLAB",
                        "-Xmn64m");
                Jvm jvm = Jvm.attach(child.pid())) {
            child.step("pollers", 50, 20);
            child.step("rename", "renamed-by-another");
            child.step("named", URLEncoder.encode("线程-worker-with-a-long-name", UTF_8));
            long before = jvm.counter(Counter.SAFEPOINTS).orElseThrow();
            CpuMeter meter = jvm.cpu();
            assertThat(meter.read().threads())
                    .extracting(CpuLoad.ThreadLoad::name)
                    .contains("planted-polling-worker-49", "renamed-by-another", "线程-worker-with-a-long-name", "main");
            assertThat(jvm.counter(Counter.SAFEPOINTS)).hasValue(before);
            assertThat(Kernel.threadNames(child.pid())).doesNotContain("Attach Listener");
        }
    }

    @Test
    void aStoppedJvmIsRefusedAndAnswersAgainLater() {
        try (Child child = Child.start(Jdk.current());
                Jvm jvm = Jvm.attach(child.pid())) {
            jvm.pools();
            child.signal("STOP");
            Tools.await("it has stopped", () -> jvm.support().closed().containsKey(Support.Source.ATTACH));
            assertThatThrownBy(jvm::pools).isInstanceOf(TidemarkException.class).hasMessageContaining("is stopped");
            assertThat(jvm.info().counters()).containsKey(Counter.SAFEPOINTS);
            child.signal("CONT");
            assertThat(jvm.pools().pools()).isNotEmpty();
            child.kill();
            assertThatThrownBy(jvm::flags)
                    .isInstanceOfSatisfying(
                            TidemarkException.class,
                            ended -> assertThat(ended.reason()).isEqualTo(TidemarkException.Reason.ENDED))
                    .hasMessageContaining("has ended");
        }
    }

    @ParameterizedTest
    @ValueSource(ints = {8, 17})
    void deepStacksDoNotFillASmallHeap(int version) {
        try (Child child = Child.start(Tools.jdk(version), "-Xmx32m", "-XX:+ExitOnOutOfMemoryError");
                Jvm jvm = Jvm.attach(child.pid())) {
            child.step("deep", 80, 600);
            assertThat(jvm.threads(1000, false))
                    .filteredOn(thread -> thread.stack().size() > 600)
                    .hasSize(80);
            assertThat(child.otherOutput()).isEmpty();
        }
    }

    @ParameterizedTest
    @CsvSource({"-Xmx64m,in its heap", "-XX:MaxMetaspaceSize=8m,MaxMetaspaceSize"})
    void theAgentIsNotStartedInAJvmThatItWouldFill(String flag, String where) {
        try (Child child = Child.start(Jdk.current(), flag, "-XX:+UseG1GC", "-XX:+ExitOnOutOfMemoryError");
                Jvm jvm = Jvm.attach(child.pid())) {
            child.step("heap", 56);
            child.step("gc");
            assertThatThrownBy(jvm::collectors).hasMessageContainingAll(where, "--force");
            assertThat(jvm.support().jmxRunning()).isFalse();
        }
    }

    @Test
    void threadsAreListedWithoutAThreadDump() throws IOException {
        Tools.requireMemoryAccess();
        Path log = folder.resolve("safepoints");
        try (Child child = Child.start(Jdk.current(), "-Xlog:safepoint:file=" + log);
                Jvm jvm = Jvm.attach(child.pid())) {
            assertThat(jvm.threads(1, false))
                    .filteredOn(thread -> "main".equals(thread.name()))
                    .singleElement()
                    .matches(main -> main.tid() != null);
            assertThat(Files.readString(log)).contains("ThreadDump").doesNotContain("PrintThreads");
        }
    }

    @Test
    void anInterruptCostsOneCallAndNoMore() {
        try (Child child = Child.start(Jdk.current());
                Jvm jvm = Jvm.attach(child.pid())) {
            child.step("allocate", LONG_NAME, 50);
            CpuMeter meter = jvm.cpu();
            Thread caller = Thread.currentThread();
            CompletableFuture.delayedExecutor(100, TimeUnit.MILLISECONDS).execute(caller::interrupt);
            assertThatThrownBy(() -> {
                        while (true) {
                            jvm.info();
                            meter.read();
                        }
                    })
                    .isInstanceOfSatisfying(
                            TidemarkException.class,
                            failure -> assertThat(failure.reason()).isEqualTo(TidemarkException.Reason.INTERRUPTED));
            assertThat(Thread.interrupted()).isTrue();
            assertThat(ManagementThreadsTest.load(meter.read(), LONG_NAME).allocated())
                    .isCloseTo(50 * MIB, withinPercentage(5));
            assertThat(jvm.info().arguments()).isNotEmpty();
        }
    }

    @Test
    void lookingAgainTakesNoMoreDirectMemory() {
        try (Child child = Child.start(Jdk.current());
                Jvm jvm = Jvm.attach(child.pid())) {
            BufferPoolMXBean direct = ManagementFactory.getPlatformMXBeans(BufferPoolMXBean.class).stream()
                    .filter(pool -> pool.getName().equals("direct"))
                    .findFirst()
                    .orElseThrow();
            jvm.ledger();
            long before = direct.getMemoryUsed();
            for (int i = 0; i < 3; i++) {
                jvm.ledger();
                assertThat(direct.getMemoryUsed()).isLessThan(before + MIB / 2);
            }
        }
    }
}
