package dev.tidemark.internal.holders.walk;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.Map;
import java.util.Random;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;

class WorklistTest {
    @Property(seed = "1", tries = 20)
    void givesEachEntryOnceAndTheFewInTheirOrder(@ForAll long seed) {
        Random random = new Random(seed);
        Worklist work = new Worklist(segment -> {});
        Map<Long, Long> added = new HashMap<>();
        Map<Long, Long> taken = new HashMap<>();
        Deque<Long> few = new ArrayDeque<>();
        for (long i = 0; i < 5_000 || work.size() > 0; i++) {
            if (i < 5_000 && random.nextInt(3) > 0) {
                long tag = (i << 28) | random.nextInt(1 << 28);
                long address = 0x7f0000000000L + 8L * random.nextInt(1 << 19);
                boolean many = random.nextInt(4) > 0;
                work.add(address, tag, many);
                added.put(tag, address);
                if (!many) {
                    few.add(tag);
                }
            } else if (work.next()) {
                assertThat(taken.put(work.tag(), work.address())).isNull();
                assertThat(work.tag()).isEqualTo(few.isEmpty() ? work.tag() : few.remove());
            }
        }
        assertThat(work.next()).isFalse();
        assertThat(taken).isEqualTo(added);
    }
}
