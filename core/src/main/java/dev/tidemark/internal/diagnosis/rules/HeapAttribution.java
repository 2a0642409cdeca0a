package dev.tidemark.internal.diagnosis.rules;

import dev.tidemark.internal.base.Sizes;
import dev.tidemark.internal.diagnosis.catalogue.Catalogue;
import dev.tidemark.internal.diagnosis.catalogue.Entry;
import dev.tidemark.internal.diagnosis.catalogue.HolderPlace;
import dev.tidemark.internal.diagnosis.catalogue.Nature;
import dev.tidemark.internal.diagnosis.catalogue.Places;
import dev.tidemark.internal.evidence.Account;
import dev.tidemark.internal.evidence.Evidence;
import dev.tidemark.internal.evidence.Verdict;
import dev.tidemark.internal.holders.Holder;
import dev.tidemark.internal.holders.Holders;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Joins what was found of the heap's course with the other judgements, so that one cause still has one finding. */
public record HeapAttribution(List<HeapGrowth> growths, List<Holding> holdings) {
    public HeapAttribution {
        growths = List.copyOf(growths);
        holdings = List.copyOf(holdings);
    }

    /** A course says more of a holder than its size does. A leak of threads, classes or native memory has its own objects in the heap. */
    public static HeapAttribution of(
            Evidence evidence, HeapRule.Outcome heap, List<Judgement> judgements, List<Holding> holdings) {
        List<HeapGrowth> growths = heap.found().stream()
                .filter(growth -> judgements.stream().noneMatch(judgement -> explains(judgement, growth)))
                .filter(growth -> !onlyFollows(growth, heap, judgements))
                .flatMap(growth -> byTheirObjects(growth, evidence.program().holders()).stream())
                .map(growth -> isOfDeadObjects(growth, evidence.program().holders())
                        ? growth.with(Verdict.AWAITING_GC)
                        : growth)
                .toList();
        boolean several = holdings.size() + judgements.size() + growths.size() > 1;
        return new HeapAttribution(
                growths,
                holdings.stream()
                        .filter(holding -> growths.stream().noneMatch(growth -> tells(growth, holding)))
                        .filter(holding -> !several
                                || !Places.hasCleanerRecords(holding.largest().holder()))
                        .map(holding -> isSteady(holding, heap)
                                ? new Holding(holding.shown(), Verdict.CACHE, holding.piles())
                                : holding)
                        .toList());
    }

    private static boolean tells(HeapGrowth growth, Holding holding) {
        Pile pile = holding.largest();
        return holding.shown() == Holding.Shown.FILLS_THE_HEAP
                ? growth.place().equals(HolderPlace.of(pile.holder().path()))
                        || (Pile.hasVirtualThreads(pile.holder()) && growth.threads() != null)
                : growth.verdict() == holding.verdict()
                        && growth.library()
                                .filter(entry -> entry.equals(pile.entry()))
                                .isPresent();
    }

    private static boolean isSteady(Holding holding, HeapRule.Outcome heap) {
        Holder holder = holding.largest().holder();
        return holding.shown() == Holding.Shown.FILLS_THE_HEAP
                && heap.steady().contains(HolderPlace.of(holder.path()))
                && !Pile.hasVirtualThreads(holder)
                && !CensusRule.isOneArray(holder);
    }

    /** The JVM's records of objects with finalizers or cleaners grow along with those objects, whose own finding has the remedy. */
    private static boolean onlyFollows(HeapGrowth growth, HeapRule.Outcome heap, List<Judgement> judgements) {
        return growth.pile() != null
                && Places.hasCleanerRecords(growth.pile().holder())
                && (heap.found().size() > 1 || judgements.stream().anyMatch(Judgement::explainsGrowth));
    }

    /** The records of dead objects go with the next collection, unless those objects wait for the Finalizer thread. */
    private static Optional<HeapGrowth> byTheirObjects(HeapGrowth growth, @Nullable Holders holders) {
        Pile records = growth.pile();
        if (holders == null || records == null || !Places.hasCleanerRecords(records.holder())) {
            return Optional.of(growth);
        }
        long many = records.holder().count() / 4;
        return holders.holders().stream()
                .filter(holder -> holder.path().contains(Holder.FINALIZER_QUEUE) && holder.count() >= many)
                .findFirst()
                .map(queue -> growth.heldBy(Pile.of(queue)))
                .or(() -> Optional.of(growth).filter(each -> dead(holders, type -> true) < many));
    }

    private static long dead(Holders holders, Predicate<String> types) {
        return holders.holders().stream()
                .filter(holder -> holder.state() == Holder.State.AWAITING_GC && types.test(holder.type()))
                .mapToLong(Holder::count)
                .sum();
    }

    /** What native code keeps for an object goes when its cleaner runs, although it is reachable until then. An automatic arena is such an object. */
    private static boolean isOfDeadObjects(HeapGrowth growth, @Nullable Holders holders) {
        Optional<Entry> library = growth.library().filter(entry -> entry.nature() == Nature.FREED_BY_CLEANER);
        Predicate<String> owners = growth.isOfUpcallStubs()
                ? type -> type.startsWith("jdk.internal.foreign.")
                : type -> library.isPresent() && Catalogue.ofClass(type).equals(library);
        Pile pile = growth.pile();
        return holders != null
                && pile != null
                && dead(holders, owners) > pile.holder().count() / 10;
    }

    private static boolean explains(Judgement judgement, HeapGrowth growth) {
        Pile pile = judgement.pile();
        boolean counted = judgement.counted().isCounted() && judgement.counted().type() != Account.Type.DESCRIPTORS;
        if (judgement.explainsGrowth()
                && growth.library()
                        .filter(entry -> entry.equals(judgement.entry()))
                        .isPresent()) {
            return true;
        } else if (judgement.verdict() != Verdict.LEAK || growth.threads() != null) {
            return false;
        } else if (pile != null && growth.pile() != null) {
            return HolderPlace.of(pile.holder().path()).equals(growth.place())
                    && (counted || judgement.total() >= meanwhile(growth, judgement));
        }
        return judgement.total() >= (counted ? 1 : 10) * growth.bytes();
    }

    /** The last walk can come long after the watch, so the heap's growth may be of a longer time than the other. */
    private static long meanwhile(HeapGrowth growth, Judgement judgement) {
        long walked = growth.trend().span().toMillis();
        long watched = judgement.seen().bytes().span().toMillis();
        return watched > 0 && walked > watched ? Sizes.share(growth.bytes(), watched, walked) : growth.bytes();
    }

    public List<HeapGrowth> leaks() {
        return growths.stream()
                .filter(growth -> growth.verdict() == Verdict.LEAK)
                .toList();
    }
}
