package dev.tidemark.internal.image;

import java.nio.LongBuffer;
import java.util.List;
import java.util.NavigableSet;
import java.util.Objects;
import java.util.TreeSet;
import java.util.function.LongConsumer;
import java.util.stream.LongStream;

/** A set of aligned addresses, as a bitmap for each MiB that has any. */
public final class AddressSet {
    private final AddressMap<long[]> bitmaps = new AddressMap<>();
    private final NavigableSet<Long> segments = new TreeSet<>();
    private final int shift;
    private final int words;

    /** Addresses that differ only in their lowest {@code shift} bits count as one. */
    public AddressSet(int shift) {
        this.shift = shift;
        this.words = (int) (AddressMap.SEGMENT >>> shift) / Long.SIZE;
    }

    private int bit(long address) {
        return (int) (address & (AddressMap.SEGMENT - 1)) >>> shift;
    }

    /** Returns false if it was there already. */
    public boolean add(long address) {
        long[] bitmap = bitmaps.get(address);
        if (bitmap == null) {
            bitmap = bitmaps.put(address, new long[words]);
            segments.add(address & -AddressMap.SEGMENT);
        }
        int bit = bit(address);
        long before = bitmap[bit >>> 6];
        bitmap[bit >>> 6] = before | (1L << bit);
        return (before & (1L << bit)) == 0;
    }

    public boolean contains(long address) {
        long[] bitmap = bitmaps.get(address);
        int bit = bit(address);
        return bitmap != null && (bitmap[bit >>> 6] & (1L << bit)) != 0;
    }

    /** The highest member at or below an address, or 0 if there is none within about {@code reach} bytes. */
    public long floor(long address, long reach) {
        long span = (long) Long.SIZE << shift;
        long mask = -1L >>> (63 - (bit(address) & 63));
        for (long at = address & -span; at > address - reach - span; at -= span, mask = -1) {
            long word = word(at) & mask;
            if (word != 0) {
                return at + ((63L - Long.numberOfLeadingZeros(word)) << shift);
            }
        }
        return 0;
    }

    /** The lowest member at or above an address, or 0 if there is none within about {@code reach} bytes. */
    public long ceiling(long address, long reach) {
        long span = (long) Long.SIZE << shift;
        long mask = -1L << bit(address);
        for (long at = address & -span; at <= address + reach; at += span, mask = -1) {
            long word = word(at) & mask;
            if (word != 0) {
                return at + ((long) Long.numberOfTrailingZeros(word) << shift);
            }
        }
        return 0;
    }

    private long word(long address) {
        long[] bitmap = bitmaps.get(address);
        return bitmap == null ? 0 : bitmap[bit(address) >>> 6];
    }

    /** Gives the members in ascending order. */
    public void forEach(LongConsumer action) {
        List.copyOf(segments).forEach(segment -> forEachIn(segment, action));
    }

    public boolean isEmpty() {
        return segments.isEmpty();
    }

    /** Removes the members of the lowest MiB that has any, and returns them in ascending order. */
    public long[] takeLowest() {
        long segment = Objects.requireNonNull(segments.pollFirst());
        LongBuffer members = LongBuffer.allocate(LongStream.of(Objects.requireNonNull(bitmaps.get(segment)))
                .mapToInt(Long::bitCount)
                .sum());
        forEachIn(segment, members::put);
        bitmaps.remove(segment);
        return members.array();
    }

    private void forEachIn(long segment, LongConsumer action) {
        long[] bitmap = Objects.requireNonNull(bitmaps.get(segment));
        for (int i = 0; i < words; i++) {
            for (long word = bitmap[i]; word != 0; word &= word - 1) {
                action.accept(segment + (((long) Long.SIZE * i + Long.numberOfTrailingZeros(word)) << shift));
            }
        }
    }

    /** The memory that the set itself takes. */
    public long footprint() {
        return (long) segments.size() * words * Long.BYTES;
    }
}
