package dev.tidemark.internal.diagnosis.rules;

import static dev.tidemark.internal.base.Sizes.MIB;

import dev.tidemark.internal.evidence.Account;
import dev.tidemark.internal.evidence.Evidence;
import dev.tidemark.internal.evidence.Interval;
import dev.tidemark.internal.evidence.Meter;
import dev.tidemark.internal.evidence.Series;
import dev.tidemark.internal.tracker.Owner;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.function.LongPredicate;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Tells growth from new blocks that only take the place of those which were there before the tracker came. */
final class OlderBlocks {
    private final Evidence evidence;

    /** The C and C++ runtimes free older blocks for callers that cannot be found, so these may be any library's. */
    private final long freedByRuntime;

    private final List<Account> runtime;

    OlderBlocks(Evidence evidence) {
        this.evidence = evidence;
        this.runtime = evidence.rss()
                .all()
                .filter(account -> account.name().equals(Owner.RUNTIME))
                .toList();
        this.freedByRuntime = runtime.stream().mapToLong(this::freedOfOlder).sum();
    }

    /**
     * To a tracker that came late, a full cache that replaces its old blocks seems to grow. Only the library knows how much it
     * freed of those, so a part of it keeps its growth if it alone matches what is left of the library's.
     */
    long unreplaced(Identified node, List<Identified> above, long growth) {
        Identified library = above.stream()
                .filter(each -> each.type() == Account.Type.LIBRARY)
                .findFirst()
                .orElse(node);
        long replaced = node.library().isEmpty() ? 0 : replaced(node) - freedWithAnother(node, library);
        // The JVM frees old working memory at any time, and counts its direct buffers apart.
        boolean confirmed = node.library().equals(Owner.JVM) && lastingDirect(library) >= growth / 2;
        if (confirmed || replaced <= growth / 8) {
            return growth;
        }
        if (replaced < replaced(node) / 2) {
            return Math.max(0, growth - replaced);
        }
        long net = lasting(library.account().bytes()) - replaced;
        LongPredicate matches = bytes -> 2 * bytes >= net && 2 * bytes <= 3 * net;
        List<Long> grown = library.all()
                .filter(Identified::isLine)
                .map(part -> lasting(part.account().bytes()))
                .filter(bytes -> bytes >= Math.max(MIB, net / 4))
                .toList();
        // New blocks differ in size from those that they replace, by chance.
        if (net < replaced / 16) {
            return 0;
        }
        if (node.isLine() && grown.size() > 1) {
            return matches.test(growth) && grown.stream().filter(matches::test).count() == 1 ? growth : 0;
        }
        return Math.max(0, growth - replaced);
    }

    /** By how much a figure grew, less what our last collection freed. */
    private long lasting(Series series) {
        return evidence.collected(series).growth();
    }

    /** The count of direct memory lags by up to a second, so the tracker says how much our last collection freed. */
    private long lastingDirect(Identified jvm) {
        Series newer = jvm.account().bytes();
        Series older = Series.sum(Stream.concat(Stream.of(jvm.account()), runtime.stream())
                .map(library -> library.marks().replaced())
                .toList());
        long freed = evidence.now(newer)
                - evidence.collected(newer).last()
                + evidence.collected(older).last()
                - evidence.now(older);
        return evidence.watched(evidence.meter(Meter.DIRECT)).growth() - freed;
    }

    /**
     * How much a line may have leaked although it is not seen to grow. Without a collection of ours, the older blocks that its
     * library freed may have been another line's garbage. With one, some of its own blocks outlived that.
     */
    OptionalLong hiddenLeak(Identified node, List<Identified> above) {
        long growth = lasting(node.account().bytes());
        if (!node.isLine() || !node.nature().mayAwaitCollection() || growth < Thresholds.FREED_BY_COLLECTION) {
            return OptionalLong.empty();
        }
        long left = unreplaced(node, above, growth);
        // A line that has freed much of its own is only on its way up again.
        boolean excused = left < growth / 2
                && collectionThatFreedMost(node).isPresent()
                && Fall.all(evidence.watched(node.account().bytes()).points(), growth)
                        .isEmpty();
        long hidden = evidence.events().lastForced().isPresent() ? left : excused ? growth : 0;
        return hidden >= Thresholds.FREED_BY_COLLECTION ? OptionalLong.of(hidden) : OptionalLong.empty();
    }

    /** The JVM's own collection after which a library freed most of its older blocks at once. A cache replaces them gradually. */
    Optional<Interval> collectionThatFreedMost(Identified library) {
        Series replaced = evidence.watched(library.account().marks().replaced());
        List<Series.Reading> counts =
                evidence.watched(evidence.meter(Meter.COLLECTIONS)).points();
        return IntStream.range(1, counts.size())
                .filter(i -> counts.get(i).value() > counts.get(i - 1).value())
                .mapToObj(i ->
                        new Interval(counts.get(i - 1).millis(), counts.get(i).millis() + GarbageRule.CLEANERS_MILLIS))
                .filter(after -> replaced.at(after.to()) - replaced.at(after.from()) > replaced.growth() / 3 * 2)
                .findFirst();
    }

    /** Older blocks that went just as another line's did, as in a collection, were that line's. They made no room for this one's. */
    private long freedWithAnother(Identified line, Identified library) {
        Series older = evidence.watched(line.account().marks().replaced());
        if (!line.isLine()
                || older.size() < 2
                || older.growth() == 0
                || !suddenFalls(line).isEmpty()) {
            return 0;
        }
        long freed = 0;
        long counted = Long.MIN_VALUE;
        for (Fall fall : library.all()
                .filter(Identified::isLine)
                .flatMap(other -> suddenFalls(other).stream())
                .sorted(Comparator.comparingLong(Fall::from))
                .toList()) {
            long from = Math.max(counted, fall.from() - GarbageRule.CLEANERS_MILLIS / 4);
            counted = Math.max(from, fall.to() + GarbageRule.CLEANERS_MILLIS / 4);
            freed += older.at(counted) - older.at(from);
        }
        return freed;
    }

    private List<Fall> suddenFalls(Identified line) {
        Series bytes = evidence.watched(line.account().bytes());
        if (line.account().resolution() != Account.Resolution.SAMPLED
                || bytes.size() < Thresholds.READINGS_FOR_A_SHAPE) {
            return List.of();
        }
        long longest = GarbageRule.CLEANERS_MILLIS + 2 * (bytes.end() - bytes.start()) / bytes.size();
        return Fall.all(bytes.points(), Thresholds.STACK.growth(false)).stream()
                .filter(fall -> fall.to() - fall.from() <= longest && fall.bytes() >= fall.peak() / 2)
                .toList();
    }

    private long replaced(Identified node) {
        return freedOfOlder(node.account()) + (node.library().equals(Owner.RUNTIME) ? 0 : freedByRuntime);
    }

    private long freedOfOlder(Account account) {
        Series freed = evidence.collected(account.marks().replaced());
        return freed.size() == 1 ? freed.last() : freed.growth();
    }
}
