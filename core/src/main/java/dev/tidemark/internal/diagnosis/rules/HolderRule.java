package dev.tidemark.internal.diagnosis.rules;

import static dev.tidemark.internal.base.Sizes.MIB;

import dev.tidemark.internal.diagnosis.catalogue.Entry;
import dev.tidemark.internal.diagnosis.catalogue.Places;
import dev.tidemark.internal.evidence.Evidence;
import dev.tidemark.internal.evidence.Exhaustion;
import dev.tidemark.internal.evidence.Verdict;
import dev.tidemark.internal.holders.Holder;
import dev.tidemark.internal.holders.Holders;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;

/** Judges what a walk found, by the state and the size of each holder. */
record HolderRule(Evidence evidence, Holders holders) {
    /** The JVM has nearly this much in holders of its own. */
    private static final long LEAST_IN_A_FULL_HEAP = 4 * MIB;

    /** Fewer objects than this may all be in use at once. */
    private static final int MANY_GAINED = 20;

    List<Holding> judge(List<Pile> piles) {
        // Garbage, lost memory and a cache are each one cause, however many rows the walk has for them.
        Map<String, List<Pile>> causes = new LinkedHashMap<>();
        for (Pile pile : piles) {
            shown(pile)
                    .ifPresent(shown -> causes.computeIfAbsent(cause(shown, pile), key -> new ArrayList<>())
                            .add(pile));
        }
        List<Holding> found = new ArrayList<>();
        for (List<Pile> same : causes.values()) {
            same.sort(Comparator.comparingLong(pile -> -pile.holder().malloc()));
            Holding.Shown shown = shown(same.get(0)).orElseThrow();
            found.add(new Holding(shown, verdict(shown), same));
        }
        found.removeIf(holding -> !isLarge(holding));
        for (Pile pile : piles) {
            if (fillsTheHeap(pile)
                    && found.stream()
                            .noneMatch(other -> other.largest()
                                    .holder()
                                    .key()
                                    .equals(pile.holder().key()))) {
                found.add(new Holding(
                        Holding.Shown.FILLS_THE_HEAP,
                        Places.isCapped(pile.holder()) && !isFull() ? Verdict.CACHE : Verdict.SUSPECT,
                        List.of(pile)));
            }
        }
        return found;
    }

    /** The collections that gained malloc between the first and the last walk of a watch. */
    Stream<Holding> gained(List<Pile> piles) {
        HolderGains gains = new HolderGains(evidence, holders);
        return piles.stream()
                .filter(pile -> shown(pile).equals(Optional.of(Holding.Shown.PILED_UP))
                        && !Places.isCapped(pile.holder())
                        && pile.members() >= MANY_GAINED
                        && gains.atLeast(pile) >= Thresholds.FREED_BY_COLLECTION)
                .map(pile -> new Holding(Holding.Shown.GAINED, Verdict.SUSPECT, List.of(pile)));
    }

    private static String cause(Holding.Shown shown, Pile pile) {
        Entry entry = pile.entry();
        return switch (shown) {
            case ORPHANED, GARBAGE, UNWATCHED, CACHED -> shown + " " + (entry == null ? "" : entry.id());
            default -> pile.holder().key();
        };
    }

    /** One object with much behind it, such as a database, is no pile. Its block sizes are judged, and their finding names it. */
    private static Optional<Holding.Shown> shown(Pile pile) {
        if (pile.holder().malloc() == 0 || pile.has(Holder.Trait.JVM)) {
            return Optional.empty();
        } else if (!pile.isHeld()) {
            return Optional.of(
                    pile.isOrphaned()
                            ? Holding.Shown.ORPHANED
                            : pile.mayOutliveItsObjects() ? Holding.Shown.UNWATCHED : Holding.Shown.GARBAGE);
        } else if (pile.has(Holder.Trait.REST) || pile.restsOnAStaleAddress()) {
            return Optional.empty();
        } else if (pile.lent()) {
            return Optional.of(Holding.Shown.LENT);
        } else if (pile.nature().keptOnPurpose()) {
            return Optional.of(Holding.Shown.CACHED);
        } else if (pile.members() < StackGrouping.FEW_BLOCKS
                || pile.cached() >= pile.holder().malloc() / 4) {
            return Optional.empty();
        } else if (Places.isOnePerThread(pile.holder())) {
            return Optional.of(Holding.Shown.PER_THREAD);
        }
        return Optional.of(pile.has(Holder.Trait.SOFT) ? Holding.Shown.SOFT : Holding.Shown.PILED_UP);
    }

    private Verdict verdict(Holding.Shown shown) {
        return switch (shown) {
            // A walk that is in doubt may have missed the pointer.
            case ORPHANED -> holders.doubt() == null ? Verdict.LEAK : Verdict.SUSPECT;
            case GARBAGE -> holders.doubt() == null ? Verdict.AWAITING_GC : Verdict.SUSPECT;
            case CACHED, PER_THREAD, SOFT -> Verdict.CACHE;
            case UNWATCHED, PILED_UP, GAINED, LENT, FILLS_THE_HEAP -> Verdict.SUSPECT;
        };
    }

    private boolean isLarge(Holding holding) {
        long resident = holding.sum(Pile::resident);
        if (holding.shown() == Holding.Shown.ORPHANED) {
            return holding.bytes() >= Thresholds.ORPHANED.large()
                    && holding.bytes()
                            >= Math.min(
                                    Thresholds.LARGE_ANYWHERE,
                                    Thresholds.ORPHANED_SHARE * Objects.requireNonNullElse(holders.malloc(), 0L));
        } else if (holding.largest().objects() > 0) {
            return Thresholds.isLarge(2 * resident, 2 * Thresholds.KNOWN_BLOCKS.large(), evidence);
        }
        return Thresholds.isLarge(
                resident,
                (holding.shown() == Holding.Shown.LENT ? Thresholds.LENT : Thresholds.HELD).large(),
                evidence);
    }

    private boolean isFull() {
        return evidence.events().exhausted() == Exhaustion.HEAP
                || LiveHeap.of(evidence).isTooSmall();
    }

    private boolean fillsTheHeap(Pile pile) {
        Holders.Heap heap = holders.heap();
        long soft = holders.holders().stream()
                .filter(holder -> holder.traits().contains(Holder.Trait.SOFT))
                .mapToLong(Holder::heap)
                .sum();
        // The JVM drops what is softly held before it runs out, so that does not fill the heap.
        long live = heap.live() - soft;
        // A heap dump does not say how large the heap may be, so it is taken to be full.
        long max = Objects.requireNonNullElse(
                heap.max() != null ? heap.max() : evidence.limits().heap(), live);
        boolean exhausted = evidence.events().exhausted() == Exhaustion.HEAP;
        // A walk that was cut short has not seen all that is alive.
        boolean large = Thresholds.isLargeHeap(live, max)
                || exhausted
                || (heap.max() != null && live >= max * Thresholds.FULL_HEAP)
                || (holders.doubt() != null && SizeRule.mayHaveLargeHeap(evidence));
        if (!large
                || pile.holder().state() != Holder.State.REACHABLE
                || pile.has(Holder.Trait.SOFT)
                || pile.has(Holder.Trait.REST)) {
            return false;
        }
        // Where there is room, one large buffer is most likely meant to be so.
        boolean full = live >= max / 2 || exhausted;
        return (full || pile.members() >= StackGrouping.FEW_BLOCKS)
                && pile.holder().heap()
                        >= Math.max(
                                Math.max(
                                        LEAST_IN_A_FULL_HEAP,
                                        exhausted ? 0 : Math.min(Thresholds.HELD_IN_HEAP.large(), max / 4)),
                                Math.round(Thresholds.PART_OF_HEAP * (double) (full ? live : max)));
    }
}
