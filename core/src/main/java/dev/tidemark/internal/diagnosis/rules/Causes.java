package dev.tidemark.internal.diagnosis.rules;

import static dev.tidemark.internal.base.Sizes.MIB;

import dev.tidemark.internal.diagnosis.catalogue.Entry;
import dev.tidemark.internal.diagnosis.catalogue.Nature;
import dev.tidemark.internal.evidence.Account;
import dev.tidemark.internal.evidence.Evidence;
import dev.tidemark.internal.tracker.Owner;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;

/** Joins the judgements in different branches of the tree that have one cause, so that it gets one finding. */
final class Causes {
    private final Evidence evidence;

    private Causes(Evidence evidence) {
        this.evidence = evidence;
    }

    static List<Judgement> merged(List<Judgement> all, Evidence evidence) {
        Causes causes = new Causes(evidence);
        List<Judgement> leaders = new ArrayList<>();
        // What has a stack says most, and of two that have one, the more urgent and then the larger leads.
        for (Judgement judgement : all.stream()
                .sorted(Comparator.comparingInt(Causes::rank)
                        .thenComparing(Judgement::verdict)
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

    private static int rank(Judgement judgement) {
        Identified account = judgement.account();
        if (account.nature() == Nature.JVM
                || account.type() == Account.Type.DESCRIPTORS
                || (account.type() == Account.Type.MALLOC && !judgement.isGrowth())) {
            return 4;
        }
        return account.type() == Account.Type.STACK
                ? 0
                : account.isCounted()
                        ? 1
                        : judgement.isGrowth() && account.type() == Account.Type.BLOCKS
                                ? 1
                                : judgement.isGrowth() ? 2 : 3;
    }

    /** Threads that leak make the object that started them a leak, however little memory that has of its own. */
    private static Judgement joined(Judgement leader, Judgement other) {
        boolean worse = other.fact() == Judgement.Fact.MULTIPLIED && !leader.isGrowth();
        return worse ? other.toldBy(leader.account(), leader.above()).alongWith(leader) : leader.alongWith(other);
    }

    private boolean follows(Judgement judgement, Judgement leader) {
        Identified account = judgement.account();
        Entry entry = leader.account().entry();
        if ((judgement.fact() == Judgement.Fact.PEAKED) != (leader.fact() == Judgement.Fact.PEAKED)) {
            return false;
        } else if (entry != null
                && leader.account().isKnown()
                && (sameObjects(judgement, leader, entry) || ownedBy(account, entry))) {
            return true;
        } else if (judgement.isGrowth()
                && (account.nature() == Nature.JVM
                        || account.type() == Account.Type.MALLOC
                        || account.name().equals(Owner.JVM))) {
            return leader.isGrowth() && isOverhead(judgement, leader);
        }
        return account.type() == Account.Type.BLOCKS && areItsBlocks(judgement, leader);
    }

    /** One API can take memory through two libraries, and be known both by its stack and by its block sizes. */
    private static boolean sameObjects(Judgement judgement, Judgement leader, Entry entry) {
        Identified account = judgement.account();
        boolean twoLines = account.role() == Identified.Role.LINE
                && leader.account().role() == Identified.Role.LINE
                && !account.name().equals(leader.account().name());
        boolean twoPools = account.isCounted()
                && leader.account().isCounted()
                && account.type() == leader.account().type();
        return entry.equals(account.entry())
                && !twoPools
                && !(twoLines && account.library().equals(leader.account().library()))
                && (account.isCounted()
                        || judgement.verdict().compareTo(leader.verdict()) >= 0
                        || account.type() == Account.Type.BLOCKS);
    }

    /** Threads whose names are unknown, and descriptors, belong to an API that is known to have such. */
    private static boolean ownedBy(Identified account, Entry entry) {
        return account.type() == Account.Type.DESCRIPTORS
                ? account.all().anyMatch(each -> entry.opens(each.name()))
                : account.thresholds() == Thresholds.ALL_THREADS && entry.startsThreads();
    }

    /** New threads and classes take malloc from the JVM too, and malloc puts a header before each block that the tracker counts. */
    private boolean isOverhead(Judgement judgement, Judgement leader) {
        boolean ofRuntime = Stream.concat(Stream.of(leader), leader.along().stream())
                .anyMatch(each -> each.seen().account().type() == Account.Type.THREADS
                        || each.seen().account().type() == Account.Type.METASPACE);
        boolean headers = judgement.account().type() == Account.Type.MALLOC
                && evidence.program().tracked()
                && !leader.account().library().isEmpty();
        return ofRuntime
                ? judgement.account().type() != Account.Type.MALLOC || judgement.bytes() <= leader.bytes()
                : headers && judgement.bytes() <= leader.bytes() / 2;
    }

    /** Blocks belong to a stack that takes blocks of their size, or to whatever explains why they grew. */
    private boolean areItsBlocks(Judgement blocks, Judgement leader) {
        Account group = blocks.account().account();
        long grown = evidence.watched(group.bytes()).growth();
        Account other = leader.account().account();
        if (other.type() != Account.Type.STACK) {
            return leader.isGrowth()
                    && !blocks.explainsGrowth()
                    && other.type() == Account.Type.MALLOC
                    && grown >= blocks.bytes() / 2;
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
        return !blocks.account().isKnown() && (sameSize || grewWithIt)
                || (grewWithIt
                        && !Objects.requireNonNull(blocks.account().blocks()).certain());
    }
}
