package dev.tidemark.internal.allocator.glibc;

import static dev.tidemark.internal.allocator.glibc.Arena.HEAP_SIZE;
import static org.assertj.core.api.Assertions.assertThat;

import dev.tidemark.internal.linux.FakeProcess;
import org.junit.jupiter.api.Test;

class ArenaTest {
    private static final long BASE = 0x7f0000000000L;

    @Test
    void olderHeapsAreFoundWhenTheNewestIsNewerThanTheListOfMappings() {
        FakeProcess process = new FakeProcess().map(BASE, 3 * HEAP_SIZE, "");
        Arena arena = new Arena(BASE + 48, 96);
        for (long heap : new long[] {BASE, BASE + 2 * HEAP_SIZE}) {
            process.put(heap, arena.address());
            process.put(heap + 16, HEAP_SIZE);
        }
        process.put(arena.address() + 96, BASE - HEAP_SIZE + 4096);
        assertThat(arena.heaps(process.reader()))
                .extracting(Arena.ArenaHeap::start)
                .containsExactly(BASE, BASE + 2 * HEAP_SIZE);
    }
}
