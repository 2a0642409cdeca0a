package dev.tidemark.internal.holders.dump;

import dev.tidemark.internal.image.AddressMap;
import java.util.ArrayList;
import java.util.List;
import java.util.function.LongConsumer;

/**
 * The objects of a dump, in about ten bytes each. An object is the distance from the one before, its class, an array's length,
 * and then a number for each field that its class keeps, or for each element. A bit for each address gives an object its number.
 */
public final class ObjectGraph {
    private static final int WORDS = (int) (AddressMap.SEGMENT / Long.BYTES / Long.SIZE);

    private final Numbers numbers = new Numbers();
    private final AddressMap<Segment> segments = new AddressMap<>();
    private final List<Segment> allSegments = new ArrayList<>();
    private long lastAddress;
    private long whole;
    private int count;
    private int[] places = new int[0];

    /** A MiB of addresses. */
    private static final class Segment {
        final long start;
        final long[] bits = new long[WORDS];
        /** How many objects come before each word of bits. */
        final int[] ranks = new int[WORDS];

        Segment(long start) {
            this.start = start;
        }
    }

    static boolean isAddress(long id) {
        return id > 0 && id < AddressMap.END && id % Long.BYTES == 0;
    }

    /** The caller adds the rest of the object to the result, and then calls {@link #end}. */
    Numbers begin(long address, DumpClass type) {
        numbers.addSigned((address - lastAddress) / Long.BYTES);
        numbers.add(type.index);
        lastAddress = address;
        return numbers;
    }

    void end() {
        Segment segment = segments.get(lastAddress);
        if (segment == null) {
            segment = segments.put(lastAddress, new Segment(lastAddress & -AddressMap.SEGMENT));
            allSegments.add(segment);
        }
        segment.bits[word(lastAddress)] |= bit(lastAddress);
        whole = numbers.size();
        count++;
    }

    private static int word(long address) {
        return (int) (address / Long.BYTES / Long.SIZE) & (WORDS - 1);
    }

    private static long bit(long address) {
        return 1L << (address / Long.BYTES);
    }

    /** What it takes now, and will take for its index. */
    long footprint() {
        return numbers.size()
                + (long) Integer.BYTES * count
                + (long) allSegments.size() * WORDS * (Long.BYTES + Integer.BYTES);
    }

    /** Where the next object will be. */
    long size() {
        return numbers.size();
    }

    /** Numbers the objects, once all have been added. */
    void index(DumpClasses classes) {
        int rank = 0;
        for (Segment segment : allSegments) {
            for (int word = 0; word < WORDS; word++) {
                segment.ranks[word] = rank;
                rank += Long.bitCount(segment.bits[word]);
            }
        }
        places = new int[rank];
        Numbers.Cursor cursor = numbers.from(0);
        for (long address = 0; cursor.place() < whole; ) {
            address += Long.BYTES * cursor.nextSigned();
            places[numberOf(address)] = (int) cursor.place();
            DumpClass type = classes.get((int) cursor.next());
            long length = type.isArray() ? cursor.next() : type.kept();
            for (long left = type.isArray() && !type.hasReferences() ? 0 : length; left > 0; left--) {
                cursor.next();
            }
        }
    }

    /** From 0, or -1 if the dump has no object at this address. */
    public int numberOf(long address) {
        Segment segment = isAddress(address) ? segments.get(address) : null;
        long bits = segment == null ? 0 : segment.bits[word(address)];
        return segment == null || (bits & bit(address)) == 0
                ? -1
                : segment.ranks[word(address)] + Long.bitCount(bits & (bit(address) - 1));
    }

    /** Reads an object from its class on. */
    public Numbers.Cursor read(int number) {
        return numbers.from(Integer.toUnsignedLong(places[number]));
    }

    /** Gives the address of each object. */
    public void forEach(LongConsumer action) {
        for (Segment segment : allSegments) {
            for (int word = 0; word < WORDS; word++) {
                for (long bits = segment.bits[word]; bits != 0; bits &= bits - 1) {
                    action.accept(
                            segment.start + Long.BYTES * ((long) word * Long.SIZE + Long.numberOfTrailingZeros(bits)));
                }
            }
        }
    }
}
