package dev.tidemark.internal.replay.plan;

import static dev.tidemark.internal.base.Sizes.MIB;
import static org.assertj.core.api.Assertions.assertThat;

import dev.tidemark.internal.base.Spread;
import dev.tidemark.internal.replay.Candidate;
import dev.tidemark.internal.replay.Recommendation;
import dev.tidemark.internal.replay.Replay;
import dev.tidemark.internal.replay.trace.MallocTrace;
import java.nio.ByteBuffer;
import java.nio.IntBuffer;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Random;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Random programs, against a plain map of their blocks and a plain reading of the plan. */
class TraceCompilerTest {
    private static final MallocTrace TRACE = new MallocTrace(
            7,
            "",
            "17.0.15",
            "libc.so.6",
            Instant.EPOCH,
            Duration.ofSeconds(1),
            true,
            MallocTrace.End.EXITED,
            0,
            18,
            IntStream.range(0, 64).mapToObj(i -> "type " + i).toList(),
            IntStream.range(0, 128).mapToObj(i -> "lib" + i).toList());

    /** Plays windows as the player does, and fails where that would hang or corrupt. */
    private static final class Reader {
        final Map<Integer, Long> slots = new HashMap<>();
        long operations;

        void take(ByteBuffer window) {
            IntBuffer words = window.asIntBuffer();
            assertThat(words.get() + 3).isEqualTo(words.limit());
            int runs = words.get();
            words.get();
            Set<Integer> workers = new HashSet<>();
            Set<Integer> freed = new HashSet<>();
            for (int run = 0; run < runs; run++) {
                assertThat(workers.add(words.get())).isTrue();
                int length = words.get();
                words.get();
                for (int end = words.position() + length; words.position() < end; operations++) {
                    take(words, freed);
                }
            }
            freed.forEach(slot -> assertThat(slots.remove(slot)).isNotNull());
        }

        private void take(IntBuffer words, Set<Integer> freed) {
            int first = words.get();
            int[] rest = new int[List.of(0, 1, 7).get(first & 3)];
            words.get(rest);
            if (rest.length == 0 || (rest.length == 7 && rest[0] == 3)) {
                assertThat(freed.add(rest.length == 0 ? first >> 2 : rest[2])).isTrue();
            }
            if (rest.length > 0) {
                assertThat(slots.put(first >> 2, (long) (rest.length == 1 ? rest[0] >>> 9 : rest[3])))
                        .isNull();
            }
        }
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 2, 3})
    void sumsAndPlanAgreeWithTheProgram(int seed) {
        Random random = new Random(seed);
        Reader reader = new Reader();
        Plan plan = new Plan(reader::take);
        TraceCompiler compiler = new TraceCompiler(TRACE, plan);
        Map<Long, Long> live = new HashMap<>();
        long unknown = 0;
        for (int step = 0; step < 150_000; step++) {
            compiler.time(step / 1000);
            compiler.thread(1 + step / 5000 * 4 + random.nextInt(4), 0);
            long address = 16L * (1 + random.nextInt(20_000));
            long size = 18L + random.nextInt(random.nextInt(500) == 0 ? 20_000_000 : 2000);
            int choice = random.nextInt(1000);
            if (choice < 400) {
                compiler.allocate(MallocTrace.Call.MALLOC, address, size, size + 8, 3, choice % 2 == 0 ? 5 : 255, 0);
                live.put(address, size);
            } else if (choice < 800) {
                compiler.free(address);
                unknown += live.remove(address) == null ? 1 : 0;
            } else if (choice < 950) {
                long moved = random.nextBoolean() ? address : 16L * (1 + random.nextInt(20_000));
                compiler.reallocFrom(address);
                compiler.allocate(MallocTrace.Call.REALLOC, moved, size, size + 8, 4, 255, 0);
                live.remove(address);
                live.put(moved, size);
            } else if (choice < 999) {
                compiler.reallocFrom(address);
                compiler.reallocFailed(address);
            } else {
                compiler.threadEnd();
            }
        }
        Recorded recorded = compiler.finish(TRACE);

        assertThat(reader.slots.values().stream().sorted().toList())
                .isEqualTo(live.values().stream().sorted().toList());
        assertThat(recorded.samples()).isEqualTo(reader.operations).isEqualTo(recorded.sum(Recorded.TypeSums::samples));
        assertThat(recorded.unknownFrees()).isEqualTo(unknown);
        assertThat(recorded.sum(Recorded.TypeSums::objects))
                .isEqualTo(live.size())
                .isEqualTo(recorded.mallocs() - recorded.frees());
        assertThat(recorded.live())
                .isEqualTo(live.values().stream().mapToLong(Long::longValue).sum());
        assertThat(recorded.sum(Recorded.TypeSums::allocated)).isEqualTo(recorded.live() + 8L * live.size());
        assertThat(recorded.types())
                .allSatisfy(type -> assertThat(type.headers()).isEqualTo(type.nmt() ? 18 * type.objects() : 0));
        assertThat(plan.header().getInt()).as("slots follow live blocks").isLessThan(20_000 + 16_384);
    }

    @Test
    void mappingsFollowAPageTable() {
        Random random = new Random(1);
        Ranges ranges = new Ranges();
        Boolean[] pages = new Boolean[200];
        for (int step = 0; step < 3000; step++) {
            int first = random.nextInt(pages.length);
            int count = 1 + random.nextInt(Math.min(20, pages.length - first));
            boolean writable = random.nextBoolean();
            int choice = random.nextInt(3);
            switch (choice) {
                case 0 -> ranges.map(4096L * first, 4096L * count - 5, 3, writable);
                case 1 -> ranges.protect(4096L * first, 4096L * count, writable);
                default -> ranges.unmap(4096L * first, 4096L * count);
            }
            for (int page = first; page < first + count; page++) {
                pages[page] = (choice == 2 || (choice == 1 && pages[page] == null)) ? null : writable;
            }
            Recorded.Virtual sums = ranges.sums(TRACE.owners());
            assertThat(sums.owners().stream().mapToLong(Recorded.Held::reserved).sum())
                    .isEqualTo(4096 * Stream.of(pages).filter(Objects::nonNull).count())
                    .isEqualTo(sums.steps().get(0).bytes() - sums.steps().get(3).bytes());
            assertThat(sums.owners().stream()
                            .mapToLong(Recorded.Held::committed)
                            .sum())
                    .isEqualTo(
                            4096 * Stream.of(pages).filter(Boolean.TRUE::equals).count());
        }
    }

    private static Replay.Trial trial(String name, int trim, long peak, long last, long millis) {
        long nanos = millis * 1_000_000;
        return new Replay.Trial(
                new Candidate(name, "", Map.of(), trim, ""),
                new Spread(nanos - 9, nanos, nanos + 9),
                0,
                peak * MIB,
                last * MIB,
                List.of(),
                List.of());
    }

    private static String chosen(Replay.Trial... trials) {
        Recorded recorded = new TraceCompiler(TRACE, new Plan(window -> {})).finish(TRACE);
        Replay.Trial chosen = Recommendation.of(
                        new Replay(recorded, Map.of(), Duration.ZERO, 3, List.of(trials), List.of(), List.of()))
                .orElseThrow()
                .trial();
        return chosen == null ? "none" : chosen.name();
    }

    @Test
    void adviceNeedsARealDifferenceAndPrefersTheSimplerChange() {
        Replay.Trial glibc = trial("glibc", 0, 400, 400, 1000);
        assertThat(chosen(glibc, trial("a", 0, 380, 370, 950))).isEqualTo("none");
        assertThat(chosen(trial("glibc", 0, 20, 20, 9), trial("a", 0, 8, 8, 3))).isEqualTo("none");
        assertThat(chosen(glibc, trial("a", 0, 300, 104, 1000), trial("b", 0, 300, 100, 990)))
                .isEqualTo("a");
        assertThat(chosen(glibc, trial("a", 0, 300, 104, 1000), trial("b", 0, 300, 100, 500)))
                .isEqualTo("b");
        assertThat(chosen(trial("glibc", 0, 36, 36, 9), trial("a", 0, 28, 28, 9), trial("b", 0, 36, 19, 9)))
                .isEqualTo("b");
        assertThat(chosen(glibc, trial("a", 0, 400, 400, 500))).isEqualTo("a");
        assertThat(chosen(glibc, trial("a", 0, 800, 800, 100))).isEqualTo("none");
    }

    @Test
    void adviceStartsFromTheRecordedAllocatorAndItsJdk() {
        MallocTrace old = new MallocTrace(
                7,
                "",
                "11.0.30",
                "libjemalloc.so.2",
                Instant.EPOCH,
                Duration.ofSeconds(1),
                true,
                MallocTrace.End.EXITED,
                0,
                0,
                TRACE.types(),
                TRACE.owners());
        Recorded recorded = new TraceCompiler(old, new Plan(window -> {})).finish(old);
        List<Replay.Trial> trials = List.of(
                trial("glibc", 0, 200, 200, 9), trial("trim", 5000, 200, 13, 9), trial("jemalloc", 0, 400, 400, 9));
        Replay.Choice advice = Recommendation.of(
                        new Replay(recorded, Map.of(), Duration.ZERO, 3, trials, List.of(), List.of()))
                .orElseThrow();
        assertThat(advice.summary())
                .startsWith("glibc peaks")
                .contains("for jemalloc.", "trim would end at 13 MiB, but needs JDK 17.0.9");
        assertThat(advice.environment()).isEqualTo(Map.of("LD_PRELOAD", ""));
    }

    @Test
    void aTrimIsAdvisedOnlyWhereTheJvmCanDoIt() {
        Candidate trim = trial("trim", 5000, 0, 0, 0).candidate();
        assertThat(Stream.of(
                                "1.8.0_472",
                                "11.0.30+7",
                                "17.0.8+7",
                                "17.0.15+6-Debian",
                                "20.0.2",
                                "21+35",
                                "21.0.10-internal",
                                "25.0.3+9-LTS",
                                "")
                        .filter(version -> trim.environmentFor(version).isPresent()))
                .containsExactly("17.0.15+6-Debian", "21.0.10-internal", "25.0.3+9-LTS");
    }
}
