package dev.tidemark.internal.linux;

import dev.tidemark.internal.base.Names;
import dev.tidemark.internal.ledger.Row;
import java.nio.file.Path;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;

/**
 * Processes that run one program.
 *
 * @param name the kernel's name for that program. Arguments are left out, since they may be secret
 * @param bytes their anonymous and shared memory, which is what a limit cannot reclaim
 */
public record ProcessGroup(String name, int count, long bytes) {
    private static final int MOST_PROCESSES = 20_000;
    private static final int MOST_GROUPS = 40;

    /** All that the process has started, and that those have, by the ids under which it sees them. */
    public static Map<Long, ProcessGroup> descendants(Proc process) {
        String image = process.stat().map(Proc.Stat::image).orElse("");
        Map<Long, ProcessGroup> found = new HashMap<>();
        ProcessHandle.of(process.pid()).stream()
                .flatMap(ProcessHandle::descendants)
                .limit(MOST_PROCESSES)
                .flatMap(child -> Proc.listed(child.pid()).stream())
                // Until its exec, a new child shows all the memory of its parent. Tidemark may be a child too.
                .filter(child -> !child.isSelf()
                        && child.stat()
                                .filter(stat -> !stat.image().equals(image))
                                .isPresent())
                .forEach(child -> found.put(child.ownPid(), of(child)));
        return found;
    }

    /** The processes of a cgroup other than this one and our own. */
    public static List<ProcessGroup> beside(Proc process, Path cgroup) {
        return byName(Cgroups.text(cgroup, "cgroup.procs")
                .lines()
                .limit(MOST_PROCESSES)
                .flatMap(line -> Stream.ofNullable(Fields.count(line)))
                .flatMap(pid -> Proc.listed(pid).stream())
                .filter(other -> other.pid() != process.pid() && !other.isSelf())
                .map(ProcessGroup::of)
                .toList());
    }

    private static ProcessGroup of(Proc process) {
        Fields status = process.status();
        return new ProcessGroup(
                Names.pattern(process.command()), 1, status.number("RssAnon", 0) + status.number("RssShmem", 0));
    }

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
