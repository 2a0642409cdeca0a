package dev.tidemark.tests;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.SortedSet;
import java.util.TreeSet;
import java.util.regex.Pattern;
import jdk.jfr.DataAmount;
import jdk.jfr.EventType;
import jdk.jfr.Percentage;
import jdk.jfr.Timespan;
import jdk.jfr.Timestamp;
import jdk.jfr.Unsigned;
import jdk.jfr.ValueDescriptor;
import jdk.jfr.consumer.RecordingFile;

/** Collects the names and types that some output has, as the lines of {@code compat/output.txt}. */
final class EmittedNames {
    /** The keys of these objects come from the target, as the names of its pools do. */
    private static final Pattern KEYED_BY_DATA =
            Pattern.compile(".*/(properties|environment|attributes|values|last/before|last/after)");

    /** Whether these have anything in them depends on the machine and the moment. */
    private static final Pattern OFTEN_EMPTY = Pattern.compile("/(notes|unclear|dropped)");

    private static final Pattern LABEL = Pattern.compile("(\\w+)=\"(?:[^\"\\\\]|\\\\.)*+\"");

    final SortedSet<String> lines = new TreeSet<>();

    void addJson(String command, JsonNode document) {
        document.forEachEntry((name, value) -> add(command, "/" + name, value));
    }

    private void add(String command, String path, JsonNode node) {
        lines.add("json " + command + " " + path + " " + (node.isIntegralNumber() ? "INTEGER" : node.getNodeType()));
        if (path.endsWith("/ledger[]/kind")) {
            lines.add("value Kind " + node.asText());
        } else if (path.endsWith("/ledger[]/basis")) {
            lines.add("value Basis " + node.asText());
        } else if (OFTEN_EMPTY.matcher(path).matches()) {
            return;
        } else if (node.isArray()) {
            node.forEach(item -> add(command, path + "[]", item));
        } else {
            boolean anyKey = KEYED_BY_DATA.matcher(path).matches();
            node.forEachEntry((name, value) -> add(command, path + "/" + (anyKey ? "*" : name), value));
        }
    }

    /** Takes Prometheus's text format. */
    void addMetrics(String text) {
        for (String line : text.lines().toList()) {
            if (line.startsWith("# TYPE ")) {
                lines.add("metric " + line.substring("# TYPE ".length()));
            } else if (!line.startsWith("#")) {
                String metric = line.split("[{ ]")[0];
                LABEL.matcher(line).results().forEach(label -> lines.add("label " + metric + " " + label.group(1)));
            }
        }
    }

    /** Adds the fields of those event types in the recording's metadata whose names start with the prefix. */
    void addEvents(String writer, Path recording, String prefix) throws IOException {
        List<EventType> types;
        try (RecordingFile file = new RecordingFile(recording)) {
            types = file.readEventTypes();
        }
        for (EventType type : types) {
            if (type.getName().startsWith(prefix)) {
                type.getFields()
                        .forEach(field ->
                                lines.add(String.join(" ", writer, type.getName(), field.getName(), form(field))));
            }
        }
    }

    /** A field's type and unit, in the words of {@code compat/names.txt} where that has one for them. */
    private static String form(ValueDescriptor field) {
        DataAmount amount = field.getAnnotation(DataAmount.class);
        Timespan span = field.getAnnotation(Timespan.class);
        String unit = (field.getAnnotation(Unsigned.class) == null ? "" : "UNSIGNED_")
                + (amount != null ? amount.value() : span != null ? span.value() : "COUNT");
        return field.getAnnotation(Timestamp.class) != null
                ? "TIME"
                : switch (field.getTypeName()) {
                    case "java.lang.String" -> "TEXT";
                    case "boolean" -> "FLAG";
                    case "java.lang.Thread" -> "THREAD";
                    case "jdk.types.StackTrace" -> "STACK";
                    case "long" -> unit.replace("MILLISECONDS", "MILLIS");
                    case "float" -> field.getAnnotation(Percentage.class) == null ? "float" : "SHARE";
                    default -> field.getTypeName();
                };
    }
}
