package dev.tidemark.cli.json;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonGenerator;
import dev.tidemark.cli.common.Ids;
import java.io.IOException;
import java.io.StringWriter;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Function;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Builds one JSON object in order. A null value leaves its field out: what is unknown is absent. */
public final class Json {
    public static final int SCHEMA = 1;

    private final Map<String, Object> fields = new LinkedHashMap<>();

    /** The object that a command prints. */
    public static Json document() {
        return new Json().put("schema", SCHEMA);
    }

    /** {@code PEAK_THREADS} as a field's name: {@code peakThreads}. */
    public static String field(Enum<?> constant) {
        return Pattern.compile("-(.)")
                .matcher(Ids.of(constant))
                .replaceAll(dash -> dash.group(1).toUpperCase(Locale.ROOT));
    }

    public static @Nullable Long millis(@Nullable Duration time) {
        return time == null ? null : time.toMillis();
    }

    /** Adds a field, whose value is a string, number, boolean, constant, instant, {@code Json}, or list of those. */
    public Json put(String name, @Nullable Object value) {
        if (value != null) {
            fields.put(name, value);
        }
        return this;
    }

    Json without(String... names) {
        Stream.of(names).forEach(fields::remove);
        return this;
    }

    public <T> Json putAll(String name, List<T> items, Function<T, Json> each) {
        return put(name, items.stream().map(each).toList());
    }

    /** Adds the object that {@code form} makes of an item, unless there is no item. */
    public <T> Json put(String name, @Nullable T item, Function<T, Json> form) {
        return item == null ? this : put(name, form.apply(item));
    }

    /** An object with a field for each entry, in the map's order. A key is a string or a constant. */
    public static Json of(Map<?, ?> entries) {
        Json json = new Json();
        entries.forEach((key, value) ->
                json.put(key instanceof Enum<?> constant ? field(constant) : key.toString(), value));
        return json;
    }

    /** Escapes all but ASCII, since JSON is also read on terminals. */
    public String text() {
        return text(true);
    }

    /** Writes the object on one line, for a stream of objects. */
    public String line() {
        return text(false);
    }

    private String text(boolean pretty) {
        StringWriter text = new StringWriter();
        try (JsonGenerator out = new JsonFactory().createGenerator(text).setHighestNonEscapedChar(127)) {
            write(pretty ? out.useDefaultPrettyPrinter() : out, this);
        } catch (IOException impossible) {
            throw new UncheckedIOException(impossible);
        }
        return text + "\n";
    }

    private static void write(JsonGenerator out, Object value) throws IOException {
        if (value instanceof Json object) {
            out.writeStartObject();
            for (Map.Entry<String, Object> field : object.fields.entrySet()) {
                out.writeFieldName(field.getKey());
                write(out, field.getValue());
            }
            out.writeEndObject();
        } else if (value instanceof List<?> items) {
            out.writeStartArray();
            for (Object item : items) {
                write(out, item);
            }
            out.writeEndArray();
        } else if (value instanceof Enum<?> constant) {
            out.writeString(Ids.of(constant));
        } else if (value instanceof Instant time) {
            out.writeString(time.truncatedTo(ChronoUnit.MILLIS).toString());
        } else {
            out.writeObject(value);
        }
    }
}
