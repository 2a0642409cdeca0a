package dev.tidemark.internal.sources.state;

import dev.tidemark.internal.allocator.detect.Allocators;
import dev.tidemark.internal.base.Sizes;
import dev.tidemark.internal.image.AddressSpace;
import dev.tidemark.internal.image.Mapping;
import dev.tidemark.internal.image.SavedImage;
import dev.tidemark.internal.ledger.Row;
import dev.tidemark.internal.ledger.build.BuiltLedger;
import dev.tidemark.internal.ledger.build.LedgerBuilder;
import dev.tidemark.internal.runtime.hotspot.SavedHotSpot;
import dev.tidemark.internal.sources.ending.TrackedEnd;
import dev.tidemark.internal.tracker.Caller;
import dev.tidemark.internal.tracker.SavedMappings;
import dev.tidemark.internal.tracker.StateFile;
import dev.tidemark.internal.tracker.Symbols;
import dev.tidemark.internal.tracker.Tick;
import dev.tidemark.internal.tracker.Tracking;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.locks.LockSupport;

/** Reads a state file, and makes a ledger of the mappings that it kept. */
public final class StateLook {
    /** The tracker ticks three times in this long. */
    private static final Duration HEARTBEAT = Duration.ofMillis(300);

    private static final Duration RECENT = Duration.ofSeconds(10);

    private StateLook() {}

    public static SavedState at(Path file) throws IOException {
        try (StateFile state = StateFile.open(file)) {
            return of(state, withTrueStatus(state));
        }
    }

    /** Describes the state as of its last reading, which gave {@code tracking}. */
    public static SavedState of(StateFile state, Tracking tracking) {
        List<String> notes = new ArrayList<>(state.damage().stream().toList());
        notes.addAll(tracking.lossNotes());
        Optional<SavedMappings> mappings = state.mappings();
        if (mappings.filter(StateLook::heapMappedAgain).isPresent()) {
            notes.add("This ZGC maps its heap three times, so RSS and the ledger count its pages up to three times.");
        }
        List<Tick> timeline = state.timeline();
        return new SavedState(
                new Symbols(null)
                        .name(tracking)
                        .withCallers(Caller.placed(
                                tracking.callers(),
                                mappings.map(SavedMappings::space).orElse(new AddressSpace(List.of())),
                                Map.of())),
                timeline,
                state.heap(),
                mappings.map(saved -> highMark(saved, tracking, timeline)).orElse(null),
                TrackedEnd.of(state, tracking),
                notes);
    }

    private static boolean heapMappedAgain(SavedMappings saved) {
        List<Long> offsets = saved.space().mappings().stream()
                .filter(Mapping::zgcHeap)
                .map(Mapping::offset)
                .toList();
        return Set.copyOf(offsets).size() < offsets.size();
    }

    /** Only a heartbeat tells a running process from a killed one: its pid means nothing on another machine. */
    private static Tracking withTrueStatus(StateFile state) {
        Tracking tracking = state.read();
        Tracking.TrackedRun run = tracking.run();
        if (run.status() != Tracking.Status.RUNNING) {
            return tracking;
        }
        boolean recent = Duration.between(run.started().plus(run.elapsed()), Instant.now())
                        .abs()
                        .compareTo(RECENT)
                < 0;
        for (int tries = recent ? 3 : 1; tries > 0; tries--) {
            LockSupport.parkNanos(HEARTBEAT.toNanos());
            Tracking later = state.read();
            if (!later.run().equals(run)) {
                return later;
            }
        }
        return tracking.killed();
    }

    /** Makes the ledger from the shapes of the mappings, as when a live process can be neither read nor attached to. */
    private static SavedState.HighMark highMark(SavedMappings saved, Tracking tracking, List<Tick> timeline) {

        Map<String, Long> live = timeline.stream()
                .min(Comparator.comparingLong(tick -> Math.abs(tick.millis() - saved.millis())))
                .map(Tick::live)
                .orElse(Map.of());
        long listed = live.values().stream().mapToLong(Long::longValue).sum();
        Map<String, Long> scaled = new HashMap<>();
        live.forEach((owner, bytes) -> scaled.put(owner, Sizes.share(saved.tracked(), bytes, listed)));

        // A tracker that was there from the start has seen all that the JVM mapped.
        SavedHotSpot jvm = new SavedHotSpot(
                saved.space(),
                List.of(),
                true,
                tracking.gauges().maxHeap(),
                tracking.gauges().committedHeap(),
                tracking.run().fromStart(),
                null,
                0);
        BuiltLedger built = new LedgerBuilder(
                        new SavedImage(saved.space(), saved.omitted()),
                        Allocators.named(tracking.run().allocator()),
                        jvm)
                .tracked(tracking, scaled)
                .build();
        return new SavedState.HighMark(
                saved.millis(),
                built.ledger().rows().stream().mapToLong(Row::resident).sum(),
                built.ledger(),
                built.deletedFiles());
    }
}
