package dev.tidemark.internal.image;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import java.util.NavigableSet;
import java.util.Objects;
import java.util.Random;
import java.util.TreeSet;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;

class AddressSetTest {
    private static final long START = 0x7f03ffe00000L;

    @Property(seed = "1", tries = 30)
    void agreesWithASortedSet(@ForAll long seed) {
        Random random = new Random(seed);
        AddressSet set = new AddressSet(4);
        NavigableSet<Long> expected = new TreeSet<>();
        for (int i = 0; i < 300; i++) {
            long address = START + 16L * random.nextInt(1 << 18);
            assertThat(set.add(address)).isEqualTo(expected.add(address));
        }
        for (int i = 0; i < 300; i++) {
            long address = i % 2 == 0 ? START + 16L * random.nextInt(1 << 18) : expected.ceiling(START + i);
            assertThat(set.contains(address)).isEqualTo(expected.contains(address));
            assertThat(set.floor(address, 8 << 20)).isEqualTo(Objects.requireNonNullElse(expected.floor(address), 0L));
            assertThat(set.ceiling(address, 8 << 20))
                    .isEqualTo(Objects.requireNonNullElse(expected.ceiling(address), 0L));
        }
        List<Long> listed = new ArrayList<>();
        set.forEach(listed::add);
        assertThat(listed).containsExactlyElementsOf(expected);
    }

    @Property(seed = "2", tries = 200)
    void anyNumberCanBeAskedFor(@ForAll long wild) {
        AddressSet set = new AddressSet(4);
        assertThat(set.contains(wild)).isFalse();
        assertThat(set.floor(wild, 4096)).isZero();
    }
}
