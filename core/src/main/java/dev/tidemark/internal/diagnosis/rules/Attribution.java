package dev.tidemark.internal.diagnosis.rules;

import static dev.tidemark.internal.base.Sizes.MIB;

import dev.tidemark.internal.diagnosis.catalogue.Nature;
import dev.tidemark.internal.diagnosis.catalogue.RuntimeEntries;
import dev.tidemark.internal.evidence.Account;
import dev.tidemark.internal.evidence.Evidence;
import dev.tidemark.internal.evidence.Series;
import dev.tidemark.internal.evidence.Verdict;
import dev.tidemark.internal.ledger.Kind;
import dev.tidemark.internal.tracker.Owner;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * Judges the tree from its leaves up. What a child's judgement explains is taken off its ancestors, and off nothing else,
 * so a parent is judged only on what is left.
 */
public final class Attribution {
    private final Evidence evidence;
    private final OlderBlocks older;
    private final Observer observer;
    private final GrowthRule growth;
    private final GarbageRule garbage;
    private final SizeRule size;
    private final SpikeRule spikes;
    private final HugePageRule hugePages;
    private final Naming naming;
    private final boolean hasBlocks;
    private final List<Observation> unclear = new ArrayList<>();
    private final List<Long> hiddenLeaks = new ArrayList<>();

    /**
     * All that the rules found.
     *
     * @param unclear the libraries and APIs that were rising at the end, but by too little or for too short a time for a judgement
     * @param hiddenLeaks the bytes that lines may have leaked, where only the gain of a holder could show that
     * @param tooShort whether a watch was too short to show growth or its absence
     */
    public record Outcome(
            List<Judgement> judgements, List<Observation> unclear, List<Long> hiddenLeaks, boolean tooShort) {
        public Outcome {
            judgements = List.copyOf(judgements);
            unclear = List.copyOf(unclear);
            hiddenLeaks = List.copyOf(hiddenLeaks);
        }
    }

    private Attribution(Evidence evidence, Identified root) {
        this.evidence = evidence;
        this.older = new OlderBlocks(evidence);
        this.observer = new Observer(evidence, older);
        this.growth = new GrowthRule(evidence);
        this.garbage = new GarbageRule(evidence);
        this.size = new SizeRule(evidence);
        this.spikes = new SpikeRule(evidence);
        this.hugePages = new HugePageRule(evidence, observer);
        this.naming = new Naming(evidence, older);
        this.hasBlocks = root.all().anyMatch(part -> part.type() == Account.Type.BLOCKS);
    }

    public static Outcome of(Evidence evidence, Identified root) {
        Attribution attribution = new Attribution(evidence, root);
        List<Judgement> all = attribution.judge(root, List.of());
        return new Outcome(
                Causes.merged(all, evidence).stream()
                        .map(judgement -> Naming.byLineOfThreads(judgement, root))
                        .toList(),
                attribution.unclear,
                attribution.hiddenLeaks,
                GrowthRule.tooShort(evidence));
    }

    private List<Judgement> judge(Identified node, List<Identified> above) {
        List<Identified> path = Stream.concat(above.stream(), Stream.of(node)).toList();
        List<Judgement> all = new ArrayList<>();
        // One object opens descriptors of several kinds, so their patterns only help to name the whole.
        for (Identified child : node.type() == Account.Type.DESCRIPTORS ? List.<Identified>of() : node.children()) {
            all.addAll(judge(child, path));
        }
        List<Judgement> below = List.copyOf(all);
        if (below.isEmpty()
                && !node.isCounted()
                && node.type() != Account.Type.LIBRARY
                && node.account().highest() < MIB) {
            // Nothing is ever found of so little, and most accounts are like this.
            return all;
        }
        Observation seen = observer.observe(node, above).less(below);
        older.hiddenLeak(node, above).ifPresent(hiddenLeaks::add);
        Series library = above.stream()
                .filter(each -> each.type() == Account.Type.LIBRARY)
                .map(each -> each.account().bytes())
                .findFirst()
                .orElse(null);
        Optional<Judgement> lasting = growth.growing(seen)
                .filter(judgement -> node.library().isEmpty() || below.isEmpty() || observer.restGrows(node, below))
                .or(() -> garbage.judge(seen, library, below))
                .or(() -> node.nature().keptOnPurpose() ? Optional.empty() : spikes.roseBeforeDeath(seen, below))
                .or(() -> growth.risen(seen).or(() -> sized(seen, below)).map(held -> byTurnover(held, above)))
                .map(judgement -> garbage.ofStrings(byNature(naming.byLargestPart(judgement, above, below))));
        List<Judgement> explaining =
                Stream.concat(below.stream(), lasting.stream()).toList();
        Optional<Judgement> spike =
                spikes.peaked(seen, explaining).map(found -> byNature(naming.byLargestPart(found, above, below)));
        // What is large only as part of its next spike gets no second verdict.
        lasting.filter(judgement -> judgement.explainsGrowth()
                        || spike.filter(found -> found.bytes() >= judgement.bytes())
                                .isEmpty())
                .ifPresent(all::add);
        spike.ifPresent(all::add);
        boolean tracked = node.type() == Account.Type.LIBRARY
                ? !node.name().equals(Owner.JVM)
                : node.level() == Identified.Level.API
                        && node.library().equals(Owner.JVM)
                        && node.nature() != Nature.JVM;
        if (all.isEmpty()
                && tracked
                && seen.bytes().shape() == Trend.Shape.UNCLEAR
                && seen.bytes().growth()
                        >= Thresholds.STACK.growth(evidence.events().fromJvmStart())) {
            unclear.add(seen);
        }
        return all;
    }

    /** What is freed as often as it is taken is no suspect, however much there is of it now. */
    private Judgement byTurnover(Judgement held, List<Identified> above) {
        Identified node = held.account();
        if (node.type() == Account.Type.STACK && observer.comesAndGoes(node)) {
            return Judgement.of(
                    Judgement.Fact.COMES_AND_GOES, Verdict.SPIKE, node.account().highest(), held.seen());
        }
        return held.verdict() == Verdict.SUSPECT && observer.turnsOver(node, above)
                ? Judgement.of(Judgement.Fact.TURNS_OVER, Verdict.CACHE, held.bytes(), held.seen())
                : held;
    }

    private Optional<Judgement> sized(Observation seen, List<Judgement> below) {
        Identified node = seen.account();
        if (node.type() == Account.Type.RSS) {
            return hugePages.filledIn(seen, below);
        } else if (node.type() == Account.Type.THREADS && hugePages.fillsStacks()) {
            boolean row = node.name().equals(Kind.THREAD_STACKS.id());
            return row
                    ? Optional.of(Judgement.of(
                            Judgement.Fact.WHOLE_STACKS_RESIDENT,
                            Verdict.RETAINED,
                            evidence.resident(Kind.THREAD_STACKS),
                            seen))
                    : size.judge(seen).filter(judgement -> judgement.fact() == Judgement.Fact.MANY);
        }
        // Where most blocks are older than the tracker, a stack has only the part that was replaced, and the block
        // sizes have all.
        boolean partial = hasBlocks
                && !node.library().isEmpty()
                && !node.account().marks().mapped();
        return partial ? Optional.empty() : size.judge(seen);
    }

    /** A cache with a capacity can take hours to fill, and then stops by itself. A pool has none, so its growth stays a leak. */
    private static Judgement byNature(Judgement judgement) {
        Nature nature = judgement.account().nature();
        boolean urgent = judgement.verdict() == Verdict.LEAK || judgement.verdict() == Verdict.SUSPECT;
        boolean rising = judgement.isGrowth() || judgement.fact() == Judgement.Fact.STILL_RISING;
        if (RuntimeEntries.COMPILER.equals(judgement.account().entry())
                && judgement.verdict() != Verdict.SPIKE
                && judgement.account().type() != Account.Type.JVM_CATEGORY) {
            return judgement.as(Judgement.Fact.COMPILING, Verdict.SPIKE);
        } else if (judgement.account().type() == Account.Type.PROCESSES && judgement.fact() == Judgement.Fact.GREW) {
            // A child that is at work grows too.
            return judgement.with(Verdict.SUSPECT);
        }
        return urgent && (nature == Nature.CAPPED_CACHE || (nature == Nature.POOL && !rising))
                ? judgement.with(Verdict.CACHE)
                : judgement;
    }
}
