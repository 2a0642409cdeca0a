package dev.tidemark.internal.sources.imports;

import dev.tidemark.internal.allocator.MallocTotals;
import dev.tidemark.internal.base.Sizes;
import dev.tidemark.internal.runtime.Breakdown;
import dev.tidemark.internal.runtime.Category;
import dev.tidemark.internal.sources.history.History;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * What glibc's {@code malloc_info} prints, as {@code jcmd PID System.native_heap_info} does too. It counts bytes whether they are
 * resident or not.
 *
 * @param pid as {@code jcmd} prints it above the report
 * @param arenas the size of all arenas together
 * @param free the part of that which is not in use
 * @param mapped the large blocks, each of which has a mapping of its own
 */
public record MallocInfo(@Nullable Long pid, int count, long arenas, long free, long mapped, boolean whole) {
    private static final String START = "<malloc version=";
    private static final int MAX_REPORTS = 10_000;
    private static final Pattern PID = Pattern.compile("(?m)^(\\d{1,9}):\\s*\\z");
    private static final Pattern ELEMENT = Pattern.compile(
            "<(malloc version|heap nr|/heap|total|system)(?: type=\"(\\w{1,10})\"(?: count=\"\\d{1,19}\")? size=\"(\\d{1,15})\")?");

    /** The totals come last, so a report that is cut short gives the sum of the arenas that it has. */
    public static List<MallocInfo> all(String text) {
        List<MallocInfo> reports = new ArrayList<>();
        for (int at = text.indexOf(START); at >= 0 && reports.size() < MAX_REPORTS; ) {
            int next = text.indexOf(START, at + 1);
            parse(
                            Texts.number(PID, text.substring(Math.max(0, at - 20), at)),
                            ELEMENT.matcher(text).region(at, next < 0 ? text.length() : next))
                    .ifPresent(reports::add);
            at = next;
        }
        return reports;
    }

    private static Optional<MallocInfo> parse(@Nullable Long pid, Matcher element) {
        Map<String, Long> sums = new HashMap<>();
        Map<String, Long> totals = new HashMap<>();
        int count = 0;
        boolean inArena = false;
        while (element.find()) {
            count += element.group(1).equals("heap nr") ? 1 : 0;
            inArena = element.group(1).equals("heap nr")
                    || (inArena && !element.group(1).equals("/heap"));
            if (element.group(2) != null) {
                (inArena ? sums : totals)
                        .merge(
                                element.group(2),
                                Long.valueOf(element.group(3)),
                                (one, other) -> Math.min(Sizes.IMPOSSIBLE, one + other));
            }
        }
        boolean whole = totals.containsKey("current");
        Map<String, Long> figures = whole ? totals : sums;
        long size = figures.getOrDefault("current", 0L);
        return size == 0
                ? Optional.empty()
                : Optional.of(new MallocInfo(
                        pid,
                        count,
                        size,
                        Math.min(size, figures.getOrDefault("fast", 0L) + figures.getOrDefault("rest", 0L)),
                        totals.getOrDefault("mmap", 0L),
                        whole));
    }

    public MallocTotals totals() {
        return new MallocTotals(null, arenas - free + mapped, free);
    }

    public History history() {
        History.Builder draft = new History.Builder(History.MALLOC_INFO);
        draft.pid = pid;
        draft.notes.add(
                "malloc_info counts bytes whether they are resident or not, so free memory that a trim has returned still counts. Add /proc/PID/smaps to see what is resident.");
        if (!whole) {
            draft.notes.add("The output of malloc_info is cut short, so some arenas and all large blocks are missing.");
        }
        return draft.add(new Breakdown(
                        Breakdown.Origin.MALLOC,
                        new Category(Breakdown.TOTAL, null, arenas + mapped, null, null),
                        List.of(
                                new Category(
                                        "in use, in " + Sizes.count(count, "arena"), null, arenas - free, null, null),
                                new Category("in use, in large blocks", null, mapped, null, null),
                                new Category(Breakdown.FREE, null, free, null, null))))
                .build();
    }
}
