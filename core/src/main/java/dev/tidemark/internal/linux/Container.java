package dev.tidemark.internal.linux;

import java.util.List;

/** A process's cgroup, and how its usage divides between the process and everything else.
 *
 * @param others its other processes, the largest first. They are listed only under a limit
 */
public record Container(Cgroup cgroup, Cgroup.Shares shares, List<ProcessGroup> others) {
    public Container {
        others = List.copyOf(others);
    }

    /** A cgroup's own files have the memory of all its processes as one figure, which then counts as that of the others. */
    public boolean tellsProcessesApart() {
        return shares.process() > 0;
    }
}
