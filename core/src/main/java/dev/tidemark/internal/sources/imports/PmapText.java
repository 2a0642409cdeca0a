package dev.tidemark.internal.sources.imports;

import static dev.tidemark.internal.base.Sizes.GIB;
import static dev.tidemark.internal.base.Sizes.KIB;

import dev.tidemark.internal.image.AddressSpace;
import dev.tidemark.internal.image.Mapping;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;

/** {@code pmap -x}, {@code -X} or {@code -XX}, whose columns depend on the kernel. */
final class PmapText {
    static final Pattern HEADING = Pattern.compile("(?m)^ *+Address +(?:Perm|Kbytes) .{1,1000} Mapping");
    private static final Pattern FLAGS = Pattern.compile("^(?:[a-z]{2}(?: +|$)){1,40}");
    private static final Pattern PID = Pattern.compile("(?m)^(\\d{1,7}): {2,}\\S");

    /** The Java heap may follow a program that lies at a low address. */
    private static final long LOWEST_PIE = 1L << 38;

    private PmapText() {}

    static Optional<MemoryMap> parse(String text) {
        MatchResult heading = Texts.find(HEADING, text).orElse(null);
        if (heading == null) {
            return Optional.empty();
        }
        List<String> columns = new ArrayList<>(
                List.of(heading.group().strip().toLowerCase(Locale.ROOT).split(" +")));
        boolean flagged = columns.remove("vmflags");
        int size = Math.max(columns.indexOf("size"), columns.indexOf("kbytes"));
        int mode = Math.max(columns.indexOf("perm"), columns.indexOf("mode"));
        int rss = columns.indexOf("rss");
        int huge = columns.indexOf("anonhugepages");
        if (size < 0 || mode < 0 || rss < 0) {
            return Optional.empty();
        }
        List<Mapping> mappings = new ArrayList<>();
        text.substring(heading.end())
                .lines()
                .takeWhile(line -> !line.contains("====") && !line.startsWith("----"))
                .forEach(line -> {
                    String[] cells = line.strip().split(" +", columns.size());
                    if (cells.length >= columns.size() - 1
                            && cells[0].matches("[0-7]?\\p{XDigit}{1,15}")
                            && (cells[size] + " " + cells[rss]).matches("\\d{1,12} \\d{1,12}")) {
                        long start = Long.parseLong(cells[0], 16);
                        String name = cells.length < columns.size() ? "" : cells[columns.size() - 1];
                        String flags = flagged
                                ? Texts.find(FLAGS, name)
                                        .map(MatchResult::group)
                                        .orElse("")
                                : "";
                        mappings.add(Mapping.listed(
                                start,
                                start + KIB * Long.parseLong(cells[size]),
                                Mapping.flags(cells[mode])
                                        | (flags.contains("nr") ? Mapping.NO_RESERVE : 0)
                                        | (flags.contains("nh") ? Mapping.NO_HUGE : 0),
                                0,
                                path(name.substring(flags.length())),
                                KIB * Long.parseLong(cells[rss]),
                                huge >= 0 && cells[huge].matches("\\d{1,12}") ? KIB * Long.parseLong(cells[huge]) : 0));
                    }
                });
        Long pid = Texts.number(PID, text);
        nameBrkArea(mappings);
        AddressSpace space = flagged ? MemoryMap.ordered(mappings) : MemoryMap.withoutFlags(mappings);
        return Optional.of(new MemoryMap("pmap", pid, space, true, List.of(), null, null))
                .filter(map -> !map.space().mappings().isEmpty());
    }

    /**
     * {@code pmap -x} shows the {@code brk} area as anonymous. It is the first such mapping after the program, at a
     * random distance.
     */
    private static void nameBrkArea(List<Mapping> mappings) {
        for (int i = 1; i < mappings.size(); i++) {
            Mapping program = mappings.get(i - 1);
            Mapping next = mappings.get(i);
            if (program.fileName().equals("java")
                    && next.data()
                    && next.start() - program.end() <= GIB
                    && next.start() > LOWEST_PIE) {
                mappings.set(
                        i,
                        Mapping.listed(
                                next.start(), next.end(), next.flags(), 0, "[heap]", next.rss(), next.hugePages()));
            }
        }
    }

    /** {@code pmap} prints a file without its folder. */
    private static String path(String name) {
        if (name.startsWith("[")) {
            return name.equals("[ anon ]") ? "" : name.replace("[ ", "[").replace(" ]", "]");
        }
        return name.isEmpty() || name.startsWith("/") ? name : "/" + name;
    }
}
