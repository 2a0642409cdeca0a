package dev.tidemark.internal.ledger;

import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.List;
import java.util.NavigableMap;
import java.util.TreeMap;

/** The regions named so far. The first claim to an address keeps it, so sources go in order of certainty. */
public final class Claims {
    private final NavigableMap<Long, Region> byStart = new TreeMap<>();

    public void add(Region region) {
        for (Range gap : gaps(region.start(), region.end())) {
            byStart.put(gap.start(), region.part(gap.start(), gap.end()));
        }
    }

    public Claims copy() {
        Claims copy = new Claims();
        copy.byStart.putAll(byStart);
        return copy;
    }

    public void addAll(List<Region> regions) {
        regions.forEach(this::add);
    }

    public Collection<Region> all() {
        return Collections.unmodifiableCollection(byStart.values());
    }

    public boolean has(Kind kind) {
        return all().stream().anyMatch(region -> region.kind() == kind);
    }

    /** The claims within a range, cut to it, in address order. */
    public List<Region> between(long start, long end) {
        List<Region> found = new ArrayList<>();
        if (end <= start) {
            return found;
        }
        Long below = byStart.floorKey(start);
        for (Region region : byStart.subMap(below == null ? start : below, end).values()) {
            if (region.end() > start) {
                found.add(region.part(Math.max(start, region.start()), Math.min(end, region.end())));
            }
        }
        return found;
    }

    /** The parts of a range that nobody has claimed, in address order. */
    public List<Range> gaps(long start, long end) {
        List<Range> gaps = new ArrayList<>();
        long next = start;
        for (Region region : between(start, end)) {
            if (region.start() > next) {
                gaps.add(new Range(next, region.start()));
            }
            next = region.end();
        }
        if (next < end) {
            gaps.add(new Range(next, end));
        }
        return gaps;
    }

    public boolean free(long start, long end) {
        return between(start, end).isEmpty();
    }

    /** Addresses from {@code start} up to, and not including, {@code end}. */
    public record Range(long start, long end) {
        public long size() {
            return end - start;
        }
    }
}
