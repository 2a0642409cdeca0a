package dev.tidemark.internal.sources.imports;

import dev.tidemark.internal.base.Basis;
import dev.tidemark.internal.runtime.Breakdown;
import dev.tidemark.internal.runtime.Category;
import dev.tidemark.internal.runtime.hotspot.NmtText;
import dev.tidemark.internal.sources.history.History;
import java.util.Collections;
import java.util.HashMap;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** What a Native Image prints with {@code -XX:+PrintNMTStatistics}: in bytes for JDK 23, and in blocks of five lines later. */
public final class NativeImageText {
    private static final String TITLE = "Native memory tracking";
    private static final Pattern OLD = Pattern.compile(
            "(.{0,80}?) ?(Peak total used memory|Total alive allocations at peak usage|Total used memory|Total alive allocations"
                    + "|peak used memory|alive allocations at peak|currently used memory|currently alive allocations): (\\d{1,15})(?: bytes)?");
    private static final Pattern PAIR =
            Pattern.compile("\\(([a-z: ]{1,30})=(\\d{1,15}(?:KB)?), ([a-z ]{1,30})=(\\d{1,15}(?:KB)?)\\)");
    private static final int MAX_CATEGORIES = 1_000;

    private NativeImageText() {}

    /** The last report in the text. */
    public static Optional<History> parse(String text) {
        int start = text.lastIndexOf(TITLE);
        Map<String, Map<String, Long>> figures = new LinkedHashMap<>();
        String heading = "";
        for (Iterator<String> lines = start < 0
                        ? Collections.emptyIterator()
                        : text.substring(start).lines().iterator();
                lines.hasNext() && figures.size() < MAX_CATEGORIES; ) {
            String line = lines.next().strip();
            Matcher old = OLD.matcher(line);
            Matcher pair = PAIR.matcher(line);
            if (old.matches()) {
                boolean peak = old.group(2).toLowerCase(Locale.ROOT).contains("peak");
                String key = old.group(2).contains("alive")
                        ? (peak ? "count at peak" : "count")
                        : peak ? "peak malloc" : "committed";
                figures.computeIfAbsent(
                                old.group(1).isEmpty() ? Breakdown.TOTAL : old.group(1), name -> new HashMap<>())
                        .put(key, Long.valueOf(old.group(3)));
            } else if (pair.matches()) {
                Map<String, Long> category = figures.computeIfAbsent(heading, name -> new HashMap<>());
                category.put(pair.group(1), NmtText.bytes(pair.group(2)));
                category.put(
                        (pair.group(1).startsWith("mmap") ? "mmap: " : "") + pair.group(3),
                        NmtText.bytes(pair.group(4)));
            } else if (!line.isEmpty()) {
                heading = line;
            }
        }
        Map<String, Long> total = figures.remove(Breakdown.TOTAL);
        if (total == null || !total.containsKey("committed")) {
            return Optional.empty();
        }
        History.Builder draft = new History.Builder("Native Image NMT");
        draft.jvm = "Native Image";
        return Optional.of(draft.add(new Breakdown(
                        Breakdown.Origin.NMT,
                        category(Breakdown.TOTAL, total),
                        figures.entrySet().stream()
                                .filter(each -> each.getValue().containsKey("committed"))
                                .map(each -> category(each.getKey(), each.getValue()))
                                .toList()))
                .build());
    }

    /** Its events add the peaks of malloc and of mappings in the same way. */
    private static Category category(String name, Map<String, Long> figures) {
        long committed = figures.getOrDefault("committed", 0L);
        Long malloc = figures.get("peak malloc");
        return new Category(
                name,
                figures.getOrDefault("reserved", committed),
                committed,
                figures.get("count"),
                malloc == null
                        ? null
                        : new Category.Peak(
                                malloc + figures.getOrDefault("mmap: peak reserved", 0L),
                                malloc + figures.getOrDefault("mmap: peak committed", 0L),
                                figures.get("count at peak"),
                                Basis.MEASURED,
                                null));
    }
}
