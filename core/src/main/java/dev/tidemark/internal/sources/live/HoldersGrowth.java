package dev.tidemark.internal.sources.live;

import dev.tidemark.internal.base.Basis;
import dev.tidemark.internal.diagnosis.rules.Thresholds;
import dev.tidemark.internal.holders.Holder;
import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.ToLongFunction;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Which holders changed between two walks.
 *
 * @param sameProcess whether both are of one run of the program
 * @param basis estimated if either walk is, and then a change may only be what that walk missed
 * @param changes the largest growth first
 */
public record HoldersGrowth(Duration span, boolean sameProcess, Basis basis, List<Change> changes) {
    public HoldersGrowth {
        changes = List.copyOf(changes);
    }

    /** A holder that is missing from a walk counts as empty there, though it may only have been too small for a row. */
    public enum Listed {
        BOTH,
        NOW,
        BEFORE
    }

    /**
     * The signed change in one holder.
     *
     * @param holder as the later walk has it, or else the earlier one
     */
    public record Change(Holder holder, Listed listed, long count, long heap, long malloc, long mapped) {
        public long bytes() {
            return heap + malloc + mapped;
        }
    }

    public static HoldersGrowth between(HoldersBaseline before, HoldersBaseline now) {
        Map<String, List<Holder>> earlier = byKey(before);
        Map<String, List<Holder>> later = byKey(now);
        return new HoldersGrowth(
                Duration.between(before.time(), now.time()),
                before.process().pid() == now.process().pid()
                        && before.process().started() == now.process().started(),
                before.basis().and(now.basis()),
                Stream.concat(later.keySet().stream(), earlier.keySet().stream())
                        .distinct()
                        .map(key -> change(earlier.getOrDefault(key, List.of()), later.getOrDefault(key, List.of())))
                        .filter(change -> change.heap() != 0 || change.malloc() != 0 || change.mapped() != 0)
                        .sorted(Comparator.comparingLong(Change::bytes).reversed())
                        .toList());
    }

    /**
     * The holder that grew most, if it grew by much. Garbage comes and goes, and bytes that only moved to another holder add
     * nothing to the total, so neither counts.
     */
    public Optional<Change> notable() {
        List<Change> kept = changes.stream()
                .filter(change -> sameProcess && change.holder().state() != Holder.State.AWAITING_GC)
                .toList();
        long total = kept.stream().mapToLong(Change::bytes).sum();
        return kept.stream()
                .findFirst()
                .filter(change -> change.bytes() >= Thresholds.NOTABLE && total >= change.bytes() / 2);
    }

    private static Map<String, List<Holder>> byKey(HoldersBaseline walk) {
        return walk.holders().stream().collect(Collectors.groupingBy(Holder::key, TreeMap::new, Collectors.toList()));
    }

    private static Change change(List<Holder> before, List<Holder> now) {
        return new Change(
                (now.isEmpty() ? before : now).get(0),
                before.isEmpty() ? Listed.NOW : now.isEmpty() ? Listed.BEFORE : Listed.BOTH,
                difference(before, now, Holder::count),
                difference(before, now, Holder::heap),
                difference(before, now, Holder::malloc),
                difference(before, now, Holder::mapped));
    }

    private static long difference(List<Holder> before, List<Holder> now, ToLongFunction<Holder> figure) {
        return now.stream().mapToLong(figure).sum()
                - before.stream().mapToLong(figure).sum();
    }
}
