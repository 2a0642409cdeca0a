package dev.tidemark.internal.sources.imports;

import static dev.tidemark.internal.base.Sizes.KIB;

import dev.tidemark.internal.image.AddressSpace;
import dev.tidemark.internal.image.Mapping;
import dev.tidemark.internal.linux.ListedMappings;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The output of {@code pmap}, of procps or BusyBox, with any of its options. People sort it, cut its header off and write notes behind
 * its rows, so each row is known by its own shape.
 */
final class PmapText {
    static final Pattern HEADING =
            Pattern.compile("(?m)^ *+Address[ \\t]++(?:Perm|Kbytes)[ \\t].{1,1000}[ \\t]Mapping");

    private static final int MAX_LINE = 5_000;
    private static final String ADDRESS = "[>|+ \\t-]{0,20}+(?:0x)?([0-7]?\\p{XDigit}{5,15})\\s++";
    private static final String MODE = "([r-][w-][x-][sp-][R-]?)(?=\\s|$)";

    /** Its size, then with {@code -x} two or three more figures of which the first is resident, and with {@code -d} a device. */
    private static final Pattern SHORT_ROW =
            Pattern.compile(ADDRESS + "(\\d{1,12})K?\\s++(?:(\\d{1,12}|-)\\s++((?:(?:\\d{1,12}|-)\\s++){1,2}))?" + MODE
                    + "(?:\\s++\\p{XDigit}{8,16}\\s++\\w{2,3}:\\w{2,5})?(.*)");

    /** That of {@code -X} and {@code -XX}, whose columns depend on the kernel. */
    private static final Pattern LONG_ROW = Pattern.compile(
            ADDRESS + MODE
                    + "(?:\\s++\\p{XDigit}{8,16}\\s++\\w{2,3}:\\w{2,5}\\s++(\\d{1,20}))?((?:\\s++\\d{1,12}+(?=\\s|$)){2,40}+)((?:\\s++[a-z]{2}(?=\\s|$)){0,40}+)(.*)");

    private static final Pattern NOTE = Pattern.compile("(?:^|\\s)(?:[<#*=\u2190]|//|--|\\((?!deleted))|\\s\\s|\\t");
    private static final Pattern PID = Pattern.compile("(?m)^ *+(\\d{1,7}): ++(?=[{/a-z])");
    private static final Pattern TOTAL =
            Pattern.compile("(?m)^ *+total(?: kB)?[ \\t]++\\d{1,12}[ \\t]++(\\d{1,12})[ \\t]");

    /** With no header, fewer rows than this may be something else. */
    private static final int LEAST_ROWS = 3;

    private final List<String> figures;
    private final NavigableMap<Long, Mapping> mappings = new TreeMap<>();
    private final List<MemoryMap> maps = new ArrayList<>();
    private final @Nullable Long pid;
    private boolean resident;
    private boolean flagged;
    private boolean proportional;

    private PmapText(String text) {
        pid = Texts.number(PID, text);
        figures = Texts.find(HEADING, text)
                .map(heading -> Stream.of(
                                heading.group().strip().toLowerCase(Locale.ROOT).split("\\s+"))
                        .dropWhile(name -> !name.equals("size"))
                        .toList())
                .orElse(List.of());
    }

    static List<MemoryMap> all(String text) {
        PmapText reader = new PmapText(text);
        text.lines().filter(line -> line.length() < MAX_LINE).forEach(reader::line);
        if (reader.mappings.size() >= LEAST_ROWS || !reader.figures.isEmpty()) {
            reader.finish(reader.maps.isEmpty() ? Texts.number(TOTAL, text) : null);
        }
        return reader.maps;
    }

    private void line(String line) {
        Matcher row = SHORT_ROW.matcher(line);
        if (row.matches()) {
            boolean hasRss = row.group(3) != null && !row.group(3).equals("-");
            add(
                    row.group(1),
                    Long.parseLong(row.group(2)),
                    Mapping.flags(row.group(5)),
                    path(row.group(6)),
                    hasRss ? Long.parseLong(row.group(3)) : 0,
                    0);
            resident |= hasRss;
            proportional |= hasRss && row.group(4).strip().split("\\s+").length == 2;
        } else if (row.usePattern(LONG_ROW).matches()) {
            long[] sizes = Stream.of(row.group(4).strip().split("\\s+"))
                    .mapToLong(Long::parseLong)
                    .toArray();
            List<String> flags = List.of(row.group(5).strip().split("\\s+"));
            boolean hasFlags = !row.group(5).isEmpty();
            // Only -XX has flags, and it has the sizes of two kinds of page before the resident size.
            int rss = figures.contains("rss") ? figures.indexOf("rss") : hasFlags ? 3 : 1;
            int huge = figures.indexOf("anonhugepages");
            String path = path(row.group(6));
            add(
                    row.group(1),
                    sizes[0],
                    Mapping.flags(row.group(2))
                            | (flags.contains("nr") ? Mapping.NO_RESERVE : 0)
                            | (flags.contains("nh") ? Mapping.NO_HUGE : 0),
                    "0".equals(row.group(3)) && !path.startsWith("[") ? "" : path,
                    rss < sizes.length ? sizes[rss] : 0,
                    huge >= 0 && huge < sizes.length ? sizes[huge] : 0);
            resident = true;
            flagged |= hasFlags;
        }
    }

    /** An address that comes again starts the next map of a loop. */
    private void add(String address, long kilobytes, int flags, String path, long rss, long huge) {
        long start = Long.parseLong(address, 16);
        if (mappings.containsKey(start) && mappings.size() >= LEAST_ROWS) {
            finish(null);
        }
        mappings.put(start, Mapping.listed(start, start + KIB * kilobytes, flags, 0, path, KIB * rss, KIB * huge));
    }

    private void finish(@Nullable Long totalKilobytes) {
        List<Mapping> listed = ListedMappings.withBrkArea(mappings.values());
        AddressSpace space = flagged ? ListedMappings.ordered(listed) : ListedMappings.withoutFlags(listed);
        if (!space.mappings().isEmpty()) {
            maps.add(new MemoryMap(
                    proportional ? MemoryMap.BUSYBOX : "pmap",
                    pid,
                    space,
                    resident,
                    List.of(),
                    null,
                    totalKilobytes == null ? null : KIB * totalKilobytes));
        }
        if (maps.size() > SmapsText.MAX_MAPS) {
            throw SmapsText.tooMany();
        }
        mappings.clear();
    }

    /** procps prints a file without its folder. */
    private static String path(String rest) {
        String name = rest.strip();
        if (name.startsWith("[")) {
            String label = name.substring(1, name.contains("]") ? name.indexOf(']') : name.length())
                    .strip();
            return label.equals("anon") ? "" : "[" + label + "]";
        }
        Matcher note = NOTE.matcher(name);
        name = note.find() ? name.substring(0, note.start()).strip() : name;
        return name.isEmpty() || name.startsWith("/") ? name : "/" + name;
    }
}
