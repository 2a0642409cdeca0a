package dev.tidemark.internal.diagnosis.rules;

import dev.tidemark.internal.diagnosis.catalogue.Entry;
import dev.tidemark.internal.diagnosis.catalogue.Nature;
import dev.tidemark.internal.diagnosis.catalogue.RuntimeEntries;
import dev.tidemark.internal.evidence.Account;
import dev.tidemark.internal.evidence.AccountPeak;
import dev.tidemark.internal.evidence.Finding;
import dev.tidemark.internal.evidence.Rule;
import dev.tidemark.internal.evidence.Verdict;
import java.util.EnumSet;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What a rule has found of one account, before it is put into words.
 *
 * @param account the one that it is told by: the account that was judged, or the part of it that has most of what was found
 * @param above the ancestors of that one, the root first
 * @param seen what was judged
 * @param peak for a spike
 * @param along other judgements that have the same cause
 * @param pile what holds its memory, if a walk shows that clearly
 * @param takers the lines that took its buffers, mapped its files or started its processes
 */
public record Judgement(
        Fact fact,
        Verdict verdict,
        long bytes,
        Identified account,
        List<Identified> above,
        Observation seen,
        @Nullable AccountPeak peak,
        List<Judgement> along,
        @Nullable Pile pile,
        @Nullable Takers takers) {
    public Judgement {
        above = List.copyOf(above);
        along = List.copyOf(along);
    }

    /** What was seen. */
    public enum Fact {
        GREW,
        /** It grew in number, as threads do. */
        MULTIPLIED,
        STILL_RISING,
        ROSE_ONCE,
        LEVELLED_OFF,
        /** Its new blocks only take the place of older ones. */
        TURNS_OVER,
        /** Nearly all of it was freed, earlier in the watch or just after it, with no sign that a collection did that. */
        COMES_AND_GOES,
        LARGE,
        MANY,
        /** A collection freed it: one that we ran, or one between the last reading and the walk. */
        COLLECTED,
        /** The same, of blocks from before the tracker came. */
        COLLECTED_OLDER,
        /** It falls with the JVM's own collections, and builds up again. */
        FALLS_WITH_COLLECTIONS,
        /** It falls and builds up again, and a cleaner frees its kind. */
        SAWTOOTH,
        /** The table of interned strings grew by more entries than there are live strings for. */
        DEAD_STRINGS,
        PEAKED,
        /** The compiler has it at the end, and will give it back. */
        COMPILING,
        /** The compiler has given it back to glibc, most likely after one huge method. */
        LEFT_BY_COMPILER,
        ROSE_BEFORE_DEATH,
        FREED_BUT_KEPT,
        /** The tracker saw every block, and this much of malloc's arenas is in none. */
        UNOWNED_IN_ARENAS,
        WHOLE_STACKS_RESIDENT,
        HUGE_PAGES_FILLED_IN
    }

    static Judgement of(Fact fact, Verdict verdict, long bytes, Observation seen) {
        return new Judgement(fact, verdict, bytes, seen.account(), List.of(), seen, null, List.of(), null, null);
    }

    Judgement toldBy(Identified part, List<Identified> ancestors) {
        return new Judgement(fact, verdict, bytes, part, ancestors, seen, peak, along, pile, takers);
    }

    Judgement with(Verdict other) {
        return new Judgement(fact, other, bytes, account, above, seen, peak, along, pile, takers);
    }

    Judgement heldBy(@Nullable Pile holder) {
        return new Judgement(fact, verdict, bytes, account, above, seen, peak, along, holder, takers);
    }

    Judgement takenBy(Takers lines) {
        return new Judgement(fact, verdict, bytes, account, above, seen, peak, along, pile, lines);
    }

    Judgement as(Fact otherFact, Verdict otherVerdict) {
        return new Judgement(otherFact, otherVerdict, bytes, account, above, seen, peak, along, pile, takers);
    }

    /** The one line that has nearly all of its buffers, files or processes. */
    public Optional<Takers.Line> taker() {
        return Optional.ofNullable(takers).map(Takers::culprit);
    }

    /** Whether a walk of the heap could say who holds it. */
    public boolean needsAHolder() {
        return (verdict == Verdict.LEAK || verdict == Verdict.SUSPECT || verdict == Verdict.CACHE)
                && !EnumSet.of(Account.Type.DESCRIPTORS, Account.Type.LIBRARY_COPIES, Account.Type.FILES_IN_MEMORY)
                        .contains(counted().type())
                && (account.type() != Account.Type.JVM_PART
                        || account.nature() != Nature.JVM
                        || RuntimeEntries.SYMBOLS.equals(account.entry()));
    }

    /** Whether it clears a library's memory as garbage, of which a part may be reachable. */
    public boolean mayHideALeak() {
        return verdict == Verdict.AWAITING_GC && !account.library().isEmpty();
    }

    /** Whether its holder shows that nothing uses it any more. */
    public boolean isUnused() {
        return pile != null
                && (pile.isOrphaned() ? verdict == Verdict.LEAK : pile.awaitsGc() && verdict == Verdict.AWAITING_GC);
    }

    /** The entry that has its remedy. A holder knows better than block sizes, and a cache that was lost is no cache. */
    public @Nullable Entry entry() {
        Entry own = taker().map(Takers.Line::entry).orElse(account.entry());
        if (pile == null || pile.entry() == null || account.isCounted()) {
            return own;
        }
        return own == null
                        || (!account.isKnown() && taker().isEmpty())
                        || (own.nature().keptOnPurpose() && isUnused())
                ? pile.entry()
                : own;
    }

    Judgement alongWith(Judgement other) {
        Judgement alone = new Judgement(
                other.fact,
                other.verdict,
                other.bytes,
                other.account,
                other.above,
                other.seen,
                other.peak,
                List.of(),
                other.pile,
                other.takers);
        return new Judgement(
                fact,
                verdict,
                bytes,
                account,
                above,
                seen,
                peak,
                Stream.of(along, List.of(alone), other.along)
                        .flatMap(List::stream)
                        .toList(),
                pile,
                takers);
    }

    /** This and the others of its cause that are more of the same, rather than another view of the same bytes. */
    public List<Judgement> parts() {
        return Stream.concat(
                        Stream.of(this),
                        along.stream()
                                .filter(other -> fact != Fact.MULTIPLIED
                                        && other.account.type() == account.type()
                                        && other.explainsGrowth() == explainsGrowth()
                                        && !account.isCounted()))
                .toList();
    }

    /** The bytes of all its parts. */
    public long total() {
        return parts().stream().mapToLong(Judgement::bytes).sum();
    }

    public Rule rule() {
        if (isUnused() && (verdict == Verdict.AWAITING_GC || !isGrowth())) {
            return verdict == Verdict.LEAK ? Rule.ORPHANED : Rule.AWAITING_GC;
        }
        return switch (fact) {
            case WHOLE_STACKS_RESIDENT, HUGE_PAGES_FILLED_IN -> Rule.HUGE_PAGES;
            case GREW, STILL_RISING -> verdict == Verdict.CACHE ? Rule.CACHE : Rule.GROWTH;
            default -> Rule.usualFor(verdict);
        };
    }

    /** The account whose count it speaks of. Threads that are told by a line of code are still counted as threads. */
    public Identified counted() {
        return account.isCounted() ? account : seen.account();
    }

    /** The trend that it rests on. */
    public Trend trend() {
        return fact == Fact.MULTIPLIED ? seen.count() : seen.bytes();
    }

    /** Whether its bytes are those that were allocated, which need not be resident. */
    public boolean isAllocated() {
        return !seen.account().library().isEmpty()
                || (seen.account().type() == Account.Type.BLOCKS
                        && seen.account().account().resolution() == Account.Resolution.EXACT);
    }

    public boolean isGrowth() {
        return fact == Fact.GREW || fact == Fact.MULTIPLIED;
    }

    /** That something is large, or once was, does not say why it grew. */
    public boolean explainsGrowth() {
        return verdict == Verdict.CACHE
                || verdict == Verdict.RETAINED
                || (fact != Fact.LARGE && fact != Fact.MANY && fact != Fact.PEAKED);
    }

    /** The growth of its account before any threshold, for an account that has no judged part. */
    public long rawGrowth() {
        return seen.account().children().isEmpty() || seen.account().isCounted()
                ? seen.account().account().bytes().growth()
                : 0;
    }

    /** The names from the root down to its account. */
    public String path() {
        return Stream.concat(above.stream(), Stream.of(account))
                .map(Identified::name)
                .collect(Collectors.joining(Finding.PATH_SEPARATOR));
    }
}
