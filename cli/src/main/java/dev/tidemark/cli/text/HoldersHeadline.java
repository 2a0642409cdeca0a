package dev.tidemark.cli.text;

import dev.tidemark.cli.common.Figures;
import dev.tidemark.cli.common.HoldersAnswer;
import dev.tidemark.internal.base.Sizes;
import dev.tidemark.internal.diagnosis.wording.HolderPaths;
import dev.tidemark.internal.holders.Holders;
import dev.tidemark.internal.runtime.Vm;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** The first lines of the answer of {@code holders}: the totals, and how far they can be trusted. */
public final class HoldersHeadline {
    private HoldersHeadline() {}

    public static Headline of(HoldersAnswer answer) {
        Holders holders = answer.holders();
        Vm vm = answer.vm();
        List<String> sentences = new ArrayList<>(List.of(
                totals(holders, answer.ofDump() ? "direct buffers" : "malloc"),
                answer.source() == HoldersAnswer.Source.PROCESS ? reading(holders) : ofDump(holders)));
        Optional.ofNullable(answer.report().ownership())
                .map(OwnershipText::noOwner)
                .ifPresent(sentences::add);
        if (holders.malloc() == null) {
            sentences.add("Malloc's blocks could not be listed, so who holds them is not known.");
        }
        return new Headline(
                answer.process().name(),
                (answer.ofDump()
                                ? "heap dump of " + Figures.moment(answer.time())
                                : (answer.source() == HoldersAnswer.Source.CORE ? "core of pid " : "pid ")
                                        + answer.process().pid())
                        + (vm == null || vm.version() == null ? "" : "  JDK " + vm.version())
                        + (vm == null || vm.collector() == null ? "" : "  " + vm.collector()),
                sentences);
    }

    private static String totals(Holders holders, String outside) {
        Long max = holders.heap().max();
        Long malloc = holders.malloc();
        String heap = Sizes.mib(holders.heap().live()) + " MiB of live heap"
                + (max == null ? "" : " (max " + Sizes.mib(max) + ")");
        return (holders.doubt() == null ? "It has " : "The walk found ") + heap
                + (malloc == null ? "" : " and " + Sizes.mib(malloc) + " MiB of " + outside) + ".";
    }

    private static String ofDump(Holders holders) {
        Holders.Doubt doubt = holders.doubt();
        return "Read in " + Figures.time(holders.took()) + "." + (doubt == null ? "" : " " + HolderPaths.doubt(doubt));
    }

    private static String reading(Holders holders) {
        Holders.Doubt doubt = holders.doubt();
        String time = " in " + Figures.time(holders.took()) + ", with "
                + (holders.paused() == null ? "no pause" : "a pause of " + Figures.time(holders.paused()));
        return doubt == null
                ? "Measured" + time + "."
                : "Estimated" + time + ". The rows cover " + (int) (100 * holders.covered()) + "% of the memory. "
                        + HolderPaths.doubt(doubt) + nextStep(doubt, holders.paused() != null);
    }

    private static String nextStep(Holders.Doubt doubt, boolean paused) {
        return switch (doubt) {
            case MOVED, OUTRUN -> paused ? "" : " --pause gives an exact answer.";
            case OUT_OF_TIME -> " A larger --budget lets it finish.";
            case OUT_OF_ROOM -> " Run it on the host or node, or in a container with a limit of its own.";
            case INTERRUPTED, SWAPPED, DAMAGED, CUT_SHORT -> "";
        };
    }
}
