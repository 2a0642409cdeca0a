package dev.tidemark.internal.sources.imports;

import dev.tidemark.internal.linux.Cgroup;
import dev.tidemark.internal.linux.Fields;
import dev.tidemark.internal.linux.MemoryStat;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Gathers the files of a memory cgroup. They may come one by one, or in one text, as {@code grep . memory.*}, {@code head memory.*} or a
 * row of {@code cat} commands prints them.
 */
public final class CgroupFiles {
    private static final int MAX_TEXT = 1 << 20;
    private static final long UNLIMITED = 1L << 50;
    private static final String STAT = "memory.stat";
    private static final Pattern NAMED_LINE =
            Pattern.compile("\\b(memory(?:\\.[a-z_]{1,40}){1,3})(?::(.*)| *+(?:<==)?)$");
    private static final Pattern WAITING = Pattern.compile("some avg10=(\\d{1,3}\\.\\d{1,9}) ");
    private static final Pattern FIGURE = Pattern.compile("(?m)\\b([a-z][a-z_]{1,40})[ \\t]++(\\d{1,19})[ \\t]*+$");

    private final Map<String, String> files = new HashMap<>();

    /** Returns whether the text is of a cgroup. A file of the same name replaces an earlier one. */
    public boolean add(String fileName, String text) {
        if (text.length() > MAX_TEXT) {
            return false;
        }
        Matcher own = NAMED_LINE.matcher(fileName.replaceFirst("\\.(txt|gz)$", ""));
        boolean named = own.find();
        Map<String, StringBuilder> found = new HashMap<>();
        String name = named ? own.group(1) : STAT;
        for (String line : text.lines().map(String::strip).toList()) {
            Matcher header = NAMED_LINE.matcher(line);
            boolean starts = header.find();
            name = starts ? header.group(1) : name;
            found.computeIfAbsent(name, key -> new StringBuilder())
                    .append(starts ? Objects.requireNonNullElse(header.group(2), "") : line)
                    .append('\n');
        }
        boolean hasStat = MemoryStat.version(
                        figures(found.getOrDefault(STAT, new StringBuilder()).toString()))
                != 0;
        if (!hasStat) {
            found.remove(STAT);
        }
        boolean ofCgroup = hasStat || (named && !found.isEmpty());
        if (ofCgroup) {
            found.forEach((file, content) -> files.put(file, content.toString()));
        }
        return ofCgroup;
    }

    private static Fields figures(String text) {
        return Fields.parse(FIGURE.matcher(text)
                .results()
                .filter(figure -> figure.group(2).length() < 16)
                .map(figure -> figure.group(1) + " " + figure.group(2))
                .collect(Collectors.joining("\n")));
    }

    public boolean isEmpty() {
        return files.isEmpty();
    }

    private @Nullable Long number(String... names) {
        return Stream.of(names)
                .flatMap(name -> files.getOrDefault(name, "").lines())
                .map(Fields::count)
                .filter(number -> number != null && number < UNLIMITED)
                .findFirst()
                .orElse(null);
    }

    public @Nullable Long limit() {
        Long own = number("memory.max", "memory.limit_in_bytes");
        Long limit = own != null ? own : figures(files.getOrDefault(STAT, "")).number("hierarchical_memory_limit");
        return limit == null || limit == 0 ? null : limit;
    }

    /** It takes {@code memory.stat}. {@code otherLimit} is the one that another file gives. */
    public Optional<Cgroup> cgroup(@Nullable Long otherLimit) {
        Fields stat = figures(files.getOrDefault(STAT, ""));
        int version = MemoryStat.version(stat);
        if (version == 0) {
            return Optional.empty();
        }
        Long usage = number("memory.current", "memory.usage_in_bytes");
        Cgroup.Charges charges = version == 2
                ? MemoryStat.ofVersion2(stat, usage)
                : MemoryStat.ofVersion1(stat, usage, number("memory.kmem.usage_in_bytes"), 0);
        Fields events = figures(files.getOrDefault("memory.events", "") + files.getOrDefault("memory.oom_control", ""));
        Long high = number("memory.high");
        long swap = Objects.requireNonNullElse(number("memory.swap.current"), stat.number("total_swap", 0));
        Long mostSwap = number("memory.swap.max");
        return Optional.of(new Cgroup(
                version,
                limit() != null ? limit() : otherLimit,
                charges,
                number("memory.peak", "memory.max_usage_in_bytes"),
                events.number("oom_kill"),
                high == null || high == 0 ? null : new Cgroup.Throttle(high, charges.used(), events.number("high")),
                swap == 0 ? null : new Cgroup.Swap(swap, mostSwap == null ? 0 : Math.max(0, mostSwap - swap)),
                Texts.group(WAITING, files.getOrDefault("memory.pressure", ""))
                        .map(Double::valueOf)
                        .orElse(null)));
    }
}
