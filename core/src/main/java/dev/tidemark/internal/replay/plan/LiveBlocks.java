package dev.tidemark.internal.replay.plan;

import dev.tidemark.internal.base.Problem;
import dev.tidemark.internal.base.Sizes;
import dev.tidemark.internal.replay.trace.MallocTrace;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.LongStream;

/** What is known of the block in each slot, and the sums by row. A row is an NMT type, or else an owner. */
final class LiveBlocks {
    private static final int TYPES = 64;
    private static final int ROWS = TYPES + 128;
    private static final long[] BUCKETS =
            Recorded.BUCKETS.stream().mapToLong(Long::longValue).toArray();

    /** The bucket of each size, indexed by size / 32, since every bound is a multiple of 32. */
    private static final int[] BUCKET_OF = LongStream.rangeClosed(0, BUCKETS[BUCKETS.length - 1] / 32)
            .mapToInt(step -> (int) LongStream.of(BUCKETS)
                            .filter(bound -> bound <= 32 * step)
                            .count()
                    - 1)
            .toArray();

    private final MallocTrace trace;
    private final long[] samples = new long[ROWS];
    private final long[] objects = new long[ROWS];
    private final long[] asked = new long[ROWS];
    private final long[] allocated = new long[ROWS];
    private final long[][] histograms = new long[ROWS][BUCKETS.length];

    /** Each entry is {@code size << 8 | row}. */
    private long[] sizes = new long[1024];

    private int[] slacks = new int[sizes.length];
    private long live;
    private long peak;

    LiveBlocks(MallocTrace trace) {
        this.trace = trace;
    }

    int rowOf(int owner, int type) {
        return type < TYPES && trace.headerBytes() > 0 ? type : TYPES + owner;
    }

    void add(int slot, int row, long size, long usable) {
        if (slot >= sizes.length) {
            sizes = Arrays.copyOf(sizes, slot + slot / 2);
            slacks = Arrays.copyOf(slacks, sizes.length);
        }
        sizes[slot] = size << 8 | row;
        slacks[slot] = (int) (usable - size);
        samples[row]++;
        histograms[row][BUCKET_OF[(int) Math.min(usable / 32, BUCKET_OF.length - 1)]]++;
        change(slot, 1);
        if (live > peak) {
            peak = live;
            if (peak > Sizes.IMPOSSIBLE) {
                throw new Problem("the trace is damaged: it holds more than any machine could", "record another");
            }
        }
    }

    /** {@code called} is whether that is an operation of its own. */
    void remove(int slot, boolean called) {
        samples[(int) sizes[slot] & 0xff] += called ? 1 : 0;
        change(slot, -1);
    }

    private void change(int slot, int sign) {
        int row = (int) sizes[slot] & 0xff;
        long usable = size(slot) + slacks[slot];
        objects[row] += sign;
        asked[row] += sign * size(slot);
        allocated[row] += sign * usable;
        live += sign * usable;
    }

    long size(int slot) {
        return sizes[slot] >> 8;
    }

    long peak() {
        return peak;
    }

    /** The sums by row, largest first. */
    List<Recorded.TypeSums> types() {
        return IntStream.range(0, ROWS)
                .filter(row -> samples[row] > 0)
                .mapToObj(this::type)
                .sorted(Comparator.comparingLong(Recorded.TypeSums::allocated).reversed())
                .toList();
    }

    private Recorded.TypeSums type(int row) {
        boolean nmt = row < TYPES;
        String name = nmt ? trace.types().get(row) : trace.owners().get(row - TYPES);
        long headers = nmt ? Math.min(asked[row], objects[row] * trace.headerBytes()) : 0;
        return new Recorded.TypeSums(
                row,
                !name.isEmpty() ? name : nmt ? "NMT type " + row : "owner " + (row - TYPES),
                nmt,
                samples[row],
                objects[row],
                asked[row] - headers,
                headers,
                allocated[row],
                LongStream.of(histograms[row]).boxed().toList());
    }
}
