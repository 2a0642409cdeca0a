package dev.tidemark.cli.text;

import static dev.tidemark.internal.base.Sizes.MIB;

import dev.tidemark.cli.common.Style;
import dev.tidemark.cli.common.Table;
import dev.tidemark.internal.allocator.Malloc;
import dev.tidemark.internal.base.Basis;
import dev.tidemark.internal.base.Sizes;
import dev.tidemark.internal.diagnosis.HeapSummary;
import dev.tidemark.internal.ledger.FileNames;
import dev.tidemark.internal.ledger.Kind;
import dev.tidemark.internal.ledger.Ledger;
import dev.tidemark.internal.ledger.Row;
import dev.tidemark.internal.runtime.JvmPart;
import dev.tidemark.internal.sources.live.Memory;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;

/**
 * The ledger as a table.
 *
 * @param trueSize RSS less the pages that it counts more than once
 * @param owned whether malloc's children are the tracker's owners
 */
record LedgerText(
        Ledger ledger,
        long rss,
        long trueSize,
        Malloc malloc,
        boolean owned,
        HeapSummary heap,
        Style style,
        boolean all) {
    private static final int BAR = 16;
    private static final int MAX_NAME = 40;
    private static final int FEW = 3;

    static LedgerText of(Memory memory, HeapSummary heap, Style style, boolean all) {
        return new LedgerText(
                memory.ledger(),
                memory.rss(),
                memory.trueSize(),
                memory.malloc(),
                memory.tracking() != null,
                heap,
                style,
                all);
    }

    List<String> lines() {
        return lines("");
    }

    List<String> lines(String title) {
        Table table = new Table(style, "lrll");
        table.add(Style.BOLD, title, "MiB");
        long largest = ledger.rows().stream().mapToLong(Row::resident).max().orElse(0);
        for (Row row : ledger.rows()) {
            if (all || row.resident() >= MIB / 20 || row.kind() == Kind.UNATTRIBUTED) {
                table.add(List.of(
                        new Table.Cell(row.kind().label(), ""),
                        new Table.Cell(Sizes.mib(row.resident()), ""),
                        new Table.Cell(
                                style.bar(row.resident(), largest, style.columns() >= 100 ? BAR : BAR / 2), Style.CYAN),
                        new Table.Cell(details(row), Style.DIM)));
            }
            for (Row.Child child : shownChildren(row)) {
                table.add(
                        Style.DIM,
                        "  " + shorten(child.name(), all),
                        Sizes.mib(child.resident()),
                        "",
                        child.count() == null
                                ? (owned && row.kind() == Kind.MALLOC_IN_USE ? "estimated share" : "")
                                : count(row.kind(), child.count()));
            }
        }
        table.add(Style.BOLD, "RSS", Sizes.mib(rss));
        return table.lines();
    }

    /** An arena's number or a lone heap tells the reader nothing. */
    boolean isNamed(Kind kind, Row.Child child) {
        return all
                || switch (kind) {
                    case THREAD_STACKS, LIBRARIES, MAPPED_FILES, NATIVE_MAPPINGS, UNATTRIBUTED -> true;
                    case JAVA_HEAP -> trueSize != rss;
                    case MALLOC_IN_USE ->
                        owned || JvmPart.labelled(child.name()).isPresent();
                    default -> false;
                };
    }

    private List<Row.Child> shownChildren(Row row) {
        long least = all ? 0 : Math.max(2 * MIB, trueSize / 50);
        return (row.kind() == Kind.MAPPED_FILES && !all ? byFolder(row.children()) : row.children())
                .stream()
                        .filter(child -> isNamed(row.kind(), child) && child.resident() >= least)
                        .limit(all ? Long.MAX_VALUE : row.kind() == Kind.MALLOC_IN_USE ? 2 * FEW : FEW)
                        .toList();
    }

    /** The files of one folder make one line, unless they have one pattern anyway. */
    private static List<Row.Child> byFolder(List<Row.Child> files) {
        Map<String, Row.Child> folders = new LinkedHashMap<>();
        for (Row.Child each : files) {
            String folder = FileNames.folder(each.name());
            folders.merge(
                    folder.length() > 1 ? folder : each.name(),
                    each,
                    (one, other) -> new Row.Child(
                            folder + "*",
                            one.resident() + other.resident(),
                            Objects.requireNonNullElse(one.count(), 0) + Objects.requireNonNullElse(other.count(), 0)));
        }
        return folders.values().stream()
                .sorted(Comparator.comparingLong(child -> -child.resident()))
                .toList();
    }

    static String count(Kind kind, int count) {
        return kind == Kind.LIBRARIES
                ? Sizes.count(count) + " copies"
                : Sizes.count(count, kind == Kind.THREAD_STACKS ? "thread" : "mapping");
    }

    private String details(Row row) {
        List<String> details = new ArrayList<>();
        if (row.basis() == Basis.ESTIMATED) {
            details.add("estimated");
        }
        if (row.kind() == Kind.JAVA_HEAP) {
            Optional.ofNullable(heap.used()).ifPresent(used -> details.add("used " + Sizes.mib(used)));
            Optional.ofNullable(heap.live()).ifPresent(live -> details.add("live " + Sizes.mib(live)));
        }
        if (row.committed() != null && (row.kind() != Kind.JAVA_HEAP || heap.live() == null || all)) {
            details.add("committed " + Sizes.mib(row.committed()));
        }
        if (row.reserved() != null) {
            details.add(
                    (row.kind() == Kind.JAVA_HEAP ? "max " : row.kind() == Kind.MAPPED_FILES ? "mapped " : "reserved ")
                            + Sizes.mib(row.reserved()));
        }
        if (row.kind() == Kind.MALLOC_IN_USE && malloc.inUse() != null) {
            details.add("allocated " + Sizes.mib(malloc.inUse()));
        }
        if (row.kind() == Kind.MALLOC_RETAINED && malloc.arenas() != null) {
            details.add(Sizes.count(malloc.arenas(), "arena"));
        }
        return String.join(", ", details);
    }

    /** The end of a path is the part that tells. */
    static String shorten(String name, boolean all) {
        return all || name.length() <= MAX_NAME || name.contains(Row.Child.OWN_ALLOCATOR)
                ? name
                : "..." + name.substring(name.length() - MAX_NAME + 3);
    }
}
