package dev.tidemark.internal.cpu;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import dev.tidemark.CpuLoad;
import dev.tidemark.CpuLoad.ThreadLoad;
import dev.tidemark.ThreadKind;
import dev.tidemark.internal.cpu.CpuSample.Machine;
import dev.tidemark.internal.cpu.CpuSample.Quota;
import dev.tidemark.internal.cpu.CpuSample.Task;
import dev.tidemark.internal.cpu.CpuSample.Times;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Random;
import java.util.function.LongSupplier;
import java.util.stream.IntStream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.junit.jupiter.api.Test;

class LoadsTest {
    private static final long SECOND = 1_000_000_000;
    private static final long TICK = CpuSample.TICK_NANOS;
    private static final double EPSILON = 1e-9;

    /** The two samples have nothing to do with each other: counters run backwards, tids come again, the quota changes. */
    @Property(seed = "4", tries = 2000)
    void noFigureIsNegativeOrAboveWhatTheIntervalAllows(@ForAll long seed) {
        Random random = new Random(seed);
        CpuLoad load = Loads.between(anySample(random), anySample(random));

        for (ThreadLoad thread : load.threads()) {
            assertThat(thread.user()).isNotNegative();
            assertThat(thread.system()).isNotNegative();
            assertThat(thread.cores())
                    .isBetween(0.0, (thread.kind() == ThreadKind.ENDED ? load.processors() : 1) + EPSILON);
            assertThat(Objects.requireNonNullElse(thread.allocationRate(), 0L)).isNotNegative();
            assertThat(Objects.requireNonNullElse(thread.systemTime(), Duration.ZERO)
                            .isNegative())
                    .isFalse();
        }
        assertThat(load.user()).isNotNegative();
        assertThat(load.system()).isNotNegative();
        assertThat(load.user() + load.system())
                .isBetween(0.0, load.processors() + EPSILON)
                .isCloseTo(
                        load.threads().stream().mapToDouble(ThreadLoad::cores).sum(), within(EPSILON));
        assertThat(load.share()).isBetween(0.0, 1.0);
        if (load.machine() != null) {
            assertThat(load.machine())
                    .isBetween(load.user() + load.system() - EPSILON, (double) load.machineProcessors());
        }
        if (load.throttling() != null) {
            assertThat(load.throttling().share()).isBetween(0.0, 1.0);
            assertThat(load.throttling().cores()).isBetween(0.0, (double) load.machineProcessors());
        }
    }

    private static CpuSample anySample(Random random) {
        LongSupplier any = () -> random.nextInt(4) == 0 ? 0 : random.nextLong(1L << random.nextInt(1, 40));
        List<Task> tasks = IntStream.range(0, 8)
                .filter(tid -> random.nextBoolean())
                .mapToObj(tid -> new Task(
                        tid + 1,
                        random.nextInt(2),
                        "t",
                        ThreadKind.JAVA,
                        new Times(any.getAsLong(), any.getAsLong(), any.getAsLong()),
                        random.nextBoolean() ? null : any.getAsLong()))
                .toList();
        return new CpuSample(
                any.getAsLong(),
                Times.ofTicks(any.getAsLong() >> 8, any.getAsLong() >> 8),
                random.nextInt(5),
                random.nextBoolean() ? null : new Machine(any.getAsLong(), any.getAsLong(), random.nextInt(9)),
                random.nextInt(3) == 0
                        ? null
                        : new Quota(
                                0.01 + random.nextInt(400) / 100.0, any.getAsLong(), any.getAsLong(), any.getAsLong()),
                random.nextBoolean() ? null : any.getAsLong(),
                tasks);
    }

    /** A kernel that rounds to ticks, with threads that run on, end, or hand their tid to a new one. */
    @Property(seed = "4", tries = 500)
    void eachThreadAndThoseThatEndedGetWhatTheyUsed(@ForAll long seed) {
        Random random = new Random(seed);
        List<Task> before = new ArrayList<>();
        List<Task> after = new ArrayList<>();
        Map<Integer, Double> expected = new HashMap<>();
        long past = 0;
        long used = 0;
        for (int tid = 1; tid <= 6; tid++) {
            long total = random.nextLong(100 * SECOND);
            long more = random.nextLong(SECOND / 2);
            long successor = random.nextLong(SECOND / 2);
            before.add(task(tid, 0, total, null));
            past += total;
            used += more;
            int fate = random.nextInt(3);
            expected.merge(fate == 0 ? tid : 0, (double) more / SECOND, Double::sum);
            if (fate == 0) {
                after.add(task(tid, 0, total + more, null));
            } else if (fate == 1) {
                after.add(task(tid, 1, successor, null));
                expected.put(tid, (double) successor / SECOND);
                used += successor;
            }
        }
        CpuLoad load = Loads.between(sample(0, past, null, before), sample(SECOND, past + used, null, after));

        assertThat(load.threads()).extracting(ThreadLoad::tid).containsExactlyInAnyOrderElementsOf(expected.keySet());
        load.threads()
                .forEach(thread -> assertThat(thread.cores())
                        .isCloseTo(expected.get(thread.tid()), within(thread.tid() == 0 ? 0.011 : EPSILON)));
    }

    @Test
    void aThreadThatCameAndWentHasARowButRoundingHasNone() {
        List<Task> idle = List.of(task(1, 0, SECOND, null));
        assertThat(Loads.between(sample(0, SECOND, null, idle), sample(SECOND, SECOND + TICK, null, idle))
                        .threads())
                .hasSize(1);
        assertThat(Loads.between(sample(0, SECOND, null, idle), sample(SECOND, SECOND * 3 / 2, null, idle))
                        .threads()
                        .get(0))
                .extracting(ThreadLoad::kind, ThreadLoad::user)
                .containsExactly(ThreadKind.ENDED, 0.5);
    }

    @Test
    void aNewThreadAllocatedAllItsBytesInTheIntervalButOneThatWasMissedDidNot() {
        CpuLoad load = Loads.between(
                sample(0, 0, null, List.of(task(3, 0, 0, null))),
                sample(
                        2 * SECOND,
                        0,
                        null,
                        List.of(task(1, 0, SECOND, 1000L), task(2, 0, 60 * SECOND, 1000L), task(3, 0, 0, 1000L))));
        assertThat(load.threads()).extracting(ThreadLoad::cores).containsExactly(0.5, 0.0, 0.0);
        assertThat(load.threads()).extracting(ThreadLoad::allocationRate).containsExactly(500L, 0L, null);
    }

    @Test
    void aQuotaThatWasLoweredDoesNotPushTheShareUp() {
        CpuLoad load = Loads.between(
                sample(0, 0, new Quota(2, 100, 10, 0), List.of(task(1, 0, 0, null))),
                sample(SECOND, SECOND, new Quota(0.5, 110, 14, SECOND / 4), List.of(task(1, 0, SECOND, null))));
        assertThat(load.share()).isEqualTo(0.5);
        assertThat(load.throttling()).isEqualTo(new CpuLoad.Throttling(0.4, 0.25));
    }

    private static Task task(int tid, long started, long nanos, Long allocated) {
        return new Task(tid, started, "t", ThreadKind.JAVA, new Times(nanos, nanos / TICK, 0), allocated);
    }

    private static CpuSample sample(long nanos, long cpu, Quota quota, List<Task> tasks) {
        return new CpuSample(nanos, Times.ofTicks(cpu / TICK, 0), 8, null, quota, null, tasks);
    }
}
