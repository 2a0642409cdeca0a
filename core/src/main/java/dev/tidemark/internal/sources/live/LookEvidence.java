package dev.tidemark.internal.sources.live;

import dev.tidemark.internal.evidence.Census;
import dev.tidemark.internal.evidence.EndSigns;
import dev.tidemark.internal.evidence.Events;
import dev.tidemark.internal.evidence.Evidence;
import dev.tidemark.internal.evidence.Interval;
import dev.tidemark.internal.evidence.Limits;
import dev.tidemark.internal.evidence.Meter;
import dev.tidemark.internal.evidence.ProcessFacts;
import dev.tidemark.internal.evidence.Readings;
import dev.tidemark.internal.runtime.Breakdown;
import dev.tidemark.internal.runtime.Nmt;
import dev.tidemark.internal.runtime.Vm;
import dev.tidemark.internal.tracker.Tracking;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The evidence of one look at a live process, or of two. */
public final class LookEvidence {
    private LookEvidence() {}

    public static Evidence of(Memory memory) {
        return of(memory, null, true);
    }

    /** A snapshot of another run shows a difference and not growth, so it is left out. */
    public static Evidence of(Memory memory, @Nullable Baseline baseline) {
        return of(memory, baseline != null && baseline.sameProcess(memory) ? baseline : null, true);
    }

    /** For findings that are stored, and so may be read when the process is gone. */
    public static Evidence toRecord(Memory memory) {
        return of(memory, null, false);
    }

    private static Evidence of(Memory memory, @Nullable Baseline baseline, boolean running) {
        long now = memory.time().toEpochMilli();
        long from = baseline == null ? now : Math.min(now, baseline.time().toEpochMilli());
        Readings readings = new Readings();
        if (baseline != null) {
            baseline.addTo(readings, baseline.comparable(memory));
        }
        return of(memory, baseline, from, readings, running);
    }

    /** A look, with what was read of the same process before it. */
    static Evidence since(Instant start, Readings earlier, Memory memory) {
        return of(memory, null, start.toEpochMilli(), earlier, true);
    }

    private static Evidence of(
            Memory memory, @Nullable Baseline baseline, long from, Readings readings, boolean running) {
        long now = memory.time().toEpochMilli();
        add(readings, now, memory);
        readings.add(Meter.RSS, now, memory.rss())
                .add(Meter.MAPPINGS, now, (long) memory.files().mappings())
                .addPeakRss(memory.footprint().peakRss());
        Vm vm = memory.vm();
        if (vm != null) {
            readings.add(Meter.CLASSES, now, vm.liveClasses());
            readings.add(Meter.HEAP_USED, now, vm.usedHeap()).add(Meter.HEAP_SURVIVED, now, vm.survivedHeap());
        }
        Optional.ofNullable(memory.nmt()).ifPresent(nmt -> readings.addPeaks(Breakdown.of(nmt)));
        Optional.ofNullable(memory.holders()).ifPresent(holders -> readings.add(new Census(now, holders)));
        Tracking tracking = memory.tracking();
        if (tracking != null) {
            addTracking(readings, now, tracking, baseline);
        } else if (vm != null) {
            readings.add(Meter.DIRECT, now, vm.ownMalloc().direct());
        }
        Events events =
                new Events(new Interval(from, now), true, false, false, List.of(), false, null, null, EndSigns.NONE);
        return readings.evidence(facts(memory, tracking, running), limits(memory, null), events);
    }

    private static void addTracking(Readings readings, long now, Tracking tracking, @Nullable Baseline baseline) {
        long from = baseline == null ? Long.MAX_VALUE : baseline.time().toEpochMilli();
        readings.add(now, tracking, from)
                .add(Meter.DIRECT, now, tracking.gauges().directUsed());
        if (baseline != null && tracking.run().started().isAfter(baseline.time())) {
            // All that this tracker has counted came after the snapshot.
            Stream.of(Readings.Split.LIBRARIES, Readings.Split.REPLACED, Readings.Split.STACKS)
                    .forEach(split -> readings.add(split, from, Map.of()));
        } else if (baseline != null) {
            baseline.addTrackedTo(readings);
        }
    }

    /** Adds the figures that only a whole look has, as of a given time. */
    public static void add(Readings readings, long millis, Memory memory) {
        readings.add(new Readings.Detail(millis, memory.ledger(), memory.files().deleted(), true))
                .addBlocks(millis, memory.malloc().sizes())
                .add(Meter.HUGE_PAGES, millis, memory.footprint().hugePages())
                .add(Meter.SWAP, millis, memory.footprint().swap())
                .add(Meter.MALLOC_IN_USE, millis, memory.malloc().inUse())
                .addChildren(millis, memory.children());
        Optional.ofNullable(memory.tracking())
                .ifPresent(tracking -> readings.withCallers(tracking.callers())
                        .add(Meter.MALLOC_TRACKED, millis, tracking.total().live()));
        Nmt nmt = memory.nmt();
        if (nmt != null) {
            readings.add(
                            Readings.Split.JVM_CATEGORIES,
                            millis,
                            Breakdown.of(nmt).committed())
                    .add(Meter.JVM_COMMITTED, millis, nmt.committed());
        }
    }

    /** The pid is left out unless the process is still {@code running}, so that a command could be given for it. */
    public static ProcessFacts facts(Memory memory, @Nullable Tracking tracking, boolean running) {
        Vm vm = memory.vm();
        return new ProcessFacts(
                running ? Long.valueOf(memory.pid()) : null,
                tracking == null ? memory.process().name() : tracking.run().main(),
                vm == null ? 0 : ProcessFacts.jdk(vm.version()),
                vm,
                memory.malloc(),
                memory.libraries(),
                ProcessFacts.Tracker.of(tracking),
                memory.access().readMemory(),
                memory.access().attach(),
                memory.holders(),
                memory.rss() - memory.trueSize());
    }

    public static Limits limits(Memory memory, @Nullable Long descriptors) {
        Vm vm = memory.vm();
        Tracking tracking = memory.tracking();
        return new Limits(
                memory.limit(),
                memory.container(),
                memory.footprint().unreclaimable(),
                vm == null ? null : vm.maxHeap(),
                tracking != null
                        ? tracking.gauges().directMax()
                        : vm == null ? null : vm.ownMalloc().directMax(),
                memory.files().maxMappings(),
                descriptors);
    }
}
