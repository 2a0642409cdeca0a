package dev.tidemark.internal.sources.imports;

import static dev.tidemark.internal.base.Sizes.GIB;
import static dev.tidemark.internal.base.Sizes.MIB;

import dev.tidemark.internal.base.Problem;
import dev.tidemark.internal.base.Sizes;
import dev.tidemark.internal.image.AddressSpace;
import dev.tidemark.internal.image.Mapping;
import dev.tidemark.internal.ledger.Region;
import dev.tidemark.internal.linux.Smaps;
import dev.tidemark.internal.runtime.Category;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A process's mappings, from any of the tools that list them.
 *
 * @param resident whether it has their resident sizes
 * @param known the ranges that the JVM has named in it
 * @param total the tool's own sizes
 * @param rss the tool's own total
 */
public record MemoryMap(
        String format,
        @Nullable Long pid,
        AddressSpace space,
        boolean resident,
        List<Region> known,
        @Nullable Category total,
        @Nullable Long rss) {
    private static final long ARENA = 64 * MIB;
    private static final long LOW_ADDRESSES = 64 * GIB;

    public MemoryMap {
        known = List.copyOf(known);
    }

    public static List<MemoryMap> all(String text) {
        return Stream.of(
                        SmapsText.all(text).stream(),
                        each(text, PmapText.HEADING).flatMap(part -> PmapText.parse(part).stream()),
                        each(text, SystemMapText.START).flatMap(part -> SystemMapText.parse(part).stream()))
                .flatMap(maps -> maps)
                .toList();
    }

    /**
     * Splits a text to which a loop may have appended several maps. The first part has what comes before its heading
     * too.
     */
    private static Stream<String> each(String text, Pattern heading) {
        List<Integer> starts = heading.matcher(text)
                .results()
                .map(MatchResult::start)
                .limit(SmapsText.MAX_MAPS + 1)
                .toList();
        if (starts.size() > SmapsText.MAX_MAPS) {
            throw SmapsText.tooMany();
        }
        return IntStream.range(0, Math.max(1, starts.size()))
                .mapToObj(i -> text.substring(
                        i == 0 ? 0 : starts.get(i), i + 1 < starts.size() ? starts.get(i + 1) : text.length()));
    }

    /**
     * Guesses {@link Mapping#NO_RESERVE} for a list that lacks the kernel's flags. A mapping gets it if it is shaped
     * like a heap of glibc's, or is only reserved.
     */
    static AddressSpace withoutFlags(List<Mapping> listed) {
        AddressSpace plain = ordered(listed);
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

    /** Sorts the mappings, and drops those that overlap or have an impossible size. */
    static AddressSpace ordered(List<Mapping> listed) {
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
