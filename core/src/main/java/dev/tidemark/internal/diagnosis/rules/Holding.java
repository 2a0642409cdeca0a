package dev.tidemark.internal.diagnosis.rules;

import dev.tidemark.internal.evidence.Rule;
import dev.tidemark.internal.evidence.Verdict;
import java.util.List;
import java.util.function.ToLongFunction;

/**
 * What a rule has found of one holder, or of several that have one cause.
 *
 * @param piles the largest first
 */
public record Holding(Shown shown, Verdict verdict, List<Pile> piles) {
    public Holding {
        piles = List.copyOf(piles);
    }

    /** What the walk showed. */
    public enum Shown {
        ORPHANED,
        GARBAGE,
        /** Only weak references reach it, and no cleaner is known to free it. */
        UNWATCHED,
        /** Many objects in one place have much malloc. */
        PILED_UP,
        /** Such a place gained malloc during a watch, beside garbage that hides its course. */
        GAINED,
        /** One collection has many of a pool's buffers. */
        LENT,
        /** A pool or a cache has it. */
        CACHED,
        /** Each thread keeps one object in a ThreadLocal. */
        PER_THREAD,
        /** Only soft references reach the objects that have it. */
        SOFT,
        FILLS_THE_HEAP
    }

    public Pile largest() {
        return piles.get(0);
    }

    public long sum(ToLongFunction<Pile> figure) {
        return piles.stream().mapToLong(figure).sum();
    }

    public long bytes() {
        return sum(pile -> shown == Shown.FILLS_THE_HEAP
                ? pile.holder().heap()
                : pile.holder().malloc());
    }

    public Rule rule() {
        return shown == Shown.ORPHANED ? Rule.ORPHANED : Rule.usualFor(verdict);
    }
}
