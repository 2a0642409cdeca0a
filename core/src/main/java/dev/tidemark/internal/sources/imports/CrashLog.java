package dev.tidemark.internal.sources.imports;

import static dev.tidemark.internal.base.Sizes.KIB;

import dev.tidemark.internal.evidence.EndSigns;
import dev.tidemark.internal.evidence.Exhaustion;
import dev.tidemark.internal.evidence.Refusal;
import dev.tidemark.internal.ledger.Region;
import dev.tidemark.internal.runtime.hotspot.VmText;
import dev.tidemark.internal.sources.history.History;
import dev.tidemark.internal.tracker.Ending;
import dev.tidemark.internal.tracker.LastMoments;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** What an {@code hs_err} file says beside its NMT report and its memory map, which have readers of their own. */
public final class CrashLog {
    private static final Pattern START = Pattern.compile(
            "(?m)^# (?:A fatal error has been detected by|There is insufficient memory for) the Java Runtime Environment");
    private static final Pattern CAUSE = Pattern.compile(
            "(?m)^# +(SIG[A-Z]{2,6} \\(0x\\w{1,2}\\)|Native memory allocation .{1,300}|fatal error: .{1,300}|Cannot create .{1,300})");
    private static final Pattern PID = Pattern.compile("(?m)^#.{0,300}? pid=(\\d{1,9})");
    private static final Pattern VERSION = Pattern.compile("(?m)^# JRE version: [^(\\n]{0,200}\\((\\d[\\w.]{0,30})");
    private static final Pattern MAIN = Pattern.compile("(?m)^java_command: (?:\\S*/)?([^\\s<]{1,300})");
    private static final Pattern RSS = Pattern.compile("(?m)^Resident Set Size: (\\d{1,12})K \\(peak: (\\d{1,12})K");
    private static final Pattern LIMIT = Pattern.compile("(?m)^memory_limit(?:_in_bytes)?: +(\\d{1,15})( ?k)?");

    private static final Pattern FRAME = Pattern.compile("(?m)^# Problematic frame:\\s+# [CVvJj] +(.{1,200})");
    private static final Pattern REQUESTED =
            Pattern.compile("failed to (?:map|allocate|commit|protect) (\\d{1,15}) bytes");
    private static final Pattern MAX_MAPPINGS =
            Pattern.compile("/proc/sys/vm/max_map_count[^:\\n]{0,100}:\\s+(\\d{1,12})");
    private static final Pattern CLASS_SPACE =
            Pattern.compile("Compressed class space size: (\\d{1,12}) Address: 0x0{0,4}(\\p{XDigit}{1,12})");
    private static final Pattern METASPACE = Pattern.compile("(?m)^ *+Metaspace +used .{0,60}?committed (\\d{1,12})K");
    private static final long USUAL_MAX_MAPPINGS = 65_530;

    private CrashLog() {}

    static boolean isOne(String text) {
        return text.contains("the Java Runtime Environment")
                && Texts.find(START, text).isPresent();
    }

    public static Optional<History> parse(String text) {
        if (!isOne(text)) {
            return Optional.empty();
        }
        History.Builder draft = new History.Builder("hs_err");
        draft.pid = Texts.number(PID, text);
        draft.name = Texts.group(MAIN, text).orElse(null);
        draft.jvm = Texts.group(VERSION, text).map(version -> "JDK " + version).orElse(null);
        String cause = Texts.group(CAUSE, text).map(String::strip).orElse("");
        draft.event = "The JVM crashed" + (cause.isEmpty() ? "." : ": " + cause);
        draft.ending = new Ending(Ending.How.KILLED, null);
        String error = Stream.of(LastMoments.HEAP, LastMoments.METASPACE)
                .filter(cause::contains)
                .findFirst()
                .orElse(cause.contains("OutOfMemory encountered") ? EndSigns.UNKNOWN_ERROR : "");
        String frame =
                Texts.group(FRAME, text).map(found -> ", in " + found.strip()).orElse("");
        draft.signs =
                new EndSigns(Set.of(EndSigns.Sign.CRASH_LOG), null, null, null, error, cause + frame, 0, refusal(text));
        Texts.find(RSS, text).ifPresent(rss -> {
            draft.rss = KIB * Long.parseLong(rss.group(1));
            draft.peakRss = KIB * Long.parseLong(rss.group(2));
        });
        draft.limit = Texts.find(LIMIT, text)
                .map(limit -> Long.parseLong(limit.group(1)) * (limit.group(2) == null ? 1 : KIB))
                .filter(limit -> limit > 0)
                .orElse(null);
        if (draft.event.contains("Java heap space")) {
            draft.exhausted = Exhaustion.HEAP;
        } else if (draft.event.matches(".*Cannot create .*[Tt]hread.*")) {
            draft.exhausted = Exhaustion.THREADS;
        } else if (text.contains("There is insufficient memory for")) {
            draft.exhausted = Exhaustion.SYSTEM_MEMORY;
        }
        if (!text.contains("Total: reserved=")) {
            draft.notes.add("The hs_err file has no NMT report, which takes -XX:NativeMemoryTracking=summary.");
        }
        return Optional.of(draft.build());
    }

    private static Refusal refusal(String text) {
        Long available = Optional.ofNullable(kilobytes("MemAvailable", text)).orElse(kilobytes("MemFree", text));
        Long commitLimit = kilobytes("CommitLimit", text);
        Long committed = kilobytes("Committed_AS", text);
        Long maxMappings = Texts.number(MAX_MAPPINGS, text);
        long mappings = MemoryMap.all(text).stream()
                .mapToLong(map -> map.space().mappings().size())
                .sum();
        return new Refusal(
                Texts.number(REQUESTED, text),
                available == null ? null : available + Objects.requireNonNullElse(kilobytes("SwapFree", text), 0L),
                commitLimit == null || committed == null ? null : commitLimit - committed,
                ulimit("AS", text),
                ulimit("DATA", text),
                ulimit("NPROC", text),
                mappings == 0
                        ? null
                        : maxMappings != null
                                ? Long.valueOf(maxMappings - mappings)
                                : mappings < USUAL_MAX_MAPPINGS / 2
                                        ? Long.valueOf(USUAL_MAX_MAPPINGS - mappings)
                                        : null);
    }

    private static @Nullable Long kilobytes(String key, String text) {
        Long number = Texts.number(Pattern.compile("(?m)^" + key + ": +(\\d{1,12}) kB"), text);
        return number == null ? null : KIB * number;
    }

    /** Later JDKs give the soft limit and then the hard one. */
    private static @Nullable Long ulimit(String name, String text) {
        return Texts.find(Pattern.compile("(?m)^rlimit.{0,300}? " + name + " (infinity|\\d{1,15})(k?)"), text)
                .map(limit -> limit.group(1).equals("infinity")
                        ? Refusal.UNLIMITED
                        : Long.parseLong(limit.group(1)) * (limit.group(2).isEmpty() ? 1 : KIB))
                .orElse(null);
    }

    /** The ranges that the report itself names. A failed {@code mmap} leaves a hole in the heap, by which its shape would mislead. */
    static List<Region> regions(String text) {
        List<Region> regions = new ArrayList<>(VmText.regions(text.lines()
                .filter(line -> line.length() < 200 && line.contains("[0x"))
                .map(String::stripTrailing)
                .toList()));
        Texts.find(CLASS_SPACE, text).ifPresent(space -> {
            long start = Long.parseLong(space.group(2), 16);
            regions.add(NmtDetail.region(start, start + Long.parseLong(space.group(1)), "Class"));
        });
        return regions;
    }

    /** What metaspace had committed. The report has that first, and then its history. */
    static @Nullable Long metaspace(String text) {
        return Texts.group(METASPACE, text)
                .map(size -> KIB * Long.parseLong(size))
                .orElse(null);
    }
}
