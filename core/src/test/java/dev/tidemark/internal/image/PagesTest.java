package dev.tidemark.internal.image;

import static dev.tidemark.internal.base.Sizes.MIB;
import static dev.tidemark.internal.image.Pages.PAGE;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.tidemark.internal.linux.FakeProcess;
import dev.tidemark.internal.linux.PageSize;
import dev.tidemark.internal.linux.Pagemap;
import java.io.Closeable;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.BitSet;
import java.util.Set;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;
import net.jqwik.api.constraints.LongRange;
import org.junit.jupiter.api.Test;

/** Pages of other sizes, and pages in swap. */
class PagesTest {
    private static final long BASE = 0x7f0000000000L;

    private record Entries(Set<Long> present) implements Bytes, Closeable {
        @Override
        public int read(long address, ByteBuffer into) {
            for (long page = address / 8; into.hasRemaining(); page++) {
                into.putLong(present.contains(page) ? 1L << 63 : 0);
            }
            return into.position();
        }

        @Override
        public void close() {}
    }

    @Property(seed = "7", tries = 200)
    void aKernelPageOfAnySizeGivesItsUnits(
            @ForAll Set<@LongRange(max = 40) Long> present,
            @ForAll @IntRange(max = 2) int power,
            @ForAll @IntRange(max = 100) int first,
            @ForAll @IntRange(max = 500) int count)
            throws IOException {
        int kernelPage = PAGE << (2 * power);
        BitSet expected = new BitSet();
        for (int i = 0; i < count; i++) {
            expected.set(i, present.contains((long) (first + i) * PAGE / kernelPage));
        }
        try (Pagemap pages = new Pagemap(new Entries(present), kernelPage)) {
            assertThat(pages.present((long) first * PAGE, (long) (first + count) * PAGE, false))
                    .isEqualTo(expected);
        }
    }

    @Test
    void thePageSizeIsTheKernels() throws IOException {
        byte[] said = new ProcessBuilder("getconf", "PAGESIZE")
                .start()
                .getInputStream()
                .readAllBytes();
        assertThat(PageSize.BYTES).isEqualTo(Integer.parseInt(new String(said, UTF_8).strip()));
    }

    @Test
    void aFewPagesAreBroughtBackFromSwapAndNoMore() {
        FakeProcess process =
                new FakeProcess().map(BASE, 16 * MIB, "/lib/libjvm.so").allowSwapIn();
        for (long page = BASE; page < BASE + 16 * MIB; page += PAGE) {
            process.put(page, page);
            process.swapOut(page);
        }
        try (MemoryReader reader = process.reader()) {
            assertThat(reader.residentWord(BASE)).isZero();
            assertThat(reader.word(BASE)).isEqualTo(BASE);
            assertThat(reader.leftInSwap()).isFalse();
            for (long page = BASE; page < BASE + 16 * MIB; page += PAGE) {
                assertThat(reader.word(page)).isEqualTo(page < BASE + 8 * MIB ? page : 0);
            }
            assertThat(reader.leftInSwap()).isTrue();
            assertThat(process.residentBytes()).isEqualTo(8 * MIB);
        }
    }
}
