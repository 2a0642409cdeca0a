package dev.tidemark.internal.diagnosis.rules;

import static dev.tidemark.internal.base.Sizes.KIB;
import static dev.tidemark.internal.base.Sizes.MIB;

import dev.tidemark.internal.base.Names;
import dev.tidemark.internal.diagnosis.catalogue.BlockGroup;
import dev.tidemark.internal.diagnosis.catalogue.Entry;
import dev.tidemark.internal.diagnosis.catalogue.Nature;
import dev.tidemark.internal.diagnosis.catalogue.RuntimeEntries;
import dev.tidemark.internal.evidence.Account;
import dev.tidemark.internal.evidence.Evidence;
import dev.tidemark.internal.evidence.Finding;
import dev.tidemark.internal.evidence.Interval;
import dev.tidemark.internal.evidence.Verdict;
import dev.tidemark.internal.runtime.Vm;
import dev.tidemark.internal.tracker.Frame;
import dev.tidemark.internal.tracker.Owner;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/** Joins the judgements in different branches of the tree that have one cause, so that it gets one finding. */
final class Causes {
    private static final long LARGEST_RECORD = 4 * KIB;

    private final Evidence evidence;

    private Causes(Evidence evidence) {
        this.evidence = evidence;
    }

    static List<Judgement> merged(List<Judgement> all, Evidence evidence) {
        Causes causes = new Causes(evidence);
        List<Judgement> leaders = new ArrayList<>();
        for (Judgement judgement : all.stream()
                .sorted(Comparator.comparingInt(Causes::rank)
                        .thenComparing(Causes::mayBeRecords)
                        .thenComparingLong(each -> -each.bytes()))
                .toList()) {
            int index = 0;
            while (index < leaders.size() && !causes.follows(judgement, leaders.get(index))) {
                index++;
            }
            if (index == leaders.size()) {
                leaders.add(judgement);
            } else {
                leaders.set(index, joined(leaders.get(index), judgement));
            }
        }
        return leaders;
    }

    /** One call can leak memory of two kinds, such as an iterator and the cached block that it keeps. One holder then has both. */
    static List<Judgement> mergedByHolder(List<Judgement> all) {
        List<Judgement> leaders = new ArrayList<>();
        for (Judgement judgement : all) {
            IntStream.range(0, leaders.size())
                    .filter(index -> areOneLeak(judgement, leaders.get(index)))
                    .findFirst()
                    .ifPresentOrElse(
                            index -> leaders.set(index, withTheLargerFirst(leaders.get(index), judgement)),
                            () -> leaders.add(judgement));
        }
        return leaders;
    }

    private static boolean areOneLeak(Judgement one, Judgement other) {
        return one.pile() != null
                && one.pile().equals(other.pile())
                && Stream.of(one, other)
                        .allMatch(each -> each.verdict() == Verdict.LEAK && each.fact() == Judgement.Fact.GREW)
                && one.account().library().equals(other.account().library())
                && lines(one).anyMatch(line -> lines(other).anyMatch(line::equals));
    }

    private static Stream<Frame.Java> lines(Judgement judgement) {
        return judgement.parts().stream()
                .flatMap(part -> Stream.ofNullable(part.account().line()));
    }

    private static Judgement withTheLargerFirst(Judgement one, Judgement other) {
        return one.total() >= other.total() ? one.alongWith(other) : other.alongWith(one);
    }

    /** What says most about a cause comes first, and leads its finding. */
    private static int rank(Judgement judgement) {
        Identified account = judgement.account();
        if (account.type() == Account.Type.PROCESSES) {
            return 0;
        } else if (account.type() == Account.Type.FILES_IN_MEMORY) {
            return 7;
        } else if (account.type() == Account.Type.RETAINED) {
            return 3;
        } else if (isCompilers(judgement)) {
            // Only a stack has the method.
            return account.type() == Account.Type.STACK ? 1 : 2;
        } else if (account.nature() == Nature.JVM
                || account.type() == Account.Type.DESCRIPTORS
                || isAnonymous(account)) {
            return judgement.explainsGrowth() ? 5 : 6;
        } else if (account.type() == Account.Type.STACK) {
            return judgement.explainsGrowth() ? 0 : 1;
        } else if (!judgement.explainsGrowth()) {
            return 4;
        } else if (account.isCounted() || (judgement.isGrowth() && account.type() == Account.Type.BLOCKS)) {
            return 1;
        }
        return judgement.isGrowth() || account.isKnown() ? 2 : 3;
    }

    private static Judgement joined(Judgement leader, Judgement other) {
        if (other.account().type() == Account.Type.THREADS
                && leader.account().type() == Account.Type.STACK
                && other.explainsGrowth()) {
            // The threads of an object take more than the memory that it allocates, but only that has its line.
            return other.toldBy(leader.account(), leader.above()).alongWith(leader);
        }
        Frame.Java line = other.account().line();
        Frame.Java leaderLine = leader.account().line();
        boolean earlier =
                areSteps(other, leader) && line != null && leaderLine != null && line.line() < leaderLine.line();
        return earlier ? other.alongWith(leader) : leader.alongWith(other);
    }

    private boolean follows(Judgement judgement, Judgement leader) {
        Identified account = judgement.account();
        if (isCompilers(leader)
                && (isCompilers(judgement)
                        || (judgement.account().type() == Account.Type.RETAINED
                                && judgement.bytes() <= leader.bytes() / 2 * 3))) {
            return true;
        } else if ((judgement.fact() == Judgement.Fact.PEAKED) != (leader.fact() == Judgement.Fact.PEAKED)) {
            return false;
        } else if (judgement.path().equals(leader.path())
                || isCandidateFor(judgement, leader)
                || isSamePart(judgement, leader)) {
            return true;
        } else if (account.type() == Account.Type.FILES_IN_MEMORY) {
            // Files that are mapped, or held open, have a finding that says more.
            return leader.isGrowth()
                    && leader.counted()
                            .all()
                            .anyMatch(files -> files.isCounted()
                                    && Names.pattern(files.name()).startsWith(account.name()));
        } else if (isAnonymous(account)) {
            return leader.isGrowth()
                    && (leader.account().type() == Account.Type.LIBRARY_COPIES
                            || leader.above().stream()
                                    .anyMatch(row -> row.name().equals(Account.NATIVE)));
        } else if (account.type() == Account.Type.STACK
                && account.nature() != Nature.JVM
                && leader.account().type() == Account.Type.STACK) {
            return areSteps(judgement, leader) || areOneCall(judgement, leader) || isCachesOwn(judgement, leader);
        } else if (isOfSameApi(judgement, leader)) {
            return true;
        } else if (account.nature() == Nature.JVM
                || account.type() == Account.Type.MALLOC
                || account.name().equals(Owner.JVM)) {
            return judgement.isGrowth() && leader.isGrowth() && isOverhead(judgement, leader);
        }
        return account.type() == Account.Type.BLOCKS
                && (areItsRecords(judgement, leader) || areItsBlocks(judgement, leader));
    }

    private static boolean mayBeRecords(Judgement judgement) {
        BlockGroup group = judgement.account().blocks();
        return group != null && !judgement.account().isKnown() && group.leader().size() <= LARGEST_RECORD;
    }

    /** The JVM keeps records in malloc for each class loader, class and thread, so there are as many of those blocks as of these. */
    private boolean areItsRecords(Judgement blocks, Judgement leader) {
        Identified counted = leader.counted();
        BlockGroup group = Objects.requireNonNull(blocks.account().blocks());
        LongStream numbers =
                switch (counted.type()) {
                    case THREADS -> LongStream.of(evidence.now(counted.account().count()));
                    case METASPACE ->
                        LongStream.of(
                                evidence.now(counted.account().count()),
                                SizeRule.tooManyLoaders(evidence)
                                        .map(Vm.Loaders::count)
                                        .orElse(0));
                    default -> LongStream.empty();
                };
        return mayBeRecords(blocks)
                && (leader.explainsGrowth() || !blocks.explainsGrowth())
                && numbers.anyMatch(number -> Math.abs(group.leader().count() - number) <= number / 10);
    }

    /** NMT's category and the part that was read from the JVM's structures are two views of one thing. */
    private static boolean isSamePart(Judgement one, Judgement other) {
        return one.account().nature() == Nature.JVM
                && Objects.equals(one.account().entry(), other.account().entry())
                && Stream.of(one, other).anyMatch(each -> each.account().type() == Account.Type.JVM_PART);
    }

    private static boolean isCompilers(Judgement judgement) {
        return judgement.verdict() == Verdict.SPIKE
                && RuntimeEntries.COMPILER.equals(judgement.account().entry());
    }

    /** Mappings of no file are made by malloc for its large blocks, or by a library. */
    private static boolean isAnonymous(Identified account) {
        return account.type() == Account.Type.MAPPED_FILES && account.entry() == null;
    }

    /** Where an API grows and no line can be blamed, its finding lists those that were allocating. */
    private static boolean isCandidateFor(Judgement line, Judgement api) {
        Interval taking = line.account().account().marks().taking();
        return !line.explainsGrowth()
                && api.isGrowth()
                && line.path().startsWith(api.path() + Finding.PATH_SEPARATOR)
                && api.account().level() == Identified.Level.API
                && taking != null
                && taking.to() > api.trend().until() - api.trend().span().toMillis() / 4;
    }

    /** One method opens an object on one line and uses it on the next, and the library takes memory for it in both. */
    private static boolean areSteps(Judgement one, Judgement other) {
        Identified first = one.account();
        Identified second = other.account();
        return one.verdict() == other.verdict()
                && first.line() != null
                && second.line() != null
                && first.line().name().equals(second.line().name())
                && first.library().equals(second.library())
                && subject(first).equals(subject(second))
                && Stream.concat(Stream.of(other), other.along().stream())
                        .noneMatch(each -> nativeMethod(each.account()).equals(nativeMethod(first)));
    }

    private static Optional<String> subject(Identified account) {
        return Optional.ofNullable(account.entry()).flatMap(Entry::subject);
    }

    private static String nativeMethod(Identified stack) {
        return stack.account().marks().frames().stream()
                .filter(Frame.Java.class::isInstance)
                .map(Frame::name)
                .findFirst()
                .orElse("");
    }

    /** One call can take memory through two libraries, as drawing text does through the font manager and FreeType. */
    private static boolean areOneCall(Judgement one, Judgement other) {
        Identified first = one.account();
        Identified second = other.account();
        boolean sameApi = Objects.equals(first.entry(), second.entry());
        boolean sameLine = first.line() != null
                && second.line() != null
                && first.line().text().equals(second.line().text());
        return one.verdict() == other.verdict()
                && !first.library().equals(second.library())
                && (sameLine
                        ? sameApi || !first.isKnown()
                        : sameApi && first.isKnown() && first.nature().keptOnPurpose());
    }

    /** A cache keeps a little of its own for each entry, which grows with it under the same call. */
    private static boolean isCachesOwn(Judgement judgement, Judgement cache) {
        Frame.Java line = judgement.account().line();
        return cache.account().nature() == Nature.CAPPED_CACHE
                && cache.explainsGrowth()
                && judgement.account().library().equals(cache.account().library())
                && line != null
                && line.equals(cache.account().line())
                && judgement.bytes() <= cache.bytes() / 8;
    }

    /** An API can be known by its stack, its block sizes, its threads and its descriptors, all at once. */
    private static boolean isOfSameApi(Judgement judgement, Judgement leader) {
        Identified account = judgement.account();
        Entry entry = leader.account().entry();
        if (entry == null || !leader.account().isKnown()) {
            return false;
        } else if (account.type() == Account.Type.DESCRIPTORS) {
            // A path could be anyone's, so there have to be one or two descriptors for each object, give or take the
            // sampling.
            long objects = leader.account().account().count().last();
            long opened = judgement.seen().count().growth();
            boolean asMany = opened >= objects / 2 && opened <= 3 * objects;
            return account.all()
                    .anyMatch(each ->
                            entry.opens(each.name()) && (asMany || !each.name().startsWith("/")));
        } else if (account.thresholds() == Thresholds.ALL_THREADS) {
            return entry.startsThreads();
        }
        boolean twoPatterns = account.isCounted()
                && account.type() != Account.Type.PROCESSES
                && account.type() == leader.account().type()
                && entry.subject().isEmpty();
        return entry.equals(account.entry())
                && !twoPatterns
                && (account.isCounted()
                        || account.type() == Account.Type.BLOCKS
                        || (account.type() == Account.Type.LINKED_ALLOCATOR && leader.isGrowth())
                        || judgement.verdict() == leader.verdict());
    }

    /** New threads and classes take malloc from the JVM too, and malloc puts a header before each block that the tracker counts. */
    private boolean isOverhead(Judgement judgement, Judgement leader) {
        Account.Type cause = leader.seen().account().type();
        boolean ofMalloc = judgement.account().type() == Account.Type.MALLOC;
        if (cause == Account.Type.PROCESSES) {
            return judgement.bytes() <= leader.trend().growth() * MIB / 4 && leader.fact() == Judgement.Fact.MULTIPLIED;
        } else if (cause == Account.Type.THREADS || cause == Account.Type.METASPACE) {
            return !ofMalloc || judgement.bytes() <= leader.bytes();
        }
        return ofMalloc
                && evidence.program().tracked()
                && !leader.account().library().isEmpty()
                && judgement.bytes() <= leader.bytes() / 2;
    }

    /** Blocks belong to a stack that takes blocks of their size, or to whatever explains why they grew. */
    private boolean areItsBlocks(Judgement blocks, Judgement leader) {
        Account group = blocks.account().account();
        long grown = evidence.watched(group.bytes()).growth();
        Account other = leader.account().account();
        if (other.type() != Account.Type.STACK) {
            return other.type() == Account.Type.MALLOC
                    && leader.isGrowth()
                    && !blocks.explainsGrowth()
                    && (grown >= blocks.bytes() / 2 || group.bytes().size() == 1);
        }
        long each = evidence.now(other.bytes()) / Math.max(1, other.count().last());
        boolean sameSize =
                group.children().stream().anyMatch(size -> Math.abs(Long.parseLong(size.name()) - each) <= each / 10);
        long untracked = blocks.above().stream()
                .filter(row -> row.type() == Account.Type.MALLOC)
                .mapToLong(row -> evidence.watched(row.account().bytes()).growth())
                .sum();
        boolean grewWithIt =
                leader.explainsGrowth() && grown >= Math.max(MIB, leader.rawGrowth() / 4) && untracked < grown / 2;
        return !Objects.requireNonNull(blocks.account().blocks()).certain()
                && (grewWithIt || (sameSize && !blocks.account().isKnown()));
    }
}
