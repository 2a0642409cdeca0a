package dev.tidemark.internal.linux;

import static dev.tidemark.internal.base.Sizes.MIB;
import static dev.tidemark.internal.image.Pages.PAGE;
import static org.assertj.core.api.Assertions.assertThat;

import dev.tidemark.internal.base.Basis;
import dev.tidemark.internal.image.AddressSpace;
import dev.tidemark.internal.image.Mapping;
import dev.tidemark.internal.ledger.Kind;
import dev.tidemark.internal.ledger.Region;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;
import net.jqwik.api.constraints.Size;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Kernels before 6.7 merge a stack with the mapping above it, and from glibc 2.42 stacks merge with each other. */
class ThreadStacksTest {
    private static final long GUARD = 0x7f0000000000L;
    private static final long TOP = GUARD + MIB;
    private static final AddressSpace MERGED = new AddressSpace(List.of(
            new Mapping(GUARD, GUARD + PAGE, 0, 0, 0, "", 0, 0, 0),
            new Mapping(GUARD + PAGE, TOP + 200 * MIB, Mapping.READ | Mapping.WRITE, 0, 0, "", 200 * MIB, 0, 0)));

    /** At {@code at} is the thread's id. */
    private static void controlBlock(FakeProcess process, long at, long start, long end, long tid) {
        process.put(at, tid);
        process.put(at + 24, -32);
        process.put(at + 576, at + 64);
        process.put(at + 960, start);
        process.put(at + 968, end - start);
    }

    private static AddressSpace oneMarked(long size, long rss) {
        int flags = Mapping.READ | Mapping.WRITE | Mapping.NO_HUGE;
        return new AddressSpace(List.of(new Mapping(GUARD, GUARD + size, flags, 0, 0, "", rss, 0, 0)));
    }

    /** On arm64 the block lies deeper, below the thread's local variables. */
    @Property(seed = "7", tries = 50)
    void stacksInOneMappingGoEachToItsThread(
            @ForAll @Size(min = 1, max = 6) List<@IntRange(min = 32, max = 2049) Integer> pages,
            @ForAll @IntRange(min = 80, max = 2_000) int depth) {
        long size = (long) PAGE * pages.stream().mapToInt(Integer::intValue).sum();
        FakeProcess process = new FakeProcess().map(GUARD, size, "");
        Map<Long, String> names = new HashMap<>(Map.of(1L, "java"));
        List<Region> planted = new ArrayList<>();
        long start = GUARD;
        for (int count : pages) {
            long end = start + (long) PAGE * count;
            long tid = 2L + planted.size();
            controlBlock(process, end - 16L * depth, start, end, tid);
            names.put(tid, "thread " + tid);
            planted.add(new Region(start, end, Kind.THREAD_STACKS, "thread " + tid, Basis.MEASURED));
            start = end;
        }
        assertThat(ThreadStacks.find(1, names, oneMarked(size, MIB), process.reader())
                        .regions())
                .containsExactlyInAnyOrderElementsOf(planted);
    }

    @ParameterizedTest
    @CsvSource({"1,64", "8,30", "8,1000"})
    void byShapeManyShallowStacksAreNotOneDeepStack(long mebibytes, long threads) {
        long size = threads * (mebibytes * MIB + PAGE);
        ThreadStacks stacks = ThreadStacks.find(1, Map.of(), oneMarked(size, threads * 8 * PAGE), null);
        assertThat(stacks.deep()).isZero();
        assertThat(stacks.regions()).singleElement().matches(region -> region.size() == size);
    }

    @Test
    void aHeapOfGlibcAboveAnotherIsNoStack() {
        List<Mapping> heaps = new ArrayList<>();
        for (long start = GUARD; start < GUARD + 192 * MIB; start += 64 * MIB) {
            heaps.add(new Mapping(start, start + 8 * MIB, Mapping.READ | Mapping.WRITE, 0, 0, "", MIB, 0, 0));
            heaps.add(new Mapping(start + 8 * MIB, start + 64 * MIB, 0, 0, 0, "", 0, 0, 0));
        }
        assertThat(ThreadStacks.find(1, Map.of(), new AddressSpace(heaps), null).regions())
                .isEmpty();
    }

    @Test
    void aMergedStackEndsAtItsControlBlock() {
        FakeProcess process = new FakeProcess().map(GUARD + PAGE, 201 * MIB, "");
        process.put(TOP - 3 * PAGE, 1);
        controlBlock(process, TOP - 1_648, GUARD, TOP, 7);
        assertThat(ThreadStacks.find(1, Map.of(1L, "java", 7L, "worker-*"), MERGED, process.reader())
                        .regions())
                .containsExactly(new Region(GUARD + PAGE, TOP, Kind.THREAD_STACKS, "worker-*", Basis.MEASURED));
    }

    @Test
    void byShapeOnlyItsStartIsAStack() {
        assertThat(ThreadStacks.find(1, Map.of(1L, "java", 7L, "worker-*"), MERGED, null)
                        .regions())
                .singleElement()
                .matches(region -> region.basis() == Basis.ESTIMATED && region.size() < 2 * MIB);
    }
}
