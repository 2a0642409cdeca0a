package dev.tidemark.internal.ledger;

import static org.assertj.core.api.Assertions.assertThat;

import dev.tidemark.internal.base.Basis;
import dev.tidemark.internal.image.AddressSpace;
import dev.tidemark.internal.image.Mapping;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Random;
import java.util.stream.IntStream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;

class LedgerDraftTest {
    private static final List<Kind> CLAIMED = List.of(Kind.JAVA_HEAP, Kind.METASPACE, Kind.THREAD_STACKS, Kind.MALLOC);
    private static final int PAGES = 2_000;

    /** Random mappings and overlapping claims, with the owner of each page worked out one page at a time. */
    private static final class World {
        final BitSet resident = new BitSet();
        final Map<Kind, Long> expected = new EnumMap<>(Kind.class);
        final LedgerDraft draft;

        World(Random random) {
            Kind[] owners = new Kind[PAGES];
            Claims claims = new Claims();
            for (int i = 0; i < 30; i++) {
                int first = random.nextInt(PAGES - 200);
                int end = first + random.nextInt(200);
                Kind kind = CLAIMED.get(random.nextInt(CLAIMED.size()));
                claims.add(new Region(first * 4096L, end * 4096L, kind, "part " + i % 3, Basis.MEASURED));
                IntStream.range(first, end).filter(page -> owners[page] == null).forEach(page -> owners[page] = kind);
            }
            List<Mapping> mappings = new ArrayList<>();
            for (int first = 0, end; first < PAGES; first = end + random.nextInt(2)) {
                end = Math.min(PAGES, first + 1 + random.nextInt(150));
                IntStream.range(first, end).filter(page -> random.nextBoolean()).forEach(resident::set);
                mappings.add(new Mapping(
                        first * 4096L,
                        end * 4096L,
                        Mapping.READ | Mapping.WRITE,
                        0,
                        0,
                        "",
                        count(first * 4096L, end * 4096L),
                        0,
                        count(first * 4096L, end * 4096L) / 2));
            }
            resident.stream()
                    .forEach(page -> expected.merge(
                            Objects.requireNonNullElse(owners[page], Kind.UNATTRIBUTED), 4096L, Long::sum));
            AddressSpace space = new AddressSpace(mappings);
            draft = new LedgerDraft(space, claims, new FileNames(space), (mapping, start, end) -> count(start, end));
        }

        long count(long start, long end) {
            return 4096L
                    * resident.get((int) (start / 4096), (int) (end / 4096)).cardinality();
        }
    }

    @Property(seed = "5", tries = 200)
    void everyPageLandsWithItsFirstClaim(@ForAll long seed) {
        World world = new World(new Random(seed));
        Ledger ledger = world.draft.close();
        for (Kind kind : Kind.values()) {
            assertThat(ledger.resident(kind)).as(kind.id()).isEqualTo(world.expected.getOrDefault(kind, 0L));
        }
    }

    @Property(seed = "6", tries = 200)
    void noAdjustmentUnbalancesTheBooks(@ForAll long seed) {
        Random random = new Random(seed);
        World world = new World(random);
        Adjustments.divideMalloc(
                world.draft, "part 0", random.nextInt(3), random.nextInt(1 << 30), random.nextInt(2), Basis.MEASURED);
        Adjustments.divideMallocByTotals(world.draft, random.nextInt(1 << 23), random.nextInt(1 << 21), "large");
        Adjustments.countThreads(world.draft, Map.of("a", 3, "b", 7), 0, "part 1");
        List<Row> rows = world.draft.close().rows();
        assertThat(rows.stream().mapToLong(Row::resident).sum()).isEqualTo(4096L * world.resident.cardinality());
        assertThat(rows.stream().mapToLong(Row::hugePages).sum()).isEqualTo(2048L * world.resident.cardinality());
        assertThat(rows).allSatisfy(row -> assertThat(row.hugePages()).isBetween(0L, row.resident()));
        assertThat(rows)
                .allSatisfy(row -> assertThat(row.children().stream()
                                .mapToLong(Row.Child::resident)
                                .sum())
                        .isEqualTo(row.resident()));
    }
}
