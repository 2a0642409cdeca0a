package dev.tidemark.internal.diagnosis.rules;

import dev.tidemark.internal.allocator.Malloc;
import dev.tidemark.internal.diagnosis.catalogue.BlockGroup;
import dev.tidemark.internal.diagnosis.catalogue.Catalogue;
import dev.tidemark.internal.diagnosis.catalogue.Entry;
import dev.tidemark.internal.diagnosis.catalogue.Nature;
import dev.tidemark.internal.evidence.Account;
import dev.tidemark.internal.evidence.Evidence;
import dev.tidemark.internal.evidence.Interval;
import dev.tidemark.internal.evidence.Series;
import dev.tidemark.internal.evidence.Verdict;
import dev.tidemark.internal.holders.Holder;
import dev.tidemark.internal.holders.Holders;
import dev.tidemark.internal.runtime.Vm;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.LongPredicate;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** Finds the one holder that a judgement's memory is in. Where two could be meant, it finds none. */
record HolderMatch(Evidence evidence, Holders holders, List<Pile> piles) {
    /** A walk that covered less may have missed the true holder, and found another of the same kind. */
    private static final double LEAST_COVERED = 0.9;

    /** A walk comes a moment after its look, so their figures differ a little. */
    private static final double MOST_OF_GROWTH = 0.85;

    /** A class loader takes at least this much of the heap. */
    private static final int LEAST_LOADER = 64;

    HolderMatch {
        piles = List.copyOf(piles);
    }

    Optional<Pile> of(Judgement judgement) {
        if ((judgement.verdict() == Verdict.SPIKE && judgement.fact() != Judgement.Fact.COMES_AND_GOES)
                || judgement.verdict() == Verdict.RETAINED
                || judgement.verdict() == Verdict.AWAITING_GC) {
            return Optional.empty();
        }
        Identified counted = judgement.counted();
        long number = evidence.now(counted.account().count());
        Optional<Pile> found =
                switch (counted.type()) {
                    case THREADS ->
                        keeper(
                                Holders.Kept.THREADS,
                                keeper -> 2 * keeper.count() > number
                                        && keeper.count() <= 2 * number
                                        && !keepThemselves(keeper));
                    case PROCESSES ->
                        keeper(
                                Holders.Kept.PROCESSES,
                                keeper -> 2 * keeper.count() > number
                                        && keeper.count() <= 2 * number
                                        && !isAwaitedByJdk(keeper));
                    case METASPACE ->
                        SizeRule.tooManyLoaders(evidence)
                                .flatMap(loaders -> keeper(
                                                Holders.Kept.CLASS_LOADERS,
                                                keeper -> keeper.type().equals(loaders.type())
                                                        && gains(keeper, judgement)
                                                                .orElse(2 * keeper.count() > loaders.count()))
                                        .or(() -> deadLoaders(loaders)));
                    // The holder of new mappings has to have several of them, and they have to be of known files.
                    case MAPPED_FILES ->
                        ofMappings(evidence.now(counted.account().bytes()))
                                .filter(pile -> judgement.fact() != Judgement.Fact.MULTIPLIED
                                        || (counted.entry() != null
                                                && pile.holder().count() != 1));
                    case UNATTRIBUTED ->
                        ofMappings(evidence.now(counted.account().bytes()));
                    case LIBRARY_COPIES, FILES_IN_MEMORY -> Optional.empty();
                    default -> ofMalloc(judgement);
                };
        return found.filter(HolderMatch::mayBeNamed);
    }

    /** Naming the pool itself would hide who keeps its buffers. */
    private static boolean mayBeNamed(Pile pile) {
        return !pile.isHeld()
                || (!pile.has(Holder.Trait.REST)
                        && !pile.restsOnAStaleAddress()
                        && (pile.nature() != Nature.POOL || pile.lent()));
    }

    /** Of several holders with a stack's kind of blocks, the one that gained as much as this stack did, and as no other did. */
    Optional<Pile> byGain(Judgement growth, List<Judgement> all) {
        List<Judgement> stacks = all.stream()
                .filter(each ->
                        each.fact() == Judgement.Fact.GREW && each.account().thresholds() == Thresholds.STACK)
                .toList();
        return only(piles.stream()
                        .filter(pile -> stacks.contains(growth) && !pile.awaitsGc() && !pile.has(Holder.Trait.JVM))
                        .filter(pile -> mayHave(pile, growth.account()) >= growth.total() / 3 * 2)
                        .filter(pile -> gainedAsMuch(pile, growth)))
                .filter(pile ->
                        stacks.stream().filter(each -> gainedAsMuch(pile, each)).count() == 1)
                .filter(HolderMatch::mayBeNamed);
    }

    private boolean gainedAsMuch(Pile pile, Judgement growth) {
        long gain = gains().of(pile).orElse(0);
        return gain >= growth.total() / 3 * 2 && gain <= growth.total() / 2 * 3;
    }

    private HolderGains gains() {
        return new HolderGains(evidence, holders);
    }

    /**
     * One cause can have several rows, and its blocks can be taken for another part of their library. So a stack's growth also
     * goes with the one finding of that library that has as much, if that was seen to grow too, or if the other holders are too small to have the growth.
     */
    Optional<Pile> ofLibrary(Judgement judgement, List<Holding> holdings) {
        Entry entry = judgement.account().entry();
        if (entry == null
                || !judgement.account().isKnown()
                || judgement.account().type() != Account.Type.STACK
                || judgement.fact() != Judgement.Fact.GREW
                || holders.covered() < LEAST_COVERED) {
            return Optional.empty();
        }
        Predicate<Pile> ofSameLibrary = pile -> pile.entry() != null
                && (Catalogue.whole(pile.entry()).isOfSameApi(Catalogue.whole(entry))
                        || (entry.nature() == Nature.POOL
                                && entry.allocatedByJvm()
                                && pile.entry().allocatedByJvm()));
        return only(holdings.stream()
                // Who has a pool's buffers is for their samples to say, unless the pool has let go of the memory.
                .filter(holding -> entry.nature() != Nature.POOL || holding.shown() == Holding.Shown.GARBAGE)
                .filter(holding -> holding.shown() != Holding.Shown.FILLS_THE_HEAP
                        && ofSameLibrary.test(holding.largest())
                        && holding.bytes() >= judgement.total() / 3 * 2)
                .filter(holding -> gains().lost(holding) >= judgement.total() / 2
                        || piles.stream()
                                        .filter(pile -> !holding.piles().contains(pile)
                                                && !pile.has(Holder.Trait.JVM)
                                                && !pile.has(Holder.Trait.REST))
                                        .filter(ofSameLibrary.or(pile -> pile.entry() == null))
                                        .mapToLong(pile -> pile.holder().malloc())
                                        .sum()
                                < judgement.total() / 2)
                .map(Holding::largest)
                .filter(pile -> !stoodStill(pile, judgement)));
    }

    private Optional<Pile> keeper(Holders.Kept kept, Predicate<Holders.Keeper> fits) {
        return only(holders.keepers().stream()
                .filter(keeper -> keeper.kept() == kept && fits.test(keeper))
                .map(Pile::of));
    }

    /** Whether a keeper has most of what all of its kind gained since the first walk. It is empty where no gain was seen. */
    private Optional<Boolean> gains(Holders.Keeper keeper, Judgement judgement) {
        Map<Holders.Keeper, Long> gains = KeeperGains.of(evidence, keeper.kept());
        long all = gains.values().stream().mapToLong(gain -> Math.max(0, gain)).sum();
        return judgement.isGrowth() && all >= Thresholds.METASPACE.countGrowth(false)
                ? Optional.of(3 * gains.getOrDefault(keeper, 0L) > 2 * all)
                : Optional.empty();
    }

    /** The JVM lists a class loader until a collection unloads it, and nothing need point to it meanwhile. */
    private Optional<Pile> deadLoaders(Vm.Loaders loaders) {
        long alive = holders.classes().stream()
                .filter(type -> type.name().equals(loaders.type()))
                .mapToLong(Holders.ClassTotal::count)
                .sum();
        // The classes with the fewest bytes are not listed.
        long unlisted = holders.classes().size() < Holders.MAX_CLASSES
                ? 0
                : holders.classes().get(holders.classes().size() - 1).bytes() / LEAST_LOADER;
        return holders.doubt() == null && Math.max(alive, unlisted) < loaders.count() / 5
                ? Optional.of(Pile.of(new Holders.Keeper(
                        Holders.Kept.CLASS_LOADERS,
                        Holder.State.AWAITING_GC,
                        List.of(),
                        loaders.type(),
                        loaders.count() - alive)))
                : Optional.empty();
    }

    /** Every thread reaches itself, which says nothing of who started it. */
    private static boolean keepThemselves(Holders.Keeper keeper) {
        return keeper.path().stream().limit(1).anyMatch(root -> root.startsWith("threads "));
    }

    /** The JDK reaches every process that has not ended, whether or not the program still does. */
    private static boolean isAwaitedByJdk(Holders.Keeper keeper) {
        return keeper.path().stream()
                .limit(1)
                .anyMatch(root -> root.startsWith("java.lang.ProcessHandleImpl.") || root.startsWith("threads "));
    }

    private static Optional<Pile> only(Stream<Pile> candidates) {
        List<Pile> all = candidates.toList();
        return all.size() == 1 ? Optional.of(all.get(0)) : Optional.empty();
    }

    /** A walk does not say which files a holder maps, so it has to have about as much, and no other account may. */
    private Optional<Pile> ofMappings(long resident) {
        LongPredicate asMuch = bytes -> bytes > resident / 3 * 2 && bytes <= resident / 2 * 3;
        long accounts = evidence.rss()
                .all()
                .filter(account ->
                        (account.type() == Account.Type.MAPPED_FILES || account.type() == Account.Type.UNATTRIBUTED)
                                && account.children().isEmpty())
                .filter(account -> asMuch.test(evidence.now(account.bytes())))
                .count();
        return accounts > 1
                ? Optional.empty()
                : only(piles.stream().filter(pile -> asMuch.test(pile.holder().mapped())));
    }

    private Optional<Pile> ofMalloc(Judgement judgement) {
        Identified account = judgement.account();
        BlockGroup group = account.blocks();
        if (group != null) {
            // What has grown may be all in the holder that has the rest.
            long all = evidence.now(account.account().bytes());
            double least =
                    judgement.isGrowth() ? Math.max(2 / 3.0, 1 - judgement.bytes() / 2.0 / Math.max(1, all)) : 2 / 3.0;
            // Beside a holder of the same blocks, the garbage alone can be as much as all the growth.
            return only(piles.stream().filter(pile -> pile.share(group, all) >= least))
                    .or(() -> only(piles.stream()
                            .filter(pile -> judgement.isGrowth()
                                    && pile.awaitsGc()
                                    && pile.share(group, all) * all >= MOST_OF_GROWTH * judgement.bytes())));
        } else if (holders.covered() < LEAST_COVERED || account.nature() == Nature.JVM) {
            return Optional.empty();
        }
        Series bytes = account.account().bytes();
        Interval collection = evidence.events().lastForced().orElse(null);
        long wanted = account.type() != Account.Type.STACK
                ? judgement.bytes()
                : Math.min(evidence.now(bytes), collection == null ? Long.MAX_VALUE : bytes.at(collection.to()));
        // Garbage that is newer than our collection has nothing of what outlived it.
        List<Pile> candidates = piles.stream()
                .filter(pile -> collection == null || !pile.awaitsGc() || pile.mayOutliveItsObjects())
                .filter(pile -> !stoodStill(pile, judgement))
                .toList();
        long others = candidates.stream()
                .filter(pile -> mayHave(pile, account) < wanted / 2)
                .mapToLong(pile -> has(pile, account))
                .sum();
        return only(candidates.stream().filter(pile -> mayHave(pile, account) >= wanted / 2))
                .filter(pile -> has(pile, account) >= wanted / 3 * 2 && others < wanted / 2)
                .or(() -> only(piles.stream()
                        .filter(pile -> isOnlyPlaceFor(pile, account, Math.max(wanted, judgement.total())))))
                // What was lost before the watch is not where its growth went.
                .filter(pile ->
                        !pile.isOrphaned() || !judgement.isGrowth() || gains().atMost(pile) >= judgement.bytes() / 3);
    }

    /** A full cache has the new blocks of its line, but it is not where a leak went. */
    private boolean stoodStill(Pile pile, Judgement growth) {
        return pile.isHeld()
                && growth.fact() == Judgement.Fact.GREW
                && growth.account().thresholds() == Thresholds.STACK
                && !growth.account().nature().keptOnPurpose()
                && gains().isBelow(pile, growth.bytes() / 4);
    }

    /** Lost blocks of many sizes show nothing of their stack. They are still its blocks if all other holders are too small to have those. */
    private boolean isOnlyPlaceFor(Pile lost, Identified stack, long bytes) {
        long elsewhere = piles.stream()
                .filter(pile -> !pile.equals(lost))
                .mapToLong(pile -> pile.holder().malloc())
                .sum();
        // A collection may have freed what has a cleaner, just before the walk.
        return lost.isOrphaned()
                && lost.entry() == null
                && stack.thresholds() == Thresholds.STACK
                && stack.nature() != Nature.FREED_BY_CLEANER
                && lost.holder().malloc() >= bytes / 3 * 2
                && elsewhere < bytes / 2;
    }

    /** The bytes of a holder that show themselves to be of an account's kind. */
    long has(Pile pile, Identified account) {
        Entry entry = account.isKnown() ? account.entry() : null;
        long malloc = pile.holder().malloc();
        if (account.type() == Account.Type.MALLOC || account.type() == Account.Type.LIBRARY) {
            // Nothing shows whose a block is, so this only matches if no other holder has as much.
            return pile.has(Holder.Trait.JVM) || pile.has(Holder.Trait.REST) ? 0 : malloc - pile.cached();
        } else if (account.type() == Account.Type.JVM_CATEGORY) {
            return account.nature() == Nature.FREED_BY_CLEANER
                            && pile.entry() != null
                            && pile.entry().allocatedByJvm()
                    ? malloc
                    : 0;
        } else if (account.type() == Account.Type.JVM_PART) {
            return pile.lent() || (pile.isOrphaned() && pile.nature() == Nature.POOL) ? malloc : 0;
        } else if (account.type() != Account.Type.STACK) {
            return 0;
        } else if (entry == null || pile.entry() == null) {
            return ofItsSize(pile, account);
        } else if (entry.isOfSameApi(pile.entry())) {
            return entry.nature().keptOnPurpose() ? malloc : pile.ofItsKind() - pile.cached();
        } else if (Catalogue.whole(entry).equals(pile.entry())) {
            return pile.isHeld() ? Math.max(pile.sized().getOrDefault(entry, 0L), ofItsSize(pile, account)) : malloc;
        }
        // A class that the catalogue does not know may wrap the direct buffers or the arena that the stack shows.
        return pile.isMixed() || (entry.allocatedByJvm() && pile.entry().allocatedByJvm())
                ? ofItsSize(pile, account)
                : 0;
    }

    /** Lost blocks often show nothing of their kind. */
    private long mayHave(Pile pile, Identified account) {
        boolean anything = pile.entry() == null && pile.isOrphaned();
        return anything ? pile.holder().malloc() : has(pile, account);
    }

    private long ofItsSize(Pile pile, Identified stack) {
        long each = evidence.now(stack.account().bytes())
                / Math.max(1, stack.account().count().last());
        return pile.holder().sizes().stream()
                .filter(blocks -> Math.abs(blocks.size() - each) <= Math.max(32, each / 10))
                .mapToLong(Malloc.Blocks::bytes)
                .sum();
    }
}
