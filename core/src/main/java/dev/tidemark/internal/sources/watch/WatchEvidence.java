package dev.tidemark.internal.sources.watch;

import dev.tidemark.internal.evidence.Census;
import dev.tidemark.internal.evidence.Events;
import dev.tidemark.internal.evidence.Evidence;
import dev.tidemark.internal.evidence.Exhaustion;
import dev.tidemark.internal.evidence.Interval;
import dev.tidemark.internal.evidence.Limits;
import dev.tidemark.internal.evidence.Meter;
import dev.tidemark.internal.evidence.Readings;
import dev.tidemark.internal.image.AddressSpace;
import dev.tidemark.internal.linux.Container;
import dev.tidemark.internal.sources.live.LookEvidence;
import dev.tidemark.internal.sources.live.Memory;
import dev.tidemark.internal.tracker.Caller;
import dev.tidemark.internal.tracker.Owner;
import dev.tidemark.internal.tracker.Tracking;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** The evidence of a watch. */
public final class WatchEvidence {
    private WatchEvidence() {}

    public static Evidence of(Watch watch) {
        long from = watch.start().millis();
        long to = watch.end().millis();
        Memory last = watch.last();
        Tracking tracking = watch.tracking();
        Readings readings =
                new Readings().describe(watch.stacks(), tracking.run().started().toEpochMilli());
        readings.add(to, tracking, from);
        watch.samples().forEach(sample -> add(readings, sample));
        List<Interval> forced = new ArrayList<>();
        for (Watch.Collected collection : watch.collections()) {
            add(readings, collection.before());
            add(readings, collection.after());
            forced.add(new Interval(
                    collection.before().millis(), collection.after().millis()));
        }
        // The two looks lie just outside the samples, and count as taken at the first and the last of them.
        LookEvidence.add(readings, from, watch.first());
        readings.add(Readings.Split.DESCRIPTORS, from, watch.descriptorsBefore());
        if (last != null) {
            LookEvidence.add(readings, to, last);
            readings.add(Readings.Split.DESCRIPTORS, to, watch.descriptorsAfter());
        } else {
            readings.withCallers(Caller.placed(tracking.callers(), new AddressSpace(List.of()), Map.of()));
        }
        readings.add(Readings.Split.NEW_FILES, to, watch.newFiles());
        Container atDeath = watch.ending().container();
        readings.add(
                Meter.CONTAINER,
                to,
                atDeath == null ? null : atDeath.cgroup().charges().used());
        readings.withSurvivors(watch.heap().tracked(), tracking.run().started().toEpochMilli());
        watch.heap().censuses().forEach(readings::add);
        if (last != null && last.holders() != null && !watch.heap().walkedAtTheEnd()) {
            readings.add(new Census(to, last.holders()));
        }
        Limits known = LookEvidence.limits(watch.latest(), watch.maxDescriptors());
        Limits limits = last != null
                ? known
                : new Limits(
                        known.memory(),
                        atDeath,
                        null,
                        known.heap(),
                        known.direct(),
                        known.mappings(),
                        known.descriptors());
        Events events = new Events(
                new Interval(from, to),
                true,
                true,
                false,
                forced,
                watch.collectionRefused(),
                last == null ? watch.ending().ending() : null,
                Exhaustion.ofMessage(watch.ending().signs().error(), readings.highest(Meter.HEAP_USED), limits.heap()),
                watch.ending().signs().ofProcess((long) watch.first().pid()));
        return readings.evidence(LookEvidence.facts(watch.latest(), tracking, last != null), limits, events);
    }

    private static void add(Readings readings, WatchSample sample) {
        long millis = sample.millis();
        readings.add(Meter.RSS, millis, sample.rss())
                .add(millis, sample.heap())
                .addChildren(millis, sample.children())
                .add(Meter.THREADS, millis, sample.threads())
                .add(Meter.CLASSES, millis, sample.classes())
                .add(Meter.MAPPINGS, millis, sample.mappings())
                .add(Meter.DESCRIPTORS, millis, sample.descriptors())
                .add(Meter.COLLECTIONS, millis, sample.collections())
                .add(Meter.DIRECT, millis, sample.direct())
                .add(Meter.FILES_IN_MEMORY, millis, sample.filesInMemory())
                .add(Meter.WRITTEN, millis, sample.written())
                .add(
                        Readings.Split.LIBRARIES,
                        millis,
                        Owner.byName(sample.owners().values(), Owner::nativeBytes))
                .add(
                        Readings.Split.REPLACED,
                        millis,
                        Owner.byName(sample.owners().values(), Owner::earlierFreed))
                .add(Readings.Split.STACKS, millis, sample.stacks());
    }
}
