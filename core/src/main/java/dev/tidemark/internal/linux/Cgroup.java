package dev.tidemark.internal.linux;

import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * The memory cgroup whose limit binds a process.
 *
 * @param throttle the {@code memory.high} that leaves the least, which may be an ancestor's
 * @param swap absent if it uses no swap and cannot get any
 * @param pressure the percentage of the last ten seconds in which one of its tasks waited for memory
 */
public record Cgroup(
        int version,
        @Nullable Long limit,
        Charges charges,
        @Nullable Long peak,
        @Nullable Long oomKills,
        @Nullable Throttle throttle,
        @Nullable Swap swap,
        @Nullable Double pressure) {

    /**
     * What a cgroup is charged for.
     *
     * @param anonymous anonymous memory of all its processes
     * @param sharedMemory tmpfs and memory files, which cannot be reclaimed without swap
     * @param pageCache file pages other than those
     * @param kernelCache the part of the kernel's memory that it can drop, mostly names of files and inodes
     */
    public record Charges(
            long usage,
            long anonymous,
            long sharedMemory,
            long pageCache,
            long activeFiles,
            long inactiveFiles,
            @Nullable Long kernel,
            long kernelCache) {
        public long reclaimable() {
            return activeFiles + inactiveFiles + kernelCache;
        }

        /** The usage that the kernel cannot drop. */
        public long used() {
            return Math.max(0, usage - reclaimable());
        }

        /** The working set as Kubernetes reports it, with active page cache and the kernel's caches counted as used. */
        public long workingSet() {
            return Math.max(0, usage - inactiveFiles);
        }
    }

    /** A size that the kernel holds a cgroup to: by slowing it down if it {@code throttles}, and else by a kill. */
    public record Ceiling(long size, long used, boolean throttles) {
        public long left() {
            return Math.max(0, size - used);
        }

        public String name() {
            return throttles ? "memory.high" : "limit";
        }
    }

    /** {@code memory.high}, what is used of it, and how often the cgroup went over it. */
    public record Throttle(long high, long used, @Nullable Long events) {
        public Ceiling ceiling() {
            return new Ceiling(high, used, true);
        }
    }

    /** {@code left} is the least that the cgroup, its ancestors and the machine allow. */
    public record Swap(long used, long left) {}

    /** What a file says of a cgroup. */
    public static Cgroup of(int version, @Nullable Long limit, Charges charges, @Nullable Swap swap) {
        return new Cgroup(version, limit, charges, null, null, null, swap, null);
    }

    public long usage() {
        return charges.usage();
    }

    public long reclaimable() {
        return charges.reclaimable();
    }

    /** The limit or {@code memory.high}, whichever growth meets first. */
    public @Nullable Ceiling ceiling() {
        Ceiling hard = limit == null ? null : new Ceiling(limit, charges.used(), false);
        // Kubernetes can set both to the same size, and then the kill comes first.
        return throttle != null && (hard == null || throttle.high() - throttle.used() < hard.size() - hard.used())
                ? throttle.ceiling()
                : hard;
    }

    /** What can still be allocated before the kernel throttles, swaps or kills, or null with no ceiling. */
    public @Nullable Long headroom() {
        Ceiling ceiling = ceiling();
        return ceiling == null ? null : ceiling.left();
    }

    public long swapLeft() {
        return swap == null ? 0 : swap.left();
    }

    /** What can still be allocated before the process is killed or brought to a halt, or null with no ceiling. */
    public @Nullable Long headroomWithSwap() {
        Long headroom = headroom();
        return headroom == null ? null : headroom + swapLeft();
    }

    /**
     * Who the usage belongs to; the parts add up to it. The kernel's counters are read at different moments, so each
     * part is capped by what the parts before it leave.
     */
    public Shares shares(long ownAnonymous, long ownSharedMemory, long observer) {
        long ownShared = Math.min(ownSharedMemory, charges.sharedMemory());
        long ownPrivate = Math.min(ownAnonymous, charges.anonymous());
        long watcher = Math.min(observer, charges.anonymous() - ownPrivate);
        long[] parts = {
            ownPrivate + ownShared,
            watcher,
            charges.anonymous() - ownPrivate - watcher,
            charges.sharedMemory() - ownShared,
            charges.pageCache(),
            Objects.requireNonNullElse(charges.kernel(), 0L)
        };
        long left = usage();
        for (int i = 0; i < parts.length; i++) {
            parts[i] = Math.min(parts[i], left);
            left -= parts[i];
        }
        return new Shares(parts[0], parts[1], parts[2], parts[3], parts[4], parts[5], left);
    }

    /** The usage by owner. {@code observer} is Tidemark's own process, when it runs in the same cgroup. */
    public record Shares(
            long process, long observer, long otherProcesses, long tmpfs, long pageCache, long kernel, long rest) {}
}
