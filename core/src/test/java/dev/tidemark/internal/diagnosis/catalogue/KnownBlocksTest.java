package dev.tidemark.internal.diagnosis.catalogue;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import dev.tidemark.internal.allocator.Malloc;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class KnownBlocksTest {
    private static Setting with(String library) {
        return new Setting("1", 17, Set.of(), List.of(library), Map.of(), Map.of(), null);
    }

    /** As walks found them under zlib-ng 2.2.5 and 2.3.3, and a deflate block as it is in an arena. */
    @ParameterizedTest
    @CsvSource({"352256,42192", "352256,42128", "350352,42224"})
    void streamsOfZlibNgAreKnownOnlyWhereItIsLoaded(long deflate, long inflate) {
        List<Malloc.Blocks> sizes = List.of(
                new Malloc.Blocks(deflate, 600, 600 * deflate), new Malloc.Blocks(inflate, 3_000, 3_000 * inflate));
        assertThat(Catalogue.ofBlocks(sizes, with("libz.so.1.3.1.zlib-ng")))
                .extracting(group -> group.entry().id(), BlockGroup::objects)
                .containsExactly(tuple("deflate", 600L), tuple("inflate", 3_000L));
        assertThat(Catalogue.ofBlocks(sizes, with("libz.so.1"))).hasSize(2).allMatch(group -> group.entry() == null);
    }
}
