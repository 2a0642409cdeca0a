package dev.tidemark.internal.diagnosis.wording;

import dev.tidemark.internal.base.Sizes;
import dev.tidemark.internal.diagnosis.rules.HeapGrowth;
import dev.tidemark.internal.diagnosis.rules.Judgement;
import dev.tidemark.internal.diagnosis.rules.LiveHeap;
import dev.tidemark.internal.evidence.Account;
import dev.tidemark.internal.evidence.Evidence;
import dev.tidemark.internal.evidence.Meter;
import dev.tidemark.internal.linux.Cgroup;
import dev.tidemark.internal.linux.Container;
import dev.tidemark.internal.tracker.Ending;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.Optional;

/** When a limit will be reached, if growth goes on as it was watched. */
public final class Forecast {
    private Forecast() {}

    /** It is empty with no growth, and for a process that is not running here. */
    static Optional<Duration> until(Evidence evidence, long room, long growth) {
        return growth <= 0 || evidence.program().pid() == null
                ? Optional.empty()
                : Optional.of(Duration.ofMillis(
                        Sizes.share(evidence.events().watched().millis(), Math.max(0, room), growth)));
    }

    /** By all of these leaks together. */
    public static Optional<Duration> untilLimit(Evidence evidence, List<Judgement> leaks) {
        Container container = evidence.limits().container();
        Long room = container == null ? null : container.cgroup().headroomWithSwap();
        long span = evidence.events().watched().millis();
        // A leak that began late counts at its own rate.
        double pace = leaks.stream()
                .mapToDouble(leak -> (double) span
                        * resident(evidence, leak)
                        / Math.max(1, leak.trend().span().toMillis()))
                .sum();
        long all = leaks.stream().mapToLong(leak -> resident(evidence, leak)).sum();
        return room == null || all == 0
                ? Optional.empty()
                : until(evidence, room, Math.round(pace * Math.min(all, rssGrowth(evidence)) / all));
    }

    /** When these leaks together leave the collector no room. */
    public static Optional<Duration> untilHeapIsFull(Evidence evidence, LiveHeap heap, List<HeapGrowth> leaks) {
        Long max = heap.max();
        double pace = leaks.stream()
                .mapToDouble(leak ->
                        (double) leak.bytes() / Math.max(1, leak.trend().span().toMillis()))
                .sum();
        long now = Objects.requireNonNullElse(
                heap.live(), evidence.meter(Meter.HEAP_SURVIVED).last());
        return max == null
                        || pace <= 0
                        || !evidence.events().timed()
                        || (evidence.events().ending() != null
                                && evidence.events().ending().how() != Ending.How.STOPPED)
                ? Optional.empty()
                : Optional.of(Duration.ofMillis(Math.round((double) Math.max(0, max - max / 20 - now) / pace)));
    }

    /** A limit counts only the part of what was allocated that has been written to, whether or not it is swapped out since. */
    static long resident(Evidence evidence, Judgement leak) {
        long swapped = evidence.watched(evidence.meter(Meter.SWAP)).growth();
        long allocated = Math.max(
                leak.total(),
                evidence.rss()
                        .all()
                        .filter(account -> account.type() == Account.Type.LIBRARY)
                        .mapToLong(library -> evidence.watched(library.bytes()).growth())
                        .sum());
        // The ledger and the samples are of slightly different moments, so the ledger only corrects a large difference.
        long written =
                evidence.nativeGrowth() < allocated / 3 * 2 - swapped ? evidence.nativeGrowth() + swapped : allocated;
        return leak.isAllocated()
                ? Sizes.share(leak.total(), Math.min(written, rssGrowth(evidence)), Math.max(1, allocated))
                : Math.min(leak.total(), rssGrowth(evidence));
    }

    /** It counts child processes and files in memory too, as a limit does. */
    private static long rssGrowth(Evidence evidence) {
        return evidence.watched(evidence.rss().bytes()).growth()
                + evidence.watched(evidence.meter(Meter.SWAP)).growth()
                + evidence.rss().children().stream()
                        .filter(account -> account.type().isBesideRss())
                        .mapToLong(account -> evidence.watched(account.bytes()).growth())
                        .sum();
    }

    static Optional<String> toLimit(Evidence evidence, Judgement leak) {
        return untilLimit(evidence, List.of(leak)).map(left -> {
            Cgroup cgroup =
                    Objects.requireNonNull(evidence.limits().container()).cgroup();
            Cgroup.Ceiling ceiling = Objects.requireNonNull(cgroup.ceiling());
            String size = "the container's " + ceiling.name() + " of " + Sizes.of(ceiling.size());
            return "At this rate, it alone "
                    + (cgroup.swapLeft() == 0
                            ? "reaches " + size
                            : "fills " + size + " and the " + Sizes.of(cgroup.swapLeft()) + " of swap that is left")
                    + " in " + Sizes.span(left) + (ceiling.throttles() ? ", and is then throttled." : ".");
        });
    }
}
