package dev.tidemark.internal.allocator.glibc;

import static dev.tidemark.internal.allocator.glibc.Arena.HEAP_SIZE;
import static dev.tidemark.internal.base.Sizes.MIB;
import static org.assertj.core.api.Assertions.assertThat;

import dev.tidemark.internal.base.Basis;
import dev.tidemark.internal.image.AddressSpace;
import dev.tidemark.internal.image.Mapping;
import dev.tidemark.internal.ledger.Claims;
import dev.tidemark.internal.ledger.GuessedResidency;
import dev.tidemark.internal.ledger.Kind;
import dev.tidemark.internal.ledger.Region;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.Size;
import org.junit.jupiter.api.Test;

class HeapShapesTest {
    private static final long BASE = 0x7f0000000000L;
    private static final int DATA = Mapping.READ | Mapping.WRITE;

    /** What takes up 64 MiB. */
    enum Stretch {
        HEAP,
        FULL_HEAP,
        NODE,
        UNALIGNED
    }

    private static Mapping mapping(long start, long end, int flags) {
        return new Mapping(start, end, flags, 0, 0, "", 0, 0, 0);
    }

    /** The places of the stretches that are taken for heaps. One more heap comes last, as every JVM has some. */
    private static List<Integer> found(List<Stretch> stretches, boolean oldGlibc, long metaspaceNotFound) {
        int glibc = oldGlibc ? Mapping.NO_RESERVE : 0;
        List<Mapping> mappings = new ArrayList<>();
        Claims claims = new Claims();
        for (int i = 0; i <= stretches.size(); i++) {
            long start = BASE + i * HEAP_SIZE;
            long end = start + HEAP_SIZE;
            Stretch stretch = i < stretches.size() ? stretches.get(i) : Stretch.HEAP;
            mappings.addAll(
                    switch (stretch) {
                        case HEAP ->
                            List.of(mapping(start, start + MIB, DATA | glibc), mapping(start + MIB, end, glibc));
                        case FULL_HEAP -> List.of(mapping(start, end, DATA | glibc));
                        case NODE ->
                            List.of(mapping(start, start + MIB, DATA), mapping(start + MIB, end, Mapping.NO_RESERVE));
                        case UNALIGNED -> List.of(mapping(start + MIB, end, DATA));
                    });
        }
        AddressSpace space = new AddressSpace(mappings);
        claims.addAll(HeapShapes.certain(space));
        IntStream.range(0, stretches.size())
                .filter(i -> stretches.get(i) == Stretch.NODE)
                .mapToLong(i -> BASE + i * HEAP_SIZE)
                .forEach(
                        start -> claims.add(new Region(start, start + HEAP_SIZE, Kind.METASPACE, "", Basis.ESTIMATED)));
        HeapShapes.claimFull(space, claims, metaspaceNotFound);
        return claims.all().stream()
                .filter(region -> region.kind() == Kind.MALLOC)
                .map(region -> (int) ((region.start() - BASE) / HEAP_SIZE))
                .filter(place -> place < stretches.size())
                .toList();
    }

    @Property(seed = "7", tries = 200)
    void heapsAreFoundAndNothingElse(@ForAll @Size(max = 12) List<Stretch> stretches, @ForAll boolean oldGlibc) {
        assertThat(found(stretches, oldGlibc, 0))
                .isEqualTo(IntStream.range(0, stretches.size())
                        .filter(i -> stretches.get(i) == Stretch.HEAP || stretches.get(i) == Stretch.FULL_HEAP)
                        .boxed()
                        .toList());
    }

    /** JDK 27 maps G1's mark stack late, so it often lands there. */
    @Test
    void anUntouchedTableBelowFullHeapsDoesNotHideThem() {
        Mapping merged = new Mapping(BASE - 32 * MIB, BASE + 2 * HEAP_SIZE, DATA, 0, 0, "", 2 * HEAP_SIZE, 0, 0);
        long last = BASE + 3 * HEAP_SIZE;
        AddressSpace space = new AddressSpace(
                List.of(merged, mapping(last, last + MIB, DATA), mapping(last + MIB, last + HEAP_SIZE, 0)));
        Claims claims = new Claims();
        HeapShapes.claimFull(space, claims, 0);
        assertThat(claims.all()).extracting(Region::start).containsExactly(BASE, BASE + HEAP_SIZE);
        assertThat(new GuessedResidency(claims).resident(merged, merged.start(), BASE))
                .isZero();
    }

    @Test
    void whatMayBeFullNodesOfMetaspaceIsLeftOut() {
        List<Stretch> stretches =
                List.of(Stretch.NODE, Stretch.FULL_HEAP, Stretch.FULL_HEAP, Stretch.HEAP, Stretch.FULL_HEAP);
        assertThat(found(stretches, false, 1)).containsExactly(3, 4);
        assertThat(found(stretches, false, 3 * HEAP_SIZE)).containsExactly(3);
        assertThat(found(stretches, true, 3 * HEAP_SIZE)).containsExactly(1, 2, 3, 4);
    }
}
