package dev.tidemark.internal.replay.plan;

import dev.tidemark.internal.base.Sizes;
import java.util.Comparator;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.stream.Stream;

/** Follows anonymous mappings. A range is committed while it is writable, as in the tracker. */
final class Ranges {
    private static final long PAGE = 4096;

    private record OwnedRange(long end, int owner, boolean committed) {}

    private final NavigableMap<Long, OwnedRange> ranges = new TreeMap<>();
    private final Map<Recorded.Operation, Recorded.Step> steps = new EnumMap<>(Recorded.Operation.class);
    private long reserved;
    private long committed;
    private long peakReserved;
    private long peakCommitted;

    void map(long start, long size, int owner, boolean writable) {
        long end = Sizes.alignUp(start + size, PAGE);
        long wasReserved = reserved;
        long wasCommitted = committed;
        remove(start, end);
        put(start, new OwnedRange(end, owner, writable));
        count(Recorded.Operation.RESERVE, reserved - wasReserved);
        countCommitted(wasCommitted);
    }

    void unmap(long start, long size) {
        long wasReserved = reserved;
        remove(start, Sizes.alignUp(start + size, PAGE));
        count(Recorded.Operation.RELEASE, wasReserved - reserved);
    }

    void protect(long start, long size, boolean writable) {
        long wasCommitted = committed;
        remove(start, Sizes.alignUp(start + size, PAGE))
                .forEach((at, range) -> put(at, new OwnedRange(range.end(), range.owner(), writable)));
        countCommitted(wasCommitted);
    }

    private void countCommitted(long before) {
        count(Recorded.Operation.COMMIT, committed - before);
        count(Recorded.Operation.UNCOMMIT, before - committed);
        peakReserved = Math.max(peakReserved, reserved);
        peakCommitted = Math.max(peakCommitted, committed);
    }

    private void count(Recorded.Operation operation, long bytes) {
        if (bytes > 0) {
            Recorded.Step before = step(operation);
            steps.put(
                    operation,
                    new Recorded.Step(
                            operation, before.samples() + 1, Math.min(Sizes.IMPOSSIBLE, before.bytes() + bytes)));
        }
    }

    private Recorded.Step step(Recorded.Operation operation) {
        return steps.getOrDefault(operation, new Recorded.Step(operation, 0, 0));
    }

    private void put(long start, OwnedRange range) {
        if (range.end() <= start) {
            return;
        }
        account(start, range, 1);
        // Neighbours are joined, so that commits of a page at a time leave one entry.
        Map.Entry<Long, OwnedRange> below = ranges.lowerEntry(start);
        boolean joins =
                below != null && below.getValue().equals(new OwnedRange(start, range.owner(), range.committed()));
        ranges.put(below != null && joins ? below.getKey() : start, range);
    }

    private void account(long start, OwnedRange range, int sign) {
        reserved += sign * (range.end() - start);
        committed += range.committed() ? sign * (range.end() - start) : 0;
    }

    private Map<Long, OwnedRange> remove(long start, long end) {
        split(start);
        split(end);
        SortedMap<Long, OwnedRange> inside = ranges.subMap(start, end);
        Map<Long, OwnedRange> removed = new TreeMap<>(inside);
        inside.clear();
        removed.forEach((at, range) -> account(at, range, -1));
        return removed;
    }

    private void split(long address) {
        Map.Entry<Long, OwnedRange> below = ranges.lowerEntry(address);
        if (below != null && below.getValue().end() > address) {
            OwnedRange range = below.getValue();
            ranges.put(address, range);
            ranges.put(below.getKey(), new OwnedRange(address, range.owner(), range.committed()));
        }
    }

    Recorded.Virtual sums(List<String> owners) {
        Map<String, Recorded.Held> held = new TreeMap<>();
        ranges.forEach((start, range) -> held.merge(
                owners.get(range.owner()),
                new Recorded.Held(
                        owners.get(range.owner()), range.end() - start, range.committed() ? range.end() - start : 0),
                (a, b) -> new Recorded.Held(a.owner(), a.reserved() + b.reserved(), a.committed() + b.committed())));
        return new Recorded.Virtual(
                Stream.of(Recorded.Operation.values()).map(this::step).toList(),
                held.values().stream()
                        .sorted(Comparator.comparingLong(Recorded.Held::committed)
                                .reversed())
                        .toList(),
                peakReserved,
                peakCommitted);
    }
}
