package dev.tidemark.cli.text;

import static dev.tidemark.internal.base.Sizes.MIB;

import dev.tidemark.cli.common.Style;
import dev.tidemark.internal.base.Basis;
import dev.tidemark.internal.base.Sizes;
import dev.tidemark.internal.diagnosis.wording.HolderPaths;
import dev.tidemark.internal.holders.Holder;
import dev.tidemark.internal.holders.Holders;
import dev.tidemark.internal.sources.live.HoldersGrowth;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Chooses the holders that are worth a row, and words them, for text and for the page. */
public final class HolderRows {
    public static final int MOST = 15;

    /** Even a small JVM has a largest holder. */
    private static final int FEWEST = 1;

    /** A holder with less than this part of all the memory is summed with the other small ones. */
    private static final int SMALLEST_SHARE = 100;

    private static final String SMALLER = "small holders";
    private static final String UNCONFIRMED = "they may be lost, but no second walk has confirmed that";

    private final boolean all;
    private final int most;

    /** With {@code all} every holder has a row, with every step of its path and the packages. */
    public HolderRows(boolean all, int most) {
        this.all = all;
        this.most = most;
    }

    /** A row of holders, or of changes in them. One that sums small ones has an empty path. */
    public record Line(
            Holder.State state,
            long heap,
            long malloc,
            long mapped,
            List<String> path,
            String contents,
            List<String> remarks) {
        public Line {
            path = List.copyOf(path);
            remarks = List.copyOf(remarks);
        }

        public long bytes() {
            return heap + malloc + mapped;
        }

        /** Memory that only moved between the heap and malloc has still changed. */
        long magnitude() {
            return Math.abs(heap) + Math.abs(malloc) + Math.abs(mapped);
        }
    }

    /** By state, and within each the largest first. Small ones are summed, and a sum under 1 MiB is left out. */
    public List<Line> of(Holders holders) {
        List<Line> lines = holders.holders().stream()
                .map(holder -> line(
                        holder,
                        holder.heap(),
                        holder.malloc(),
                        holder.mapped(),
                        contents(holder.type(), holder.count()),
                        remarks(holder)))
                .toList();
        return grouped(lines, FEWEST);
    }

    /** By state, and within each the largest growth first. */
    public List<Line> of(HoldersGrowth growth) {
        List<Line> lines = growth.changes().stream()
                .map(change -> line(
                        change.holder(),
                        change.heap(),
                        change.malloc(),
                        change.mapped(),
                        contents(change),
                        switch (change.listed()) {
                            case BOTH -> List.of();
                            case NOW -> List.of("not in the snapshot");
                            case BEFORE -> List.of("only in the snapshot");
                        }))
                .toList();
        return grouped(lines, 0);
    }

    /** A figure in MiB, or a dash for one that would read as zero. */
    public static String cell(long bytes, boolean signed) {
        return Math.abs(bytes) <= MIB / 20 ? "-" : (signed && bytes > 0 ? "+" : "") + Sizes.mib(bytes);
    }

    /** Why a change may not be growth. */
    public static List<String> cautions(HoldersGrowth growth) {
        return Stream.of(
                        growth.sameProcess()
                                ? ""
                                : "The snapshot is of another process, so this is a difference, not growth.",
                        growth.basis() == Basis.MEASURED
                                ? ""
                                : "One of the two walks is estimated, so a change may only be what it missed.")
                .filter(sentence -> !sentence.isEmpty())
                .toList();
    }

    private static Line line(
            Holder holder, long heap, long malloc, long mapped, String contents, List<String> remarks) {
        if (holder.path().contains(Holder.NOT_FOUND)) {
            return new Line(holder.state(), heap, malloc, mapped, holder.path(), "native blocks", List.of(UNCONFIRMED));
        }
        return holder.traits().contains(Holder.Trait.REST)
                ? new Line(holder.state(), heap, malloc, mapped, List.of(), SMALLER, List.of())
                : new Line(holder.state(), heap, malloc, mapped, holder.path(), contents, remarks);
    }

    private List<Line> grouped(List<Line> lines, int fewest) {
        long least = Math.max(MIB, lines.stream().mapToLong(Line::magnitude).sum() / SMALLEST_SHARE);
        List<Line> shown = new ArrayList<>();
        Map<Holder.State, Line> sums = new EnumMap<>(Holder.State.class);
        for (Line line : lines.stream()
                .sorted(Comparator.comparingLong(Line::magnitude).reversed())
                .toList()) {
            if (!line.contents().equals(SMALLER)
                    && (all || shown.size() < fewest || (shown.size() < most && line.magnitude() >= least))) {
                shown.add(line);
            } else {
                sums.compute(line.state(), (state, sum) -> plus(sum, line));
            }
        }
        shown.sort(Comparator.comparingLong(Line::bytes).reversed());
        sums.values().stream().filter(sum -> all || sum.magnitude() >= MIB).forEach(shown::add);
        shown.sort(Comparator.comparing(Line::state));
        return shown;
    }

    private static Line plus(@Nullable Line sum, Line line) {
        return new Line(
                line.state(),
                line.heap() + (sum == null ? 0 : sum.heap()),
                line.malloc() + (sum == null ? 0 : sum.malloc()),
                line.mapped() + (sum == null ? 0 : sum.mapped()),
                List.of(),
                SMALLER,
                List.of());
    }

    private List<String> remarks(Holder holder) {
        List<String> remarks = new ArrayList<>();
        if (holder.task() != null) {
            remarks.add("one of them runs " + name(holder.task()));
        }
        List<String> below =
                holder.through().stream().dropWhile(holder.type()::equals).toList();
        if (!below.isEmpty() && !below.get(below.size() - 1).equals(holder.type())) {
            remarks.add("mostly in their " + (all ? HolderPaths.whole(below, "") : name(below.get(below.size() - 1))));
        }
        if (holder.alsoHeldBy() != null) {
            remarks.add("also held by " + name(holder.alsoHeldBy()));
        }
        if (holder.traits().contains(Holder.Trait.SOFT)) {
            remarks.add("soft: the JVM drops it before the heap is full");
        }
        if (holder.traits().contains(Holder.Trait.THREAD_LOCAL)) {
            remarks.add("in a ThreadLocal");
        }
        if (holder.traits().contains(Holder.Trait.SLICES)) {
            remarks.add("slices of larger blocks, as a pool lends them");
        }
        if (all && !holder.sizes().isEmpty()) {
            remarks.add(holder.sizes().stream()
                    .map(blocks -> Sizes.count(blocks.count()) + " of " + Sizes.count(blocks.size()) + " bytes")
                    .collect(Collectors.joining(", ", "blocks: ", "")));
        }
        return remarks;
    }

    private String contents(HoldersGrowth.Change change) {
        long count = change.count();
        String type = change.holder().type();
        return count == 0 || type.isEmpty()
                ? name(type)
                : (count > 0 ? "+" : "") + Sizes.count(count) + " " + name(type);
    }

    private String contents(String type, long count) {
        return (count > 0 && !type.isEmpty() ? Sizes.count(count) + " " : "") + name(type);
    }

    public String name(String name) {
        return all ? Style.plain(name) : HolderPaths.name(name);
    }

    /** The path and then the contents. Steps are left out of a path that would make it longer than the width. */
    public String text(List<String> path, String contents, int width) {
        return all ? HolderPaths.whole(path, contents) : HolderPaths.of(path, contents, width);
    }
}
