package dev.tidemark.cli.text;

import static dev.tidemark.internal.base.Sizes.MIB;

import dev.tidemark.cli.common.Style;
import dev.tidemark.cli.common.Table;
import dev.tidemark.internal.base.Sizes;
import dev.tidemark.internal.linux.Cgroup;
import dev.tidemark.internal.linux.Container;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A cgroup's limits and usage, as text. */
final class ContainerText {
    private static final int FEW_OTHERS = 5;

    private ContainerText() {}

    /** For the end of the heading. */
    static String limits(Cgroup cgroup) {
        Cgroup.Ceiling ceiling = cgroup.ceiling();
        if (ceiling == null) {
            return ", no container limit";
        }
        return (cgroup.limit() == null ? "" : ", limit " + Sizes.mib(cgroup.limit()))
                + (ceiling.throttles() ? ", throttled from " + Sizes.mib(ceiling.size()) : "")
                + " with " + Sizes.mib(ceiling.left()) + " left"
                + (cgroup.swapLeft() == 0 ? "" : " and then " + Sizes.mib(cgroup.swapLeft()) + " of swap");
    }

    static String forecast(@Nullable Container container, Duration left) {
        Cgroup.Ceiling ceiling = container == null ? null : container.cgroup().ceiling();
        boolean swaps = container != null && container.cgroup().swapLeft() > 0;
        return (ceiling != null && ceiling.throttles()
                        ? "The container will be throttled" + (swaps ? ", with its swap full," : "")
                        : swaps
                                ? "The container's memory and swap will be full"
                                : "The container's limit will be reached")
                + " in about " + Sizes.span(left) + ".";
    }

    static List<String> table(Container container, Style style) {
        Cgroup cgroup = container.cgroup();
        Cgroup.Charges charges = cgroup.charges();
        Cgroup.Shares shares = container.shares();
        Table table = new Table(style, "lrl");
        table.add(Style.BOLD, "Container (cgroup v" + cgroup.version() + ")", "MiB");
        if (container.tellsProcessesApart()) {
            table.add("", "this process", Sizes.mib(shares.process()), "its mapped files count as page cache");
        }
        table.add(
                "",
                container.tellsProcessesApart() ? "other processes" : "all its processes",
                Sizes.mib(shares.otherProcesses()));
        container.others().stream()
                .filter(group -> group.bytes() >= MIB)
                .limit(FEW_OTHERS)
                .forEach(group -> table.add(
                        Style.DIM,
                        "  " + group.name(),
                        Sizes.mib(group.bytes()),
                        group.count() == 1 ? "" : Sizes.count(group.count()) + " processes"));
        if (shares.observer() > 0) {
            table.add("", "Tidemark, for now", Sizes.mib(shares.observer()));
        }
        table.add("", "tmpfs, shared memory", Sizes.mib(shares.tmpfs()));
        table.add(
                "",
                "page cache",
                Sizes.mib(shares.pageCache()),
                reclaimable(charges.activeFiles() + charges.inactiveFiles()));
        if (charges.kernel() != null) {
            table.add(
                    "",
                    "kernel",
                    Sizes.mib(shares.kernel()),
                    charges.kernelCache() == 0
                            ? ""
                            : (cgroup.version() == 1 ? "at least " : "") + reclaimable(charges.kernelCache()));
        }
        if (shares.rest() >= MIB / 20) {
            table.add("", "not itemised", Sizes.mib(shares.rest()));
        }
        table.add(
                Style.BOLD,
                "usage",
                Sizes.mib(cgroup.usage()),
                (cgroup.peak() == null ? "" : "peak " + Sizes.mib(cgroup.peak()) + ", ") + "Kubernetes' working set "
                        + Sizes.mib(charges.workingSet()));
        addLimits(table, cgroup);
        return table.lines();
    }

    private static void addLimits(Table table, Cgroup cgroup) {
        if (cgroup.limit() != null) {
            table.add(
                    "",
                    "limit",
                    Sizes.mib(cgroup.limit()),
                    cgroup.oomKills() == null ? "" : Sizes.count(cgroup.oomKills(), "OOM kill"));
        }
        Cgroup.Throttle throttle = cgroup.throttle();
        if (throttle != null) {
            table.add(
                    "",
                    "memory.high",
                    Sizes.mib(throttle.high()),
                    throttle.events() == null ? "" : "exceeded " + Sizes.count(throttle.events(), "time"));
        }
        Cgroup.Ceiling ceiling = cgroup.ceiling();
        if (ceiling != null) {
            table.add(
                    "",
                    "headroom",
                    Sizes.mib(ceiling.left()),
                    (ceiling.throttles() ? "under memory.high, " : "") + "once caches are reclaimed");
        }
        if (cgroup.swap() != null) {
            table.add(
                    "", "swapped out", Sizes.mib(cgroup.swap().used()), Sizes.mib(cgroup.swapLeft()) + " more can be");
        }
        if (cgroup.pressure() != null && cgroup.pressure() >= 1) {
            table.add("", "waiting for memory", Math.round(cgroup.pressure()) + "%", "of the last 10 s");
        }
    }

    private static String reclaimable(long bytes) {
        return Sizes.mib(bytes) + " can be reclaimed";
    }
}
