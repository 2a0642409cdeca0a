package dev.tidemark.internal.sources.imports;

import dev.tidemark.internal.image.AddressSpace;
import dev.tidemark.internal.ledger.Region;
import dev.tidemark.internal.runtime.Category;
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
    static final String BUSYBOX = "BusyBox's pmap";

    public MemoryMap {
        known = List.copyOf(known);
    }

    public static List<MemoryMap> all(String text) {
        // Every map has some writable memory, and this spares other long texts three passes.
        return !text.contains("rw-")
                ? List.of()
                : Stream.of(
                                SmapsText.all(text).stream(),
                                each(text, PmapText.HEADING).flatMap(part -> PmapText.all(part).stream()),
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
}
