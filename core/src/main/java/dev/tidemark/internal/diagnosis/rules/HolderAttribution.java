package dev.tidemark.internal.diagnosis.rules;

import dev.tidemark.internal.diagnosis.catalogue.BlockGroup;
import dev.tidemark.internal.diagnosis.catalogue.Entry;
import dev.tidemark.internal.diagnosis.catalogue.Nature;
import dev.tidemark.internal.diagnosis.catalogue.Setting;
import dev.tidemark.internal.evidence.Account;
import dev.tidemark.internal.evidence.Evidence;
import dev.tidemark.internal.evidence.Verdict;
import dev.tidemark.internal.holders.Holders;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * Joins what a walk found with the judgements of the accounts, so that one cause still has one finding. A holder takes the
 * place of what was only seen to be large. Any other judgement knows more than the walk, and gains its holder.
 */
public final class HolderAttribution {
    private final Evidence evidence;
    private final Holders holders;
    private final HolderMatch match;
    private final List<Holding> holdings;

    /** The judgements that remain, and the holders that have findings of their own. */
    public record Joined(List<Judgement> judgements, List<Holding> holdings) {
        public Joined {
            judgements = List.copyOf(judgements);
            holdings = List.copyOf(holdings);
        }
    }

    private HolderAttribution(Evidence evidence, Setting setting, Holders holders) {
        List<Pile> piles = Piles.of(evidence, setting, holders);
        this.evidence = evidence;
        this.holders = holders;
        this.match = new HolderMatch(evidence, holders, piles);
        this.holdings = new HolderRule(evidence, holders).judge(piles);
    }

    public static Joined of(Evidence evidence, Setting setting, Holders holders, Attribution.Outcome outcome) {
        List<Judgement> judgements = outcome.judgements();
        HolderAttribution attribution = new HolderAttribution(evidence, setting, holders);
        List<Judgement> left = judgements.stream()
                .filter(judgement -> !attribution.isReplaced(judgement, judgements))
                .map(judgement -> attribution.judgedAgain(judgement, judgements))
                .toList();
        return new Joined(
                Causes.mergedByHolder(left),
                Stream.concat(attribution.holdings.stream(), attribution.hiddenGains(outcome, left))
                        .filter(holding -> left.stream().noneMatch(judgement -> attribution.tells(judgement, holding)))
                        .toList());
    }

    private Judgement judgedAgain(Judgement judgement, List<Judgement> all) {
        UnheldGrowth unheld = new UnheldGrowth(evidence, holders, match);
        Optional<Pile> gainer = match.byGain(judgement, all);
        // What a holder gained says more than how much it has.
        Judgement judged = match.of(judgement)
                .map(pile -> pile.isHeld() ? gainer.orElse(pile) : pile)
                .or(() -> match.ofLibrary(judgement, holdings))
                .or(() -> gainer)
                .map(pile -> heldBy(judgement, pile))
                .or(() -> unheld.gone(judgement))
                .orElse(judgement);
        return unheld.onlyTurnsOver(judged) ? fullCache(judged) : judged;
    }

    /** Its holder gained nothing, which ruled that holder out for as long as this was a leak. */
    private Judgement fullCache(Judgement growth) {
        Judgement cache = growth.as(Judgement.Fact.TURNS_OVER, Verdict.CACHE);
        return cache.heldBy(match.of(cache).filter(Pile::isHeld).orElse(null));
    }

    /** Garbage can hide a leak of its own kind, above all one from the same line. The holder of that leak still gains. */
    private Stream<Holding> hiddenGains(Attribution.Outcome outcome, List<Judgement> judgements) {
        boolean besideGarbage =
                evidence.events().lastForced().isEmpty() && judgements.stream().anyMatch(Judgement::mayHideALeak);
        HolderGains gains = new HolderGains(evidence, holders);
        return new HolderRule(evidence, holders)
                .gained(match.piles())
                // A queue that happens to be longer at the end has kept only a small part of what its line took.
                .filter(gained -> besideGarbage
                        || outcome.hiddenLeaks().stream()
                                .anyMatch(bytes -> gains.atLeast(gained.largest()) >= bytes / 3 * 2))
                .filter(gained -> piles(holdings).noneMatch(gained.largest()::equals))
                .filter(gained -> judgements.stream()
                        .noneMatch(leak ->
                                leak.verdict() == Verdict.LEAK && leak.pile() == null && isOfSameApi(leak, gained)));
    }

    private boolean isReplaced(Judgement judgement, List<Judgement> all) {
        Identified account = judgement.account();
        if (judgement.fact() != Judgement.Fact.LARGE
                || judgement.along().stream().anyMatch(other -> other.account().blocks() == null)) {
            return false;
        }
        List<Holding> others = holdings.stream()
                .filter(holding -> holding.shown() != Holding.Shown.FILLS_THE_HEAP && !isSameCache(judgement, holding))
                .toList();
        BlockGroup group = account.blocks();
        double explained;
        if (group != null && holders.malloc() == null && !account.isKnown()) {
            // Under this allocator the walk has no blocks, and knows buffers by their capacity alone.
            long size = group.leader().size();
            explained = piles(others)
                    .filter(pile -> Math.abs(size
                                    - pile.holder().malloc()
                                            / Math.max(1, pile.holder().count()))
                            <= size / 5)
                    .mapToDouble(Pile::resident)
                    .sum();
        } else if (group != null) {
            explained = piles(others)
                            .mapToDouble(pile -> pile.share(group, judgement.bytes()))
                            .sum()
                    * judgement.bytes();
        } else if (account.type() == Account.Type.MALLOC || account.type() == Account.Type.JVM_CATEGORY) {
            // This is only what the findings of block sizes have left.
            explained = piles(others)
                    .filter(pile -> account.type() == Account.Type.MALLOC
                            || (pile.entry() != null && pile.entry().allocatedByJvm()))
                    .mapToDouble(pile -> pile.resident() - inGroups(pile, all))
                    .sum();
        } else {
            return false;
        }
        long rest = judgement.bytes() - (long) explained;
        long least = account.type() == Account.Type.MALLOC
                ? Thresholds.jvmOwnMalloc(evidence)
                : account.thresholds().large();
        return explained >= judgement.bytes() / 4.0 && !Thresholds.isLarge(rest, least, evidence);
    }

    private static Stream<Pile> piles(List<Holding> holdings) {
        return holdings.stream().flatMap(holding -> holding.piles().stream());
    }

    private static double inGroups(Pile pile, List<Judgement> all) {
        return all.stream()
                .flatMap(judgement -> Stream.concat(Stream.of(judgement), judgement.along().stream()))
                .mapToDouble(part -> part.account().blocks() == null
                        ? 0
                        : pile.share(part.account().blocks(), part.bytes()) * part.bytes())
                .sum();
    }

    private static boolean isSameCache(Judgement judgement, Holding holding) {
        return holding.shown() == Holding.Shown.CACHED && isOfSameApi(judgement, holding);
    }

    private static boolean isOfSameApi(Judgement judgement, Holding holding) {
        Entry entry = judgement.account().entry();
        return entry != null
                && holding.largest().entry() != null
                && entry.isOfSameApi(holding.largest().entry());
    }

    /** What outlived a collection of ours was no garbage then, whatever has become of it since. */
    private Judgement heldBy(Judgement judgement, Pile pile) {
        Judgement held = judgement
                .heldBy(pile)
                .with(pile.lent() && judgement.verdict() == Verdict.CACHE ? Verdict.SUSPECT : judgement.verdict());
        if (holders.doubt() != null) {
            return pile.isHeld() ? held : judgement;
        } else if (pile.awaitsGc() && !pile.mayOutliveItsObjects()) {
            return evidence.events().lastForced().isEmpty() ? held.with(Verdict.AWAITING_GC) : judgement;
        }
        return pile.isOrphaned() ? held.with(Verdict.LEAK) : held;
    }

    /** Whether a judgement says all that a holding would. */
    private boolean tells(Judgement judgement, Holding holding) {
        Pile pile = judgement.pile();
        if (pile != null
                && pile.holder().key().equals(holding.largest().holder().key())) {
            // One collection can have both threads and buffers, but a cache must not hide a suspect that may be
            // growing.
            // A walk misses some of what is replaced while it runs.
            boolean full = judgement.fact() == Judgement.Fact.TURNS_OVER
                    && new HolderGains(evidence, holders)
                            .isBelow(pile, pile.holder().malloc() / 5);
            return (judgement.verdict() != Verdict.CACHE || holding.verdict() == Verdict.CACHE || full)
                    && (!judgement.counted().isCounted()
                            || holding.shown() == Holding.Shown.FILLS_THE_HEAP
                            || isOfSameApi(judgement, holding));
        }
        // Garbage that the catalogue does not know is matched by the size of its blocks.
        if (holding.shown() == Holding.Shown.GARBAGE
                && judgement.verdict() == Verdict.AWAITING_GC
                && judgement.account().type() == Account.Type.STACK
                && match.has(holding.largest(), judgement.account()) >= holding.bytes() / 3 * 2) {
            return true;
        }
        return judgement.verdict() != Verdict.SPIKE
                && isOfSameApi(judgement, holding)
                && (holding.shown() == Holding.Shown.CACHED
                        || judgement.counted().isCounted()
                        || (holding.shown() == Holding.Shown.ORPHANED
                                && judgement.account().nature() == Nature.POOL
                                && judgement.isGrowth())
                        || (pile == null
                                && (holders.doubt() != null || holding.shown() == Holding.Shown.UNWATCHED)
                                && judgement.isGrowth())
                        || (holding.shown() == Holding.Shown.GARBAGE && judgement.verdict() == Verdict.AWAITING_GC));
    }
}
