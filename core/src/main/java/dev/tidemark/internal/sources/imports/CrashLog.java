package dev.tidemark.internal.sources.imports;

import static dev.tidemark.internal.base.Sizes.KIB;

import dev.tidemark.internal.evidence.Exhaustion;
import dev.tidemark.internal.sources.history.History;
import java.util.Optional;
import java.util.regex.Pattern;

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

    private CrashLog() {}

    public static Optional<History> parse(String text) {
        if (Texts.find(START, text).isEmpty()) {
            return Optional.empty();
        }
        History.Builder draft = new History.Builder("hs_err");
        draft.pid = Texts.number(PID, text);
        draft.name = Texts.group(MAIN, text).orElse(null);
        draft.jvm = Texts.group(VERSION, text).map(version -> "JDK " + version).orElse(null);
        draft.event = "The JVM crashed"
                + Texts.group(CAUSE, text).map(cause -> ": " + cause.strip()).orElse(".");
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
}
