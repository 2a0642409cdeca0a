package dev.tidemark.internal.diagnosis.rules;

import dev.tidemark.internal.base.Sizes;
import dev.tidemark.internal.diagnosis.catalogue.HolderPlace;
import dev.tidemark.internal.diagnosis.catalogue.Places;
import dev.tidemark.internal.evidence.Census;
import dev.tidemark.internal.evidence.Evidence;
import dev.tidemark.internal.evidence.Meter;
import dev.tidemark.internal.evidence.Series;
import dev.tidemark.internal.evidence.Verdict;
import dev.tidemark.internal.holders.Holder;
import dev.tidemark.internal.holders.Holders;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.ToLongFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Compares the censuses of a heap, and judges each holder, class and group of virtual threads by its course. */
final class CensusRule {
    /** An upcall stub takes about this many times more of the code cache than of the heap. */
    private static final int STUB_TO_HEAP = 10;

    private final Evidence evidence;
    private final LiveHeap heap;
    private final List<Census> censuses;
    private final Holders last;
    private final boolean risesThroughout;

    /**
     * @param censuses at least two
     * @param risesThroughout whether the readings in between show steady growth, which two censuses cannot
     */
    CensusRule(Evidence evidence, LiveHeap heap, List<Census> censuses, boolean risesThroughout) {
        this.evidence = evidence;
        this.heap = heap;
        this.censuses = censuses;
        this.last = censuses.get(censuses.size() - 1).holders();
        this.risesThroughout = risesThroughout;
    }

    List<HeapGrowth> judge() {
        List<HeapGrowth> found = new ArrayList<>(virtualThreads());
        boolean ofThreads = !found.isEmpty();
        Map<String, List<Holder>> places = last.holders().stream()
                .filter(CensusRule::isPlace)
                .collect(Collectors.groupingBy(
                        holder -> HolderPlace.of(holder.path()), LinkedHashMap::new, Collectors.toList()));
        places.forEach((place, rows) -> {
            // Whatever a virtual thread waits for has a reference to it, but it lives until it ends.
            if (!ofThreads || rows.stream().noneMatch(Pile::hasVirtualThreads)) {
                place(place, rows).ifPresent(found::add);
            }
        });
        if (found.isEmpty()) {
            whole().map(growth -> withHolder(growth, places)).ifPresent(found::add);
        }
        return found;
    }

    static boolean isPlace(Holder holder) {
        return holder.state() == Holder.State.REACHABLE && !holder.traits().contains(Holder.Trait.REST);
    }

    /** A walk that is in doubt may have missed what it does not list. */
    private Series series(ToLongFunction<Holders> figure) {
        return new Series(censuses.stream()
                .filter(census -> census.holders().doubt() == null || figure.applyAsLong(census.holders()) > 0)
                .map(census -> new Series.Reading(census.millis(), figure.applyAsLong(census.holders())))
                .toList());
    }

    /** The course of all that these rows have had. */
    Series bytesOf(String place) {
        return series(walk -> walk.holders().stream()
                .filter(holder ->
                        isPlace(holder) && HolderPlace.of(holder.path()).equals(place))
                .mapToLong(Holder::heap)
                .sum());
    }

    private Trend trend(Series series, long least) {
        return SparseTrends.of(series, least, heap.fullSince(heap.counted()));
    }

    private Optional<HeapGrowth> place(String place, List<Holder> rows) {
        Series bytes = bytesOf(place);
        long least = Thresholds.GROWING_HOLDER.growth(evidence.events().fromJvmStart())
                / (rows.stream().anyMatch(Places::hasUpcallStubs) ? STUB_TO_HEAP : 1);
        // A holder has no row until it has a two-hundredth of the heap, so it can seem to gain that much at once.
        Trend trend =
                trend(bytes, Math.max(least, bytes.first() == 0 ? last.heap().live() / 100 : bytes.first() / 100));
        Holder largest = largest(rows);
        // What only moved here from another holder is no growth.
        if (heap.counted().growth() < trend.growth() / 2) {
            return Optional.empty();
        }
        boolean capped = isBounded(largest);
        boolean inSteps = !capped && isOneArray(largest) && !trend.grows() && trend.shape() != Trend.Shape.FLAT;
        Trend course = inSteps ? ofOneArray(bytes, trend) : trend;
        return (inSteps && !course.grows()
                        ? Optional.of(Verdict.SUSPECT)
                                .filter(verdict -> trend.growth()
                                        >= Thresholds.LIVE_HEAP.growth(
                                                evidence.events().fromJvmStart()))
                        : verdict(course, capped))
                .map(verdict -> new HeapGrowth(
                        HeapGrowth.Seen.COUNTED,
                        verdict,
                        trend.growth(),
                        bytes.last(),
                        course,
                        Pile.of(largest),
                        HeapLine.of(evidence, last, rows::contains),
                        null,
                        null));
    }

    private static Holder largest(List<Holder> rows) {
        return Collections.max(rows, Comparator.comparingLong(Holder::heap));
    }

    private static boolean isBounded(Holder holder) {
        return holder.traits().contains(Holder.Trait.SOFT) || Places.isCapped(holder);
    }

    /** A builder or a buffer is replaced by a larger one whenever it is full, and stands still in between. */
    static boolean isOneArray(Holder holder) {
        return holder.count() < StackGrouping.FEW_BLOCKS;
    }

    /** Each doubling lasts as long as all before it together. One step alone may be the last. */
    private static Trend ofOneArray(Series bytes, Trend trend) {
        long sizes = bytes.floor().points().stream()
                .map(point -> point.value() / Math.max(1, trend.growth() / 10))
                .distinct()
                .count();
        boolean goesOn = sizes >= 3 && trend.until() - trend.lastRise() <= 2 * (trend.lastRise() - bytes.start());
        return new Trend(
                goesOn ? Trend.Shape.GROWING : Trend.Shape.UNCLEAR,
                trend.growth(),
                trend.since(),
                trend.lastRise(),
                trend.until());
    }

    private Optional<Verdict> verdict(Trend trend, boolean capped) {
        boolean notable = trend.growth() >= Thresholds.NOTABLE;
        if (trend.shape() == Trend.Shape.FLAT || trend.shape() == Trend.Shape.UNCLEAR) {
            return Optional.empty();
        } else if (capped || !trend.grows()) {
            // What stopped because the heap is full has not filled a cache.
            boolean full = !capped && heap.fullSince(heap.counted()) != Trends.NO_STALL;
            return (notable || trend.grows()) && !full
                    ? Optional.of(!capped && stoppedWithTheWork(trend) ? Verdict.SUSPECT : Verdict.CACHE)
                    : Optional.empty();
        } else if (trend.shape() == Trend.Shape.HIGHER
                && !risesThroughout
                && HeapRule.linesOf(evidence, trend).isEmpty()) {
            return notable ? Optional.of(Verdict.SUSPECT) : Optional.empty();
        }
        return Optional.of(Verdict.LEAK);
    }

    /** A leak stands still too while its program allocates next to nothing. One that has only just started is loading what it needs. */
    private boolean stoppedWithTheWork(Trend trend) {
        List<Series.Reading> used = evidence.meter(Meter.HEAP_USED)
                .between(trend.lastRise(), trend.until())
                .points();
        long allocated = IntStream.range(1, used.size())
                .mapToLong(i -> Math.abs(used.get(i).value() - used.get(i - 1).value()))
                .sum();
        return used.size() >= Thresholds.READINGS_FOR_A_SHAPE
                && allocated < trend.growth() / 8
                && !evidence.events().fromJvmStart();
    }

    /** Growth that is spread over many small holders, or of which a histogram gives only the classes. */
    private Optional<HeapGrowth> whole() {
        Series live = series(walk -> walk.heap().live()
                - walk.holders().stream()
                        .filter(CensusRule::isBounded)
                        .mapToLong(Holder::heap)
                        .sum());
        Trend trend = trend(live, HeapRule.leastGrowth(evidence, live));
        if (!trend.grows()) {
            return Optional.empty();
        }
        return verdict(trend, false)
                .map(verdict -> new HeapGrowth(
                        HeapGrowth.Seen.COUNTED,
                        verdict,
                        trend.growth(),
                        live.last(),
                        trend,
                        null,
                        HeapRule.linesOf(evidence, trend),
                        null,
                        grownClass(trend.growth()).orElse(null)));
    }

    /**
     * One holder can have gained nearly all of it and still have no clear course of its own. A walk in between may have reached
     * its objects by another path.
     */
    private HeapGrowth withHolder(HeapGrowth whole, Map<String, List<Holder>> places) {
        return places.entrySet().stream()
                .filter(place -> !isBounded(largest(place.getValue())) && isNear(gainOf(place.getKey()), whole.bytes()))
                .findFirst()
                .map(place -> new HeapGrowth(
                        whole.seen(),
                        whole.verdict(),
                        Math.min(whole.bytes(), gainOf(place.getKey())),
                        bytesOf(place.getKey()).last(),
                        whole.trend(),
                        Pile.of(largest(place.getValue())),
                        HeapLine.of(evidence, last, place.getValue()::contains),
                        null,
                        null))
                .orElse(whole);
    }

    /** A holder that gained far more than the whole heap has only been given another's objects. */
    private static boolean isNear(long gain, long growth) {
        return Math.abs(gain - growth) <= growth / 4;
    }

    private long gainOf(String place) {
        Series bytes = bytesOf(place);
        return bytes.last() - bytes.first();
    }

    private Optional<Holders.ClassTotal> grownClass(long growth) {
        Map<String, Holders.ClassTotal> before = censuses.get(0).holders().classes().stream()
                .collect(Collectors.toMap(Holders.ClassTotal::name, total -> total, (one, other) -> one));
        List<Holders.ClassTotal> gains = last.classes().stream()
                .map(total -> Optional.ofNullable(before.get(total.name()))
                        .map(old -> new Holders.ClassTotal(
                                total.name(), total.count() - old.count(), total.bytes() - old.bytes()))
                        .orElse(total))
                .filter(gain -> gain.count() > 0)
                .toList();
        return HeapRule.telling(gains, growth);
    }

    private List<HeapGrowth> virtualThreads() {
        List<HeapGrowth> found = new ArrayList<>();
        for (Holders.Waiting group : VirtualThreads.byLine(evidence.program().main(), last)) {
            Series count =
                    series(walk -> VirtualThreads.atLineOf(evidence.program().main(), group, walk));
            Trend trend = trend(
                    count,
                    Math.max(
                            Thresholds.VIRTUAL_THREADS.countGrowth(
                                    evidence.events().fromJvmStart()),
                            count.first() / 50));
            if (trend.grows()) {
                long all = last.heap().waiting().stream()
                        .mapToLong(Holders.Waiting::count)
                        .sum();
                long held = last.holders().stream()
                        .filter(Pile::hasVirtualThreads)
                        .mapToLong(Holder::heap)
                        .sum();
                long now = Math.max(group.bytes(), Sizes.share(held, group.count(), all));
                found.add(new HeapGrowth(
                        HeapGrowth.Seen.COUNTED,
                        trend.shape() == Trend.Shape.HIGHER && !risesThroughout ? Verdict.SUSPECT : Verdict.LEAK,
                        Sizes.share(now, trend.growth(), group.count()),
                        now,
                        trend,
                        null,
                        HeapLine.of(evidence, last, Pile::hasVirtualThreads),
                        group,
                        null));
            }
        }
        return found;
    }
}
