package dev.tidemark.cli.text;

import static dev.tidemark.internal.base.Sizes.MIB;

import dev.tidemark.cli.common.Style;
import dev.tidemark.cli.common.Table;
import dev.tidemark.internal.base.Sizes;
import dev.tidemark.internal.diagnosis.Ownership;
import dev.tidemark.internal.diagnosis.Report;
import dev.tidemark.internal.linux.ProcessGroup;
import dev.tidemark.internal.sources.live.Memory;
import java.util.List;

/** The totals below a ledger, and the processes beside it. */
final class OwnershipText {
    private static final int FEW = 5;

    private OwnershipText() {}

    static List<String> lines(Report report, Memory memory, Style style) {
        Ownership ownership = report.ownership();
        if (ownership == null) {
            return List.of();
        }
        Long max = memory.vm() == null ? null : memory.vm().ownMalloc().directMax();
        String direct = ownership.applications() < MIB
                ? ""
                : "The application has " + Sizes.of(ownership.applications()) + " in direct buffers and Unsafe"
                        + (max == null ? "" : " (MaxDirectMemorySize is " + Sizes.mib(max) + ")") + ". ";
        boolean walkTells = memory.holders() == null
                && memory.vm() != null
                && memory.access().readMemory()
                && ownership.none() >= Math.max(32 * MIB, ownership.size() / 10);
        return style.wrap(
                "",
                direct
                        + noOwner(ownership)
                        + (walkTells ? " 'tidemark holders " + memory.pid() + "' looks for it." : ""));
    }

    static String noOwner(Ownership ownership) {
        return "No owner is known for " + Sizes.of(ownership.none()) + ", which is "
                + Sizes.percent(ownership.none(), ownership.size()) + " of RSS.";
    }

    static List<String> children(List<ProcessGroup> children, Style style, boolean all) {
        Table table = new Table(style, "lrr");
        table.add(Style.BOLD, "Child processes, beside RSS", "count", "MiB");
        children.stream()
                .limit(all ? Long.MAX_VALUE : FEW)
                .forEach(group -> table.add("", group.name(), Sizes.count(group.count()), Sizes.mib(group.bytes())));
        return table.lines();
    }
}
