package dev.tidemark.internal.holders.walk;

import dev.tidemark.internal.holders.Holder;
import dev.tidemark.internal.holders.Holders;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Decides when the walks so far make an answer, and what that answer is. */
public final class Walks {
    private static final int MAX_TRIES = 6;
    private static final double GOOD_AGREEMENT = 0.95;
    private static final double LEAST_AGREEMENT = 0.5;
    private final boolean paused;
    private final List<Walk> done = new ArrayList<>();
    private int tries;
    private @Nullable Holders best;
    private int bestTry;
    private boolean settled;

    public Walks(boolean paused) {
        this.paused = paused;
    }

    public int tries() {
        return tries;
    }

    /** Whether another walk could improve the answer. */
    public boolean wantsMore() {
        return !settled && tries < MAX_TRIES;
    }

    /** What the next walk should confirm. */
    public @Nullable Orphans orphans() {
        return done.isEmpty() ? null : done.get(done.size() - 1).orphans();
    }

    /** Adds a walk, which is empty if the collector spoilt it. */
    public void add(Optional<Walk> tried) {
        tries++;
        Holders before = best;
        tried.ifPresent(this::add);
        bestTry = Objects.equals(best, before) ? bestTry : tries;
    }

    /** The number of the try that gave the answer's figures, from 1. Later ones may have been worse. */
    public int bestTry() {
        return bestTry;
    }

    private void add(Walk walk) {
        boolean certain = walk.orphans() != null && (paused || orphans() != null);
        boolean toConfirm = !certain && walk.orphans() != null && orphaned(walk.found()) >= Orphans.FEW;
        Holders found = certain ? walk.found().withEveryRootRead() : withoutOrphans(walk.found());
        if (found.doubt() != null) {
            // An earlier walk that missed nothing is better. A bad reference or a fast queue may have been chance.
            best = best == null ? found : best;
            settled = paused
                    || (found.doubt() != Holders.Doubt.DAMAGED && found.doubt() != Holders.Doubt.OUTRUN)
                    || tries > 1;
            return;
        } else if (!walk.disturbed()) {
            best = found.with(null, 1);
            settled = !toConfirm;
        } else if (done.isEmpty()) {
            best = found.with(Holders.Doubt.MOVED, found.covered());
        } else {
            addDisturbed(found);
        }
        done.add(walk);
    }

    private void addDisturbed(Holders found) {
        Holders agreed = done.stream()
                .map(earlier ->
                        Agreement.of(found.everyRootRead() ? earlier.found() : withoutOrphans(earlier.found()), found))
                .max(Comparator.comparingDouble(Holders::covered))
                .orElseThrow();
        settled = agreed.covered() >= GOOD_AGREEMENT;
        boolean onlyUnconfirmed = done.size() == 1 && done.get(0).disturbed();
        if (best == null || settled || onlyUnconfirmed || (best.doubt() != null && agreed.covered() > best.covered())) {
            best = agreed;
        }
    }

    /** The result is empty if no walk got to its end, or if they contradict each other. */
    public Optional<Holders> answer() {
        return Optional.ofNullable(best)
                .filter(found ->
                        found.doubt() != Holders.Doubt.MOVED || done.size() == 1 || found.covered() >= LEAST_AGREEMENT);
    }

    /** Blocks that one walk of a running process did not reach are not known to be lost. */
    private static Holders withoutOrphans(Holders found) {
        long unreached = orphaned(found);
        Stream<Holder> unknown = Stream.of(new Holder(
                Holder.State.NATIVE,
                List.of(Holder.NOT_FOUND),
                "smaller holders",
                0,
                0,
                unreached,
                0,
                List.of(),
                List.of(),
                Set.of(Holder.Trait.REST),
                null,
                null));
        return new Holders(
                found.doubt(),
                found.covered(),
                found.took(),
                found.paused(),
                found.heap(),
                found.malloc(),
                false,
                Stream.concat(
                                found.holders().stream().filter(holder -> holder.state() != Holder.State.ORPHANED),
                                unreached >= Orphans.FEW ? unknown : Stream.of())
                        .sorted(Comparator.comparingLong(holder -> -holder.bytes()))
                        .toList(),
                found.classes(),
                found.keepers(),
                found.branches().stream()
                        .filter(branch -> branch.state() != Holder.State.ORPHANED)
                        .toList());
    }

    private static long orphaned(Holders found) {
        return found.holders().stream()
                .filter(holder -> holder.state() == Holder.State.ORPHANED)
                .mapToLong(Holder::malloc)
                .sum();
    }
}
