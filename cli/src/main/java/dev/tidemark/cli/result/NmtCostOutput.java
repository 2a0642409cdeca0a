package dev.tidemark.cli.result;

import dev.tidemark.cli.common.Figures;
import dev.tidemark.cli.common.Style;
import dev.tidemark.cli.json.Json;
import dev.tidemark.cli.text.ReplaySheets;
import dev.tidemark.cli.text.Sheet;
import dev.tidemark.internal.base.Sizes;
import dev.tidemark.internal.base.Spread;
import dev.tidemark.internal.nmtcost.NmtCost;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.function.LongFunction;

/** What {@code nmt-cost} prints. */
public final class NmtCostOutput {
    private NmtCostOutput() {}

    public static String text(NmtCost cost, Style style) {
        NmtCost.NmtLevel off = cost.levels().get(0);
        List<String> lines = new ArrayList<>();
        for (NmtCost.NmtLevel level : cost.levels().subList(1, cost.levels().size())) {
            lines.addAll(
                    style.wrap(String.format(Locale.ROOT, "%-9s", level.name()), verdict(level, off, cost.cutOff())));
        }
        lines.add("");
        lines.addAll(new Sheet(
                        "lrrrrrr",
                        List.of(
                                "NMT",
                                "time ms",
                                "least to most",
                                "CPU ms",
                                "least to most",
                                "peak RSS MiB",
                                "least to most"),
                        cost.levels().stream()
                                .map(level -> line(level, cost.cutOff()))
                                .toList(),
                        "Medians of " + Sizes.count(cost.repeats(), "run")
                                + " each, in turns. A difference is within the noise where the runs overlap."
                                + (cost.cutOff()
                                        ? " Runs were ended by --for, so compare CPU only under a steady load."
                                        : ""))
                .text(style, false));
        return String.join("\n", lines) + "\n";
    }

    private static Sheet.Line line(NmtCost.NmtLevel level, boolean cutOff) {
        return new Sheet.Line(
                Sheet.Role.ITEM,
                0,
                level.name(),
                cutOff ? "" : ReplaySheets.millis(level.nanos().median()),
                cutOff ? "" : range(level.nanos(), ReplaySheets::millis),
                ReplaySheets.millis(level.cpuNanos().median()),
                range(level.cpuNanos(), ReplaySheets::millis),
                Sizes.mib(level.peakResident().median()),
                range(level.peakResident(), Sizes::mib));
    }

    private static String range(Spread spread, LongFunction<String> text) {
        return text.apply(spread.least()) + " to " + text.apply(spread.most());
    }

    private static String verdict(NmtCost.NmtLevel level, NmtCost.NmtLevel off, boolean cutOff) {
        return (cutOff ? "" : "time " + share(level.nanos(), off.nanos()) + ", ")
                + "CPU " + share(level.cpuNanos(), off.cpuNanos())
                + ", memory "
                + Figures.signed(
                        level.peakResident().median() - off.peakResident().median())
                + noise(level.peakResident(), off.peakResident());
    }

    private static String share(Spread with, Spread without) {
        return String.format(
                        Locale.ROOT,
                        "%+.1f%%",
                        100.0 * (with.median() - without.median()) / Math.max(1, without.median()))
                + noise(with, without);
    }

    private static String noise(Spread with, Spread without) {
        return with.above(without) || without.above(with) ? "" : " (within the noise)";
    }

    public static String json(NmtCost cost) {
        return Json.document()
                .put("repeats", cost.repeats())
                .put("cutOff", cost.cutOff())
                .putAll(
                        "levels",
                        cost.levels(),
                        level -> new Json()
                                .put("name", level.name())
                                .put("nanos", spread(level.nanos()))
                                .put("cpuNanos", spread(level.cpuNanos()))
                                .put("peakResident", spread(level.peakResident())))
                .text();
    }

    private static Json spread(Spread spread) {
        return new Json()
                .put("median", spread.median())
                .put("least", spread.least())
                .put("most", spread.most());
    }
}
