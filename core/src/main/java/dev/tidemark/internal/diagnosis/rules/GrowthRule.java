package dev.tidemark.internal.diagnosis.rules;

import dev.tidemark.internal.base.Sizes;
import dev.tidemark.internal.diagnosis.catalogue.Nature;
import dev.tidemark.internal.evidence.Account;
import dev.tidemark.internal.evidence.Evidence;
import dev.tidemark.internal.evidence.ProcessFacts;
import dev.tidemark.internal.evidence.Series;
import dev.tidemark.internal.evidence.Verdict;
import java.util.Optional;

/** Judges what grows, and what has grown and stopped. */
record GrowthRule(Evidence evidence) {
    /** Growth that goes on. */
    Optional<Judgement> growing(Observation seen) {
        Identified account = seen.account();
        boolean fromStart = evidence.events().fromJvmStart();
        Trend count = seen.count();
        Trend bytes = seen.bytes();
        if (tooShort(evidence)) {
            return Optional.empty();
        } else if (count.grows()
                && count.growth() >= account.thresholds().countGrowth(fromStart)
                && (count.shape() != Trend.Shape.HIGHER || tellsInFewReadings(seen))) {
            Series bytesTaken = evidence.watched(account.account().bytes());
            // A state has one ledger, of which the new ones have their share.
            long taken = bytesTaken.size() == 1
                    ? Sizes.share(bytesTaken.last(), count.growth(), Math.max(count.growth(), seen.number()))
                    : Sizes.share(
                            bytesTaken.growth(),
                            count.growth(),
                            Math.max(
                                    count.growth(),
                                    evidence.watched(account.account().count()).growth()));
            return Optional.of(Judgement.of(Judgement.Fact.MULTIPLIED, Verdict.LEAK, taken, seen));
        } else if (bytes.grows() && isEnough(seen, account.thresholds().growth(fromStart))) {
            return Optional.of(Judgement.of(
                    Judgement.Fact.GREW,
                    mayBeFreedMemory(account) || mayBeAnothers(account) ? Verdict.SUSPECT : Verdict.LEAK,
                    bytes.growth(),
                    seen));
        }
        return Optional.empty();
    }

    /** Whether the process was watched, but too briefly to show anything either way. */
    static boolean tooShort(Evidence evidence) {
        return evidence.events().continuous()
                && (evidence.events().watched().millis() < Thresholds.SHORTEST_WATCH_MILLIS
                        || (evidence.program().pid() != null
                                && evidence.watched(evidence.rss().bytes()).size() < Thresholds.READINGS_FOR_A_SHAPE));
    }

    /** Any pool adds some threads between two looks, and any program some classes. So the count has to be high already, or to jump, or to be of files or processes that take much. No program needs more copies of a library. */
    private boolean tellsInFewReadings(Observation seen) {
        long growth = seen.count().growth();
        return seen.account().type() == Account.Type.LIBRARY_COPIES
                || (seen.number() >= seen.account().thresholds().many() && growth >= Math.max(50, seen.number() / 50))
                || (growth >= Thresholds.COARSE_COUNT && seen.account().type() != Account.Type.METASPACE)
                || ((seen.account().type() == Account.Type.MAPPED_FILES
                                || seen.account().type() == Account.Type.PROCESSES)
                        && evidence.watched(seen.account().account().bytes()).growth() >= Thresholds.COARSE_GROWTH);
    }

    /** A large leak grows by only a small share of itself between two looks. */
    private boolean isEnough(Observation seen, long least) {
        long growth = seen.bytes().growth();
        boolean coarse = seen.bytes().shape() == Trend.Shape.HIGHER
                || (seen.account().type() == Account.Type.BLOCKS && !isPastTheTracker(seen));
        return growth >= least
                && (!coarse
                        || growth >= Thresholds.COARSE_GROWTH
                        || (growth >= Math.max(Thresholds.BLOCKS.growth(false), seen.held() / 50)
                                && new SizeRule(evidence).isLarge(seen)));
    }

    /** A tracker that came late misses a malloc that was looked up by name, so no stack will ever speak for these blocks. */
    private boolean isPastTheTracker(Observation blocks) {
        long tracked = evidence.rss()
                .all()
                .filter(account -> account.type() == Account.Type.LIBRARY)
                .mapToLong(library -> evidence.watched(library.bytes()).growth())
                .sum();
        return evidence.program().tracker() == ProcessFacts.Tracker.LATE
                && evidence.events().continuous()
                && blocks.account().entry() == null
                && tracked < blocks.bytes().growth() / 2;
    }

    /** Whoever writes files in memory inside a container fills its limit. Without one, they may have nothing to do with this process. */
    private boolean mayBeAnothers(Identified account) {
        return account.type() == Account.Type.FILES_IN_MEMORY
                && evidence.limits().memory() == null;
    }

    /** If the tracker saw nothing grow and malloc cannot be walked, the allocator may only be keeping what was freed. */
    private boolean mayBeFreedMemory(Identified account) {
        ProcessFacts program = evidence.program();
        return program.tracked()
                && !(program.malloc().walked() || (program.malloc().glibc() && program.readMemory()))
                && (account.type() == Account.Type.MALLOC || account.type() == Account.Type.UNATTRIBUTED);
    }

    /** A rise that has ended, or that began too late to tell. Only the tracker's figures are steady enough to say so. */
    Optional<Judgement> risen(Observation seen) {
        Identified account = seen.account();
        Trend trend = seen.bytes();
        boolean large = new SizeRule(evidence).isLarge(seen);
        // Whatever a JVM takes while it starts has risen once, and what it takes for itself it mostly gives back.
        boolean expected = evidence.events().fromJvmStart() || account.nature() == Nature.JVM;
        if (account.type() != Account.Type.STACK
                || trend.growth() < Thresholds.NOTABLE
                || (expected && !large)
                || tooShort(evidence)) {
            return Optional.empty();
        }
        return Optional.ofNullable(
                switch (trend.shape()) {
                    case UNCLEAR -> Judgement.of(Judgement.Fact.STILL_RISING, Verdict.SUSPECT, seen.held(), seen);
                    case STEP ->
                        Judgement.of(
                                Judgement.Fact.ROSE_ONCE, large ? Verdict.SUSPECT : Verdict.CACHE, seen.held(), seen);
                    case PLATEAU ->
                        Judgement.of(
                                Judgement.Fact.LEVELLED_OFF,
                                large && (SizeRule.holdsOpenObjects(account) || account.nature() == Nature.JVM)
                                        ? Verdict.SUSPECT
                                        : Verdict.CACHE,
                                seen.held(),
                                seen);
                    default -> null;
                });
    }
}
