package dev.tidemark.internal.findings;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import dev.tidemark.internal.allocator.Malloc;
import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class KnownBlocksTest {
    /** As walks found them under zlib-ng 2.2.5 and 2.3.3, and a deflate block as it is in an arena. */
    @ParameterizedTest
    @CsvSource({"352256,42192", "352256,42128", "350352,42224"})
    void streamsOfZlibNgAreKnownOnlyWhereItIsLoaded(long deflate, long inflate) {
        List<Malloc.Blocks> sizes = List.of(
                new Malloc.Blocks(deflate, 600, 600 * deflate), new Malloc.Blocks(inflate, 3_000, 3_000 * inflate));
        assertThat(BlockGroup.of(sizes, true))
                .extracting(BlockGroup::known, BlockGroup::objects)
                .containsExactly(tuple(KnownBlocks.DEFLATE, 600L), tuple(KnownBlocks.INFLATE, 3_000L));
        assertThat(BlockGroup.of(sizes, false)).hasSize(2).allMatch(group -> group.known() == null);
    }
}
