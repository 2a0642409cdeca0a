package dev.tidemark.internal.linux;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One kill from the kernel's log. A few lines of the report give only some of this.
 *
 * @param time as the log has it, or empty
 * @param pid as the host saw it
 * @param rss with {@code anonymous}, the sizes of the process at the kill
 * @param cgroup the path of the one that was full, or empty
 * @param wholeGroup whether all processes of the cgroup were killed with it
 * @param others the other processes that the kernel could have chosen, the largest first
 */
public record OomKill(
        String time,
        long pid,
        String name,
        @Nullable Long rss,
        @Nullable Long anonymous,
        Scope scope,
        String cgroup,
        boolean wholeGroup,
        @Nullable Long limit,
        @Nullable Container container,
        List<ProcessGroup> others) {
    public OomKill {
        others = List.copyOf(others);
    }

    /** What ran out of memory. */
    public enum Scope {
        CONTAINER,
        /** A cgroup above the process's own, such as its pod's. */
        PARENT,
        MACHINE,
        UNKNOWN
    }

    /** A JVM under another launcher cannot be told by its name. */
    public boolean isOfJava() {
        return name.equals("java") || name.equals("jsvc");
    }
}
