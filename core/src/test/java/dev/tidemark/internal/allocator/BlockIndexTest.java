package dev.tidemark.internal.allocator;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.HashMap;
import java.util.Map;
import java.util.Random;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;

class BlockIndexTest {
    @Property(seed = "1", tries = 20)
    void anAddressLeadsToItsBlockAndAHeaderToNone(@ForAll long seed) {
        Random random = new Random(seed);
        BlockIndex index = new BlockIndex();
        Map<Long, Long> used = new HashMap<>();
        Map<Long, Long> free = new HashMap<>();
        long chunk = 0x7f00000f0000L;
        for (int i = 0; i < 300; i++) {
            long size = 32 + 16L * random.nextInt(random.nextBoolean() ? 4 : 2000);
            if (random.nextInt(3) == 0) {
                free.put(chunk + 16, size - 8);
            } else {
                used.put(chunk + 16, size - 8);
                index.add(chunk + 16, size - 8);
            }
            chunk += size;
        }
        used.forEach((start, usable) -> {
            assertThat(index.sizeOfSmall(start)).isEqualTo(usable);
            assertThat(index.smallAt(start + random.nextLong(usable - 8))).isEqualTo(start);
            assertThat(index.smallAt(start - 16)).isZero();
        });
        free.forEach((start, usable) ->
                assertThat(index.smallAt(start + random.nextLong(usable))).isZero());
        assertThat(index.usable())
                .isEqualTo(used.values().stream().mapToLong(Long::longValue).sum());
    }
}
