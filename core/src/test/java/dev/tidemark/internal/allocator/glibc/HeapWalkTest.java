package dev.tidemark.internal.allocator.glibc;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import dev.tidemark.internal.allocator.BlockListener;
import dev.tidemark.internal.allocator.Malloc;
import dev.tidemark.internal.allocator.Tally;
import dev.tidemark.internal.base.Deadline;
import dev.tidemark.internal.image.MemoryReader;
import dev.tidemark.internal.linux.FakeProcess;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Random;
import java.util.stream.Collectors;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class HeapWalkTest {
    private static final long START = 0x7f0000000000L;

    /** A heap of random chunks, laid out as glibc does, with the counts that a walk should find. */
    private static final class Planted {
        final FakeProcess process = new FakeProcess().map(START, Arena.HEAP_SIZE, "");
        final Map<Long, Long> live = new HashMap<>();
        final List<Long> chunks = new ArrayList<>();
        long top = START;

        Planted(Random random) {
            boolean previousInUse = true;
            for (int i = 0; i < 400; i++) {
                long size = 32 + 16L * (random.nextInt(10) == 0 ? random.nextInt(5_000) : random.nextInt(20));
                process.put(top + 8, size | (previousInUse ? 1 : 0));
                chunks.add(top);
                previousInUse = !previousInUse || i == 399 || random.nextBoolean();
                if (previousInUse) {
                    live.merge(size, 1L, Long::sum);
                }
                top += size;
            }
            process.put(top + 8, 4096 | 1);
        }

        HeapWalk.WalkedHeap walk() {
            MemoryReader reader = process.reader();
            Deadline never = Deadline.after(Duration.ofHours(1));
            Queue<Arena.ArenaHeap> heaps =
                    new ArrayDeque<>(List.of(new Arena.ArenaHeap(START, START, top, START + Arena.HEAP_SIZE)));
            return HeapWalk.walkAll(
                    reader, heaps, false, new FastBins(reader, new Arena(0, 8), never), never, BlockListener.NONE);
        }
    }

    @Property(seed = "1", tries = 100)
    void findsEveryLiveChunkAndEveryResidentByte(@ForAll long seed) {
        Planted heap = new Planted(new Random(seed));
        HeapWalk.WalkedHeap result = heap.walk();
        Tally tally = result.tally();
        assertThat(result.guessed() + result.unknown()).isZero();
        assertThat(tally.sizes().stream().collect(Collectors.toMap(Malloc.Blocks::size, Malloc.Blocks::count)))
                .isEqualTo(heap.live);
        assertThat(tally.inUseResident() + tally.freeResident()).isEqualTo(heap.process.residentBytes());
    }

    @Property(seed = "2", tries = 200)
    void aDamagedOrSwappedHeapStillAddsUpAndSaysSo(@ForAll long seed, @ForAll boolean swapped) {
        Random random = new Random(seed);
        Planted heap = new Planted(random);
        long victim = heap.chunks.get(100 + random.nextInt(200)) + 8;
        if (swapped) {
            heap.process.swapOut(victim);
        } else {
            heap.process.put(victim, random.nextLong() | 1L << 40);
        }
        HeapWalk.WalkedHeap result = heap.walk();
        Tally tally = result.tally();
        assertThat(result.guessed() + result.unknown()).isPositive();
        assertThat(tally.inUseResident() + tally.freeResident() + result.unknown())
                .isCloseTo(heap.process.residentBytes(), within(2L));
    }

    @Test
    void aShortFastBinDoesNotHideTheLinksOfALongOne() {
        FakeProcess process = new FakeProcess().map(START, Arena.HEAP_SIZE, "");
        long first = START + 4096;
        for (long chunk = first; chunk < first + 32 * 40; chunk += 32) {
            process.put(chunk + 8, 32 | 1);
            process.put(chunk + 16, (chunk + 32) ^ ((chunk + 16) >>> 12));
        }
        long lone = START + 8192;
        process.put(lone + 8, 48 | 1);
        process.put(lone + 16, (lone + 16) >>> 12);
        process.put(START + 16, first);
        process.put(START + 24, lone);
        // Past its deadline, 16 chunks make a list too long.
        FastBins bins = new FastBins(process.reader(), new Arena(START, 96), Deadline.after(Duration.ofSeconds(-1)));
        assertThat(bins.needsLink(32)).isTrue();
        assertThat(bins.linked(first, (first + 32) ^ ((first + 16) >>> 12))).isTrue();
    }

    /** The layouts of glibc up to 2.26, up to 2.42, and from 2.43. */
    @ParameterizedTest
    @CsvSource({"88, 32, 2224", "96, 32, 2240", "96, 48, 2256", "8, 48, 2160"})
    void theFirstChunkFollowsTheArenaInEveryLayout(int topOffset, long headerSize, long firstChunk) {
        FakeProcess process = new FakeProcess().map(START, Arena.HEAP_SIZE, "");
        process.put(START, START + headerSize);
        process.put(START + headerSize + topOffset, START + 65_536);
        assertThat(new Arena(START + headerSize, topOffset).heaps(process.reader()))
                .containsExactly(
                        new Arena.ArenaHeap(START, START + firstChunk, START + 65_536, START + Arena.HEAP_SIZE));
    }
}
