package dev.tidemark.internal.diagnosis.rules;

import dev.tidemark.internal.diagnosis.catalogue.Nature;
import dev.tidemark.internal.evidence.Evidence;
import dev.tidemark.internal.evidence.Meter;
import dev.tidemark.internal.evidence.Series;
import dev.tidemark.internal.evidence.Verdict;
import dev.tidemark.internal.holders.Holder;
import dev.tidemark.internal.holders.Holders;
import java.util.Optional;

/** Judges the growth of a line again, where a walk shows that no holder has gained it. */
record UnheldGrowth(Evidence evidence, Holders holders, HolderMatch match) {
    /** What to say of a stack's growth that has gone since the last reading: malloc fell by as much, and what could still hold it is too small. */
    Optional<Judgement> gone(Judgement growth) {
        Identified stack = growth.account();
        boolean cleaner = stack.nature() == Nature.FREED_BY_CLEANER;
        Series inUse = evidence.watched(evidence.meter(Meter.MALLOC_IN_USE));
        Long looked = evidence.program().malloc().inUse();
        Long after = holders.malloc();
        // The JVM frees some megabytes of its own at any time.
        if (growth.fact() != Judgement.Fact.GREW
                || growth.counted().isCounted()
                || (!cleaner
                        && (growth.bytes() < Thresholds.NOTABLE
                                || stack.nature().keptOnPurpose()))
                || stack.thresholds() != Thresholds.STACK
                || holders.doubt() != null
                || evidence.events().lastForced().isPresent()
                || looked == null
                || after == null) {
            return Optional.empty();
        }
        // It may have gone before the last look too.
        long before = Math.max(looked, inUse.size() < 2 ? 0 : inUse.first() + growth.bytes());
        long left = match.piles().stream()
                .filter(pile -> !pile.awaitsGc() && !pile.has(Holder.Trait.JVM))
                .mapToLong(pile -> pile.entry() == null || !cleaner ? gains().atMost(pile) : match.has(pile, stack))
                .sum();
        boolean garbage =
                cleaner || match.piles().stream().anyMatch(pile -> pile.awaitsGc() && match.has(pile, stack) > 0);
        return Optional.of(
                        garbage
                                ? growth.as(Judgement.Fact.COLLECTED, Verdict.AWAITING_GC)
                                : growth.as(Judgement.Fact.COMES_AND_GOES, Verdict.SPIKE))
                .filter(judgement -> before - after >= growth.bytes() / 3 * 2 && left < growth.bytes() / 3);
    }

    /** Whether a line's new blocks only replaced older ones that cleaners freed, since nothing that is alive or lost gained them. */
    boolean onlyTurnsOver(Judgement growth) {
        Identified stack = growth.account();
        return growth.fact() == Judgement.Fact.GREW
                && growth.verdict() == Verdict.LEAK
                && stack.thresholds() == Thresholds.STACK
                && (stack.nature() == Nature.FREED_BY_CLEANER
                        || match.piles().stream()
                                .anyMatch(pile -> pile.awaitsGc()
                                        && !pile.mayOutliveItsObjects()
                                        && match.has(pile, stack) >= growth.bytes() / 2))
                && evidence.watched(stack.account().marks().replaced()).growth() >= growth.bytes() / 2
                && evidence.events().lastForced().isEmpty()
                && holders.doubt() == null
                && holders.malloc() != null
                && match.piles().stream()
                                .filter(pile -> !pile.awaitsGc() && !pile.has(Holder.Trait.JVM))
                                .mapToLong(gains()::atMost)
                                .sum()
                        < growth.bytes() / 3;
    }

    private HolderGains gains() {
        return new HolderGains(evidence, holders);
    }
}
