package dev.tidemark.internal.diagnosis;

import static dev.tidemark.internal.diagnosis.SimulatedProcess.IDENTITY;
import static dev.tidemark.internal.diagnosis.SimulatedProcess.MILLIS;
import static dev.tidemark.internal.diagnosis.SimulatedProcess.START;
import static dev.tidemark.internal.diagnosis.SimulatedProcess.TICK;

import dev.tidemark.internal.evidence.Census;
import dev.tidemark.internal.evidence.EndSigns;
import dev.tidemark.internal.linux.Cgroup;
import dev.tidemark.internal.linux.Container;
import dev.tidemark.internal.recording.jfr.RecordingReader;
import dev.tidemark.internal.recording.jfr.RecordingWriter;
import dev.tidemark.internal.sources.ending.ProcessEnd;
import dev.tidemark.internal.sources.history.Histories;
import dev.tidemark.internal.sources.history.History;
import dev.tidemark.internal.sources.history.HistoryEvidence;
import dev.tidemark.internal.sources.live.Baseline;
import dev.tidemark.internal.sources.live.LookEvidence;
import dev.tidemark.internal.sources.live.Memory;
import dev.tidemark.internal.sources.state.SavedState;
import dev.tidemark.internal.sources.watch.Watch;
import dev.tidemark.internal.sources.watch.WatchEvidence;
import dev.tidemark.internal.sources.watch.WatchSample;
import dev.tidemark.internal.sources.watch.WatchedHeap;
import dev.tidemark.internal.tracker.Ending;
import dev.tidemark.internal.tracker.Owner;
import dev.tidemark.internal.tracker.Site;
import dev.tidemark.internal.tracker.Tick;
import dev.tidemark.internal.tracker.TrackedHeap;
import dev.tidemark.internal.tracker.Tracking;
import dev.tidemark.internal.vitals.Vitals;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/** Gives the evidence of a made-up JVM through each real source. */
record SimulatedSources(
        SimulatedProcess process, Long limit, List<Census> otherWalks, boolean collects, boolean forced) {
    Report through(SimulatedProcess.Source source) {
        return Diagnosis.of(
                switch (source) {
                    case LEAKS -> WatchEvidence.of(watch());
                    case SINCE -> LookEvidence.of(process.memory(MILLIS), baseline());
                    case STATE -> HistoryEvidence.of(Histories.of(state()));
                    case RECORDING -> HistoryEvidence.of(recording());
                });
    }

    private Baseline baseline() {
        Memory first = process.memory(0);
        return new Baseline(
                IDENTITY,
                first.time(),
                first.rss(),
                first.footprint().hugePages(),
                first.ledger(),
                first.malloc().inUse(),
                List.of(),
                Map.of(),
                new Baseline.Tracked(Owner.byName(process.owners(0), Owner::nativeBytes), Map.of(), Map.of("none", 0L)),
                List.of(),
                true,
                true);
    }

    private WatchSample sample(long millis) {
        Tracking now = process.tracking(millis);
        return new WatchSample(
                START + millis,
                process.rss(millis),
                now.owners().stream().collect(Collectors.toMap(Owner::name, owner -> owner)),
                Site.liveByStack(now.sites()),
                0,
                20 + process.workers(millis),
                null,
                200 + 2L * process.workers(millis) + process.files(millis),
                10,
                collects ? process.collections(millis) : null,
                null,
                List.of(),
                0,
                0);
    }

    private Watch watch() {
        List<WatchSample> samples = new ArrayList<>();
        List<Site> seen = new ArrayList<>();
        for (long millis = 0; millis <= MILLIS; millis += 500) {
            seen.addAll(process.tracking(millis).sites());
            samples.add(sample(millis));
        }
        Memory first = process.memory(0);
        Memory limited = new Memory(
                first.process(),
                first.time(),
                first.footprint(),
                first.ledger(),
                first.malloc(),
                first.files(),
                null,
                null,
                limit == null
                        ? null
                        : new Container(
                                new Cgroup(
                                        2,
                                        limit,
                                        new Cgroup.Charges(0, 0, 0, 0, 0, 0, null, 0),
                                        null,
                                        null,
                                        null,
                                        null,
                                        null),
                                new Cgroup.Shares(0, 0, 0, 0, 0, 0, 0),
                                List.of()),
                List.of(),
                null,
                first.tracking(),
                first.access());
        return new Watch(
                limited,
                limit == null ? process.memory(MILLIS) : null,
                process.tracking(MILLIS),
                samples,
                seen,
                new WatchedHeap(TrackedHeap.NONE, otherWalks, false),
                forced
                        ? List.of(
                                new Watch.Collected(sample(-200), sample(-100)),
                                new Watch.Collected(sample(MILLIS + 100), sample(MILLIS + 200)))
                        : List.of(),
                false,
                Map.of(),
                Map.of(),
                null,
                Map.of(),
                end(),
                List.of());
    }

    private SavedState state() {
        List<Tick> ticks = new ArrayList<>();
        for (long millis = 0; millis <= MILLIS; millis += TICK) {
            long now = millis;
            ticks.add(new Tick(
                    millis,
                    process.rss(millis),
                    null,
                    process.held(null, millis),
                    20 + process.workers(millis),
                    process.libraries().collect(Collectors.toMap(name -> name, name -> process.held(name, now))),
                    Map.of()));
        }
        return new SavedState(
                process.tracking(MILLIS),
                ticks,
                TrackedHeap.NONE,
                new SavedState.HighMark(MILLIS, process.rss(MILLIS), process.ledger(MILLIS), List.of()),
                end(),
                List.of());
    }

    private ProcessEnd end() {
        return new ProcessEnd(
                new Ending(limit == null ? Ending.How.STOPPED : Ending.How.KILLED, null), EndSigns.NONE, null);
    }

    private History recording() {
        long[] clock = {0};
        try {
            Path file = Files.createTempDirectory("simulated").resolve("a.jfr");
            try (RecordingWriter writer =
                    new RecordingWriter(file, null, IDENTITY, Instant.ofEpochMilli(START), () -> clock[0])) {
                for (long millis = 0; millis <= MILLIS; millis += 1_000) {
                    clock[0] = millis;
                    Tracking now = process.tracking(millis);
                    writer.vitals(
                            new Vitals(
                                    process.rss(millis),
                                    process.rss(millis),
                                    process.rss(millis),
                                    null,
                                    null,
                                    null,
                                    null),
                            20 + process.workers(millis),
                            limit == null
                                    ? null
                                    : new Cgroup(
                                            2,
                                            limit,
                                            new Cgroup.Charges(
                                                    process.rss(millis), process.rss(millis), 0, 0, 0, 0, null, 0),
                                            null,
                                            null,
                                            null,
                                            null,
                                            null));
                    writer.owners(millis, now);
                    if (millis % 2_000 == 0) {
                        writer.stacks(millis, now.sites(), List.of(), Duration.ZERO);
                    }
                    if (millis % 5_000 == 0) {
                        writer.look(millis, process.memory(millis), List.of());
                    }
                }
                // A recorder that is short of processor time ends well after its last readings.
                clock[0] += limit == null ? MILLIS / 2 : 0;
                writer.end(end());
                writer.flush();
                return RecordingReader.read(file);
            } finally {
                Files.delete(file);
                Files.delete(file.getParent());
            }
        } catch (IOException failure) {
            throw new UncheckedIOException(failure);
        }
    }
}
