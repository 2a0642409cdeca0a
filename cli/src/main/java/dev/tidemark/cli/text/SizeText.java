package dev.tidemark.cli.text;

import static dev.tidemark.internal.base.Sizes.MIB;

import dev.tidemark.cli.common.SizeAnswer;
import dev.tidemark.cli.common.Style;
import dev.tidemark.cli.common.Table;
import dev.tidemark.internal.base.Sizes;
import dev.tidemark.internal.diagnosis.SizeAdvice;
import dev.tidemark.internal.diagnosis.rules.Sizing;
import java.util.ArrayList;
import java.util.List;

/** The answer of {@code size} as text: what to set, the sum behind it, and what that rests on. */
public final class SizeText {
    private SizeText() {}

    public static String render(SizeAnswer answer, Style style) {
        SizeAdvice advice = answer.advice();
        List<List<String>> sections = new ArrayList<>();
        List<String> heading = new ArrayList<>(List.of(
                (style.paint(Style.BOLD, Style.plain(answer.name())) + "  " + Style.plain(answer.about())).strip()));
        heading.addAll(style.wrap("", advice.summary()));
        sections.add(heading);
        advice.leaks().forEach(leak -> sections.add(FindingsText.lines(leak, style, false)));
        Sizing.Plan plan = advice.plan();
        if (plan != null) {
            sections.add(sum(plan, style));
            sections.add(plan.fits() ? toPaste(advice.flags(), plan.limit(), style) : List.of());
            sections.add(advice.notes().stream()
                    .filter(note -> !note.equals(advice.summary()))
                    .flatMap(note -> style.wrap("- ", style.text(note)).stream())
                    .toList());
        }
        return TrackingText.join(sections);
    }

    private static List<String> sum(Sizing.Plan plan, Style style) {
        Table table = new Table(style, "lr");
        table.add(Style.BOLD, "", "MiB");
        plan.parts().forEach((part, bytes) -> {
            if (bytes >= MIB / 20) {
                table.add("", label(part), Sizes.mib(bytes));
            }
        });
        table.add(
                Style.BOLD,
                plan.fits() ? "limit" : "all of it",
                Sizes.mib(plan.parts().values().stream()
                        .mapToLong(Long::longValue)
                        .sum()));
        return table.lines();
    }

    private static String label(Sizing.Part part) {
        return switch (part) {
            case LIVE_HEAP -> "live heap";
            case ROOM_TO_COLLECT -> "room to collect in";
            case GC_TABLES -> "the collector's tables, at a full heap";
            case METASPACE -> "metaspace";
            case CODE -> "compiled code";
            case STACKS -> "thread stacks";
            case DIRECT -> "direct buffers";
            case MALLOC -> "malloc, with what it retains";
            case OTHER -> "libraries' data and other mappings";
            case PEAKS -> "peaks outside the heap";
            case KERNEL -> "the kernel's stacks and page tables";
            case NEIGHBOURS -> "other processes, and files in memory";
            case MARGIN -> "margin";
        };
    }

    private static List<String> toPaste(List<String> flags, long limit, Style style) {
        String memory = "      memory: " + Sizes.alignUp(limit, MIB) / MIB + "Mi";
        return List.of(
                style.paint(Style.BOLD, "For java, in place of the options of the same names:"),
                "  " + String.join(" ", flags),
                style.paint(Style.BOLD, "For Kubernetes:"),
                "  resources:",
                "    requests:",
                memory,
                "    limits:",
                memory);
    }
}
