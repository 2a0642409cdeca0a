package dev.tidemark.internal.diagnosis;

import static dev.tidemark.internal.base.Sizes.MIB;
import static org.assertj.core.api.Assertions.assertThat;

import dev.tidemark.internal.allocator.Malloc;
import dev.tidemark.internal.base.Basis;
import dev.tidemark.internal.diagnosis.rules.Sizing;
import dev.tidemark.internal.evidence.Census;
import dev.tidemark.internal.evidence.EndSigns;
import dev.tidemark.internal.evidence.Events;
import dev.tidemark.internal.evidence.Evidence;
import dev.tidemark.internal.evidence.Interval;
import dev.tidemark.internal.evidence.Limits;
import dev.tidemark.internal.evidence.ProcessFacts;
import dev.tidemark.internal.evidence.Readings;
import dev.tidemark.internal.holders.Holders;
import dev.tidemark.internal.ledger.Kind;
import dev.tidemark.internal.ledger.Ledger;
import dev.tidemark.internal.ledger.Row;
import dev.tidemark.internal.runtime.Vm;
import java.util.List;
import java.util.Set;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SizeAdviceTest {
    private static Row row(Kind kind, long mebibytes, Row.Child... children) {
        return new Row(kind, mebibytes * MIB, null, null, Basis.MEASURED, List.of(children), 0);
    }

    private static SizeAdvice advice(
            String collector, String options, int live, int threads, long direct, Integer limit) {
        Ledger ledger = new Ledger(List.of(
                row(Kind.JAVA_HEAP, 2L * live),
                row(Kind.METASPACE, 30),
                row(Kind.MALLOC_IN_USE, 20 + direct),
                row(Kind.THREAD_STACKS, threads / 16, new Row.Child("worker-*", MIB, threads))));
        Holders.Heap heap =
                new Holders.Heap(live * MIB, 1, null, 8192 * MIB, direct * MIB, List.of(), List.of(), List.of());
        Vm vm = new Vm(
                "21",
                collector,
                8192 * MIB,
                null,
                null,
                null,
                null,
                List.of(),
                List.of(),
                Set.of(),
                List.of(options.split(" ")),
                null);
        Evidence evidence = new Readings()
                .add(new Readings.Detail(0, ledger, List.of(), true))
                .add(new Census(0, Holders.ofHeap(null, heap, List.of(), List.of())))
                .evidence(
                        new ProcessFacts(
                                1L,
                                "",
                                21,
                                vm,
                                Malloc.named("glibc"),
                                List.of(),
                                ProcessFacts.Tracker.NEVER,
                                true,
                                true,
                                null,
                                0),
                        new Limits(null, null, null, null, null, null, null),
                        new Events(
                                new Interval(0, 0), true, false, false, List.of(), false, null, null, EndSigns.NONE));
        return SizeAdvice.of(evidence, Diagnosis.of(evidence), limit == null ? null : limit * MIB);
    }

    @Property(seed = "1", tries = 200)
    void aProposedLimitHoldsItsHeapAndThePartsAddUp(
            @ForAll @IntRange(min = 1, max = 4000) int live,
            @ForAll @IntRange(min = 1, max = 400) int threads,
            @ForAll @IntRange(max = 500) int direct,
            @ForAll @IntRange(max = 4) int which) {
        String collector =
                List.of("G1", "Serial", "Parallel", "ZGC", "Shenandoah").get(which);
        Sizing.Plan plan =
                advice(collector, "-Xmx8g", live, threads, direct, null).plan();
        assertThat(plan.fits()).isTrue();
        assertThat(plan.parts().values().stream().mapToLong(Long::longValue).sum())
                .isEqualTo(plan.limit());
        assertThat(plan.heap()).isGreaterThanOrEqualTo(2L * live * MIB);
        Sizing.Plan within = advice(collector, "-Xmx8g", live, threads, direct, (int) (plan.limit() / MIB))
                .plan();
        assertThat(within.heap()).isBetween(plan.heap() - 8 * MIB, plan.heap() + 32 * MIB);
        assertThat(within.heap() + within.rest()).isBetween(plan.limit() * 9 / 10, plan.limit() * 98 / 100);
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "-XX:+UseG1GC -Xmx2g                                      | -Xmx840m",
                "-XX:+UseG1GC -Xms64m -Xmx2g                              | -Xmx840m",
                "-XX:+UseG1GC -Xms1g -Xmx2g                               | -Xmx840m -Xms840m",
                "-XX:+UseG1GC -Xms256m -Xmx256m                           | -Xmx840m -Xms840m",
                "-XX:+UseG1GC -Xmx2g -Xmn1g                               | -Xmx840m -Xmn280m",
                "-XX:+UseG1GC -XX:MaxRAMPercentage=90                     | -XX:MaxRAMPercentage=84.0",
                "-XX:+UseG1GC -XX:MaxRAMPercentage=90 -Xmx2g              | -Xmx840m",
                "-XX:+UseG1GC -XX:MaxRAMPercentage=90 -XX:InitialRAMPercentage=90 | -XX:MaxRAMPercentage=84.0 -XX:InitialRAMPercentage=84.0",
                "-Xmx2g                                                   | -Xmx840m -XX:+UseG1GC"
            })
    void theFlagsHaveTheUsersOwnForm(String given, String advised) {
        // Of 1,000 MiB, 30 are margin and 79 are not heap. G1's tables take 6% on top of the heap.
        assertThat(String.join(" ", advice("G1", given, 100, 200, 0, 1000).flags()))
                .isEqualTo(advised);
    }

    @Test
    void threadsCostKernelMemoryAndDirectBuffersGetACap() {
        assertThat(advice("G1", "", 100, 3000, 0, 600).plan().parts().get(Sizing.Part.KERNEL))
                .isGreaterThan(74 * MIB);
        assertThat(advice("G1", "-XX:+UseG1GC", 100, 16, 200, 1000).flags()).contains("-XX:MaxDirectMemorySize=216m");
    }

    @Test
    void liveDataThatDoesNotFitGetsNoFlags() {
        SizeAdvice advice = advice("G1", "-Xmx2g", 500, 16, 0, 600);
        assertThat(advice.flags()).isEmpty();
        assertThat(advice.summary()).contains("does not fit", "It needs a limit of 768 MiB");
        assertThat(advice("G1", "-Xmx2g", 500, 16, 0, 768).flags()).isNotEmpty();
    }
}
