package dev.tidemark.internal.tracing;

import java.util.ArrayList;
import java.util.List;
import java.util.SortedMap;
import java.util.SortedSet;
import java.util.TreeMap;
import java.util.TreeSet;

/**
 * Tracepoints by id.
 *
 * @param auxiliary whether its tracepoints only follow others, and cannot be selected
 */
public record Component(String name, List<Definition> points, boolean auxiliary) {
    public Component {
        points = List.copyOf(points);
    }

    /** Its groups, without those that only name a type of tracepoint. */
    public List<String> groups() {
        SortedSet<String> groups = new TreeSet<>(String.CASE_INSENSITIVE_ORDER);
        points.forEach(point -> groups.addAll(point.groups()));
        return List.copyOf(groups);
    }

    /** The components that have each group. */
    public static SortedMap<String, List<String>> owners(List<Component> components) {
        SortedMap<String, List<String>> owners = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
        components.forEach(component -> component
                .groups()
                .forEach(group ->
                        owners.computeIfAbsent(group, key -> new ArrayList<>()).add(component.name())));
        return owners;
    }
}
