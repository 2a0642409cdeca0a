package dev.tidemark.internal.linux;

import dev.tidemark.internal.ledger.Row;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/**
 * Processes that run one program.
 *
 * @param name the kernel's name for that program. Arguments are left out, since they may be secret
 * @param bytes their anonymous and shared memory, which is what a limit cannot reclaim
 */
public record ProcessGroup(String name, int count, long bytes) {

    private static final int MOST_GROUPS = 40;

    /** Joins those of one name, the largest first. */
    public static List<ProcessGroup> byName(Collection<ProcessGroup> processes) {
        Map<String, ProcessGroup> groups = new TreeMap<>();
        for (ProcessGroup each : processes) {
            String name = groups.size() < MOST_GROUPS || groups.containsKey(each.name) ? each.name : Row.Child.OTHERS;
            groups.merge(
                    name,
                    new ProcessGroup(name, each.count, each.bytes),
                    (one, other) -> new ProcessGroup(name, one.count + other.count, one.bytes + other.bytes));
        }
        return groups.values().stream()
                .filter(group -> !group.name.isEmpty())
                .sorted(Comparator.comparingLong(group -> -group.bytes))
                .toList();
    }
}
