package dev.tidemark.internal.recording.jfr;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;

/** The event that declares a chunk's types. It is most of a small chunk, so only the first declares events that it does not hold. */
final class Metadata {
    private final Map<String, Integer> strings = new LinkedHashMap<>();

    private record Element(String name, Map<String, Object> attributes, List<Element> children) {
        Element(String name) {
            this(name, new LinkedHashMap<>(), new ArrayList<>());
        }

        Element set(String key, Object value) {
            attributes.put(key, value);
            return this;
        }

        Element add(Element child) {
            children.add(child);
            return this;
        }

        Element annotate(Struct annotation) {
            return add(new Element("annotation").set("class", annotation.id()));
        }

        Element annotate(Struct annotation, String value) {
            return add(new Element("annotation").set("class", annotation.id()).set("value", value));
        }
    }

    private Metadata() {}

    /** A reader that meets the same id in the next chunk keeps the types that it has, and the clock of that recording. */
    static JfrOutput event(Set<EventKind> kinds, long id) {
        Element types = new Element("metadata");
        Stream.of(Struct.values()).map(Metadata::declare).forEach(types::add);
        kinds.stream().map(Metadata::declare).forEach(types::add);
        Metadata metadata = new Metadata();
        JfrOutput tree = new JfrOutput();
        metadata.write(
                new Element("root")
                        .add(types)
                        .add(new Element("region").set("locale", "en").set("gmtOffset", 0)),
                tree);

        JfrOutput body =
                new JfrOutput().number(0).number(0).number(0).number(id).number(metadata.strings.size());
        metadata.strings.keySet().forEach(body::text);
        return new JfrOutput().event(body.append(tree));
    }

    private static Element declare(Struct struct) {
        Element type = new Element("class").set("id", struct.id()).set("name", struct.typeName);
        if (struct.annotation()) {
            type.set("superType", "java.lang.annotation.Annotation");
        }
        if (struct.simple()) {
            type.set("simpleType", true);
        }
        if (struct.contentType()) {
            type.annotate(Struct.CONTENT_TYPE);
        }
        for (String text : struct.fields.isEmpty() ? new String[0] : struct.fields.split(" ")) {
            String[] parts = text.split(":[*\\[]?");
            Element field = field(parts[0], Struct.valueOf(parts[1]), text.contains("*"));
            type.add(text.contains("[") ? field.set("dimension", 1) : field);
        }
        return type;
    }

    private static Element field(String name, Struct type, boolean pooled) {
        Element field = new Element("field").set("name", name).set("class", type.id());
        return pooled ? field.set("constantPool", true) : field;
    }

    private static Element declare(EventKind kind) {
        Element category = new Element("annotation").set("class", Struct.CATEGORY.id());
        for (int i = 0; i < kind.category.size(); i++) {
            category.set("value-" + i, kind.category.get(i));
        }
        Element type = new Element("class")
                .set("id", kind.id())
                .set("name", kind.typeName)
                .set("superType", "jdk.jfr.Event")
                .annotate(Struct.LABEL, kind.label)
                .add(category);
        if (kind.description != null) {
            type.annotate(Struct.DESCRIPTION, kind.description).annotate(Struct.EXPERIMENTAL);
        }
        type.add(field("startTime", Struct.LONG, false)
                .annotate(Struct.LABEL, "Start Time")
                .annotate(Struct.TIMESTAMP, "TICKS"));
        kind.fields.forEach(field -> type.add(declare(field)));
        return type;
    }

    private static Element declare(Field field) {
        Field.Form form = field.form();
        Element element = field(field.name(), form.struct, form == Field.Form.THREAD || form == Field.Form.STACK)
                .annotate(Struct.LABEL, field.label());
        return switch (form) {
            case BYTES -> element.annotate(Struct.DATA_AMOUNT, "BYTES");
            case UNSIGNED_BYTES -> element.annotate(Struct.UNSIGNED).annotate(Struct.DATA_AMOUNT, "BYTES");
            case MILLIS -> element.annotate(Struct.TIMESPAN, "MILLISECONDS");
            case SHARE -> element.annotate(Struct.PERCENTAGE);
            default -> element;
        };
    }

    private void write(Element element, JfrOutput out) {
        out.number(index(element.name())).number(element.attributes().size());
        element.attributes().forEach((key, value) -> out.number(index(key)).number(index(value.toString())));
        out.number(element.children().size());
        element.children().forEach(child -> write(child, out));
    }

    private int index(String text) {
        return strings.computeIfAbsent(text, key -> strings.size());
    }
}
