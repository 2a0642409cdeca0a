package dev.tidemark.internal.replay;

import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * An allocator with its settings.
 *
 * @param library its path; empty for the system's own, and for one that is missing
 * @param trimMillis how often the heap is trimmed, or 0
 * @param missing how to get it, or empty if it is here
 */
public record Candidate(String name, String library, Map<String, String> settings, int trimMillis, String missing) {
    public static final String SYSTEM = "glibc";

    public Candidate {
        settings = Collections.unmodifiableMap(new LinkedHashMap<>(settings));
    }

    /** What the player is started with. */
    public Map<String, String> environment() {
        Map<String, String> all = new LinkedHashMap<>();
        if (!library.isEmpty()) {
            all.put("LD_PRELOAD", library);
        }
        all.putAll(settings);
        return all;
    }

    /**
     * The environment for a JVM of that version. It is empty if this candidate trims, and that JVM cannot trim by
     * itself.
     */
    public Optional<Map<String, String>> environmentFor(String javaVersion) {
        Map<String, String> all = environment();
        if (trimMillis == 0) {
            return Optional.of(all);
        }
        Matcher version =
                Pattern.compile("(\\d{1,3})(?:\\.0\\.(\\d{1,3}))?(?:[-+.].*)?").matcher(javaVersion);
        if (!version.matches()) {
            return Optional.empty();
        }
        int feature = Integer.parseInt(version.group(1));
        int update = version.group(2) == null ? 0 : Integer.parseInt(version.group(2));
        all.put(
                "JAVA_TOOL_OPTIONS",
                (feature < 23 ? "-XX:+UnlockExperimentalVMOptions " : "") + "-XX:TrimNativeHeapInterval=" + trimMillis);
        return Optional.of(all)
                .filter(any -> feature > 21 || (feature == 21 && update >= 1) || (feature == 17 && update >= 9));
    }
}
