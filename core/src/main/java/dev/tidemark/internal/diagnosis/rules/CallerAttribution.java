package dev.tidemark.internal.diagnosis.rules;

import static dev.tidemark.internal.base.Sizes.KIB;

import dev.tidemark.internal.base.Names;
import dev.tidemark.internal.base.Sizes;
import dev.tidemark.internal.diagnosis.catalogue.Catalogue;
import dev.tidemark.internal.diagnosis.catalogue.Nature;
import dev.tidemark.internal.evidence.Account;
import dev.tidemark.internal.evidence.Evidence;
import dev.tidemark.internal.evidence.Meter;
import dev.tidemark.internal.evidence.Verdict;
import dev.tidemark.internal.holders.Holder;
import dev.tidemark.internal.holders.Holders;
import dev.tidemark.internal.ledger.FileNames;
import dev.tidemark.internal.tracker.Caller;
import dev.tidemark.internal.tracker.Frame;
import dev.tidemark.internal.tracker.Owner;
import dev.tidemark.internal.tracker.Site;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import java.util.function.ToLongFunction;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Gives the judgements of pools, mappings, threads, classes and child processes the lines that the tracker saw taking them. */
public record CallerAttribution(List<Judgement> judgements, List<Takers.Line> dropped) {
    /** A buffer that is passed on during a walk can be missed, so one or two prove nothing. */
    private static final int LEAST_DROPPED = 4;

    private static final long LEAST_SAMPLED = 4 * Thresholds.BYTES_PER_SAMPLE;

    private static final long MOST_FOR_A_THREAD = 12 * KIB;
    private static final Pattern DEFINES_A_CLASS = Pattern.compile(".*\\.define(Anonymous)?Class\\d?");

    /** {@code dropped} are the lines that lose buffers, and that no judgement names. */
    public CallerAttribution {
        judgements = List.copyOf(judgements);
        dropped = List.copyOf(dropped);
    }

    public static CallerAttribution of(Evidence evidence, List<Judgement> judgements) {
        List<Takers.Line> buffers = lines(evidence, caller -> caller.taken() == Caller.Taken.BUFFERS);
        List<Judgement> named = judgements.stream()
                .map(judgement -> switch (judgement.counted().type()) {
                    case MAPPED_FILES -> ofCounted(evidence, judgement, Caller.Taken.FILES);
                    case PROCESSES -> ofCounted(evidence, judgement, Caller.Taken.PROCESSES);
                    case THREADS -> ofThreads(evidence, judgement);
                    case METASPACE -> ofClasses(evidence, judgement);
                    default ->
                        isJvmPart(judgement)
                                ? ofJvmPart(evidence, judgement)
                                : ofPool(judgement, buffers, bytesPerSample(evidence));
                })
                .toList();
        return new CallerAttribution(
                named,
                buffers.stream()
                        .filter(Takers.Line::isDropped)
                        .filter(line -> named.stream()
                                .flatMap(judgement -> judgement.taker().stream())
                                .noneMatch(other -> other.line().equals(line.line())))
                        .toList());
    }

    /** Leaves out the chunks that a pool has lost, where they are only the dropped buffers again. */
    public List<Holding> beside(List<Holding> holdings) {
        return holdings.stream()
                .filter(holding -> dropped.isEmpty()
                        || !holding.largest().isOrphaned()
                        || holding.largest().nature() != Nature.POOL)
                .toList();
    }

    private static Judgement ofCounted(Evidence evidence, Judgement judgement, Caller.Taken taken) {
        Identified account = judgement.counted();
        String name = Names.pattern(account.name());
        boolean whole = !account.children().isEmpty();
        List<Takers.Line> lines = lines(
                evidence,
                caller -> caller.taken() == taken
                        && (whole
                                || name.equals(caller.place())
                                || (taken == Caller.Taken.FILES && isIn(name, caller.place()))));
        long wanted = judgement.fact() == Judgement.Fact.MULTIPLIED
                ? judgement.trend().growth()
                : evidence.now(account.account().count());
        return 2 * sum(lines) < Math.max(1, wanted) ? judgement : judgement.takenBy(takers(taken, lines));
    }

    /** The growth of all the JVM's malloc can be told by one part of it. */
    private static boolean isJvmPart(Judgement judgement) {
        return judgement.account().nature() == Nature.JVM
                && Stream.of(judgement.counted(), judgement.account())
                        .anyMatch(each ->
                                each.type() == Account.Type.JVM_PART || each.type() == Account.Type.JVM_CATEGORY);
    }

    /** The JVM's frames seldom have names, so its stacks are only known to be a part's if they grew by as much as it did. */
    private static Judgement ofJvmPart(Evidence evidence, Judgement judgement) {
        List<Takers.Line> lines = jvmLines(evidence, Caller.Taken.JVM_PART, method -> true);
        long grown = judgement.trend().growth();
        return (judgement.fact() == Judgement.Fact.GREW || judgement.fact() == Judgement.Fact.DEAD_STRINGS)
                        && 3 * sum(lines) >= Math.max(1, 2 * grown)
                        && 2 * sum(lines) <= 3 * grown
                ? judgement.takenBy(takers(Caller.Taken.JVM_PART, lines))
                : judgement;
    }

    /**
     * The JVM takes some malloc for each new thread, so the tracker's samples show who starts them. They do not show the threads'
     * names. So these threads have to be most of the new ones, and the line's bytes have to fit their number.
     */
    private static Judgement ofThreads(Evidence evidence, Judgement judgement) {
        List<Takers.Line> lines = jvmLines(evidence, Caller.Taken.THREADS, "java.lang.Thread.start0"::equals);
        long added = judgement.trend().growth();
        boolean fits =
                3 * added >= 2 * evidence.watched(evidence.meter(Meter.THREADS)).growth()
                        && sum(lines) <= added * MOST_FOR_A_THREAD;
        return judgement.account().line() == null ? byLines(judgement, Caller.Taken.THREADS, lines, fits) : judgement;
    }

    /** A full cache of class loaders defines new classes too, in place of older ones whose end the tracker does not see. */
    private static Judgement ofClasses(Evidence evidence, Judgement judgement) {
        // Walks that came after the growth cannot show a gain.
        boolean replaced = 4 * KeeperGains.riseBetweenWalks(evidence, Meter.CLASSES)
                        >= judgement.trend().growth()
                && KeeperGains.of(evidence, Holders.Kept.CLASS_LOADERS).entrySet().stream()
                        .anyMatch(gain ->
                                gain.getKey().count() >= judgement.trend().growth() / 4
                                        && gain.getValue() < gain.getKey().count() / 50);
        return byLines(
                judgement,
                Caller.Taken.CLASSES,
                jvmLines(evidence, Caller.Taken.CLASSES, DEFINES_A_CLASS.asMatchPredicate()),
                !replaced);
    }

    /** Unless one line {@code mayBeBlamed} and has nearly all the samples, the lines are only listed. */
    private static Judgement byLines(
            Judgement judgement, Caller.Taken taken, List<Takers.Line> lines, boolean mayBeBlamed) {
        return judgement.fact() == Judgement.Fact.MULTIPLIED && sum(lines) >= LEAST_SAMPLED
                ? judgement.takenBy(mayBeBlamed ? takers(taken, lines) : new Takers(taken, lines, null))
                : judgement;
    }

    /** The lines under which the JVM's own malloc grew, in a call of one of these native methods. */
    private static List<Takers.Line> jvmLines(Evidence evidence, Caller.Taken taken, Predicate<String> methods) {
        return lines(
                evidence,
                evidence.rss()
                        .all()
                        .filter(library -> library.type() == Account.Type.LIBRARY
                                && library.name().equals(Owner.JVM))
                        .flatMap(library -> library.children().stream())
                        .filter(stack -> !stack.marks().mapped()
                                && !Site.callsUnsafe(stack.marks().frames())
                                && evidence.watched(stack.bytes()).growth() > 0)
                        .filter(stack -> stack.marks().frames().stream()
                                .filter(Frame.Java.class::isInstance)
                                .limit(1)
                                .anyMatch(frame -> methods.test(frame.name())))
                        .map(stack -> new Caller(
                                taken,
                                -1,
                                "",
                                0,
                                evidence.watched(stack.bytes()).growth(),
                                stack.marks().frames(),
                                List.of())));
    }

    /** The pattern of several folders' files ends where their names differ. */
    private static boolean isIn(String files, String folder) {
        return FileNames.folder(files).equals(folder)
                || (files.endsWith("*") && folder.startsWith(files.substring(0, files.length() - 1)));
    }

    /** Whoever had buffers out before the watch is not seen, so only a rise can be explained. */
    private static Judgement ofPool(Judgement judgement, List<Takers.Line> lines, long perSample) {
        Identified account = judgement.account();
        boolean pool =
                switch (account.type()) {
                    case STACK ->
                        Catalogue.growsNettysPool(account.account().marks().frames());
                    case JVM_PART -> account.nature() == Nature.POOL;
                    case BLOCKS, MALLOC ->
                        (account.entry() == null && sum(lines) >= judgement.bytes() / 3 * 2)
                                || account.nature() == Nature.POOL;
                    default -> false;
                };
        if (!pool
                || !judgement.explainsGrowth()
                || judgement.verdict() == Verdict.SPIKE
                || judgement.fact() == Judgement.Fact.LARGE
                || judgement.fact() == Judgement.Fact.TURNS_OVER
                || 3 * sum(lines) < Math.max(1, judgement.trend().growth())) {
            return judgement;
        }
        long grown = judgement.trend().growth();
        Takers.Line culprit = lines.stream()
                .filter(line -> line.isDropped()
                        ? 3 * line.dropped() >= 2 * Math.min(grown, sum(lines))
                        : standsAlone(line, lines, grown, perSample))
                .findFirst()
                .orElse(null);
        Pile pile = judgement.pile();
        if (culprit != null
                && judgement.verdict() == Verdict.AWAITING_GC
                && (judgement.fact() == Judgement.Fact.COLLECTED || (pile != null && pile.awaitsGc()))) {
            // These buffers were not pooled after all, so dropping them loses nothing.
            return judgement.takenBy(new Takers(Caller.Taken.BUFFERS, lines, culprit.undropped()));
        }
        Judgement told = judgement.takenBy(new Takers(Caller.Taken.BUFFERS, lines, culprit));
        // Whoever has the most of the pool need not be the one that makes it grow.
        if (pile != null
                && pile.isHeld()
                && (culprit == null
                        || culprit.isDropped()
                        || (culprit.holder() != null
                                && !culprit.holder().key().equals(pile.holder().key())))) {
            told = told.heldBy(null);
        }
        return culprit != null && culprit.isDropped() ? told.with(Verdict.LEAK) : told;
    }

    /**
     * A full cache takes new buffers and releases older ones, which is not seen. So the most is not enough: the other lines must be too
     * small to explain the growth, even if chance gave them few samples.
     */
    private static boolean standsAlone(Takers.Line line, List<Takers.Line> lines, long grown, long perSample) {
        long others = sum(lines) - line.amount();
        // The root of a count of samples has a standard deviation of one half, so this adds four of them.
        double atMost = Math.pow(Math.sqrt((double) others) + 2 * Math.sqrt((double) perSample), 2);
        return 3 * others <= Math.min(grown, line.amount()) && atMost <= (double) grown;
    }

    private static long bytesPerSample(Evidence evidence) {
        List<Caller> buffers = evidence.callers().stream()
                .filter(caller -> caller.taken() == Caller.Taken.BUFFERS)
                .toList();
        return buffers.stream().mapToLong(Caller::bytes).sum()
                / Math.max(1, buffers.stream().mapToLong(Caller::count).sum());
    }

    private static Takers takers(Caller.Taken taken, List<Takers.Line> lines) {
        return new Takers(taken, lines, lines.get(0).amount() >= 0.75 * (double) sum(lines) ? lines.get(0) : null);
    }

    private static long sum(List<Takers.Line> lines) {
        return lines.stream().mapToLong(Takers.Line::amount).sum();
    }

    private static List<Takers.Line> lines(Evidence evidence, Predicate<Caller> wanted) {
        return lines(evidence, evidence.callers().stream().filter(wanted));
    }

    private static List<Takers.Line> lines(Evidence evidence, Stream<Caller> callers) {
        Map<Frame.Java, List<Caller>> byLine = new LinkedHashMap<>();
        callers.forEach(caller -> Catalogue.userFrame(
                        caller.frames(), evidence.program().main())
                .or(() -> caller.frames().stream()
                        .filter(Frame.Java.class::isInstance)
                        .map(Frame.Java.class::cast)
                        .findFirst())
                .ifPresent(line ->
                        byLine.computeIfAbsent(line, key -> new ArrayList<>()).add(caller)));
        return byLine.entrySet().stream()
                .map(same -> line(evidence, same.getKey(), same.getValue()))
                .sorted(Comparator.comparingLong(line -> -line.amount()))
                .toList();
    }

    private static Takers.Line line(Evidence evidence, Frame.Java line, List<Caller> callers) {
        boolean buffers = callers.get(0).taken() == Caller.Taken.BUFFERS;
        ToLongFunction<Caller> amount = buffers ? Caller::bytes : Caller::count;
        List<Frame> frames =
                Collections.max(callers, Comparator.comparingLong(amount)).frames();
        long all = callers.stream().mapToLong(amount).sum();
        Holders holders = buffers ? evidence.program().holders() : null;
        Set<Integer> sites = callers.stream().map(Caller::site).collect(Collectors.toSet());
        List<Holders.Lent> fates = Stream.ofNullable(holders)
                .flatMap(walk -> walk.heap().lent().stream())
                .filter(lent -> sites.contains(lent.site()))
                .toList();
        long known = fates.stream().mapToLong(Holders.Lent::bytes).sum();
        List<Holders.Lent> dropped =
                fates.stream().filter(Holders.Lent::dropped).toList();
        Holder holder = Stream.ofNullable(holders)
                .flatMap(walk -> walk.holders().stream())
                .filter(row -> 2
                                * fates.stream()
                                        .filter(lent -> lent.holder().equals(row.key()))
                                        .mapToLong(Holders.Lent::bytes)
                                        .sum()
                        > Math.max(all / 2, known))
                .findFirst()
                .orElse(null);
        // The walk comes after the look, and leaves out the samples whose fate it cannot tell.
        long lost = dropped.stream().mapToLong(Holders.Lent::samples).sum() < LEAST_DROPPED
                ? 0
                : Sizes.share(
                        all, dropped.stream().mapToLong(Holders.Lent::bytes).sum(), Math.max(known, all / 2));
        return new Takers.Line(line, frames, all, lost, holder, buffers ? Catalogue.ofBuffers(frames, line) : null);
    }
}
