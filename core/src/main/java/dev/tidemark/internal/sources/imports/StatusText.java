package dev.tidemark.internal.sources.imports;

import static dev.tidemark.internal.base.Sizes.KIB;

import dev.tidemark.internal.base.Problem;
import dev.tidemark.internal.base.Sizes;
import dev.tidemark.internal.evidence.Meter;
import dev.tidemark.internal.linux.Fields;
import dev.tidemark.internal.runtime.Breakdown;
import dev.tidemark.internal.runtime.Category;
import dev.tidemark.internal.sources.history.History;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** {@code /proc/PID/status}, whole or only its lines of memory, once or from a loop. */
public final class StatusText {
    public static final String ANONYMOUS = "anonymous";
    public static final String SHARED = "shared memory";

    private static final int MAX_READINGS = 10_000;
    private static final Pattern LINE =
            Pattern.compile("\\b(Name|Pid|NSpid|Vm[A-Za-z]{3,4}|Rss[A-Za-z]{4,5}|Threads):[ \\t]++(.{1,100})");

    private StatusText() {}

    public static List<History> all(String text) {
        List<Map<String, String>> readings = new ArrayList<>();
        for (Matcher line = LINE.matcher(text.contains("VmRSS:") ? text : ""); line.find(); ) {
            if (readings.isEmpty() || readings.get(readings.size() - 1).containsKey(line.group(1))) {
                readings.add(new HashMap<>());
            }
            readings.get(readings.size() - 1).put(line.group(1), line.group(2).strip());
            if (readings.size() > MAX_READINGS) {
                throw new Problem(
                        "a file has over " + Sizes.count(MAX_READINGS) + " readings of /proc/PID/status",
                        "give a part of it");
            }
        }
        return readings.stream()
                .filter(reading -> size(reading, "VmRSS") != null)
                .map(StatusText::history)
                .toList();
    }

    private static @Nullable Long size(Map<String, String> status, String key) {
        String value = status.getOrDefault(key, "");
        return value.matches("\\d{1,12}\\s+kB.*") ? KIB * Long.parseLong(value.split("\\s", 2)[0]) : null;
    }

    private static History history(Map<String, String> status) {
        History.Builder draft = new History.Builder(History.STATUS);
        long rss = Objects.requireNonNull(size(status, "VmRSS"));
        // A process in a container has two pids, and another file may have either.
        draft.pid = status.getOrDefault("NSpid", "").split("\\s+").length > 1
                ? null
                : Fields.count(status.getOrDefault("Pid", ""));
        draft.name = status.get("Name");
        draft.rss = rss;
        draft.peakRss = size(status, "VmHWM");
        draft.readings.add(
                Meter.THREADS,
                0,
                Optional.ofNullable(Fields.count(status.getOrDefault("Threads", "")))
                        .filter(count -> count < 1 << 30)
                        .orElse(null));
        List<Category> parts = new ArrayList<>();
        Map.of(
                        "RssAnon",
                        ANONYMOUS,
                        "RssFile",
                        "pages of files",
                        "RssShmem",
                        SHARED,
                        "VmSwap",
                        "in swap, beside RSS",
                        "VmPTE",
                        "page tables, beside RSS")
                .forEach((key, name) -> Optional.ofNullable(size(status, key))
                        .ifPresent(bytes -> parts.add(new Category(name, null, bytes, null, null))));
        return draft.add(new Breakdown(Breakdown.Origin.STATUS, new Category("RSS", null, rss, null, null), parts))
                .build();
    }
}
