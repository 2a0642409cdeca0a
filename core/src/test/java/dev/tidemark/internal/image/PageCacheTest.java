package dev.tidemark.internal.image;

import static org.assertj.core.api.Assertions.assertThat;

import dev.tidemark.internal.linux.FakeProcess;
import java.util.Random;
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
