package dev.tidemark.internal.sources.imports;

import dev.tidemark.internal.base.Sizes;
import dev.tidemark.internal.evidence.CollectionLog;
import dev.tidemark.internal.sources.history.Histories;
import dev.tidemark.internal.sources.history.History;
import dev.tidemark.internal.sources.history.Topic;
import java.time.DateTimeException;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.util.Iterator;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Reads the GC log of JDK 8, with or without details, and the unified one of later JDKs, with any decorations. */
public final class GcLog {
    private static final int MAX_LINE = 2_000;
    private static final long STARTING_MILLIS = 10_000;
    private static final String SIZE = "(\\d{1,12}+(?:[.,]\\d{1,3}+)?+[BKMG])";
    private static final String SECONDS = "(\\d{1,9}+[.,]\\d{3,9}+)";
    private static final Pattern DATE =
            Pattern.compile("(\\d{4}-\\d\\d-\\d\\dT\\d\\d:\\d\\d:\\d\\d[.,]\\d{3})\\d{0,6}+(Z|[+-]\\d\\d:?\\d\\d)");
    private static final Pattern UPTIME =
            Pattern.compile("\\[" + SECONDS + "s *+]|(?:^| )" + SECONDS + ": |\\[(\\d{1,13}+)ms *+]");
    /** A generation's figures come after its name and a colon. */
    private static final Pattern WHOLE_HEAP = Pattern.compile("(?<!:) " + SIZE + "->" + SIZE + "\\(" + SIZE + "\\)");

    private static final Pattern G1_DETAILS =
            Pattern.compile(" Heap: " + SIZE + "\\([^)]{1,20}\\)->" + SIZE + "\\(" + SIZE + "\\)");
    private static final Pattern ZGC_HEAP =
            Pattern.compile(" " + SIZE + "\\(\\d{1,3}%\\)->" + SIZE + "\\(\\d{1,3}%\\)");
    private static final Pattern UNIFIED = Pattern.compile(
            "GC\\(\\d{1,9}\\) (?:[YyO]: )?(Pause \\w++|\\w++ Collection|Concurrent [Cc]leanup|Concurrent Sweep)");
    private static final Pattern OLD_STYLE =
            Pattern.compile("\\[(Full GC|GC(?: pause| cleanup| remark)?)(?=[ -])(?! concurrent| ref-proc| Worker)");
    private static final Pattern PAUSE = Pattern.compile(" " + SECONDS + "(ms$| secs] *+(?:\\[Times.*)?$)");
    private static final Pattern MAX_HEAP =
            Pattern.compile("-XX:MaxHeapSize=(\\d{1,15})|(?:] |Heap )Max Capacity: " + SIZE);
    private static final Pattern COLLECTOR = Pattern.compile(
            "Using (?:The )?(G1|Parallel|Serial|Shenandoah|Z|Concurrent Mark)|-XX:\\+Use(G1|Parallel|Serial|ConcMarkSweep)GC");
    private static final Pattern VERSION = Pattern.compile("] Version: ([\\d.]{1,20})|JRE \\(([\\d._]{1,20})");

    private final History.Builder draft = new History.Builder(History.GC_LOG);
    private final CollectionLog log = new CollectionLog(draft.readings);
    private @Nullable String collector;
    private @Nullable String version;
    private CollectionLog.@Nullable Reach open;
    private boolean swept;
    private long now;
    private long uptime = -1;
    private boolean timed;
    private long crowdedCapacity;
    private @Nullable Long inferredMax;

    private GcLog() {}

    /** A log that a restarted JVM went on writing has several runs, and the last one with a collection is taken. */
    public static Optional<History> parse(String text) {
        if (!text.contains("->") || !text.contains("GC")) {
            return Optional.empty();
        }
        GcLog run = new GcLog();
        GcLog earlier = null;
        for (Iterator<String> lines =
                        text.lines().filter(line -> line.length() <= MAX_LINE).iterator();
                lines.hasNext(); ) {
            String line = lines.next().stripTrailing();
            if (!run.take(line)) {
                earlier = run.log.count() > 0 ? run : earlier;
                run = new GcLog();
                run.take(line);
            }
        }
        if (earlier != null && run.log.count() > 0) {
            run.draft.notes.add("The GC log has several runs of the JVM, and this is of the last one.");
        }
        return Optional.ofNullable(run.log.count() > 0 ? run : earlier).map(GcLog::history);
    }

    /** Returns false if the line is of a new run. */
    private boolean take(String line) {
        if (line.contains("Using ")
                || line.contains("MaxHeapSize=")
                || line.contains("Max Capacity")
                || line.contains("Version: ")
                || line.contains("JRE (")) {
            if (log.count() > 0 && (COLLECTOR.matcher(line).find() || line.contains("JRE ("))) {
                return false;
            }
            header(line);
        }
        Matcher unified = UNIFIED.matcher(line);
        Matcher oldStyle = OLD_STYLE.matcher(line);
        String kind = line.contains("GC(") && unified.find()
                ? unified.group(1)
                : line.contains("GC") && oldStyle.find() ? oldStyle.group(1) : null;
        swept |= line.contains("CMS-concurrent-sweep:") || "Concurrent Sweep".equals(kind);
        if (kind != null) {
            if (!readTime(line)) {
                return false;
            }
            open = reach(kind, line);
        }
        Matcher pause = PAUSE.matcher(line);
        if ((kind == null
                        ? open != null && line.contains("secs]") && !line.contains("concurrent")
                        : kind.startsWith("Pause") || kind.contains("GC"))
                && pause.find()) {
            log.pause(number(pause.group(1)) * (pause.group(2).equals("ms") ? 1 : 1000));
        }
        if (open != null && line.contains("->") && (kind != null || !line.contains("GC("))) {
            sizes(line, open);
        }
        return true;
    }

    private void header(String line) {
        Matcher max = MAX_HEAP.matcher(line);
        if (max.find() && !line.contains("Soft")) {
            draft.maxHeap = max.group(1) != null ? Long.parseLong(max.group(1)) : bytes(max.group(2));
        }
        collector = firstGroup(COLLECTOR, line)
                .map(name -> name.startsWith("Conc") ? "CMS" : name.equals("Z") ? "ZGC" : name)
                .orElse(collector);
        version = firstGroup(VERSION, line).orElse(version);
    }

    private static Optional<String> firstGroup(Pattern pattern, String line) {
        Matcher found = pattern.matcher(line);
        return found.find()
                ? Optional.ofNullable(found.group(1)).or(() -> Optional.ofNullable(found.group(2)))
                : Optional.empty();
    }

    /** The result is null for a phase whose figures say nothing of what is alive. */
    private CollectionLog.@Nullable Reach reach(String kind, String line) {
        return switch (kind) {
            case "Pause Full", "Full GC" -> CollectionLog.Reach.FULL;
            case "Pause Young", "Pause Mixed", "Pause Initial", "GC pause", "GC", "Minor Collection" ->
                line.contains("CMS Initial")
                                || line.contains("CMS Final")
                                || (kind.equals("Pause Initial") && "CMS".equals(collector))
                        ? null
                        : line.contains("[Tenured") || line.contains("[CMS:")
                                ? CollectionLog.Reach.FULL
                                : swept ? CollectionLog.Reach.OLD : CollectionLog.Reach.YOUNG;
            case "Pause Cleanup",
                    "GC cleanup",
                    "Major Collection",
                    "Garbage Collection",
                    "Concurrent cleanup",
                    "Pause Degenerated" -> CollectionLog.Reach.OLD;
            default -> null;
        };
    }

    /** Returns false if the JVM's uptime has gone back. With no time on its lines, a log only gives an order. */
    private boolean readTime(String line) {
        Matcher up = UPTIME.matcher(line);
        long before = uptime;
        if (up.find()) {
            uptime = up.group(3) != null
                    ? Long.parseLong(up.group(3))
                    : Math.round(1000 * number(up.group(1) != null ? up.group(1) : up.group(2)));
            draft.fromJvmStart |= before < 0 && uptime < STARTING_MILLIS;
        }
        Long date = date(line);
        timed = date != null || uptime >= 0;
        now = date != null ? date : uptime >= 0 ? uptime : 1000 * log.count();
        return uptime >= before - STARTING_MILLIS;
    }

    private static @Nullable Long date(String line) {
        Matcher date = DATE.matcher(line);
        try {
            return date.find()
                    ? LocalDateTime.parse(date.group(1).replace(',', '.'))
                            .toInstant(ZoneOffset.of(date.group(2)))
                            .toEpochMilli()
                    : null;
        } catch (DateTimeException damaged) {
            return null;
        }
    }

    private void sizes(String line, CollectionLog.Reach reach) {
        Matcher sizes = Stream.of(WHOLE_HEAP, G1_DETAILS, ZGC_HEAP)
                .map(pattern -> pattern.matcher(line))
                .filter(Matcher::find)
                .findFirst()
                .orElse(null);
        if (sizes == null) {
            return;
        }
        long after = bytes(sizes.group(2));
        long capacity = sizes.groupCount() < 3 ? 0 : bytes(sizes.group(3));
        log.add(now, reach, after);
        draft.add(
                Topic.HEAP,
                now,
                capacity == 0 ? Map.of(Topic.USED, after) : Map.of(Topic.USED, after, Topic.COMMITTED, capacity));
        draft.start = draft.start == null ? now : Math.min(draft.start, now);
        draft.end = draft.end == null ? now : Math.max(draft.end, now);
        // A JVM enlarges a heap that a full collection leaves this crowded, so one that stays as it is has its largest
        // size.
        if (reach == CollectionLog.Reach.FULL && after > capacity / 4 * 3 && capacity > 0) {
            inferredMax = capacity == crowdedCapacity ? Long.valueOf(capacity) : inferredMax;
            crowdedCapacity = capacity;
        }
        inferredMax = inferredMax != null && capacity > inferredMax + inferredMax / 8 ? null : inferredMax;
        open = null;
        swept = false;
    }

    private static double number(String text) {
        return Double.parseDouble(text.replace(',', '.'));
    }

    private static long bytes(String size) {
        int last = size.length() - 1;
        return Math.min(
                Sizes.IMPOSSIBLE >> 8,
                Math.round(Math.scalb(number(size.substring(0, last)), 10 * "BKMG".indexOf(size.charAt(last)))));
    }

    private History history() {
        draft.jvm = Histories.jvm(version, collector);
        draft.maxHeap = draft.maxHeap == null ? inferredMax : draft.maxHeap;
        draft.event = Sizes.count(log.count(), "collection") + " stopped the program for "
                + (log.paused().toSeconds() < 10
                        ? Sizes.count(log.paused().toMillis()) + " ms"
                        : Sizes.span(log.paused()))
                + " in all.";
        if (!timed) {
            draft.start = null;
            draft.end = null;
        }
        return draft.build();
    }
}
