package dev.tidemark.internal.tracing.options;

import java.util.List;

/** One option, and its text as it was typed. */
public record TraceOption(String name, String text, Value value) {
    /** The parsed value of an option. */
    public sealed interface Value {}

    /** Sets these destinations, or clears them if it is negated or {@code clears}. */
    public record Routing(int bits, boolean clears, Selection selection) implements Value {}

    public record Methods(List<MethodSpec> specs) implements Value {}

    public record Triggers(List<Trigger> triggers) implements Value {}

    /** A number, a size in bytes or a time in milliseconds. */
    public record Amount(long amount) implements Value {}

    /** A file that wraps at {@code size}, or gives way to the next of its generations. A size of 0 is the default. */
    public record OutputFile(String pattern, long size, int generations) implements Value {}

    public record Text(String text) implements Value {}

    public record Bare() implements Value {}
}
