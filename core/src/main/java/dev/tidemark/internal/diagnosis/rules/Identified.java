package dev.tidemark.internal.diagnosis.rules;

import dev.tidemark.internal.diagnosis.catalogue.BlockGroup;
import dev.tidemark.internal.diagnosis.catalogue.Entry;
import dev.tidemark.internal.diagnosis.catalogue.Nature;
import dev.tidemark.internal.diagnosis.catalogue.RuntimeEntries;
import dev.tidemark.internal.evidence.Account;
import dev.tidemark.internal.tracker.Frame;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * An account, with what the catalogue knows of it.
 *
 * @param library the one that allocated it, or empty if that is unknown
 * @param caller the user's own frame in its stack
 * @param blocks for a group of block sizes
 */
public record Identified(
        Account account,
        Level level,
        Thresholds thresholds,
        @Nullable Entry entry,
        String library,
        @Nullable Frame caller,
        @Nullable BlockGroup blocks,

        List<Identified> children) {
    public Identified {

        children = List.copyOf(children);
    }

    /** The levels that identification adds to the evidence's own. */
    public enum Level {
        /** The account is as the evidence has it. */
        GIVEN,
        /** All of a library's stacks that have the same entry. */
        API,
        /** All of an API's stacks that have the same line of the user's code. */
        LINE
    }

    static Identified of(Account account, Thresholds thresholds, @Nullable Entry entry, List<Identified> children) {
        String library = account.type() == Account.Type.LIBRARY ? account.name() : "";
        return new Identified(account, Level.GIVEN, thresholds, entry, library, null, null, children);
    }

    Identified withChildren(List<Identified> parts) {
        return new Identified(account, level, thresholds, entry, library, caller, blocks, parts);
    }

    /** The user's own frame, with its line number. */
    public Frame.@Nullable Java line() {
        return caller instanceof Frame.Java java ? java : null;
    }

    public Account.Type type() {
        return account.type();
    }

    public String name() {
        return account.name();
    }

    public Nature nature() {
        return entry == null ? Nature.UNKNOWN : entry.nature();
    }

    /** Whether the catalogue knows it as a library or an API of its own. */
    public boolean isKnown() {
        return entry != null && !RuntimeEntries.has(entry);
    }

    /** Whether its count says more than its bytes, as that of threads does. */
    public boolean isCounted() {
        return thresholds.countGrowth(false) < Thresholds.NEVER;
    }

    /** Whether it is threads of which many belong to objects that a collection frees. */
    boolean hasCollectableThreads() {
        return type() == Account.Type.THREADS
                && all().filter(part -> part.nature() == Nature.FREED_BY_CLEANER)
                        .flatMap(part -> part.account.count().points().stream())
                        .anyMatch(count -> count.value() >= Thresholds.THREADS.countGrowth(false));
    }

    /** This account and all below it, parents first. */
    public Stream<Identified> all() {
        return Stream.concat(Stream.of(this), children.stream().flatMap(Identified::all));
    }

    /** Whether it is one line's stacks, or those of an API that is not split by line. */
    boolean isLine() {
        return type() == Account.Type.STACK && children.isEmpty();
    }
}
