package dev.tidemark.internal.linux;

import dev.tidemark.internal.base.Names;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** Lists the processes around one: its children, and the rest of its container. */
public final class OtherProcesses {
    private static final int MOST_PROCESSES = 20_000;

    private OtherProcesses() {}

    /** All that the process has started. Each child comes with its own descendants, under the id by which the process sees that child. */
    public static Map<Long, List<ProcessGroup>> families(Proc process) {
        String image = process.stat().map(Proc.Stat::image).orElse("");
        Map<Long, Long> familyOf = new HashMap<>();
        Map<Long, List<ProcessGroup>> found = new HashMap<>();
        // A parent is listed before its children.
        ProcessHandle.of(process.pid()).stream()
                .flatMap(ProcessHandle::descendants)
                .limit(MOST_PROCESSES)
                .flatMap(child -> Proc.listed(child.pid()).stream())
                // Until its exec, a new child shows all the memory of its parent. Tidemark may be a child too.
                .filter(child -> !child.isSelf()
                        && child.stat()
                                .filter(stat -> !stat.image().equals(image))
                                .isPresent())
                .forEach(child -> {
                    long family = familyOf.getOrDefault(child.status().number("PPid", 0), child.ownPid());
                    familyOf.put((long) child.pid(), family);
                    found.computeIfAbsent(family, key -> new ArrayList<>()).add(of(child));
                });
        return found;
    }

    public static List<ProcessGroup> byName(Map<Long, List<ProcessGroup>> families) {
        return ProcessGroup.byName(
                families.values().stream().flatMap(List::stream).toList());
    }

    /** The processes of a cgroup other than this one and our own. */
    public static List<ProcessGroup> beside(Proc process, Path cgroup) {
        return ProcessGroup.byName(Cgroups.text(cgroup, "cgroup.procs")
                .lines()
                .limit(MOST_PROCESSES)
                .flatMap(line -> Stream.ofNullable(Fields.count(line)))
                .flatMap(pid -> Proc.listed(pid).stream())
                .filter(other -> other.pid() != process.pid() && !other.isSelf())
                .map(OtherProcesses::of)
                .toList());
    }

    private static ProcessGroup of(Proc process) {
        Fields status = process.status();
        return new ProcessGroup(
                Names.pattern(process.command()), 1, status.number("RssAnon", 0) + status.number("RssShmem", 0));
    }
}
