package dev.tidemark.internal.recording.jfr;

import dev.tidemark.internal.base.Sizes;
import dev.tidemark.internal.evidence.Census;
import dev.tidemark.internal.evidence.Exhaustion;
import dev.tidemark.internal.evidence.Series;
import dev.tidemark.internal.evidence.Survivors;
import dev.tidemark.internal.holders.Holder;
import dev.tidemark.internal.holders.Holders;
import dev.tidemark.internal.runtime.HeapCounts;
import dev.tidemark.internal.sources.history.History;
import dev.tidemark.internal.tracker.Frame;
import dev.tidemark.internal.tracker.TrackedHeap;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.ToLongFunction;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Tidemark's own events of the Java heap, written and read. */
final class HeapEvents {
    private static final int MAX_HOLDERS = 20;
    private static final int MAX_STACKS = 20;
    private static final int AGES = 16;
    private static final int MAX_SAMPLES = 8;
    private static final int MAX_READ = 1_000;

    private final History.Builder draft;
    private final List<Holder> holders = new ArrayList<>();
    private final List<Holders.Allocated> allocated = new ArrayList<>();
    private final List<Holders.Waiting> waiting = new ArrayList<>();
    private final Map<List<Frame>, List<Series.Reading>> survivors = new LinkedHashMap<>();
    private long survivorsTime;

    HeapEvents(History.Builder draft) {
        this.draft = draft;
    }

    /** The walk's own event comes last, so that a file which is cut has whole walks only. */
    static void write(Chunks chunks, long now, Holders walk, boolean outOfMemory) {
        walk.holders().stream()
                .filter(holder -> holder.state() == Holder.State.REACHABLE)
                .sorted(Comparator.comparingLong(holder -> -holder.heap()))
                .limit(MAX_HOLDERS)
                .forEach(holder -> chunks.add(
                        EventKind.HOLDER,
                        now,
                        RecordingWriter.lines(holder.path()),
                        RecordingWriter.cut(holder.type()),
                        holder.count(),
                        holder.heap(),
                        RecordingWriter.lines(holder.through()),
                        RecordingWriter.lines(holder.traits().stream()
                                .map(Enum::name)
                                .sorted()
                                .toList())));
        Holders.Heap heap = walk.heap();
        heap.allocated().stream()
                .sorted(Comparator.comparingLong(site -> -site.bytes()))
                .limit(MAX_STACKS)
                .forEach(site -> chunks.add(
                        EventKind.HOLDER_SITE,
                        now,
                        site.frames(),
                        RecordingWriter.cut(site.holder()),
                        site.bytes(),
                        site.samples()));
        heap.waiting()
                .forEach(group ->
                        chunks.add(EventKind.VIRTUAL_THREADS, now, group.frames(), group.count(), group.bytes()));
        chunks.add(
                EventKind.WALK,
                now,
                heap.live(),
                heap.objects(),
                heap.max(),
                heap.direct(),
                walk.doubt() == null ? null : walk.doubt().name(),
                outOfMemory);
    }

    static void write(Chunks chunks, long now, TrackedHeap heap, long tracked) {
        ToLongFunction<List<TrackedHeap.Sample>> bytes =
                samples -> samples.stream().mapToLong(TrackedHeap.Sample::bytes).sum();
        long period = tracked / AGES + 1;
        heap.samples().stream()
                .filter(TrackedHeap.Sample::survived)
                .collect(Collectors.groupingBy(TrackedHeap.Sample::frames))
                .values()
                .stream()
                .sorted(Comparator.comparingLong(bytes).reversed())
                .limit(MAX_STACKS)
                .flatMap(stack ->
                        stack.stream()
                                .collect(Collectors.groupingBy(sample -> sample.born() / period))
                                .values()
                                .stream())
                .forEach(same -> chunks.add(
                        EventKind.SURVIVORS,
                        now,
                        same.get(0).frames(),
                        Math.max(0, tracked - same.get(same.size() / 2).born()),
                        bytes.applyAsLong(same),
                        same.size()));
    }

    void counts(long time, EventValues event) {
        draft.readings.add(
                time,
                new HeapCounts(
                        event.number("used"),
                        event.number("survived"),
                        0,
                        event.number("oldCollections"),
                        event.number("fullCollections"),
                        event.known("paused")));
    }

    private static <T> void add(List<T> items, T item) {
        if (items.size() < MAX_READ) {
            items.add(item);
        }
    }

    void holder(EventValues event) {
        List<String> traits = event.text("traits").lines().toList();
        List<String> path = event.text("path").lines().toList();
        if (!path.isEmpty()) {
            add(
                    holders,
                    new Holder(
                            Holder.State.REACHABLE,
                            path,
                            event.text("type"),
                            event.number("count"),
                            event.number("heap"),
                            0,
                            0,
                            event.text("through").lines().toList(),
                            List.of(),
                            Stream.of(Holder.Trait.values())
                                    .filter(trait -> traits.contains(trait.name()))
                                    .collect(Collectors.toSet()),
                            null,
                            null));
        }
    }

    void site(EventValues event) {
        add(
                allocated,
                new Holders.Allocated(
                        event.text("holder"), event.frames(), event.number("bytes"), event.number("samples")));
    }

    void virtualThreads(EventValues event) {
        add(waiting, new Holders.Waiting(event.frames(), event.number("count"), event.number("bytes")));
    }

    void walk(long time, EventValues event) {
        Long max = event.known("max");
        Holders.Doubt doubt = Stream.of(Holders.Doubt.values())
                .filter(each -> each.name().equals(event.text("doubt")))
                .findFirst()
                .orElse(null);
        Holders.Heap heap = new Holders.Heap(
                event.number("live"),
                event.number("objects"),
                null,
                max,
                event.known("direct"),
                allocated,
                waiting,
                List.of());
        // A program lets go of what filled its heap as the error unwinds its stack, so later walks would hide the
        // cause.
        if (draft.exhausted != Exhaustion.HEAP) {
            draft.readings.add(new Census(time, Holders.ofHeap(doubt, heap, holders, List.of())));
        }
        if (event.flag("outOfMemory")) {
            draft.exhausted = Exhaustion.ofError(heap.live(), max);
        }
        draft.event = event.flag("outOfMemory")
                ? "It threw an OutOfMemoryError, with " + Sizes.of(heap.live()) + " alive in its heap."
                : draft.event;
        holders.clear();
        allocated.clear();
        waiting.clear();
    }

    void survivors(long time, EventValues event) {
        if (time != survivorsTime) {
            survivors.clear();
            survivorsTime = time;
        }
        long samples = Math.max(1, Math.min(MAX_SAMPLES, event.number("samples")));
        for (int i = 0; i < samples && survivors.size() < MAX_READ; i++) {
            add(
                    survivors.computeIfAbsent(event.frames(), key -> new ArrayList<>()),
                    new Series.Reading(time - event.number("age"), event.number("bytes") / samples));
        }
    }

    void finish() {
        if (!survivors.isEmpty()) {
            draft.readings.withSurvivors(survivors.entrySet().stream()
                    .map(stack -> new Survivors(stack.getKey(), stack.getValue(), List.of()))
                    .toList());
        }
    }
}
