package dev.tidemark.internal.tracing;

import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * What an engine says of itself.
 *
 * @param files those that records go to
 * @param skipped the classes and methods that could not be instrumented, each with the reason
 * @param components the application's own
 */
public record TraceStatus(
        List<String> options,
        boolean suspended,
        List<String> files,
        long methods,
        Map<String, Long> counts,
        List<String> skipped,
        List<String> notes,
        List<Component> components) {
    public TraceStatus {
        options = List.copyOf(options);
        files = List.copyOf(files);
        counts = Collections.unmodifiableMap(new LinkedHashMap<>(counts));
        skipped = List.copyOf(skipped);
        notes = List.copyOf(notes);
        components = List.copyOf(components);
    }
}
