package dev.tidemark.cli.text;

import dev.tidemark.cli.common.Style;
import dev.tidemark.cli.common.Table;
import dev.tidemark.internal.base.Basis;
import dev.tidemark.internal.base.Sizes;
import dev.tidemark.internal.diagnosis.HeapSummary;
import dev.tidemark.internal.diagnosis.catalogue.Catalogue;
import dev.tidemark.internal.tracker.Frame;
import dev.tidemark.internal.tracker.Site;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;

/** The Java heap's figures, in the same words in every answer. */
public final class HeapText {
    private static final int FEW = 5;

    private HeapText() {}

    /** {@code Java heap: 412 MiB used, 180 live, at most 512. Collections take 3% of the time.} */
    public static Optional<String> line(HeapSummary heap) {
        Double paused = heap.paused();
        return figures(heap)
                .map(figures -> "Java heap: " + figures + "."
                        + (paused == null || paused < 0.005
                                ? ""
                                : " Collections stop it for " + Math.round(100 * paused) + "% of the time."));
    }

    private static Optional<String> figures(HeapSummary heap) {
        List<String> parts = new ArrayList<>();
        Optional.ofNullable(heap.used()).ifPresent(used -> parts.add(Sizes.of(used) + " used"));
        Optional.ofNullable(heap.live())
                .ifPresent(live -> parts.add((heap.liveBasis() == Basis.ESTIMATED ? "about " : "")
                        + (parts.isEmpty() ? Sizes.of(live) : Sizes.mib(live)) + " live"));
        if (parts.isEmpty()) {
            return Optional.empty();
        }
        Long max = heap.max();
        return Optional.of(String.join(", ", parts) + (max == null ? "" : ", of at most " + Sizes.mib(max)));
    }

    /** The lines that allocate most. That makes work for the collector, and says nothing of what stays. */
    static List<String> allocations(List<Site> sites, Style style, boolean all) {
        Map<String, Long> byLine = sites.stream()
                .collect(Collectors.toMap(
                        site -> Catalogue.userFrame(site.frames(), "")
                                .map(Frame::text)
                                .orElse("the JDK's own code"),
                        Site::live,
                        Long::sum));
        Table table = new Table(style, "rl");
        table.add(Style.BOLD, "MiB", "of heap allocated at, garbage included");
        byLine.entrySet().stream()
                .sorted(Map.Entry.<String, Long>comparingByValue().reversed())
                .limit(all ? 10 * FEW : FEW)
                .forEach(line -> table.add("", Sizes.mib(line.getValue()), line.getKey()));
        return sites.isEmpty() ? List.of() : table.lines();
    }
}
