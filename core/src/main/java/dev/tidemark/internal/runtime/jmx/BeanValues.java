package dev.tidemark.internal.runtime.jmx;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Function;
import java.util.stream.Stream;
import javax.management.Attribute;
import javax.management.AttributeList;
import javax.management.openmbean.CompositeData;
import org.jspecify.annotations.Nullable;

/** Attributes, or the items of a composite, by name. They come from the target, so a wrong type is a {@link ClassCastException}. */
final class BeanValues {
    private final Function<String, @Nullable Object> items;

    private BeanValues(Function<String, @Nullable Object> items) {
        this.items = items;
    }

    static BeanValues of(AttributeList attributes) {
        Map<String, Object> values = new HashMap<>();
        for (Attribute attribute : attributes.asList()) {
            values.put(attribute.getName(), attribute.getValue());
        }
        return new BeanValues(values::get);
    }

    static BeanValues of(CompositeData data) {
        return new BeanValues(name -> data.containsKey(name) ? data.get(name) : null);
    }

    /** The composites of an array. A thread that has ended leaves a null in it. */
    static List<BeanValues> all(@Nullable Object array) {
        return array == null
                ? List.of()
                : Stream.of((Object[]) array)
                        .filter(Objects::nonNull)
                        .map(each -> of((CompositeData) each))
                        .toList();
    }

    @Nullable
    Object raw(String name) {
        return items.apply(name);
    }

    @Nullable
    BeanValues composite(String name) {
        return raw(name) instanceof CompositeData data ? of(data) : null;
    }

    /** JMX gives -1 for what it does not know. */
    @Nullable
    Long known(String name) {
        return raw(name) instanceof Number number && number.longValue() >= 0 ? number.longValue() : null;
    }

    long number(String name) {
        return raw(name) instanceof Number number ? number.longValue() : 0;
    }

    boolean on(String name) {
        return raw(name) instanceof Boolean on && on;
    }

    @Nullable
    String optionalText(String name) {
        return (String) raw(name);
    }

    String text(String name) {
        return Objects.requireNonNullElse(optionalText(name), "");
    }

    <E extends Enum<E>> E constant(String name, Class<E> type) {
        try {
            return Enum.valueOf(type, text(name));
        } catch (IllegalArgumentException unknown) {
            throw new ClassCastException(name + " is no " + type.getSimpleName());
        }
    }

    List<String> texts(String name) {
        return raw(name) instanceof String[] texts ? List.of(texts) : List.of();
    }
}
