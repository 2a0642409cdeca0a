package dev.tidemark.internal.sources.imports;

import dev.tidemark.internal.base.Names;
import dev.tidemark.internal.base.Problem;
import dev.tidemark.internal.base.Sizes;
import dev.tidemark.internal.evidence.Census;
import dev.tidemark.internal.holders.Holders;
import dev.tidemark.internal.sources.history.History;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Reads the class histograms of {@code jcmd GC.class_histogram} and {@code jmap -histo}, whole or cut to their first rows. */
public final class ClassHistogram {
    private static final int MAX_LINE = 2_000;
    private static final int MAX_CLASSES = 2_000;
    private static final int MAX_HISTOGRAMS = 2_000;
    private static final Pattern ROW =
            Pattern.compile("(?:^|[ \\]])(\\d{1,7}+):\\s++(\\d{1,12}+)\\s++(\\d{1,14}+)\\s++([\\[\\p{L}_$]\\S*+)");
    private static final Pattern TOTAL = Pattern.compile("Total\\s++(\\d{1,12}+)\\s++(\\d{1,14}+)\\s*+$");

    private final Map<String, Holders.ClassTotal> classes = new LinkedHashMap<>();
    private long objects;
    private long bytes;

    private ClassHistogram() {}

    /** In the order of the text. */
    public static List<History> all(String text) {
        List<ClassHistogram> found = new ArrayList<>();
        long rank = Long.MAX_VALUE;
        Iterator<String> lines = (text.contains("#instances") || text.contains("   1: ") ? text : "")
                .lines()
                .filter(line -> line.length() <= MAX_LINE)
                .iterator();
        while (lines.hasNext() && found.size() <= MAX_HISTOGRAMS) {
            String line = lines.next();
            Matcher row = ROW.matcher(line);
            Matcher total = TOTAL.matcher(line);
            if (row.find()) {
                if (Long.parseLong(row.group(1)) <= rank) {
                    found.add(new ClassHistogram());
                }
                rank = Long.parseLong(row.group(1));
                found.get(found.size() - 1)
                        .add(Names.ofClass(row.group(4)), Long.parseLong(row.group(2)), Long.parseLong(row.group(3)));
            } else if (!found.isEmpty() && total.find()) {
                found.get(found.size() - 1).objects = Long.parseLong(total.group(1));
                found.get(found.size() - 1).bytes = Long.parseLong(total.group(2));
            }
        }
        if (found.size() > MAX_HISTOGRAMS) {
            throw new Problem(
                    "a file has over " + Sizes.count(MAX_HISTOGRAMS) + " class histograms",
                    "give fewer, spread over the same time");
        }
        return found.stream().map(ClassHistogram::history).toList();
    }

    private void add(String name, long count, long size) {
        objects = Math.min(Sizes.IMPOSSIBLE, objects + count);
        bytes = Math.min(Sizes.IMPOSSIBLE, bytes + size);
        // The filler of JDK 19 and later stands for gaps in the heap.
        if (!name.isEmpty()
                && !name.startsWith("jdk.internal.vm.Filler")
                && (classes.size() < MAX_CLASSES || classes.containsKey(name))) {
            classes.merge(
                    name,
                    new Holders.ClassTotal(name, count, size),
                    (one, other) ->
                            new Holders.ClassTotal(name, one.count() + other.count(), one.bytes() + other.bytes()));
        }
    }

    private History history() {
        History.Builder draft = new History.Builder("class histogram");
        draft.readings.add(new Census(
                0,
                Holders.ofHeap(
                        null,
                        Holders.Heap.of(bytes, objects, null, null),
                        List.of(),
                        classes.values().stream()
                                .sorted(Comparator.comparingLong(total -> -total.bytes()))
                                .toList())));
        return draft.build();
    }
}
