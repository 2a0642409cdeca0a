package dev.tidemark.internal.linux;

import static dev.tidemark.internal.base.Sizes.KIB;

import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.StringTokenizer;
import org.jspecify.annotations.Nullable;

/** A kernel file of lines that each hold a key and its value, such as {@code status} or {@code memory.stat}. */
public record Fields(Map<String, List<String>> values) {
    public static Fields parse(String text) {
        Map<String, List<String>> values = new HashMap<>();
        for (StringTokenizer lines = new StringTokenizer(text, "\n"); lines.hasMoreTokens(); ) {
            StringTokenizer words = new StringTokenizer(lines.nextToken(), " \t\r");
            if (words.hasMoreTokens()) {
                String key = words.nextToken().replace(":", "");
                List<String> rest = new ArrayList<>(2);
                while (words.hasMoreTokens()) {
                    rest.add(words.nextToken());
                }
                values.putIfAbsent(key, Collections.unmodifiableList(rest));
            }
        }
        return new Fields(Collections.unmodifiableMap(values));
    }

    public List<String> words(String key) {
        return values.getOrDefault(key, List.of());
    }

    /** The value as a number, in bytes if the kernel gave kB. */
    public @Nullable Long number(String key) {
        List<String> words = words(key);
        Long number = words.isEmpty() ? null : count(words.get(0));
        if (number != null && words.contains("kB")) {
            return number * KIB;
        }
        return number;
    }

    public long number(String key, long otherwise) {
        Long number = number(key);
        return number == null ? otherwise : number;
    }

    /** A whole number that is not negative, or null for anything else, such as {@code max}. */
    public static @Nullable Long count(String text) {
        try {
            long number = Long.parseLong(text.strip());
            return number < 0 ? null : number;
        } catch (NumberFormatException notANumber) {
            return null;
        }
    }
}
