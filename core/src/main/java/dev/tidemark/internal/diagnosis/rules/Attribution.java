package dev.tidemark.internal.diagnosis.rules;

import dev.tidemark.internal.diagnosis.catalogue.Nature;
import dev.tidemark.internal.evidence.Account;
import dev.tidemark.internal.evidence.AccountPeak;
import dev.tidemark.internal.evidence.Evidence;
import dev.tidemark.internal.evidence.Interval;
import dev.tidemark.internal.evidence.Series;
import dev.tidemark.internal.evidence.Verdict;
import dev.tidemark.internal.ledger.Kind;
import dev.tidemark.internal.tracker.Owner;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * Judges the tree from its leaves up. What a child's judgement explains is taken off its ancestors, and off nothing else,
 * so a parent is judged only on what is left.
 */
public final class Attribution {
    private final Evidence evidence;
    private final Observer observer;
    private final GrowthRule growth;
    private final GarbageRule garbage;
    private final SizeRule size;
    private final SpikeRule spikes;
    private final HugePageRule hugePages;
    private final boolean hasBlocks;
    private final List<Observation> unclear = new ArrayList<>();

    /**
     * All that the rules found.
     *
     * @param unclear the libraries and APIs that were rising at the end, but by too little or for too short a time for a judgement
     * @param tooShort whether a watch was too short to show growth or its absence
     */
    public record Outcome(List<Judgement> judgements, List<Observation> unclear, boolean tooShort) {
        public Outcome {
            judgements = List.copyOf(judgements);
            unclear = List.copyOf(unclear);
        }
    }

    private Attribution(Evidence evidence, Identified root) {
        this.evidence = evidence;
        this.observer = new Observer(evidence);
        this.growth = new GrowthRule(evidence);
        this.garbage = new GarbageRule(evidence);
        this.size = new SizeRule(evidence);
        this.spikes = new SpikeRule(evidence);
        this.hugePages = new HugePageRule(evidence, observer);
        this.hasBlocks = root.all().anyMatch(part -> part.type() == Account.Type.BLOCKS);
    }

    public static Outcome of(Evidence evidence, Identified root) {
        Attribution attribution = new Attribution(evidence, root);
        List<Judgement> all = attribution.judge(root, List.of());
        return new Outcome(
                Causes.merged(all, evidence).stream()
                        .map(judgement ->
                                withItsLine(judgement, root, List.of()).orElse(judgement))
                        .toList(),
                attribution.unclear,
                GrowthRule.tooShort(evidence));
    }

    /** Threads of a known API are told by the line that makes its objects, however little memory those hold. */
    private static Optional<Judgement> withItsLine(Judgement threads, Identified node, List<Identified> above) {
        if (threads.account().type() != Account.Type.THREADS
                || !threads.account().isKnown()) {
            return Optional.empty();
        } else if (node.level() == Identified.Level.LINE) {
            return Optional.of(threads.toldBy(node, above))
                    .filter(told ->
                            Objects.equals(node.entry(), threads.account().entry())
                                    && node.account().bytes().last() > 0);
        }
        List<Identified> path = Stream.concat(above.stream(), Stream.of(node)).toList();
        return node.children().stream()
                .flatMap(child -> withItsLine(threads, child, path).stream())
                .max(Comparator.comparingLong(
                        told -> told.account().account().bytes().last()));
    }

    private List<Judgement> judge(Identified node, List<Identified> above) {
        List<Identified> path = Stream.concat(above.stream(), Stream.of(node)).toList();
        List<Judgement> all = new ArrayList<>();
        // One object opens descriptors of several kinds, so their patterns only help to name the whole.
        for (Identified child : node.type() == Account.Type.DESCRIPTORS ? List.<Identified>of() : node.children()) {
            all.addAll(judge(child, path));
        }
        List<Judgement> below = List.copyOf(all);
        Observation seen = observer.observe(node, above).less(below);
        Series library = above.stream()
                .filter(each -> each.type() == Account.Type.LIBRARY)
                .map(each -> each.account().bytes())
                .findFirst()
                .orElse(null);
        Optional<Judgement> lasting = growth.growing(seen)
                .filter(judgement -> node.library().isEmpty() || below.isEmpty() || observer.restGrows(node, below))
                .or(() -> garbage.judge(seen, library, below))
                .or(() -> node.nature().keptOnPurpose() ? Optional.empty() : spikes.roseBeforeDeath(seen, below))
                .or(() -> growth.risen(seen))
                .or(() -> sized(seen, below))
                .map(judgement -> byNature(named(judgement, above, below)));
        lasting.ifPresent(all::add);
        spikes.peaked(seen, all)
                .map(spike -> byNature(named(spike, above, below)))
                .ifPresent(all::add);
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
        return urgent && (nature == Nature.CAPPED_CACHE || (nature == Nature.POOL && !rising))
                ? judgement.with(Verdict.CACHE)
                : judgement;
    }

    /** A judgement is told by the deepest part that has most of what was found, though too little for a judgement of its own. */
    private Judgement named(Judgement judgement, List<Identified> above, List<Judgement> below) {
        List<Identified> path = new ArrayList<>(above);
        Identified named = judgement.account();
        long whole = judgement.fact() == Judgement.Fact.MULTIPLIED
                ? judgement.trend().growth() / 3 * 2
                : named.isCounted() && judgement.verdict() == Verdict.AWAITING_GC
                        ? 0
                        : judgement.isGrowth() || judgement.verdict() == Verdict.SPIKE
                                ? judgement.bytes()
                                : judgement.seen().held();
        while (true) {
            Identified part = named.children().stream()
                    .filter(child -> child.all()
                            .noneMatch(each -> below.stream()
                                    .anyMatch(other -> other.account().account().equals(each.account())
                                            && other.rule() == judgement.rule())))
                    .max(Comparator.comparingLong(child -> share(judgement, child)))
                    .orElse(null);
            // One line is only blamed for nearly all, since the bytes of the others would be taken for its own.
            if (part == null
                    || share(judgement, part)
                            < (part.level() == Identified.Level.LINE ? share(judgement, named) / 5 * 4 : whole / 2)
                    || share(judgement, part) <= 0) {
                return judgement.toldBy(named, path);
            }
            path.add(named);
            named = part;
        }
    }

    /** A stack that was read only once is taken for what grew if it is most of its library, and still takes memory. */
    private long growthOf(Judgement judgement, Account part) {
        Series bytes = evidence.watched(part.bytes());
        Interval taking = part.marks().taking();
        boolean likely = bytes.size() == 1
                && taking != null
                && taking.to()
                        > judgement.trend().since() + judgement.trend().span().toMillis() / 2
                && bytes.last() >= judgement.seen().held() / 4 * 3;
        return likely ? bytes.last() : bytes.growth();
    }

    /** How much a part has of what was found. */
    private long share(Judgement judgement, Identified part) {
        Account account = part.account();
        Series bytes = evidence.watched(account.bytes());
        AccountPeak peak = judgement.peak();
        return switch (judgement.fact()) {
            case MULTIPLIED ->
                account.count().size() == 1
                        ? account.count().last()
                        : evidence.watched(account.count()).growth();
            case GREW, STILL_RISING, ROSE_ONCE, LEVELLED_OFF ->
                part.thresholds() == Thresholds.FEW_BLOCKS || part.thresholds() == Thresholds.SPIKES_ONLY
                        ? 0
                        : growthOf(judgement, account);
            case LARGE ->
                part.type() == Account.Type.BLOCKS || part.thresholds() == Thresholds.SPIKES_ONLY ? 0 : bytes.last();
            case PEAKED ->
                account.resolution() == Account.Resolution.INFERRED || peak == null || peak.millis() == null
                        ? 0
                        : bytes.at(peak.millis()) - bytes.floor().at(peak.millis());
            case ROSE_BEFORE_DEATH ->
                bytes.last() - bytes.at(evidence.events().watched().to() - SpikeRule.TOGETHER_MILLIS);
            case COLLECTED, FALLS_WITH_COLLECTIONS, SAWTOOTH ->
                part.level() == Identified.Level.LINE
                        ? bytes.last()
                        : part.isCounted() && part.nature().mayAwaitCollection()
                                ? account.count().last()
                                : 0;
            default -> 0;
        };
    }
}
