package dev.tidemark.internal.tracing;

import java.util.Optional;
import java.util.stream.Stream;

/** The kinds of tracepoint, in the order of OpenJ9's codes for them. */
public enum PointType {
    EVENT("Event"),
    EXCEPTION("Exception"),
    ENTRY("Entry"),
    ENTRY_EXCEPTION("Entry-Exception"),
    EXIT("Exit"),
    EXIT_EXCEPTION("Exit-Exception"),
    MEM("Mem"),
    MEM_EXCEPTION("MemException"),
    DEBUG("Debug"),
    DEBUG_EXCEPTION("Debug-Exception"),
    PERF("Perf"),
    PERF_EXCEPTION("Perf-Exception"),
    ASSERT("Assert");

    private final String word;

    PointType(String word) {
        this.word = word;
    }

    /** The word that follows {@code Trace} in a definition file. */
    public String word() {
        return word;
    }

    public static Optional<PointType> ofWord(String word) {
        return Stream.of(values()).filter(type -> type.word.equals(word)).findFirst();
    }

    public boolean exceptional() {
        return this == ASSERT || word.endsWith("Exception");
    }

    /** {@code >} for an entry, {@code <} for an exit, and {@code -} otherwise. */
    public char direction() {
        return this == ENTRY || this == ENTRY_EXCEPTION ? '>' : this == EXIT || this == EXIT_EXCEPTION ? '<' : '-';
    }

    /** A type is a group too. An exit by exception is in {@code Exit} and in {@code Exception}. */
    public boolean isIn(String group) {
        return word.equalsIgnoreCase(group)
                || (this == ASSERT && group.equalsIgnoreCase("Assertion"))
                || (this != ASSERT
                        && exceptional()
                        && (group.equalsIgnoreCase("Exception")
                                || word.replaceFirst("-?Exception", "").equalsIgnoreCase(group)));
    }
}
