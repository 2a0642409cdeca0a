package dev.tidemark.internal.allocator.paged;

import static dev.tidemark.internal.base.Sizes.KIB;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import dev.tidemark.internal.allocator.AllocatorWalk;
import dev.tidemark.internal.allocator.BlockIndex;
import dev.tidemark.internal.base.Basis;
import dev.tidemark.internal.image.MemoryReader;
import dev.tidemark.internal.ledger.Claims;
import java.util.Optional;
import java.util.Random;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;

/** The walks of jemalloc, tcmalloc and mimalloc, on memory that is made up. The fake process fails any read that would fault a page in. */
class PagedWalksTest {
    @Property(seed = "1", tries = 50)
    void aSoundHeapIsCountedExactly(@ForAll PlantedHeap.Layout layout, @ForAll long seed) {
        PlantedHeap heap = new PlantedHeap(layout, new Random(seed));
        AllocatorWalk walk = heap.walk(new Claims(), null).orElseThrow();
        assertThat(walk.malloc().inUse()).isEqualTo(heap.inUse);
        assertThat(walk.malloc().basis()).isEqualTo(Basis.MEASURED);
        assertThat(walk.malloc().trimmable()).isCloseTo(heap.inFreeRuns, within(4 * KIB));
    }

    @Property(seed = "2", tries = 20)
    void jemallocListsEachLiveBlock(@ForAll boolean newer, @ForAll long seed) {
        PlantedHeap heap = new PlantedHeap(
                newer ? PlantedHeap.Layout.JEMALLOC_5_3 : PlantedHeap.Layout.JEMALLOC_5_2, new Random(seed));
        BlockIndex blocks = new BlockIndex();
        assertThat(heap.walk(new Claims(), blocks)).isPresent();
        assertThat(blocks.usable()).isEqualTo(heap.inUse);
        assertThat(blocks.whole()).isTrue();
    }

    @Property(seed = "3", tries = 600)
    void aDamagedHeapIsNeverSaidToHaveMoreThanIsResident(@ForAll PlantedHeap.Layout layout, @ForAll long seed) {
        Random random = new Random(seed);
        PlantedHeap heap = new PlantedHeap(layout, random);
        for (int i = 1 << random.nextInt(7); i > 0; i--) {
            damage(heap, random);
        }
        Claims claims = new Claims();
        Optional<AllocatorWalk> walk = heap.walk(claims, random.nextBoolean() ? new BlockIndex() : null);
        if (walk.isEmpty()) {
            assertThat(claims.all())
                    .as("a layout that did not prove itself claims nothing")
                    .isEmpty();
            return;
        }
        long claimed = claims.all().stream()
                .mapToLong(region -> 4
                        * KIB
                        * heap.process
                                .present(region.start(), region.end(), false)
                                .cardinality())
                .sum();
        assertThat(walk.get().parts())
                .allMatch(part -> part.inUse() >= 0 && part.retained() >= 0 && part.unknown() >= 0);
        assertThat(walk.get().parts().stream()
                        .mapToLong(part -> part.inUse() + part.retained() + part.unknown())
                        .sum())
                .isEqualTo(claimed);
        assertThat(walk.get().malloc().inUse()).isBetween(0L, 44 * 1024 * KIB);
    }

    private static void damage(PlantedHeap heap, Random random) {
        long victim = heap.words.get(random.nextInt(heap.words.size()));
        long other = heap.words.get(random.nextInt(heap.words.size()));
        try (MemoryReader reader = heap.process.reader()) {
            heap.process.put(
                    victim,
                    switch (random.nextInt(6)) {
                        case 0 -> 0;
                        case 1 -> -1;
                        case 2 -> random.nextLong();
                        case 3 -> other;
                        case 4 -> reader.word(other);
                        default -> reader.word(victim) ^ 1L << random.nextInt(64);
                    });
        }
    }
}
