package dev.tidemark.internal.tracing;

import java.util.List;

/**
 * One tracepoint.
 *
 * @param level 0 is the most important
 * @param obsolete whether it only keeps its id, and never fires
 */
public record Definition(
        String component, int id, PointType type, int level, List<String> groups, String template, boolean obsolete) {
    public Definition {
        groups = List.copyOf(groups);
    }

    public String name() {
        return component + "." + id;
    }

    public boolean isIn(String group) {
        return type.isIn(group) || groups.stream().anyMatch(group::equalsIgnoreCase);
    }
}
