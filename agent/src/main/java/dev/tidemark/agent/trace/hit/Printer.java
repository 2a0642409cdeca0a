package dev.tidemark.agent.trace.hit;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.tidemark.agent.trace.buffer.Caller;
import dev.tidemark.internal.base.Names;
import dev.tidemark.internal.tracing.Definition;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;

/** Writes to standard error, past {@code System.err}, whose lock and code are the program's. A line is one write. */
public final class Printer {
    private static final int MAX_INDENT = 100;
    private static final FileOutputStream ERRORS = new FileOutputStream(FileDescriptor.err);

    private static volatile long lastThread;

    private Printer() {}

    static void print(Tracepoint point, Caller caller, boolean indents) {
        write(line(point, caller, indents));
    }

    public static String line(Tracepoint point, Caller caller, boolean indents) {
        Definition definition = point.definition;
        char direction = definition.type().direction();
        long millis = System.currentTimeMillis();
        StringBuilder line = new StringBuilder();
        digits(line, millis / 3_600_000 % 24, 2).append(':');
        digits(line, millis / 60_000 % 60, 2).append(':');
        digits(line, millis / 1000 % 60, 2).append('.');
        digits(line, millis % 1000, 3).append(caller.id == lastThread ? ' ' : '*');
        lastThread = caller.id;
        String id = Integer.toString(definition.id());
        line.append("0x")
                .append(Long.toHexString(caller.id))
                .append(" ".repeat(Math.max(1, 16 - definition.component().length())))
                .append(definition.component())
                .append('.')
                .append(id)
                .append(" ".repeat(Math.max(1, 7 - id.length())))
                .append(definition.type().exceptional() ? "* " : "  ");
        caller.indent = Math.max(0, caller.indent - (direction == '<' ? 1 : 0));
        if (indents) {
            line.append(" ".repeat(Math.min(MAX_INDENT, caller.indent) + 1));
        }
        caller.indent += direction == '>' ? 1 : 0;
        return line.append(direction).append(' ').append(point.text(caller)).toString();
    }

    private static StringBuilder digits(StringBuilder line, long value, int count) {
        String digits = Long.toString(value);
        return line.append("0".repeat(count - digits.length())).append(digits);
    }

    public static void say(String message) {
        write("tidemark: " + message);
    }

    public static void write(String line) {
        try {
            ERRORS.write(bytes(line));
        } catch (IOException closed) {
            Hits.DROPPED.incrementAndGet();
        }
    }

    /** An argument cannot steer the terminal, or pass for a line of its own. */
    public static byte[] bytes(String line) {
        return Names.plain(line).concat("\n").getBytes(UTF_8);
    }
}
