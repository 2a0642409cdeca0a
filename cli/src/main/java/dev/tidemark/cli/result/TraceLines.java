package dev.tidemark.cli.result;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonGenerator;
import dev.tidemark.cli.common.Style;
import dev.tidemark.cli.json.Json;
import dev.tidemark.internal.tracing.PointType;
import dev.tidemark.internal.tracing.TraceLine;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.UncheckedIOException;
import java.time.LocalDate;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Prints records as they come, since there may be millions. */
public final class TraceLines {
    private static final DateTimeFormatter TIME =
            DateTimeFormatter.ofPattern("HH:mm:ss.SSSSSSSSS", Locale.ROOT).withZone(ZoneOffset.UTC);
    private static final int MAX_INDENT = 100;
    private static final int LINES_PER_CHECK = 1024;

    private final PrintWriter out;
    private final @Nullable JsonGenerator json;
    private final boolean indents;
    private final Map<Long, Integer> depths = new HashMap<>();
    private long count;
    private long day = Long.MIN_VALUE;
    private long lastThread = -1;

    public TraceLines(PrintWriter out, boolean asJson, boolean indents) throws IOException {
        this.out = out;
        this.indents = indents;
        this.json = asJson ? new JsonFactory().createGenerator(out).setHighestNonEscapedChar(127) : null;
        if (json != null) {
            json.writeStartObject();
            json.writeNumberField("schema", Json.SCHEMA);
            json.writeArrayFieldStart("records");
        }
    }

    /** Prints one record, and returns false once nobody reads the output. */
    public boolean print(TraceLine line) {
        try {
            if (json != null) {
                json(json, line);
            } else {
                text(line);
            }
        } catch (IOException impossible) {
            throw new UncheckedIOException(impossible);
        }
        return ++count % LINES_PER_CHECK != 0 || !out.checkError();
    }

    private static void json(JsonGenerator json, TraceLine line) throws IOException {
        json.writeStartObject();
        json.writeStringField("time", line.time().toString());
        json.writeNumberField("thread", line.thread());
        if (!line.threadName().isEmpty()) {
            json.writeStringField("threadName", line.threadName());
        }
        json.writeStringField("component", line.point().component());
        json.writeNumberField("id", line.point().id());
        json.writeStringField("type", line.point().type().word());
        json.writeNumberField("level", line.point().level());
        json.writeStringField("text", line.text());
        json.writeEndObject();
        json.writeRaw('\n');
    }

    private void text(TraceLine line) {
        long today = Math.floorDiv(line.time().getEpochSecond(), 86_400);
        if (today != day) {
            day = today;
            out.print(LocalDate.ofEpochDay(today) + ", UTC\n");
        }
        PointType type = line.point().type();
        int depth = 0;
        if (indents) {
            depth = Math.max(0, depths.getOrDefault(line.thread(), 0) - (type.direction() == '<' ? 1 : 0));
            int next = depth + (type.direction() == '>' ? 1 : 0);
            depths.compute(line.thread(), (thread, was) -> next == 0 ? null : next);
        }
        out.print(Style.plain(TIME.format(line.time()) + (line.thread() == lastThread ? "  " : " *")
                        + padded("0x" + Long.toHexString(line.thread()) + " " + line.threadName(), 24)
                        + padded(line.point().name(), 12) + padded(type.word(), 10)
                        + " ".repeat(Math.min(MAX_INDENT, depth)) + type.direction() + " " + line.text())
                + "\n");
        lastThread = line.thread();
    }

    private static String padded(String text, int width) {
        return text + " ".repeat(Math.max(1, width - text.length()));
    }

    /** Ends the output, and returns the number of records. */
    public long finish(List<String> notes) throws IOException {
        if (json != null) {
            json.writeEndArray();
            json.writeFieldName("notes");
            json.writeArray(notes.toArray(String[]::new), 0, notes.size());
            json.writeEndObject();
            json.writeRaw('\n');
            json.flush();
        }
        out.flush();
        return count;
    }
}
