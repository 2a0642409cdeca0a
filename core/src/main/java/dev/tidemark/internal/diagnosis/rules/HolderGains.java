package dev.tidemark.internal.diagnosis.rules;

import dev.tidemark.internal.evidence.Census;
import dev.tidemark.internal.evidence.Evidence;
import dev.tidemark.internal.holders.Holder;
import dev.tidemark.internal.holders.Holders;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.function.Predicate;

/** Compares the malloc of each holder at the end of a watch with what it had in the first walk. */
public record HolderGains(Evidence evidence, Holders last) {
    /** It is empty unless the watch began with a whole walk. */
    OptionalLong of(Pile pile) {
        return since(first(), pile);
    }

    /** A first walk that came late, as on a busy machine, still shows a part of the gain. */
    public long atLeast(Pile pile) {
        return since(firstBy(Long.MAX_VALUE), pile).orElse(0);
    }

    private OptionalLong since(Optional<Holders> walk, Pile pile) {
        Holder now = pile.holder();
        return walk.filter(first -> !pile.isOrphaned() || first.everyRootRead())
                .map(first -> {
                    // Lost blocks get their rows by their sizes, which can differ from walk to walk.
                    Predicate<Holder> same = pile.isOrphaned()
                            ? old -> !isOtherRow(old, now)
                            : old -> old.key().equals(now.key());
                    Predicate<Holder> state = holder -> holder.state() == now.state();
                    // What only came from another holder is no gain.
                    return OptionalLong.of(Math.min(
                            now.malloc() - malloc(first, state.and(same)), malloc(last, state) - malloc(first, state)));
                })
                .orElse(OptionalLong.empty());
    }

    /** Whether the first walk shows that this same holder had all but less than so much already. */
    boolean isBelow(Pile pile, long bytes) {
        Holder now = pile.holder();
        return first().filter(first ->
                        now.malloc() - malloc(first, old -> old.key().equals(now.key())) < bytes)
                .isPresent();
    }

    /** Its gain, or else all that it has. */
    long atMost(Pile pile) {
        return Math.max(0, of(pile).orElse(pile.holder().malloc()));
    }

    /** By how much this lost memory exceeds all that was lost at the first walk that read every root. */
    long lost(Holding holding) {
        return evidence.censuses().stream()
                .map(Census::holders)
                .filter(first -> first.everyRootRead() && holding.shown() == Holding.Shown.ORPHANED)
                .findFirst()
                .map(first -> holding.bytes() - malloc(first, holder -> holder.state() == Holder.State.ORPHANED))
                .orElse(0L);
    }

    private boolean isOtherRow(Holder old, Holder now) {
        return !old.key().equals(now.key())
                && last.holders().stream().anyMatch(other -> other.key().equals(old.key()));
    }

    private Optional<Holders> first() {
        return firstBy(
                evidence.events().watched().from() + evidence.events().watched().millis() / 3);
    }

    private Optional<Holders> firstBy(long millis) {
        return evidence.censuses().stream()
                .filter(census ->
                        evidence.events().continuous() && evidence.program().pid() != null)
                .filter(census -> census.millis() <= millis && census.isWhole())
                .map(Census::holders)
                .filter(first -> first.doubt() == null && last.doubt() == null && first.malloc() != null)
                .findFirst();
    }

    private static long malloc(Holders walk, Predicate<Holder> which) {
        return walk.holders().stream().filter(which).mapToLong(Holder::malloc).sum();
    }
}
