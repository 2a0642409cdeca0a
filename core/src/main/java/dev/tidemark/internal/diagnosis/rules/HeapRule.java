package dev.tidemark.internal.diagnosis.rules;

import static dev.tidemark.internal.base.Sizes.MIB;

import dev.tidemark.internal.diagnosis.catalogue.HolderPlace;
import dev.tidemark.internal.diagnosis.catalogue.Places;
import dev.tidemark.internal.diagnosis.catalogue.UserCode;
import dev.tidemark.internal.evidence.Census;
import dev.tidemark.internal.evidence.Events;
import dev.tidemark.internal.evidence.Evidence;
import dev.tidemark.internal.evidence.Exhaustion;
import dev.tidemark.internal.evidence.Meter;
import dev.tidemark.internal.evidence.Series;
import dev.tidemark.internal.evidence.Verdict;
import dev.tidemark.internal.holders.Holder;
import dev.tidemark.internal.holders.Holders;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Judges the course of the Java heap. Garbage raises what is used just as a leak does, so growth only counts once something has
 * shown that it is alive: censuses if there are enough of them, and else what collections leave.
 */
public final class HeapRule {
    /** A program that fills its heap faster than this from its start is loading what it needs. */
    private static final long STARTING_MILLIS = 5_000;

    private static final int MANY_CYCLES = 12;

    private final Evidence evidence;
    private final LiveHeap heap;
    private final List<Census> censuses;
    private final Series survived;

    /**
     * What the rule has found, and how far that goes.
     *
     * @param judged whether growth would have been seen
     * @param unconfirmed how much more has outlived collections, with nothing to show whether it is alive
     * @param steady the places of the holders that kept their size while the program was at work
     */
    public record Outcome(List<HeapGrowth> found, boolean judged, long unconfirmed, Set<String> steady) {
        public Outcome {
            found = List.copyOf(found);
            steady = Set.copyOf(steady);
        }
    }

    private HeapRule(Evidence evidence, LiveHeap heap) {
        this.evidence = evidence;
        this.heap = heap;
        this.censuses = evidence.censuses().stream().filter(Census::isWhole).toList();
        this.survived = evidence.watched(evidence.meter(Meter.HEAP_SURVIVED));
    }

    public static Outcome of(Evidence evidence, LiveHeap heap) {
        return new HeapRule(evidence, heap).judge();
    }

    private Outcome judge() {
        Trend promoted = SparseTrends.of(survived, leastGrowth(evidence, survived), heap.fullSince(survived));
        boolean rises = promoted.grows() && promoted.shape() != Trend.Shape.HIGHER;
        long watched = evidence.events().watched().millis();
        if (censuses.size() >= 2) {
            CensusRule rule = new CensusRule(evidence, heap, censuses, rises);
            List<HeapGrowth> found = rule.judge();
            if (!found.isEmpty() || wasCounted(evidence, heap)) {
                return new Outcome(found, true, found.isEmpty() ? rising(rule) : 0, steady(rule));
            }
        }
        Series left = heap.left();
        Trend trend = SparseTrends.of(left, leastLeft(evidence, heap), heap.fullSince(left));
        // Each of a few figures that have garbage in them can be higher than the last by chance.
        boolean enough = left.size() >= (heap.exact() ? 3 : 5);
        if (trend.grows() && (enough || rises)) {
            Trend longer =
                    rises && promoted.since() < trend.since() && trend.growth() >= promoted.growth() / 8 && !enough
                            ? promoted
                            : trend;
            return found(
                    HeapGrowth.Seen.LEFT, Verdict.LEAK, longer, Objects.requireNonNullElse(heap.live(), left.last()));
        } else if (!rises) {
            boolean seen = survived.size() > 1 && watched >= Thresholds.SHORTEST_WATCH_MILLIS;
            long unseen =
                    Math.max(trend.shape() == Trend.Shape.UNCLEAR || trend.grows() ? trend.growth() : 0, unseen());
            // ZGC's and Shenandoah's counters have all that was allocated lately in them, which can hide a small leak.
            boolean blurred = evidence.meter(Meter.PAUSED_MILLIS).isEmpty() && left.size() < MANY_CYCLES;
            return new Outcome(List.of(), seen && unseen == 0 && !blurred && !starting(), unseen, Set.of());
        } else if (!left.isEmpty()
                && left.start() > promoted.since()
                && left.floor().first() >= survived.at(promoted.since()) + promoted.growth() / 2
                && (heap.exact() || left.size() >= 3)) {
            // The heap was only collected as a whole once it had grown, and most of the growth stayed.
            return found(HeapGrowth.Seen.LEFT, Verdict.LEAK, promoted, left.last());
        } else if (left.size() >= 2
                && left.end() - left.start() >= watched / 2
                && !trend.grows()
                && trend.shape() != Trend.Shape.UNCLEAR) {
            return new Outcome(List.of(), true, 0, Set.of());
        }
        return unconfirmed(promoted);
    }

    /** Whether the readings are of a start that was short, or that is still going on. Everything grows then, so nothing shows. */
    private boolean starting() {
        Events events = evidence.events();
        long middle = events.watched().from() + events.watched().millis() / 2;
        return events.fromJvmStart()
                && (events.watched().millis() < STARTING_MILLIS
                        || (heap.left().isEmpty()
                                && survived.between(middle, survived.end()).growth()
                                        >= Thresholds.LIVE_HEAP.growth(false)));
    }

    /** With no collection in all that time, anything that was allocated may be alive. */
    private long unseen() {
        Series used = evidence.watched(evidence.meter(Meter.HEAP_USED));
        return survived.size() > 1
                        && survived.growth() == 0
                        && used.growth() >= Thresholds.NOTABLE
                        && used.first() == used.floor().first()
                ? used.growth()
                : 0;
    }

    /** Samples that were born all through the time, and have all stayed, are no proof: no collection has looked at them since. */
    private Outcome unconfirmed(Trend promoted) {
        boolean much = promoted.growth() >= Math.max(Thresholds.LIVE_HEAP.growth(true), survived.last() / 4);
        // A kill proves nothing: the garbage of a cache fills a heap that is too large for its limit just as well.
        boolean alive = evidence.events().exhausted() == Exhaustion.HEAP;
        List<HeapLine> lines = linesOf(evidence, promoted);
        return much && !lines.isEmpty() && lines.get(0).bytes() >= promoted.growth() / 3
                ? found(HeapGrowth.Seen.PROMOTED, alive ? Verdict.LEAK : Verdict.SUSPECT, promoted, survived.last())
                : new Outcome(List.of(), false, promoted.growth(), Set.of());
    }

    private Outcome found(HeapGrowth.Seen seen, Verdict verdict, Trend trend, long now) {
        Events events = evidence.events();
        if (events.fromJvmStart() && trend.until() - events.watched().from() < STARTING_MILLIS) {
            return new Outcome(List.of(), false, 0, Set.of());
        }
        // One census cannot show what grew, unless one holder has most of what is alive, and more than was there
        // before.
        Holders walk =
                censuses.isEmpty() ? null : censuses.get(censuses.size() - 1).holders();
        Holder holder = Stream.ofNullable(walk)
                .flatMap(each -> each.holders().stream())
                .filter(each -> each.state() == Holder.State.REACHABLE
                        && !each.traits().contains(Holder.Trait.REST)
                        && each.heap() >= trend.growth() / 2
                        && each.heap() > now - trend.growth())
                .findFirst()
                .orElse(null);
        List<HeapLine> ofHolder =
                walk == null || holder == null ? List.of() : HeapLine.of(evidence, walk, holder::equals);
        List<HeapLine> lines = ofHolder.isEmpty() ? linesOf(evidence, trend) : ofHolder;
        boolean cache = holder != null && (holder.traits().contains(Holder.Trait.SOFT) || Places.isCapped(holder));
        Holders.Waiting threads = walk == null || holder == null || !Pile.hasVirtualThreads(holder)
                ? null
                : VirtualThreads.byLine(evidence.program().main(), walk).stream()
                        .findFirst()
                        .orElse(null);
        return new Outcome(
                List.of(new HeapGrowth(
                        seen,
                        cache ? Verdict.CACHE : verdict,
                        trend.growth(),
                        now,
                        trend,
                        holder == null ? sampledHolder(lines) : Pile.of(holder),
                        lines,
                        threads,
                        null)),
                true,
                0,
                Set.of());
    }

    /** JFR can record the path to each of its samples. */
    private @Nullable Pile sampledHolder(List<HeapLine> lines) {
        return evidence.survivors().stream()
                .filter(stack -> !lines.isEmpty()
                        && stack.frames().equals(lines.get(0).frames())
                        && !stack.path().isEmpty())
                .map(stack -> Pile.of(new Holder(
                        Holder.State.REACHABLE,
                        stack.path(),
                        "",
                        0,
                        0,
                        0,
                        0,
                        List.of(),
                        List.of(),
                        Set.of(),
                        null,
                        null)))
                .findFirst()
                .orElse(null);
    }

    /** What a holder gained, if it is still rising, though not clearly enough for a verdict. A walk in doubt may lack just its row, and a histogram has none. */
    private long rising(CensusRule rule) {
        boolean inDoubt = censuses.stream().anyMatch(census -> census.holders().doubt() != null);
        return Stream.concat(
                        places().map(rule::bytesOf),
                        inDoubt || places().findAny().isEmpty() ? Stream.of(heap.counted()) : Stream.of())
                .map(bytes -> SparseTrends.of(
                        bytes,
                        Math.max(
                                Thresholds.GROWING_HOLDER.growth(
                                        evidence.events().fromJvmStart()),
                                heap.counted().last() / 50),
                        Trends.NO_STALL))
                .filter(trend -> trend.shape() == Trend.Shape.UNCLEAR || trend.grows())
                .mapToLong(Trend::growth)
                .max()
                .orElse(0);
    }

    private Stream<String> places() {
        return censuses.get(censuses.size() - 1).holders().holders().stream()
                .filter(CensusRule::isPlace)
                .map(holder -> HolderPlace.of(holder.path()))
                .distinct();
    }

    /** A leak stands still too while its program is idle, or once its heap is full. */
    private Set<String> steady(CensusRule rule) {
        Series used = evidence.watched(evidence.meter(Meter.HEAP_USED));
        boolean atWork =
                used.points().stream().anyMatch(point -> Math.abs(point.value() - used.first()) >= Thresholds.NOTABLE);
        return !atWork || heap.fullSince(heap.counted()) != Trends.NO_STALL
                ? Set.of()
                : places().filter(place -> {
                            Series bytes = rule.bytesOf(place);
                            return bytes.size() >= 3 && bytes.growth() < Math.max(MIB, bytes.last() / 200);
                        })
                        .collect(Collectors.toSet());
    }

    /** The least growth that this evidence would have shown. */
    public static long leastSeen(Evidence evidence, LiveHeap heap) {
        return wasCounted(evidence, heap)
                ? Thresholds.GROWING_HOLDER.growth(evidence.events().fromJvmStart())
                : heap.left().isEmpty()
                        ? leastGrowth(evidence, evidence.watched(evidence.meter(Meter.HEAP_SURVIVED)))
                        : leastLeft(evidence, heap);
    }

    private static boolean wasCounted(Evidence evidence, LiveHeap heap) {
        Series counted = heap.counted();
        return counted.size() >= 2
                && counted.end() - counted.start()
                        >= evidence.events().watched().millis() / 2;
    }

    /** Many collections that leave no garbage show the shape of a rise, so it may be a smaller part of the heap. */
    private static long leastLeft(Evidence evidence, LiveHeap heap) {
        Series left = heap.left();
        return heap.exact() && left.size() >= Thresholds.READINGS_FOR_A_SHAPE
                ? Math.max(Thresholds.LIVE_HEAP.growth(evidence.events().fromJvmStart()), left.first() / 100)
                : leastGrowth(evidence, left);
    }

    static long leastGrowth(Evidence evidence, Series live) {
        return Math.max(Thresholds.LIVE_HEAP.growth(evidence.events().fromJvmStart()), live.first() / 25);
    }

    /** The lines whose samples can account for some growth. */
    static List<HeapLine> linesOf(Evidence evidence, Trend trend) {
        List<HeapLine> lines = HeapLine.steady(evidence, trend);
        return lines.stream().mapToLong(HeapLine::bytes).sum() >= trend.growth() / 3 ? lines : List.of();
    }

    /**
     * The class that says most about these bytes. Strings, arrays and collections' nodes are only what something else is made of,
     * so a class from outside the JDK goes first unless it is tiny.
     */
    static Optional<Holders.ClassTotal> telling(List<Holders.ClassTotal> classes, long bytes) {
        long most = classes.stream().mapToLong(Holders.ClassTotal::count).max().orElse(0);
        Comparator<Holders.ClassTotal> byBytes = Comparator.comparingLong(Holders.ClassTotal::bytes);
        return classes.stream()
                .filter(total -> total.name().contains(".")
                        || Character.isUpperCase(total.name().charAt(0)))
                .filter(total ->
                        !UserCode.isJdk(total.name()) && (total.bytes() >= bytes / 50 || total.count() >= most / 10))
                .max(byBytes)
                .or(() -> classes.stream().max(byBytes));
    }

    /** What fills a large heap of which there is only a histogram. */
    public static Optional<Holders.ClassTotal> largeClass(Holders census) {
        long live = census.heap().live();
        return !census.holders().isEmpty() || live < Thresholds.LARGE_HEAP
                ? Optional.empty()
                : telling(census.classes(), live)
                        .filter(type -> !UserCode.isJdk(type.name()) || type.bytes() >= live / 2);
    }
}
