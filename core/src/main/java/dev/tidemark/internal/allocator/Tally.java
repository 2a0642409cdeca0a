package dev.tidemark.internal.allocator;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Running totals of blocks, with the live ones counted by size. Its memory does not grow with their number. */
public final class Tally {
    private static final int SMALL = 1 << 14;
    private static final int MAX_LARGE_SIZES = 50_000;

    // This has the count and the resident bytes side by side, for each size.
    private final long[] small = new long[2 * SMALL / 8];
    private final Map<Long, long[]> large = new HashMap<>();

    private long inUse;
    private long inUseResident;
    private long freeResident;
    private long trimmable;

    public long inUse() {
        return inUse;
    }

    public long inUseResident() {
        return inUseResident;
    }

    public long freeResident() {
        return freeResident;
    }

    public long trimmable() {
        return trimmable;
    }

    public void live(long size, long count, long resident) {
        overhead(size * count, resident);
        count(size, count, resident);
    }

    /** Adds the allocator's own headers, which it counts as in use. */
    public void overhead(long size, long resident) {
        inUse += size;
        inUseResident += resident;
    }

    public void free(long resident, long inWholePages) {
        freeResident += resident;
        trimmable += inWholePages;
    }

    /** Turns small live chunks into free ones. */
    public void release(long size, long count) {
        long moved = Math.min(count, small[(int) size / 4]);
        overhead(-moved * size, -moved * size);
        count(size, -moved, -moved * size);
        freeResident += moved * size;
    }

    /** Adds another tally, multiplied by {@code scale} when it is a sample. */
    public void add(Tally other, double scale) {
        overhead(Math.round(other.inUse * scale), Math.round(other.inUseResident * scale));
        free(Math.round(other.freeResident * scale), Math.round(other.trimmable * scale));
        for (Malloc.Blocks blocks : other.sizes()) {
            count(blocks.size(), Math.round(blocks.count() * scale), Math.round(blocks.resident() * scale));
        }
    }

    /** The sizes that hold the most, largest first. */
    public List<Malloc.Blocks> leadingSizes() {
        return sizes().stream()
                .sorted(Comparator.comparingLong(Malloc.Blocks::bytes).reversed())
                .limit(Malloc.MAX_SIZES)
                .toList();
    }

    public List<Malloc.Blocks> sizes() {
        List<Malloc.Blocks> sizes = new ArrayList<>();
        for (int i = 0; i < small.length; i += 2) {
            if (small[i] > 0) {
                sizes.add(new Malloc.Blocks(4L * i, small[i], small[i + 1]));
            }
        }
        large.forEach((size, totals) -> sizes.add(new Malloc.Blocks(size, totals[0], totals[1])));
        return sizes;
    }

    private void count(long size, long count, long resident) {
        if (size < SMALL) {
            small[(int) size / 4] += count;
            small[(int) size / 4 + 1] += resident;
        } else if (large.size() < MAX_LARGE_SIZES || large.containsKey(size)) {
            long[] totals = large.computeIfAbsent(size, key -> new long[2]);
            totals[0] += count;
            totals[1] += resident;
        }
    }
}
