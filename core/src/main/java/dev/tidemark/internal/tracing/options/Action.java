package dev.tidemark.internal.tracing.options;

import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Stream;

/** What a trigger does, in the order in which those of one hit run. */
public enum Action {
    RESUME,
    RESUMETHIS,
    JSTACKTRACE,
    SNAP,
    JAVADUMP,
    HEAPDUMP,
    LEDGER,
    SLEEP,
    SUSPEND,
    SUSPENDTHIS,
    ABORT;

    private static final Map<String, String> IMPOSSIBLE = Map.of(
            "sysdump", "heapdump, or sleep while gcore takes a core",
            "coredump", "heapdump, or sleep while gcore takes a core",
            "ceedump", "javadump",
            "jitdump", "javadump",
            "segv", "abort",
            "assert", "abort");

    static Action parse(Span name) {
        if (IMPOSSIBLE.containsKey(name.lower())) {
            throw name.wrong(
                    "the action '" + name.text() + "' cannot exist on HotSpot", "use " + IMPOSSIBLE.get(name.lower()));
        }
        List<String> names = Stream.of(values())
                .map(action -> action.name().toLowerCase(Locale.ROOT))
                .toList();
        if (!names.contains(name.lower())) {
            throw name.unknown("an action", names);
        }
        return valueOf(name.text().toUpperCase(Locale.ROOT));
    }

    /** Whether it runs before its tracepoint is logged. */
    public boolean comesFirst() {
        return this == RESUME || this == RESUMETHIS;
    }
}
