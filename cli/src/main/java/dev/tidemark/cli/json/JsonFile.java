package dev.tidemark.cli.json;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.core.StreamReadConstraints;
import dev.tidemark.cli.common.SavedFiles;
import dev.tidemark.internal.base.Problem;
import dev.tidemark.internal.base.Sizes;
import dev.tidemark.internal.sources.files.InputFile;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Reads back the JSON that a command printed or saved. Unknown fields are ignored. */
final class JsonFile {
    /** A real one is under 300 KiB. */
    private static final int MAX_SIZE = 4 << 20;

    private static final int MAX_DEPTH = 32;

    /** More than any machine has, and small enough that sums cannot overflow. */
    private static final long MAX_NUMBER = 1L << 50;

    private final String file;
    private final String kind;
    private final String nextStep;

    /** {@code kind} is what the file should be, such as {@code a Tidemark snapshot}. */
    JsonFile(Path file, String kind, String nextStep) {
        this.file = file.toString();
        this.kind = kind;
        this.nextStep = nextStep;
    }

    byte[] read() {
        try (InputFile in = new InputFile(Path.of(file))) {
            byte[] bytes = in.bytes(MAX_SIZE);
            if (bytes == null) {
                throw new Problem(file + " is over " + Sizes.of(MAX_SIZE) + ", so it is not " + kind, nextStep);
            }
            return bytes;
        } catch (IOException failure) {
            throw new Problem("cannot read " + file + ": " + SavedFiles.reason(failure), nextStep);
        }
    }

    Map<?, ?> parse(byte[] bytes) {
        if (!(tree(bytes) instanceof Map<?, ?> object)) {
            throw otherKind();
        }
        return object;
    }

    Object tree(byte[] bytes) {
        JsonFactory factory = JsonFactory.builder()
                .streamReadConstraints(StreamReadConstraints.builder()
                        .maxNestingDepth(MAX_DEPTH)
                        .build())
                .build();
        int start = start(bytes);
        try (JsonParser json = factory.createParser(bytes, start, bytes.length - start)) {
            if (json.nextToken() == null) {
                throw otherKind();
            }
            return value(json);
        } catch (JsonProcessingException broken) {
            throw start == 0 && (bytes.length == 0 || bytes[0] != '{')
                    ? otherKind()
                    : damaged("its JSON is cut short or broken");
        } catch (IOException broken) {
            throw damaged("its text cannot be read");
        }
    }

    void requireVersion(long version, int highest) {
        if (version > highest) {
            throw new Problem(
                    file + " has format version " + version + ", and this Tidemark reads up to " + highest,
                    "use a newer Tidemark");
        }
    }

    Problem otherKind() {
        return new Problem(file + " is not " + kind, nextStep);
    }

    /** Skips a prompt or notes above the object, as a copy from a terminal has. */
    private static int start(byte[] bytes) {
        Matcher brace = Pattern.compile("(?m)^[ \\t]*+(?:\\[\\s*+)?\\{\\s*+\"\\w++\"\\s*+:")
                .matcher(new String(bytes, ISO_8859_1));
        // A byte order mark hides the first line, and the parser skips it.
        return (bytes.length == 0 || bytes[0] >= 0) && brace.find() ? brace.start() : 0;
    }

    private static Map<String, Object> object(JsonParser json) throws IOException {
        Map<String, Object> fields = new HashMap<>();
        for (String name = json.nextFieldName(); name != null; name = json.nextFieldName()) {
            json.nextToken();
            fields.put(name, value(json));
        }
        return fields;
    }

    private static Object value(JsonParser json) throws IOException {
        JsonToken token = json.currentToken();
        if (token == JsonToken.START_OBJECT) {
            return object(json);
        } else if (token == JsonToken.START_ARRAY) {
            List<Object> items = new ArrayList<>();
            while (json.nextToken() != JsonToken.END_ARRAY) {
                items.add(value(json));
            }
            return items;
        } else if (token == JsonToken.VALUE_NUMBER_INT) {
            return json.getLongValue();
        }
        return token == JsonToken.VALUE_STRING
                ? json.getText()
                : token != null && token.isBoolean()
                        ? (Object) json.getBooleanValue()
                        : token == JsonToken.VALUE_NUMBER_FLOAT ? (Object) json.getDoubleValue() : JsonToken.VALUE_NULL;
    }

    /** The objects in a list that may be absent. */
    List<Map<?, ?>> objects(@Nullable Object list) {
        List<Map<?, ?>> objects = new ArrayList<>();
        for (Object item : list instanceof List<?> items ? items : List.of()) {
            if (!(item instanceof Map<?, ?> object)) {
                throw damaged("a list holds something other than objects");
            }
            objects.add(object);
        }
        return objects;
    }

    /** A list that may be absent. */
    List<String> strings(Map<?, ?> object, String name) {
        List<?> items = object.containsKey(name) ? field(object, name, List.class) : List.of();
        if (!items.stream().allMatch(String.class::isInstance)) {
            throw damaged("'" + name + "' holds something other than text");
        }
        return items.stream().map(String.class::cast).toList();
    }

    @Nullable
    Long numberIfThere(Map<?, ?> object, String name) {
        return object.containsKey(name) ? Long.valueOf(number(object, name)) : null;
    }

    long number(Map<?, ?> object, String name) {
        long number = field(object, name, Long.class);
        if (number < 0 || number > MAX_NUMBER) {
            throw damaged("'" + name + "' is " + number);
        }
        return number;
    }

    <T> T field(Map<?, ?> object, String name, Class<T> type) {
        Object value = object.get(name);
        if (value == null || !type.isInstance(value)) {
            throw damaged("'" + name + "' is " + (value == null ? "missing" : "of the wrong type"));
        }
        return type.cast(value);
    }

    Problem damaged(String how) {
        return new Problem(file + " is damaged: " + how, nextStep);
    }
}
