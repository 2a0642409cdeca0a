package dev.tidemark.internal.sources.history;

import dev.tidemark.internal.allocator.Malloc;
import dev.tidemark.internal.evidence.Census;
import dev.tidemark.internal.evidence.Events;
import dev.tidemark.internal.evidence.Evidence;
import dev.tidemark.internal.evidence.Exhaustion;
import dev.tidemark.internal.evidence.Interval;
import dev.tidemark.internal.evidence.Limits;
import dev.tidemark.internal.evidence.Meter;
import dev.tidemark.internal.evidence.ProcessFacts;
import dev.tidemark.internal.evidence.Readings;
import dev.tidemark.internal.holders.Holders;
import dev.tidemark.internal.ledger.Kind;
import dev.tidemark.internal.ledger.Row;
import dev.tidemark.internal.runtime.Breakdown;
import dev.tidemark.internal.runtime.Vm;
import dev.tidemark.internal.tracker.Owner;
import dev.tidemark.internal.tracker.Tracking;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** The evidence of what files say: a state, a recording, snapshots, or other tools' output. */
public final class HistoryEvidence {
    /** A recording that begins this soon after the tracker has the JVM's start in it. */
    private static final long STARTING_MILLIS = 3_000;

    private HistoryEvidence() {}

    public static Evidence of(History history) {
        Readings readings = new Readings();
        // The changes between several processes are no course, so then each was diagnosed by itself.
        if (!history.background().severalProcesses()) {
            readings.addAll(history.readings());
            addTimelines(readings, history);
        }
        long from = Objects.requireNonNullElse(history.about().start(), 0L);
        long to = Math.max(Objects.requireNonNullElse(history.about().end(), from), readings.latest());
        if (history.findings().isEmpty() || !history.background().severalProcesses()) {
            addLastReading(readings, history, to);
        }
        Tracking tracking = history.tracking();
        boolean fromJvmStart = history.background().fromJvmStart()
                || (tracking != null
                        && tracking.run().fromStart()
                        && from - tracking.run().started().toEpochMilli() < STARTING_MILLIS);
        Events events = new Events(
                new Interval(from, to),
                history.timed(),
                !history.ofMoments(),
                fromJvmStart,
                List.of(),
                false,
                history.about().ending(),
                exhausted(history, readings),
                history.surroundings().signs().ofProcess(history.about().pid()));
        History.LedgerAt peak = history.ledger();
        return readings.evidence(
                facts(history, to),
                limits(history),
                events,
                history.findings(),
                peak == null ? List.of() : peak.findings());
    }

    private static @Nullable Exhaustion exhausted(History history, Readings readings) {
        Exhaustion known = history.background().exhausted();
        return known != null
                ? known
                : Exhaustion.ofMessage(
                        history.surroundings().signs().error(),
                        readings.highest(Meter.HEAP_USED),
                        limits(history).heap());
    }

    private static void addTimelines(Readings readings, History history) {
        history.timelines()
                .forEach((topic, timeline) -> timeline.points().forEach(point -> {
                    long millis = point.millis();
                    switch (topic) {
                        case RSS -> readings.add(Meter.RSS, millis, point.total());
                        case CONTAINER -> readings.add(Meter.CONTAINER, millis, point.total());
                        case THREADS -> readings.add(Meter.THREADS, millis, point.total());
                        case HEAP ->
                            readings.add(Meter.HEAP_USED, millis, point.of(Topic.USED))
                                    .add(
                                            Meter.HEAP_COMMITTED,
                                            millis,
                                            point.values().get(Topic.COMMITTED));
                        case NMT ->
                            readings.add(Readings.Split.JVM_CATEGORIES, millis, point.values())
                                    .add(Meter.JVM_COMMITTED, millis, point.total());
                        case NAMED -> readings.add(Readings.Split.NAMED_CATEGORIES, millis, point.values());
                        case LEDGER -> readings.add(Readings.Split.ROWS, millis, point.values());
                        case OWNERS -> readings.add(Readings.Split.LIBRARIES, millis, point.values());
                        case CPU -> {}
                    }
                }));
    }

    /** Adds what the history has only once, and not as a timeline. */
    private static void addLastReading(Readings readings, History history, long end) {
        Long rss = history.levels().rss();
        readings.add(Meter.RSS, readAt(history, Topic.RSS, last -> rss != null && last.total() == rss, end), rss)
                .addPeakRss(history.levels().peakRss());
        History.LedgerAt at = history.ledger();
        if (at != null && !readings.hasDetail()) {
            readings.add(new Readings.Detail(
                    history.ofMoments() || at.millis() == null ? end : at.millis(), at.ledger(), List.of(), true));
        }
        for (Breakdown breakdown : history.breakdowns().values()) {
            boolean named = breakdown.source() == Breakdown.Origin.NAMED;
            if (breakdown.source().isJudged()) {
                readings.addPeaks(breakdown)
                        .add(
                                named ? Readings.Split.NAMED_CATEGORIES : Readings.Split.JVM_CATEGORIES,
                                readAt(
                                        history,
                                        named ? Topic.NAMED : Topic.NMT,
                                        last -> last.values().equals(breakdown.committed()),
                                        end),
                                breakdown.committed());
            }
        }
        if (history.isProfiled() && history.ofMoments()) {
            readings.addProfile(end, history.stacks().sites());
        }
        Breakdown malloc = history.breakdowns().get(Breakdown.Origin.MALLOC);
        if (malloc != null && at == null) {
            readings.add(Readings.Split.ROWS, end, malloc.asRows());
        }
        Tracking tracking = history.tracking();
        if (tracking != null && !history.background().severalProcesses()) {
            Map<String, Long> owners = Owner.byName(tracking.owners(), Owner::nativeBytes);
            long read = readAt(history, Topic.OWNERS, last -> last.values().equals(owners), end);
            readings.add(
                            read,
                            tracking,
                            Objects.requireNonNullElse(history.about().start(), 0L))
                    .add(Meter.DIRECT, read, tracking.gauges().directUsed())
                    .withCallers(tracking.callers());
        }
    }

    /**
     * When a last figure was read. A recording can end seconds after its last reading, and the same figure at both times
     * would look as if growth had stopped.
     */
    private static long readAt(History history, Topic topic, Predicate<Timeline.Point> isSame, long end) {
        return Optional.ofNullable(history.timelines().get(topic))
                .filter(timeline -> history.formats().contains(History.OWN_RECORDING) && !timeline.isEmpty())
                .map(Timeline::last)
                .filter(isSame)
                .map(Timeline.Point::millis)
                .orElse(end);
    }

    private static ProcessFacts facts(History history, long end) {
        Tracking tracking = history.tracking();
        History.Background background = history.background();
        if (background.facts() != null && !background.severalProcesses()) {
            return background.facts();
        }
        String allocator = tracking == null || tracking.run().allocator().isEmpty()
                ? background.allocator()
                : tracking.run().allocator();
        String collector = Optional.ofNullable(history.about().jvm())
                .map(jvm -> jvm.substring(jvm.lastIndexOf(' ') + 1))
                .filter(Vm.COLLECTORS::contains)
                .orElse(null);
        Vm vm = background.traits().isEmpty() && collector == null
                ? null
                : new Vm(
                        null,
                        collector,
                        null,
                        null,
                        null,
                        null,
                        null,
                        List.of(),
                        List.of(),
                        background.traits(),
                        background.heapOptions(),
                        null);
        Holders holders = background.severalProcesses() ? null : holders(history, end);
        List<String> libraries = background.libraries().isEmpty() && history.ledger() != null
                ? history.ledger().ledger().children(Kind.LIBRARIES).stream()
                        .map(Row.Child::name)
                        .toList()
                : background.libraries();
        ProcessFacts.Tracker tracker = tracking == null && (history.readings().hasLibraries() || history.isProfiled())
                ? ProcessFacts.Tracker.LATE
                : ProcessFacts.Tracker.of(tracking);
        return new ProcessFacts(
                null,
                tracking == null ? "" : tracking.run().main(),
                ProcessFacts.jdk(history.about().jvm()),
                vm,
                Malloc.named(allocator),
                libraries,
                tracker,
                history.readings().hasBlocks(),
                false,
                holders,
                0);
    }

    /** Only a census from near the end says who held the heap then, or the one from when the JVM ran out of it. */
    private static @Nullable Holders holders(History history, long end) {
        long late = end - (end - Objects.requireNonNullElse(history.about().start(), end)) / 4;
        return history.readings().censuses().stream()
                .filter(census ->
                        census.millis() >= late || history.background().exhausted() == Exhaustion.HEAP)
                .map(Census::holders)
                .filter(census -> !census.holders().isEmpty())
                .reduce((earlier, later) -> later)
                .orElse(null);
    }

    private static Limits limits(History history) {
        Tracking tracking = history.tracking();
        History.LedgerAt at = history.ledger();
        Long heap = tracking != null && tracking.gauges().maxHeap() != null
                ? tracking.gauges().maxHeap()
                : history.levels().maxHeap() != null || at == null
                        ? history.levels().maxHeap()
                        : at.ledger().row(Kind.JAVA_HEAP).map(Row::reserved).orElse(null);
        return new Limits(
                history.levels().limit(),
                history.surroundings().container(),
                null,
                heap,
                tracking == null ? null : tracking.gauges().directMax(),
                null,
                null);
    }
}
