package dev.tidemark.tests;

import static dev.tidemark.harness.Kernel.MIB;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.within;

import dev.tidemark.Collector;
import dev.tidemark.Counter;
import dev.tidemark.Jvm;
import dev.tidemark.MemoryPools;
import dev.tidemark.Statistic;
import dev.tidemark.Support;
import dev.tidemark.Threshold;
import dev.tidemark.Threshold.Mark;
import dev.tidemark.ThresholdWatch;
import dev.tidemark.VmFlag;
import dev.tidemark.VmInfo;
import dev.tidemark.harness.Child;
import dev.tidemark.harness.Jdk;
import dev.tidemark.harness.Kernel;
import dev.tidemark.harness.Look;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.LongSupplier;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The library's counters, flags, pools and collectors, with the subject's own MXBeans as the oracle. */
class ManagementTest {
    static final String THREADING = "java.lang:type=Threading";
    private static final String RUNTIME = "java.lang:type=Runtime";
    static final String CLASSES = "java.lang:type=ClassLoading";

    @TempDir
    Path folder;

    @OnJdks(
            value = {8, 25},
            full = {11, 17, 21})
    void agreesWithTheJvmsOwnBeans(int version) throws IOException {
        String collector = Map.of(8, "Parallel", 17, "Serial", 21, "Z").getOrDefault(version, "G1");
        try (Child child = Child.start(
                        Tools.jdk(version),
                        "-Xmx256m",
                        "-XX:+Use" + collector + "GC",
                        "-Dspaced=a -b",
                        "-XX:OnError=a",
                        "-XX:OnError=b");
                Jvm jvm = Jvm.attach(child.pid())) {
            countersAndInfo(child, jvm);
            flags(child, jvm);
            child.step("allocate", "a", 500);
            assertThat(jvm.dumpHeap(folder.resolve("a b"), false))
                    .content(ISO_8859_1)
                    .startsWith("JAVA PROFILE");
            Support unasked = jvm.support();
            assertThat(unasked.jmxRunning()).isFalse();
            assertThat(Kernel.threadNames(child.pid())).noneMatch(name -> name.startsWith("RMI"));

            poolsAndCollectors(child, jvm);
            assertThat(jvm.support()).isEqualTo(new Support(unasked.features(), Map.of(), true));
            long all = jvm.collectors().stream().mapToLong(Collector::count).sum();
            jvm.reset(Statistic.GC);
            assertThat(jvm.collectors().stream().mapToLong(Collector::count).sum())
                    .isLessThan(all / 2);
            try (Jvm narrowed = Jvm.attach(child.pid(), Jvm.Option.NO_READ_MEMORY)) {
                assertThat(narrowed.info().arguments()).isEqualTo(jvm.info().arguments());
                assertThat(narrowed.flags())
                        .containsAll(jvm.flags().stream()
                                .filter(flag -> flag.origin() != VmFlag.Origin.ATTACH)
                                .toList());
            }
            assertThat(child.otherOutput()).doesNotContain("Full thread dump", "Exception");
        }
    }

    /** A figure that moves has to lie between two readings of the bean. */
    private static void assertAgrees(Child child, String bean, String attribute, LongSupplier ours) {
        long before = Long.parseLong(child.bean(bean, attribute));
        long value = ours.getAsLong();
        long after = Long.parseLong(child.bean(bean, attribute));
        assertThat(value).as(bean + " " + attribute).isBetween(Math.min(before, after), Math.max(before, after));
    }

    private static void countersAndInfo(Child child, Jvm jvm) {
        VmInfo info = jvm.info();
        assertThat(info.arguments()).hasToString(child.bean(RUNTIME, "InputArguments"));
        assertThat(List.of(info.vmName(), info.vmVersion(), info.vmVendor()))
                .isEqualTo(Stream.of("VmName", "VmVersion", "VmVendor")
                        .map(name -> child.bean(RUNTIME, name))
                        .toList());
        assertThat(info.counters().keySet())
                .isEqualTo(EnumSet.complementOf(EnumSet.of(Counter.THREADS_ALLOCATED_BYTES)));
        assertThat(jvm.properties()).containsEntry("spaced", "a -b");
        Map.of(
                        Counter.CLASSES_LOADED, CLASSES + " TotalLoadedClassCount",
                        Counter.CLASSES_UNLOADED, CLASSES + " UnloadedClassCount",
                        Counter.THREADS_STARTED, THREADING + " TotalStartedThreadCount",
                        Counter.THREADS_LIVE, THREADING + " ThreadCount",
                        Counter.THREADS_PEAK, THREADING + " PeakThreadCount",
                        Counter.THREADS_DAEMON, THREADING + " DaemonThreadCount",
                        Counter.COMPILE_TIME, "java.lang:type=Compilation TotalCompilationTime",
                        Counter.START_TIME, RUNTIME + " StartTime")
                .forEach((counter, place) -> assertAgrees(
                        child,
                        place.split(" ")[0],
                        place.split(" ")[1],
                        () -> jvm.counter(counter).orElseThrow()));
        assertThat(jvm.counter(Counter.UPTIME).orElseThrow())
                .isCloseTo(Long.parseLong(child.bean(RUNTIME, "Uptime")), within(1000L));
        assertThat(jvm.counter(Counter.PROCESS_ID)).hasValue(child.pid());
    }

    private static void flags(Child child, Jvm jvm) {
        assertThat(jvm.setFlag("heapdumponoutofmemoryerror", "on").value()).isEqualTo("true");
        assertThat(jvm.setFlag("MinHeapFreeRatio", "7").value()).isEqualTo("7");
        assertThatThrownBy(() -> jvm.setFlag("MinHeapFreeRatio", "1k")).hasMessageContaining("did not set");
        assertThatThrownBy(() -> jvm.setFlag("MinHeapFreeRatio", "7x")).hasMessageContaining("whole number");
        Map<VmFlag.Origin, String> names =
                Map.of(VmFlag.Origin.COMMAND_LINE, "VM_CREATION", VmFlag.Origin.ATTACH, "ATTACH_ON_DEMAND");
        List<VmFlag> flags = jvm.flags();
        assertThat(flags).contains(new VmFlag("OnError", "ccstrlist", "a\nb", VmFlag.Origin.COMMAND_LINE, false));
        assertThat(flags.stream()
                        .filter(flag -> flag.name().matches(".*Heap.*|Use.*GC")
                                && !flag.type().equals("double")))
                .hasSizeGreaterThan(20)
                .allSatisfy(flag -> assertThat(flag.value() + " "
                                + names.getOrDefault(
                                        flag.origin(), flag.origin().name()) + " " + flag.writable())
                        .as(flag.name())
                        // JDK 8's bean has no name for that origin.
                        .isEqualTo(child.value("bean-flag", flag.name()).replace("OTHER", "ATTACH_ON_DEMAND")));
    }

    private static void poolsAndCollectors(Child child, Jvm jvm) {
        child.step("direct", 3, "kept");
        jvm.pools();
        child.step("gc");
        MemoryPools memory = jvm.pools();
        assertThat(memory.heap().max()).hasToString(child.bean("java.lang:type=Memory", "HeapMemoryUsage.max"));
        for (MemoryPools.Pool pool : memory.pools()) {
            String bean = "java.lang:type=MemoryPool,name=" + pool.name();
            Supplier<MemoryPools.Pool> now =
                    () -> jvm.pools().pools().get(memory.pools().indexOf(pool));
            assertThat(pool.managers()).hasToString(child.bean(bean, "MemoryManagerNames"));
            assertThat(pool.usageThreshold()).hasToString(child.bean(bean, "UsageThresholdSupported"));
            assertThat(Objects.requireNonNullElse(pool.usage().max(), -1L)).hasToString(child.bean(bean, "Usage.max"));
            if (pool.name().equals("Metaspace") || pool.name().matches(".*(Old|Tenured) Gen")) {
                assertAgrees(child, bean, "Usage.used", () -> now.get().usage().used());
                assertAgrees(
                        child, bean, "PeakUsage.used", () -> now.get().peak().used());
            }
            if (pool.name().matches(".*(Old|Tenured) Gen")) {
                assertAgrees(
                        child,
                        bean,
                        "CollectionUsage.used",
                        () -> now.get().afterCollection().used());
            }
        }
        assertAgrees(
                child,
                "java.nio:type=BufferPool,name=direct",
                "TotalCapacity",
                () -> jvm.pools().buffers().stream()
                        .filter(pool -> pool.name().equals("direct"))
                        .findFirst()
                        .orElseThrow()
                        .capacity());

        List<Collector> collectors = jvm.collectors();
        for (Collector collector : collectors) {
            String bean = "java.lang:type=GarbageCollector,name=" + collector.name();
            Supplier<Collector> now = () -> jvm.collectors().get(collectors.indexOf(collector));
            assertAgrees(child, bean, "CollectionCount", () -> now.get().count());
            assertAgrees(child, bean, "CollectionTime", () -> now.get().time().toMillis());
            if (collector.count() > 0) {
                assertAgrees(
                        child,
                        bean,
                        "LastGcInfo.startTime",
                        () -> now.get().last().start().toMillis());
                assertThat(collector.last().attributes())
                        .containsEntry("GcThreadCount", child.bean(bean, "LastGcInfo.GcThreadCount"));
                assertThat(collector.last().before().keySet()).containsAll(collector.pools());
            }
        }
        LongSupplier pauses = () -> jvm.collectors().stream()
                .filter(each -> !each.name().endsWith("Cycles"))
                .mapToLong(Collector::count)
                .sum();
        long before = pauses.getAsLong();
        long counted = jvm.counter(Counter.GC_COUNT).orElseThrow();
        assertThat(counted).isPositive().isBetween(before, pauses.getAsLong() + 1);
    }

    @Test
    void resetsPeaksInTheJvm() {
        try (Child child = Child.start(Jdk.current(), "-Xmx128m", "-XX:+UseSerialGC");
                Jvm jvm = Jvm.attach(child.pid())) {
            child.step("allocate", "a", 100);
            child.step("gc");
            LongSupplier eden =
                    () -> Long.parseLong(child.bean("java.lang:type=MemoryPool,name=Eden Space", "PeakUsage.used"));
            jvm.pools();
            child.step("gc");
            long before = eden.getAsLong();
            jvm.reset(Statistic.PEAK_POOL_USAGE);
            assertThat(eden.getAsLong()).isLessThan(before / 2);

            child.step("crowd", 50);
            assertThat(jvm.counter(Counter.THREADS_PEAK).orElseThrow()).isGreaterThan(50);
            jvm.reset(Statistic.PEAK_THREADS);
            assertThat(Long.parseLong(child.bean(THREADING, "PeakThreadCount"))).isLessThan(50);
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"-XX:-UsePerfData", "-XX:+PerfDisableSharedMem"})
    void findsCountersWithoutTheirFile(String flag) {
        Tools.requireMemoryAccess();
        try (Child child = Child.start(Jdk.current(), flag, "-Djava.rmi.server.hostname=elsewhere.invalid");
                Jvm direct = Jvm.attach(child.pid());
                Jvm narrowed = Jvm.attach(child.pid(), Jvm.Option.NO_READ_MEMORY)) {
            for (Jvm jvm : List.of(direct, narrowed)) {
                assertAgrees(
                        child,
                        CLASSES,
                        "TotalLoadedClassCount",
                        () -> jvm.counter(Counter.CLASSES_LOADED).orElseThrow());
                boolean inMemory = flag.contains("SharedMem") && jvm.equals(direct);
                assertThat(jvm.counter(Counter.SAFEPOINTS).isPresent()).isEqualTo(inMemory);
                assertThat(jvm.info().vmName()).isEqualTo(child.bean(RUNTIME, "VmName"));
                assertThat(jvm.support().jmxRunning()).isEqualTo(!inMemory);
            }
            assertThat(Look.by("top", child.pid(), "--no-read-memory", "--for", "100ms")
                            .number("/heap/max"))
                    .hasToString(child.bean("java.lang:type=Memory", "HeapMemoryUsage.max"));
        }
    }

    @Test
    void thresholdsCrossUpAndDown() {
        try (Child child =
                        Child.start(Jdk.current(), "-Xmx400m", "-XX:+UseSerialGC", "-XX:NativeMemoryTracking=summary");
                Jvm jvm = Jvm.attach(child.pid())) {
            ThresholdWatch watch = jvm.watch(List.of(
                    Threshold.poolUsage("tenured", Mark.bytes(40 * MIB), Mark.bytes(30 * MIB)),
                    Threshold.poolAfterCollection("tenured", Mark.share(0.15), Mark.share(0.1)),
                    Threshold.nmt("other", Mark.bytes(20 * MIB), Mark.bytes(10 * MIB))));
            Supplier<List<String>> events = () -> watch.poll().stream()
                    .map(each -> each.subject() + " " + each.high())
                    .toList();
            assertThat(events.get()).isEmpty();
            child.step("heap", 60);
            child.step("direct", 30, "kept");
            child.step("gc");
            assertThat(events.get()).containsExactly("Tenured Gen true", "Tenured Gen true", "Other true");
            assertThat(events.get()).isEmpty();
            child.step("drop");
            child.step("gc");
            List<String> seen = new ArrayList<>();
            Tools.await("the buffers are freed", () -> seen.addAll(events.get()) && seen.size() >= 3);
            assertThat(seen).containsExactly("Tenured Gen false", "Tenured Gen false", "Other false");
            assertThat(child.bean("java.lang:type=MemoryPool,name=Tenured Gen", "UsageThreshold"))
                    .isEqualTo("0");
        }
    }

    @Test
    void shenandoahsCollectionsAreCountedAsItsBeansDo() {
        try (Child child = Child.start(Tools.jdk(21), "-XX:+UseShenandoahGC", "-Xmx256m");
                Jvm jvm = Jvm.attach(child.pid())) {
            child.step("gc");
            assertAgrees(
                    child,
                    "java.lang:type=GarbageCollector,name=Shenandoah Pauses",
                    "CollectionCount",
                    () -> jvm.counter(Counter.GC_COUNT).orElseThrow());
        }
    }
}
