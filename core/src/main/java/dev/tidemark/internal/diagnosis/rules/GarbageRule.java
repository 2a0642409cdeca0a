package dev.tidemark.internal.diagnosis.rules;

import static dev.tidemark.internal.base.Sizes.MIB;

import dev.tidemark.internal.diagnosis.catalogue.Nature;
import dev.tidemark.internal.diagnosis.catalogue.RuntimeEntries;
import dev.tidemark.internal.evidence.Account;
import dev.tidemark.internal.evidence.Census;
import dev.tidemark.internal.evidence.Evidence;
import dev.tidemark.internal.evidence.Interval;
import dev.tidemark.internal.evidence.Meter;
import dev.tidemark.internal.evidence.Series;
import dev.tidemark.internal.evidence.Verdict;
import dev.tidemark.internal.holders.Holders;
import dev.tidemark.internal.tracker.Owner;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Judges memory that only waits for a collection. */
record GarbageRule(Evidence evidence) {
    /** An interned string takes at most this much of the JVM's table. */
    private static final int TABLE_ENTRY = 40;

    /** A burst can be caught on its way up by a reading or two. */
    private static final int STEPS_OF_A_RISE = 3;

    /** Cleaners have mostly finished this long after their collection. */
    static final long CLEANERS_MILLIS = 1_000;

    /** The table of strings does not keep them alive. So its growth is garbage if the live strings did not grow with it, and nor did the classes. */
    Judgement ofStrings(Judgement growth) {
        List<Census> walks =
                evidence.censuses().stream().filter(Census::isWhole).toList();
        if (!growth.isGrowth()
                || !RuntimeEntries.SYMBOLS.equals(growth.account().entry())
                || walks.isEmpty()
                || evidence.watched(evidence.meter(Meter.CLASSES)).growth()
                        >= Thresholds.METASPACE.countGrowth(false)) {
            return growth;
        }
        Census first = walks.get(0);
        Census last = walks.get(walks.size() - 1);
        Interval watched = evidence.events().watched();
        long before = first.millis() <= watched.from() + watched.millis() / 4 ? strings(first) : 0;
        return last.millis() >= watched.to() - watched.millis() / 4
                        && strings(last) - before < growth.bytes() / TABLE_ENTRY / 3
                ? growth.as(Judgement.Fact.DEAD_STRINGS, Verdict.AWAITING_GC)
                : growth;
    }

    private static long strings(Census walk) {
        return walk.holders().classes().stream()
                .filter(type -> type.name().equals("java.lang.String"))
                .mapToLong(Holders.ClassTotal::count)
                .sum();
    }

    /** @param library the exact counter that has to agree, since an estimate also falls when one heavy sample goes */
    Optional<Judgement> judge(Observation seen, @Nullable Series library, List<Judgement> below) {
        Identified account = seen.account();
        // Threads end with a collection only if they belong to an object that it frees.
        boolean cleaned = account.type() == Account.Type.THREADS
                && account.all().anyMatch(part -> part.nature() == Nature.FREED_BY_CLEANER);
        // With little memory Netty pools nothing, and then a collection does free a buffer that was dropped.
        boolean unpooled = account.type() == Account.Type.STACK
                && account.nature() == Nature.POOL
                && freed(account.account().bytes()) >= Math.max(Thresholds.FREED_BY_COLLECTION, seen.held() / 3 * 2);
        if (!account.nature().mayAwaitCollection() && !cleaned && !unpooled) {
            return Optional.empty();
        }
        long explained = below.stream()
                .filter(judgement -> judgement.verdict() == Verdict.AWAITING_GC)
                .mapToLong(Judgement::bytes)
                .sum();
        Series bytes = account.account().bytes();

        return switch (account.type()) {
            case STACK ->
                explained > 0 || (!below.isEmpty() && seen.held() < MIB)
                        ? Optional.empty()
                        : ofStack(seen, Objects.requireNonNullElse(library, bytes));
            case LIBRARY -> explained > 0 ? Optional.empty() : ofOlderBlocks(seen);
            case BLOCKS, MALLOC -> Optional.empty();
            case JVM_CATEGORY ->
                explained > 0 || account.nature() != Nature.FREED_BY_CLEANER ? Optional.empty() : sawtooth(seen, bytes);
            case THREADS ->
                below.stream()
                                .anyMatch(part ->
                                        part.isGrowth() && part.seen().account().hasCollectableThreads())
                        ? Optional.empty()
                        : ofCount(seen, below).or(() -> threadSawtooth(seen));
            default -> ofCount(seen, below);
        };
    }

    private static Optional<Judgement> found(Judgement.Fact fact, long bytes, Observation seen) {
        return Optional.of(Judgement.of(fact, Verdict.AWAITING_GC, bytes, seen));
    }

    /** The most that a collection of ours freed. */
    private long freed(Series series) {
        return evidence.events().forced().stream()
                .mapToLong(gc -> series.at(gc.from()) - series.at(gc.to()))
                .max()
                .orElse(0);
    }

    private Optional<Judgement> ofStack(Observation seen, Series library) {
        long freed = Math.min(freed(seen.account().account().bytes()), freed(library) / 2 * 3);
        return freed >= Thresholds.FREED_BY_COLLECTION
                ? found(Judgement.Fact.COLLECTED, freed, seen)
                : sawtooth(seen, library);
    }

    /** Without a collection of ours, garbage shows by falling and building up again. One fall alone is a spike, unless a rare collection ended a gradual rise at the very end. */
    private Optional<Judgement> sawtooth(Observation seen, Series exact) {
        Series bytes = evidence.watched(seen.account().account().bytes());
        List<Fall> falls = Fall.all(bytes.points(), Thresholds.NOTABLE).stream()
                .filter(fall -> exact.at(fall.from()) - lowest(exact, fall) >= fall.bytes() / 3 * 2)
                .toList();
        long largest = falls.stream().mapToLong(Fall::bytes).max().orElse(0);
        boolean buildsUp =
                falls.size() > 1 || falls.stream().anyMatch(fall -> bytes.last() - bytes.at(fall.to()) >= largest / 10);
        boolean hadNoTime = falls.stream()
                .anyMatch(fall -> roseGradually(bytes, fall) && bytes.end() - fall.to() < fall.riseMillis() / 5);
        if (!buildsUp && !hadNoTime) {
            return Optional.empty();
        }
        boolean cleaner = buildsUp && seen.account().nature() == Nature.FREED_BY_CLEANER;
        Series collections = evidence.watched(evidence.meter(Meter.COLLECTIONS));
        if (collections.size() < Thresholds.READINGS_FOR_A_SHAPE) {
            return found(Judgement.Fact.SAWTOOTH, Math.max(largest, seen.held()), seen)
                    .filter(judgement -> cleaner);
        }
        // Cleaners may finish a reading later than their collection.
        long slack = 2 * (collections.end() - collections.start()) / collections.size();
        boolean together = falls.stream()
                .allMatch(fall -> collections.at(fall.to() + slack) > collections.at(fall.from() - slack));
        // Where collections hardly pause, any fall comes with one.
        boolean rare = collections.points().stream()
                        .map(Series.Reading::value)
                        .distinct()
                        .count()
                <= collections.size() / 3 + 1;
        return found(
                        rare ? Judgement.Fact.FALLS_WITH_COLLECTIONS : Judgement.Fact.SAWTOOTH,
                        Math.max(largest, seen.held()),
                        seen)
                .filter(judgement -> together && (rare || cleaner));
    }

    /** What came all at once and then stayed was in use, whether or not the watch ended with its fall. */
    private static boolean roseGradually(Series bytes, Fall fall) {
        long margin = fall.rise() / 10;
        return bytes.between(fall.from() - fall.riseMillis(), fall.from()).points().stream()
                        .map(Series.Reading::value)
                        .filter(value -> value > fall.peak() - fall.rise() + margin && value < fall.peak() - margin)
                        .distinct()
                        .count()
                >= STEPS_OF_A_RISE;
    }

    private static long lowest(Series series, Fall fall) {
        return series.between(fall.from(), fall.to()).points().stream()
                .mapToLong(Series.Reading::value)
                .min()
                .orElse(series.at(fall.to()));
    }

    /** Older blocks that a collection freed have no stack, but the library that freed them is known. */
    private Optional<Judgement> ofOlderBlocks(Observation seen) {
        String library = seen.account().name();
        Interval first = evidence.events().forced().stream()
                .findFirst()
                .or(() -> jvmsOwnCollection(seen.account()))
                .orElse(null);
        if (first == null || library.equals(Owner.RUNTIME)) {
            return Optional.empty();
        }
        Series replaced = seen.account().account().marks().replaced();
        Series taken = seen.account().account().bytes();
        Series direct = evidence.meter(Meter.DIRECT);
        // The JVM frees its own working memory at any time, so only its direct buffers count. What a library replaced
        // meanwhile was no garbage.
        long freed = library.equals(Owner.JVM)
                ? direct.at(first.from()) - direct.at(first.to())
                : replaced.at(first.to())
                        - replaced.at(first.from())
                        - Math.max(0, taken.at(first.to()) - taken.at(first.from()));
        return found(Judgement.Fact.COLLECTED_OLDER, freed, seen).filter(judgement -> freed >= Thresholds.NOTABLE);
    }

    /** The collection after which a library with cleaners freed most of its older blocks at once. */
    private Optional<Interval> jvmsOwnCollection(Identified library) {
        if (library.name().equals(Owner.JVM)
                || library.all().noneMatch(part -> part.nature() == Nature.FREED_BY_CLEANER)) {
            return Optional.empty();
        }
        return new OlderBlocks(evidence).collectionThatFreedMost(library);
    }

    /** Classes, mappings or descriptors that grew in number, and went in our collection. */
    private Optional<Judgement> ofCount(Observation seen, List<Judgement> below) {
        Account account = seen.account().account();
        long least = seen.account().thresholds().countGrowth(evidence.events().fromJvmStart());
        return found(Judgement.Fact.COLLECTED, evidence.watched(account.bytes()).growth(), seen)
                .filter(judgement -> below.isEmpty()
                        && seen.count().grows()
                        && seen.count().growth() < least
                        && freed(account.count()) >= least / 2);
    }

    /** The threads that a collection ended may have built up before the watch, and then it is enough that they come back. */
    private Optional<Judgement> threadSawtooth(Observation seen) {
        Series count = evidence.watched(seen.account().account().count());
        List<Fall> falls =
                Fall.all(count.points(), 2 * seen.account().thresholds().countGrowth(false));
        return found(
                        Judgement.Fact.SAWTOOTH,
                        evidence.now(seen.account().account().bytes()),
                        seen)
                .filter(judgement -> falls.stream()
                        .anyMatch(fall -> fall.rise() >= fall.bytes() / 2
                                || (seen.account().hasCollectableThreads()
                                        && count.last() - count.at(fall.to()) >= fall.bytes() / 10)));
    }
}
