package dev.tidemark.internal.image;

import static org.assertj.core.api.Assertions.assertThat;

import dev.tidemark.internal.linux.FakeProcess;
import java.util.Random;
import java.util.function.Function;
import java.util.function.LongPredicate;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.junit.jupiter.api.Test;

/** {@link FakeProcess} fails a test that reads a page which is not resident. */
class PageCacheTest {
    private static final long START = 0x7f0000000000L;
    private static final int PAGES = 1500;

    @Property(seed = "1", tries = 10)
    void givesEveryResidentWordAndZeroForTheRest(@ForAll long seed) {
        Random random = new Random(seed);
        FakeProcess process = new FakeProcess().map(START, PAGES * 4096L, "");
        long[] words = new long[PAGES];
        for (int page = 0; page < PAGES; page++) {
            if (random.nextInt(10) > 0) {
                words[page] = random.nextLong();
                process.put(START + 4096L * page + 4088, words[page]);
            }
        }
        PageCache cache = new PageCache(process.reader());
        cache.prefetch(START + AddressMap.SEGMENT);
        for (int i = 0; i < 2 * PAGES; i++) {
            int page = i < PAGES ? i : random.nextInt(PAGES);
            long at = START + 4096L * page + 4088;
            assertThat(cache.word(at)).isEqualTo(words[page]);
            assertThat(cache.uint16(at + 6)).isEqualTo(words[page] >>> 48);
            assertThat(cache.uint8(at + 1)).isEqualTo((words[page] >>> 8) & 0xff);
        }
        assertThat(cache.word(random.nextLong())).isZero();
    }

    @Property(seed = "1", tries = 200)
    void skipsJustTheWordsThatAPlainLoopWould(@ForAll long seed) {
        Random random = new Random(seed);
        FakeProcess process = new FakeProcess().map(START, 8192, "");
        long[] kinds = {
            0,
            -1,
            0x0101_0101_0101_0101L,
            0x8080_8080_8080_8080L,
            0x7f12_3456_789aL,
            0xffff_00ff_ffff_ffffL,
            0x0100,
            random.nextLong()
        };
        long usual = kinds[random.nextInt(kinds.length)];
        for (int at = 0; at < 4096; at += 8) {
            process.put(START + at, random.nextInt(40) > 0 ? usual : kinds[random.nextInt(kinds.length)]);
        }
        PageCache cache = new PageCache(process.reader());
        long from = START + 8L * random.nextInt(500);
        long end = from + 1 + random.nextInt((int) (START + 4096 - from));
        Function<LongPredicate, Long> first = stops -> LongStream.iterate(from, at -> at < end, at -> at + 8)
                .filter(at -> stops.test(cache.word(at)))
                .findFirst()
                .orElse(end);
        boolean[] wanted = new boolean[1 << 16];
        wanted[0] = true;
        wanted[0x7f12] = true;
        assertThat(cache.nextWord(from, end, wanted))
                .isEqualTo(first.apply(word -> word != 0 && wanted[(int) (word >>> 32) & 0xffff]));
        assertThat(cache.nextUnlike(from, end, true)).isEqualTo(first.apply(word -> word != 0));
        assertThat(cache.nextUnlike(from, end, false))
                .isEqualTo(first.apply(word -> IntStream.range(0, 8).anyMatch(i -> ((word >>> (8 * i)) & 0xff) == 0)));
    }

    @Test
    void leavesAPageInSwapAndCountsIt() {
        FakeProcess process = new FakeProcess().map(START, 8192, "");
        process.put(START, 7);
        process.swapOut(START);
        PageCache cache = new PageCache(process.reader());
        assertThat(cache.word(START)).isZero();
        assertThat(cache.swapped()).isOne();
    }

    @Test
    void seesAPageThatWasTouchedAfterItsNeighbours() {
        FakeProcess process = new FakeProcess().map(START, 8192, "");
        process.put(START, 7);
        PageCache cache = new PageCache(process.reader());
        assertThat(cache.word(START)).isEqualTo(7);
        process.put(START + 4096, 8);
        assertThat(cache.word(START + 4096)).isEqualTo(8);
    }
}
