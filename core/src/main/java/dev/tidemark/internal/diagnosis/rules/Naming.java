package dev.tidemark.internal.diagnosis.rules;

import dev.tidemark.internal.diagnosis.catalogue.Nature;
import dev.tidemark.internal.evidence.Account;
import dev.tidemark.internal.evidence.AccountPeak;
import dev.tidemark.internal.evidence.Evidence;
import dev.tidemark.internal.evidence.Series;
import dev.tidemark.internal.evidence.Verdict;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/** Chooses the account that a judgement is told by, which may be more exact than the one that was judged. */
record Naming(Evidence evidence, OlderBlocks older) {
    /**
     * The deepest part that has most of what was found, though too little for a judgement of its own.
     *
     * @param above the ancestors of the account that was judged
     * @param below the judgements of its parts
     */
    Judgement byLargestPart(Judgement judgement, List<Identified> above, List<Judgement> below) {
        // A part that has been judged already is explained, unless all that is known is that it is large.
        Set<Identified> explained = Collections.newSetFromMap(new IdentityHashMap<>());
        for (Judgement other : below) {
            if (other.rule() == judgement.rule()
                    || (other.explainsGrowth() && judgement.fact() != Judgement.Fact.PEAKED)) {
                explained.add(other.account());
            }
        }
        List<Identified> path = new ArrayList<>(above);
        Identified named = judgement.account();
        while (true) {
            List<Identified> ancestors =
                    Stream.concat(path.stream(), Stream.of(named)).toList();
            Identified largest = null;
            long most = 0;
            long all = 0;
            for (Identified part : named.children()) {
                long share = explained.contains(part) ? 0 : share(judgement, part, ancestors, explained);
                all += share;
                largest = share > most ? part : largest;
                most = Math.max(most, share);
            }
            // One line is only blamed for nearly all, since the bytes of the others would be taken for its own.
            if (largest == null
                    || most < enough(judgement)
                    || (largest.level() == Identified.Level.LINE && most < all / 5 * 4)) {
                return judgement.toldBy(named, path);
            }
            path.add(named);
            named = largest;
        }
    }

    /** Threads and descriptors come in several patterns for one cause, so a third of their number is enough. */
    private static long enough(Judgement judgement) {
        if (judgement.fact() == Judgement.Fact.MULTIPLIED) {
            return judgement.trend().growth() / 3;
        } else if (judgement.isGrowth() || judgement.verdict() == Verdict.SPIKE) {
            return judgement.bytes() / 2;
        }
        return judgement.verdict() == Verdict.AWAITING_GC ? 0 : judgement.seen().held() / 2;
    }

    /** How much a part has of what was found, less what its own parts have been judged for. */
    private long share(Judgement judgement, Identified part, List<Identified> above, Set<Identified> explained) {
        long judged = part.all()
                .filter(explained::contains)
                .mapToLong(each -> ownShare(judgement, each, above))
                .sum();
        return Math.max(0, ownShare(judgement, part, above) - judged);
    }

    private long ownShare(Judgement judgement, Identified part, List<Identified> above) {
        Account account = part.account();
        Series bytes = evidence.watched(account.bytes());
        boolean bounded = part.thresholds() == Thresholds.SPIKES_ONLY;
        AccountPeak peak = judgement.peak();
        return switch (judgement.fact()) {
            case MULTIPLIED ->
                account.count().size() == 1
                        ? account.count().last()
                        : evidence.watched(account.count()).growth();
            case GREW, STILL_RISING, ROSE_ONCE, LEVELLED_OFF ->
                bounded || part.thresholds() == Thresholds.FEW_BLOCKS
                        ? 0
                        : older.unreplaced(part, above, bytes.growth());
            case LARGE -> bounded || part.type() == Account.Type.BLOCKS ? 0 : bytes.last();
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
            // The older blocks may be another line's, so this goes no further than the API.
            case COLLECTED_OLDER ->
                part.level() == Identified.Level.API && part.nature() == Nature.FREED_BY_CLEANER ? bytes.last() : 0;
            default -> 0;
        };
    }

    /** Threads of a known API are told by the line that makes its objects, however little memory those hold. */
    static Judgement byLineOfThreads(Judgement judgement, Identified root) {
        boolean knownThreads = judgement.account().type() == Account.Type.THREADS
                && judgement.account().isKnown();
        return knownThreads ? byLine(judgement, root, List.of()).orElse(judgement) : judgement;
    }

    private static Optional<Judgement> byLine(Judgement threads, Identified node, List<Identified> above) {
        if (node.level() == Identified.Level.LINE) {
            return Optional.of(threads.toldBy(node, above))
                    .filter(told ->
                            Objects.equals(node.entry(), threads.account().entry())
                                    && node.account().bytes().last() > 0);
        }
        List<Identified> path = Stream.concat(above.stream(), Stream.of(node)).toList();
        return node.children().stream()
                .flatMap(child -> byLine(threads, child, path).stream())
                .max(Comparator.comparingLong(
                        told -> told.account().account().bytes().last()));
    }
}
