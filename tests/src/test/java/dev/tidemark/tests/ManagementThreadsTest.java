package dev.tidemark.tests;

import static dev.tidemark.harness.Kernel.MIB;
import static dev.tidemark.tests.ManagementTest.CLASSES;
import static dev.tidemark.tests.ManagementTest.THREADING;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;

import dev.tidemark.CpuLoad;
import dev.tidemark.CpuMeter;
import dev.tidemark.Deadlock;
import dev.tidemark.Jvm;
import dev.tidemark.Statistic;
import dev.tidemark.Switch;
import dev.tidemark.ThreadKind;
import dev.tidemark.VmThread;
import dev.tidemark.harness.Child;
import dev.tidemark.harness.Kernel;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;

/** What the library says of threads, with the subject's own MXBeans and the kernel as oracles. */
class ManagementThreadsTest {
    private static final String LONG_NAME = "a-thread-whose-name-the-kernel-cuts";

    @OnJdks(
            value = {8, 17, 25},
            full = {11, 21})
    void agreesWithTheJvmsOwnBeans(int version) {
        try (Child child = Child.start(Tools.jdk(version), "-Xmx256m");
                Jvm jvm = Jvm.attach(child.pid())) {
            cpuAndAllocation(child, jvm);
            assertThat(Kernel.threadNames(child.pid())).noneMatch(name -> name.startsWith("RMI"));
            threads(child, jvm);
            switchesAndResets(child, jvm);
            try (Jvm narrowed = Jvm.attach(child.pid(), Jvm.Option.NO_READ_MEMORY)) {
                assertThat(load(narrowed.cpu().read(), LONG_NAME).allocated())
                        .isEqualTo(load(jvm.cpu().read(), LONG_NAME).allocated());
            }
            assertThat(child.otherOutput()).doesNotContain("Full thread dump", "Exception");
        }
    }

    static CpuLoad.ThreadLoad load(CpuLoad load, String name) {
        return load.threads().stream()
                .filter(thread -> thread.name().equals(name))
                .findFirst()
                .orElseThrow(() -> new AssertionError(name + " is not in " + load));
    }

    private static void cpuAndAllocation(Child child, Jvm jvm) {
        CpuMeter meter = jvm.cpu();
        long id = child.step("allocate", LONG_NAME, 500);
        long burner = child.step("burn", "burner", 600);
        child.step("burn-and-end", 3, 100);
        Tools.await("it has burnt", () -> child.step("bean-cpu", burner) >= 600_000_000);
        CpuLoad load = meter.read();
        double seconds = load.interval().toNanos() / 1e9;

        CpuLoad.ThreadLoad allocator = load(load, LONG_NAME);
        assertThat(allocator.allocated())
                .isEqualTo(child.step("bean-allocated", id))
                .isCloseTo(500 * MIB, withinPercentage(1));
        assertThat(allocator.allocationRate() * seconds).isCloseTo(500.0 * MIB, withinPercentage(1));
        CpuLoad.ThreadLoad burnt = load(load, "burner");
        double kernel = Kernel.cpu(child.pid() + "/task/" + burnt.tid()).toMillis() / 1e3;
        assertThat(burnt.cores() * seconds).isCloseTo(kernel, withinPercentage(5));
        assertThat(load(load, "(threads that ended)").cores() * seconds).isBetween(0.2, 1.0);
        assertThat(load(load, "main").kind()).isEqualTo(ThreadKind.JAVA);
        assertThat(load.threads())
                .extracting(CpuLoad.ThreadLoad::kind)
                .contains(ThreadKind.COMPILER, ThreadKind.VM, ThreadKind.NATIVE);
    }

    private static VmThread thread(List<VmThread> threads, String name) {
        return threads.stream()
                .filter(thread -> thread.name().equals(name))
                .findFirst()
                .orElseThrow();
    }

    private static void threads(Child child, Jvm jvm) {
        assertThat(jvm.deadlocks()).isEmpty();
        child.step("deadlock", "pair", "mm");
        child.step("deadlock", "ring", "lml");
        child.step("hold-lock", "holder");
        List<Deadlock> deadlocks = jvm.deadlocks();
        assertThat(deadlocks.stream()
                        .map(each -> each.cycle().stream().map(VmThread::name).toList()))
                .containsExactly(List.of("pair-0", "pair-1"), List.of("ring-0", "ring-1", "ring-2"));
        assertThat(deadlocks.get(1).behind()).extracting(VmThread::name).containsExactly("ring-behind");

        List<VmThread> threads = jvm.threads(3, false);
        VmThread blocked = thread(threads, "ring-0");
        assertThat(blocked.state()).isEqualTo(Thread.State.BLOCKED);
        assertThat(blocked.stack())
                .hasSize(3)
                .first()
                .extracting(StackTraceElement::getMethodName)
                .isEqualTo("holding");
        assertThat(blocked.ownerName()).isEqualTo("ring-1");
        assertThat(blocked.held()).containsExactly(thread(threads, "ring-2").awaited());
        assertThat(thread(threads, "ring-1").held())
                .extracting(VmThread.Lock::name)
                .containsExactly(blocked.awaited().name());
        assertThat(Path.of("/proc/" + child.pid() + "/task/" + blocked.tid() + "/comm"))
                .hasContent("ring-0");
        assertThat(thread(threads, LONG_NAME).allocated()).isCloseTo(500 * MIB, withinPercentage(1));
        VmThread burner = thread(threads, "burner");
        assertThat(burner.userTime().plus(burner.systemTime()).toNanos())
                .isCloseTo(child.step("bean-cpu", burner.id()), withinPercentage(1));
        assertThat(thread(threads, "VM Periodic Task Thread").kind()).isEqualTo(ThreadKind.VM);
        assertThat(thread(jvm.threads(0, true), "holder").held())
                .singleElement()
                .matches(lock -> lock.className().contains("ReentrantLock"));
    }

    private static void switchesAndResets(Child child, Jvm jvm) {
        Map.of(
                        Switch.VERBOSE_GC, "java.lang:type=Memory Verbose",
                        Switch.VERBOSE_CLASS, CLASSES + " Verbose",
                        Switch.THREAD_CONTENTION_MONITORING, THREADING + " ThreadContentionMonitoringEnabled",
                        Switch.THREAD_CPU_TIME, THREADING + " ThreadCpuTimeEnabled",
                        Switch.THREAD_ALLOCATED_MEMORY, THREADING + " ThreadAllocatedMemoryEnabled")
                .forEach((which, place) -> {
                    boolean was = jvm.isOn(which);
                    jvm.set(which, !was);
                    assertThat(child.bean(place.split(" ")[0], place.split(" ")[1]))
                            .isEqualTo(String.valueOf(!was));
                    jvm.set(which, was);
                });

        jvm.set(Switch.THREAD_CONTENTION_MONITORING, true);
        Supplier<VmThread.Contention> contention =
                () -> thread(jvm.threads(0, false), "contender").contention();
        long id = child.step("contend", "contender", 3);
        assertThat(contention.get().blocked())
                .isEqualTo(child.step("bean-blocked", id))
                .isGreaterThanOrEqualTo(3);
        jvm.reset(Statistic.CONTENTION_COUNT);
        assertThat(contention.get())
                .matches(now -> now.blocked() == 0 && now.blockedTime().toMillis() >= 25);
        jvm.reset(Statistic.CONTENTION);
        assertThat(contention.get().blockedTime()).isZero();
        child.step("contend", "contender", 2);
        assertThat(contention.get())
                .matches(now -> now.blocked() == 2 && now.blockedTime().toMillis() >= 15);
        jvm.reset(Statistic.CONTENTION_TIME);
        assertThat(contention.get())
                .matches(now -> now.blocked() == 2 && now.blockedTime().isZero());
    }
}
