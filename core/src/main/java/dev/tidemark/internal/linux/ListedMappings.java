package dev.tidemark.internal.linux;

import static dev.tidemark.internal.base.Sizes.GIB;
import static dev.tidemark.internal.base.Sizes.MIB;

import dev.tidemark.internal.base.Problem;
import dev.tidemark.internal.base.Sizes;
import dev.tidemark.internal.image.AddressSpace;
import dev.tidemark.internal.image.Mapping;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;

/** Makes up for what a list of mappings lacks, as that of {@code pmap} or of a core does. */
public final class ListedMappings {
    private static final long ARENA = 64 * MIB;
    private static final long LOW_ADDRESSES = 64 * GIB;

    /** The Java heap may follow a program that lies at a low address. */
    private static final long LOWEST_PIE = 1L << 38;

    private ListedMappings() {}

    /** Names the {@code brk} area, which is the first anonymous mapping after the program, at a random distance. The list is in order. */
    public static List<Mapping> withBrkArea(Collection<Mapping> listed) {
        List<Mapping> mappings = new ArrayList<>(listed);
        for (int i = 1; i < mappings.size(); i++) {
            Mapping program = mappings.get(i - 1);
            Mapping next = mappings.get(i);
            if (program.fileName().equals("java")
                    && next.data()
                    && next.start() - program.end() <= GIB
                    && (next.start() > LOWEST_PIE || next.start() % MIB != 0)) {
                mappings.set(
                        i,
                        Mapping.listed(
                                next.start(), next.end(), next.flags(), 0, "[heap]", next.rss(), next.hugePages()));
            }
        }
        return mappings;
    }

    /**
     * Guesses {@link Mapping#NO_RESERVE} for a list that lacks the kernel's flags. A mapping gets it if it is shaped
     * like a heap of glibc's, or is only reserved.
     */
    public static AddressSpace withoutFlags(List<Mapping> listed) {
        AddressSpace plain = ordered(withTails(ordered(listed).mappings()));
        return new AddressSpace(plain.mappings().stream()
                .map(mapping -> {
                    long boundary = Sizes.alignUp(mapping.end(), ARENA);
                    // A few large blocks may have merged with a heap from below.
                    long below = Sizes.alignUp(mapping.start(), ARENA) - mapping.start();
                    boolean heap = mapping.data()
                            && mapping.start() >= LOW_ADDRESSES
                            && (boundary == mapping.end()
                                    ? below == 0
                                    : below < Math.min(ARENA / 4, mapping.size())
                                            && plain.covered(mapping.end(), boundary, Mapping::inaccessible));
                    return heap || (mapping.anonymous() && mapping.inaccessible())
                            ? mapping.withFlag(Mapping.NO_RESERVE)
                            : mapping;
                })
                .toList());
    }

    /** The largest rows of a sorted list lack all that is only reserved, such as the rest of each heap of glibc's. */
    private static List<Mapping> withTails(List<Mapping> listed) {
        if (listed.stream().anyMatch(mapping -> mapping.anonymous() && mapping.inaccessible())) {
            return listed;
        }
        List<Mapping> all = new ArrayList<>(listed);
        for (int i = 0; i < listed.size(); i++) {
            Mapping mapping = listed.get(i);
            long boundary = mapping.start() + ARENA;
            if (mapping.data()
                    && mapping.start() >= LOW_ADDRESSES
                    && mapping.start() % ARENA == 0
                    && mapping.end() < boundary
                    && (i + 1 == listed.size() || listed.get(i + 1).start() >= boundary)) {
                all.add(Mapping.listed(mapping.end(), boundary, 0, 0, "", 0, 0));
            }
        }
        return all;
    }

    /** Sorts the mappings, and drops those that overlap or have an impossible size. */
    public static AddressSpace ordered(List<Mapping> listed) {
        if (listed.size() > Smaps.MAX_MAPPINGS) {
            throw new Problem(
                    "a file lists over " + Sizes.count(Smaps.MAX_MAPPINGS) + " mappings",
                    "give the map of one process");
        }
        List<Mapping> sorted = new ArrayList<>();
        for (Mapping mapping :
                listed.stream().sorted(Comparator.comparingLong(Mapping::start)).toList()) {
            if (mapping.start()
                            >= (sorted.isEmpty()
                                    ? 0
                                    : sorted.get(sorted.size() - 1).end())
                    && mapping.size() > 0
                    && mapping.size() < Sizes.IMPOSSIBLE) {
                sorted.add(mapping);
            }
        }
        return new AddressSpace(sorted);
    }
}
