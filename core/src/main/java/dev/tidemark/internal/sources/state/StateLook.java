package dev.tidemark.internal.sources.state;

import dev.tidemark.internal.allocator.Malloc;
import dev.tidemark.internal.allocator.glibc.Allocator;
import dev.tidemark.internal.allocator.glibc.HeapShapes;
import dev.tidemark.internal.base.Sizes;
import dev.tidemark.internal.image.AddressSpace;
import dev.tidemark.internal.image.Mapping;
import dev.tidemark.internal.ledger.Adjustments;
import dev.tidemark.internal.ledger.Claims;
import dev.tidemark.internal.ledger.FileNames;
import dev.tidemark.internal.ledger.GuessedResidency;
import dev.tidemark.internal.ledger.Ledger;
import dev.tidemark.internal.ledger.LedgerDraft;
import dev.tidemark.internal.ledger.Region;
import dev.tidemark.internal.ledger.Row;
import dev.tidemark.internal.linux.ThreadStacks;
import dev.tidemark.internal.runtime.hotspot.HotSpot;
import dev.tidemark.internal.sources.live.TrackerClaims;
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
    /** Three ticks. */
    private static final Duration HEARTBEAT = Duration.ofMillis(300);

    private static final Duration RECENT = Duration.ofSeconds(10);

    private StateLook() {}

    public static SavedState at(Path file) throws IOException {
        try (StateFile state = StateFile.open(file)) {
            return of(state, withTrueStatus(state));
        }
    }

    /** As of the state's last reading, which gave {@code tracking}. */
    public static SavedState of(StateFile state, Tracking tracking) {
        List<String> notes = new ArrayList<>(state.damage().stream().toList());
        notes.addAll(tracking.lossNotes());
        Optional<SavedMappings> mappings = state.mappings();
        if (mappings.filter(StateLook::heapMappedAgain).isPresent()) {
            notes.add("This ZGC maps its heap three times, so RSS and the ledger count its pages up to three times.");
        }
        List<Tick> timeline = state.timeline();
        return new SavedState(
                new Symbols(null).name(tracking),
                timeline,
                mappings.map(saved -> highMark(saved, tracking, timeline)).orElse(null),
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
        return tracking.with(Tracking.Status.KILLED);
    }

    /** By the shapes of the mappings, as when a live process can be neither read nor attached to. */
    private static SavedState.HighMark highMark(SavedMappings saved, Tracking tracking, List<Tick> timeline) {
        AddressSpace space = saved.space();
        TrackerClaims owned = new TrackerClaims(space, tracking);
        Claims claims = new Claims();
        claims.addAll(owned.own());
        claims.addAll(ThreadStacks.find(0, Map.of(), space, null).regions().stream()
                .map(stack -> new Region(stack.start(), stack.end(), stack.kind(), "stacks", stack.basis()))
                .toList());
        claims.addAll(owned.ofLibraries());
        Malloc malloc = Malloc.named(tracking.run().allocator());
        claims.addAll(Allocator.byShape(space, malloc));
        HotSpot.claimGuessed(
                space, claims, tracking.gauges().maxHeap(), tracking.gauges().committedHeap());
        claims.addAll(owned.ofJvm());
        if (malloc.glibc()) {
            // A tracker that was there from the start has seen all that the JVM mapped.
            HeapShapes.claimFull(
                    space, claims, tracking.run().fromStart() ? 0 : HotSpot.metaspaceNotFound(space, claims));
        }
        FileNames files = new FileNames(space);
        LedgerDraft draft = new LedgerDraft(space, claims, files, new GuessedResidency(claims));
        draft.enterUnlisted(saved.omitted());
        Map<String, Long> live = timeline.stream()
                .min(Comparator.comparingLong(tick -> Math.abs(tick.millis() - saved.millis())))
                .map(Tick::live)
                .orElse(Map.of());
        long listed = live.values().stream().mapToLong(Long::longValue).sum();
        Map<String, Long> scaled = new HashMap<>();
        live.forEach((owner, bytes) -> scaled.put(owner, Sizes.share(saved.tracked(), bytes, listed)));
        Adjustments.nameOwners(draft, scaled, owned.rest());
        Adjustments.markEstimates(draft, false);
        Ledger ledger = draft.close();
        return new SavedState.HighMark(
                saved.millis(), ledger.rows().stream().mapToLong(Row::resident).sum(), ledger, files.deleted());
    }
}
