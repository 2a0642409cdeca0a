package dev.tidemark.internal.sources.history;

import dev.tidemark.internal.base.Sizes;
import dev.tidemark.internal.evidence.Meter;
import dev.tidemark.internal.evidence.Readings;
import dev.tidemark.internal.runtime.Breakdown;
import dev.tidemark.internal.runtime.Vm;
import dev.tidemark.internal.sources.live.Baseline;
import dev.tidemark.internal.sources.live.HoldersBaseline;
import dev.tidemark.internal.sources.live.Memory;
import dev.tidemark.internal.sources.state.SavedState;
import dev.tidemark.internal.sources.watch.Watch;
import dev.tidemark.internal.sources.watch.WatchSample;
import dev.tidemark.internal.tracker.Owner;
import dev.tidemark.internal.tracker.Site;
import dev.tidemark.internal.tracker.Tick;
import dev.tidemark.internal.tracker.TrackedHeap;
import dev.tidemark.internal.tracker.Tracking;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The other models as histories, so that one page and one merge serve them all. */
public final class Histories {
    private Histories() {}

    public static History of(Memory memory, @Nullable Baseline earlier) {
        History.Builder draft = draft(memory, "one look");
        return earlier == null ? draft.build() : Merger.merge(List.of(of(earlier), draft.build()));
    }

    public static History.Builder draft(Memory memory, String format) {
        History.Builder draft = new History.Builder(format);
        Vm vm = memory.vm();
        draft.name = memory.process().name();
        draft.pid = (long) memory.pid();
        draft.mark = "ticks " + memory.process().started();
        draft.jvm = vm == null ? null : jvm(vm.version(), vm.collector());
        draft.start = memory.time().toEpochMilli();
        draft.end = draft.start;
        draft.rss = memory.rss();
        draft.peakRss = memory.footprint().peakRss();
        draft.limit = memory.limit();
        draft.maxHeap = vm == null ? null : vm.maxHeap();
        draft.ledger = new History.LedgerAt(draft.start, memory.ledger(), List.of());
        Optional.ofNullable(memory.nmt()).map(Breakdown::of).ifPresent(draft::add);
        Tracking tracking = memory.tracking();
        draft.tracking = tracking;
        draft.stacks = new History.Stacks(tracking == null ? List.of() : tracking.sites(), List.of(), "");
        draft.notes.addAll(memory.access().notes());
        return draft;
    }

    public static @Nullable String jvm(@Nullable String version, @Nullable String collector) {
        return version == null || version.isEmpty()
                ? collector
                : "JDK " + version + (collector == null ? "" : "  " + collector);
    }

    public static History of(Baseline snapshot) {
        History.Builder draft = new History.Builder("snapshot");
        draft.name = snapshot.process().name();
        draft.pid = (long) snapshot.process().pid();
        draft.mark = "ticks " + snapshot.process().started();
        draft.start = snapshot.time().toEpochMilli();
        draft.end = draft.start;
        draft.rss = snapshot.rss();
        draft.ledger = new History.LedgerAt(draft.start, snapshot.ledger(), List.of());
        snapshot.addTo(draft.readings, true);
        snapshot.addTrackedTo(draft.readings);
        return draft.build();
    }

    /** This has only who it was, and when. */
    public static History of(HoldersBaseline snapshot) {
        History.Builder draft = new History.Builder("snapshot of holders");
        draft.name = snapshot.process().name();
        draft.pid = snapshot.process().pid() == 0
                ? null
                : Long.valueOf(snapshot.process().pid());
        draft.mark = snapshot.process().started() == 0
                ? null
                : "ticks " + snapshot.process().started();
        draft.start = snapshot.time().toEpochMilli();
        draft.end = draft.start;
        return draft.build();
    }

    public static History of(Watch watch) {
        History.Builder draft = draft(watch.latest(), History.WATCH);
        draft.start = watch.start().millis();
        draft.end = watch.end().millis();
        for (WatchSample sample : watch.samples()) {
            draft.add(Topic.RSS, sample.millis(), sample.rss());
            draft.add(Topic.THREADS, sample.millis(), sample.threads());
            draft.add(
                    Topic.OWNERS, sample.millis(), Owner.byName(sample.owners().values(), Owner::nativeBytes));
        }
        Map<String, Site> growth = new LinkedHashMap<>();
        for (Site site : watch.tracking().sites()) {
            String stack = site.fingerprint();
            growth.put(
                    stack,
                    site.gaining(watch.end().stacks().getOrDefault(stack, 0L)
                            - watch.start().stacks().getOrDefault(stack, 0L)));
        }
        watch.heap().censuses().forEach(draft.readings::add);
        draft.container = watch.ending().container();
        draft.tracking = watch.tracking();
        draft.stacks = new History.Stacks(
                watch.tracking().sites(),
                growth.values().stream().filter(site -> site.live() > 0).toList(),
                "during the watch");
        draft.notes.addAll(watch.notes());
        return draft.build();
    }

    public static History of(SavedState state) {
        History.Builder draft = new History.Builder(History.STATE);
        Tracking tracking = state.tracking();
        Tracking.TrackedRun run = tracking.run();
        long start = run.started().toEpochMilli();
        draft.name =
                run.main().isEmpty() ? null : run.main().substring(run.main().lastIndexOf('/') + 1);
        draft.pid = run.pid();
        // A tracker that comes late can come to one process many times.
        draft.mark = run.fromStart() ? "tracked " + start : null;
        draft.jvm = jvm(run.javaVersion(), null);
        draft.start = start;
        draft.end = start + run.elapsed().toMillis();
        draft.ending = state.end().ending();
        draft.signs = state.end().signs();
        draft.container = state.end().container();
        draft.rss = tracking.gauges().rss();
        draft.peakRss = tracking.gauges().peakRss();
        draft.limit = tracking.gauges().limit();
        for (Tick tick : state.timeline()) {
            draft.add(Topic.RSS, start + tick.millis(), tick.rss());
            draft.add(Topic.THREADS, start + tick.millis(), tick.threads());
            // This usage has the page cache in it, so it only tells something of a process that was killed.
            draft.readings.add(
                    Meter.CONTAINER,
                    start + tick.millis(),
                    run.status() == Tracking.Status.KILLED ? tick.cgroup() : null);
            draft.add(
                    Topic.OWNERS,
                    start + tick.millis(),
                    Stream.concat(tick.live().keySet().stream(), tick.mapped().keySet().stream())
                            .distinct()
                            .collect(Collectors.toMap(name -> name, tick::nativeBytes)));
        }
        SavedState.HighMark high = state.high();
        draft.ledger = high == null ? null : new History.LedgerAt(start + high.millis(), high.ledger(), List.of());
        if (high != null) {
            draft.readings.add(new Readings.Detail(start + high.millis(), high.ledger(), high.deleted(), true));
        }
        draft.tracking = tracking;
        draft.stacks =
                new History.Stacks(tracking.sites(), laterHalf(tracking), "in the later half of the run, estimated");
        for (TrackedHeap.Counted counted : state.heap().timeline()) {
            draft.readings.add(start + counted.millis(), counted.counts());
        }
        draft.readings.withSurvivors(state.heap(), start);
        draft.notes.addAll(state.notes());
        return draft.build();
    }

    /** A state has only when each site began to hold memory and when it last took more, so it is taken to have grown evenly. */
    private static List<Site> laterHalf(Tracking tracking) {
        long middle = tracking.run().elapsed().toMillis() / 2;
        return tracking.sites().stream()
                .filter(site -> site.until() > middle && site.live() > 0)
                .map(site -> site.gaining(
                        site.since() >= middle
                                ? site.live()
                                : Sizes.share(site.live(), site.until() - middle, site.until() - site.since())))
                .toList();
    }
}
