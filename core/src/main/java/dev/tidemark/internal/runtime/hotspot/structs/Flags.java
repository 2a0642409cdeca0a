package dev.tidemark.internal.runtime.hotspot.structs;

import dev.tidemark.internal.linux.Fields;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** JVM flags and system properties by name, as far as they are known. Switches are "true" or "false". */
public record Flags(Map<String, String> values) {
    private static final String UNITS = "kmgt";

    public Flags {
        values = Map.copyOf(values);
    }

    /** Parses options as the launcher takes them and {@code VM.flags} prints them. A later one wins. */
    public static Flags parse(List<String> options) {
        Map<String, String> values = new HashMap<>();
        for (String option : options) {
            int equals = option.indexOf('=');
            if (option.startsWith("-XX:+") || option.startsWith("-XX:-")) {
                values.put(option.substring(5), String.valueOf(option.charAt(4) == '+'));
            } else if (equals > 0 && (option.startsWith("-XX:") || option.startsWith("-D"))) {
                values.put(option.substring(option.startsWith("-D") ? 2 : 4, equals), option.substring(equals + 1));
            } else if (option.startsWith("-Xmx")) {
                values.put("MaxHeapSize", option.substring(4));
            } else if (option.startsWith("-Xms")) {
                values.put("InitialHeapSize", option.substring(4));
            } else if (option.startsWith("-Xmn")) {
                values.put("NewSize", option.substring(4));
            }
        }
        return new Flags(values);
    }

    /** These flags, corrected by a source that knows better. */
    public Flags with(Flags better) {
        Map<String, String> merged = new HashMap<>(values);
        merged.putAll(better.values);
        return new Flags(merged);
    }

    public String text(String name) {
        return values.getOrDefault(name, "");
    }

    public boolean tracksNativeMemory() {
        return List.of("summary", "detail").contains(text("NativeMemoryTracking"));
    }

    public boolean on(String name) {
        return text(name).equals("true");
    }

    /** A flag's value in bytes, from a number with or without {@code k}, {@code m}, {@code g} or {@code t}. */
    public @Nullable Long size(String name) {
        String text = text(name).toLowerCase(Locale.ROOT);
        int power = text.isEmpty() ? 0 : UNITS.indexOf(text.charAt(text.length() - 1)) + 1;
        Long number = Fields.count(power == 0 ? text : text.substring(0, text.length() - 1));
        return number == null || Long.numberOfLeadingZeros(number) <= 10 * power ? null : number << (10 * power);
    }

    public @Nullable String collector() {
        for (String name : List.of("G1", "Parallel", "Serial", "Shenandoah", "Epsilon")) {
            if (on("Use" + name + "GC")) {
                return name;
            }
        }
        if (on("UseZGC")) {
            return "ZGC";
        }
        return on("UseConcMarkSweepGC") ? "CMS" : null;
    }
}
