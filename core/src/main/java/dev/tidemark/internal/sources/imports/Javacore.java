package dev.tidemark.internal.sources.imports;

import dev.tidemark.internal.base.Sizes;
import dev.tidemark.internal.runtime.Breakdown;
import dev.tidemark.internal.runtime.Category;
import dev.tidemark.internal.sources.history.History;
import java.time.Instant;
import java.time.format.DateTimeParseException;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;

/** The NATIVEMEMINFO section of an OpenJ9 or IBM javacore. */
public final class Javacore {
    private static final Pattern NODE =
            Pattern.compile("(?m)^ *(\\d)MEMUSER[ |+-]++(.{1,100}?): ([\\d,]{1,20}) bytes? / (\\d{1,15}) allocations?");
    private static final Pattern DATE =
            Pattern.compile("1TIDATETIME +Date: +(\\d{4})/(\\d\\d)/(\\d\\d) at (\\d\\d:\\d\\d:\\d\\d)(?::(\\d{3}))?");
    private static final Pattern VERSION = Pattern.compile("1CIJAVAVERSION +JRE (\\S{1,30})");
    private static final Pattern PID = Pattern.compile("1CIPROCESSID +Process ID: (\\d{1,9})");
    private static final Pattern CAUSE = Pattern.compile("1TISIGINFO +(\\S.{0,200})");
    private static final Pattern UTC_DATE = Pattern.compile(DATE.pattern().replace("1TIDATETIME", "1TIDATETIMEUTC"));
    private static final Pattern START = Pattern.compile("1CISTARTTIME .{1,200}");
    private static final Pattern BUILD = Pattern.compile("1CIJAVAVERSION .{1,200}");
    private static final int MAX_NODES = 10_000;

    private Javacore() {}

    public static boolean isOne(String text) {
        return text.contains("0SECTION ") || text.contains("1MEMUSER ");
    }

    /** A parent includes its children, so only the leaves are categories, each under its path. */
    public static Optional<History> parse(String text) {
        List<MatchResult> nodes = NODE.matcher(text).results().limit(MAX_NODES).toList();
        if (nodes.isEmpty() || depth(nodes.get(0)) != 1) {
            return Optional.empty();
        }
        List<Category> leaves = new ArrayList<>();
        List<String> path = new ArrayList<>();
        for (int i = 1; i < nodes.size() && depth(nodes.get(i)) > 1; i++) {
            MatchResult node = nodes.get(i);
            path.subList(Math.min(path.size(), depth(node) - 2), path.size()).clear();
            path.add(node.group(2));
            if (i + 1 == nodes.size() || depth(nodes.get(i + 1)) <= depth(node)) {
                leaves.add(category(String.join(" / ", path), node));
            }
        }
        Category total = category(Breakdown.TOTAL, nodes.get(0));
        History.Builder draft =
                new History.Builder("javacore").add(new Breakdown(Breakdown.Origin.JAVACORE, total, leaves));
        draft.jvm = "OpenJ9"
                + Texts.group(VERSION, text).map(version -> ", Java " + version).orElse("");
        draft.pid = Texts.number(PID, text);
        draft.event = Texts.group(CAUSE, text).map(String::strip).orElse(null);
        draft.start = Texts.find(UTC_DATE, text)
                .or(() -> Texts.find(DATE, text))
                .flatMap(Javacore::millis)
                .orElse(null);
        draft.end = draft.start;
        draft.mark = Texts.find(START, text)
                .or(() -> Texts.find(BUILD, text))
                .map(line -> "javacore " + line.group())
                .orElse(null);
        draft.notes.add(
                "A javacore's figures are allocated bytes, resident or not, and leave out what JNI code allocates itself."
                        + (text.contains("1TIDATETIMEUTC")
                                ? ""
                                : " It names no time zone, so its time is taken for UTC."));
        if (leaves.stream().mapToLong(Category::committed).sum() < total.committed() - total.committed() / 200) {
            draft.notes.add(
                    "The javacore's categories add up to less than its total, so some of it may have been cut off.");
        }
        return Optional.of(draft.build());
    }

    private static int depth(MatchResult node) {
        return Integer.parseInt(node.group(1));
    }

    private static Category category(String name, MatchResult node) {
        String digits = "0" + node.group(3).replace(",", "");
        return new Category(
                name,
                null,
                digits.length() > 16 ? Sizes.IMPOSSIBLE : Long.parseLong(digits),
                Long.valueOf(node.group(4)),
                null);
    }

    private static Optional<Long> millis(MatchResult date) {
        try {
            return Optional.of(Instant.parse(date.group(1) + "-" + date.group(2) + "-" + date.group(3) + "T"
                            + date.group(4) + "." + Objects.requireNonNullElse(date.group(5), "0") + "Z")
                    .toEpochMilli());
        } catch (DateTimeParseException noDate) {
            return Optional.empty();
        }
    }
}
