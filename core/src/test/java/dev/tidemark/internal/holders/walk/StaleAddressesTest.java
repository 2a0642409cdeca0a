package dev.tidemark.internal.holders.walk;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class StaleAddressesTest {
    private static final int CHUNK_HEADER = 16;

    /** What glibc gives for a request. */
    private static long usable(long requested) {
        return (requested + 8 + 15) / 16 * 16 - 8;
    }

    /** These are HotSpot's four pooled lengths, and one that was made to measure. */
    @ParameterizedTest
    @ValueSource(longs = {216, 984, 10_200, 32_728, 100_000})
    void aChunkIsKnownByItsLength(long length) {
        assertThat(StaleAddresses.isLengthOfChunk(length, usable(length + CHUNK_HEADER)))
                .isTrue();
    }

    @Test
    void noCountMakesAChunkOfABlockThatHasNoChunksSize() {
        for (long size = 312; size < 900; size += 16) {
            long block = size;
            assertThat(LongStream.rangeClosed(0, size))
                    .noneMatch(count -> StaleAddresses.isLengthOfChunk(count, block));
        }
    }

    @Test
    void aLengthIsAWholeNumberOfWords() {
        assertThat(LongStream.rangeClosed(0, 1_000).filter(count -> StaleAddresses.isLengthOfChunk(count, 1_000)))
                .containsExactly(960L, 968L, 976L, 984L);
    }
}
