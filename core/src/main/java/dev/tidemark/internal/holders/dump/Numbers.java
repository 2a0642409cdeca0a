package dev.tidemark.internal.holders.dump;

import java.util.Arrays;

/** A long row of numbers, most of them small. Each takes a byte for every seven bits. */
public final class Numbers {
    /** A place in the row has 32 bits, and the size is only checked now and then. */
    static final long MAX_SIZE = 1L << 31;

    private static final int PAGE_BITS = 18;
    private static final int PAGE = 1 << PAGE_BITS;

    private byte[][] pages = new byte[16][];
    private byte[] last = new byte[0];
    private long size;

    long size() {
        return size;
    }

    void add(long number) {
        long rest = number;
        for (; rest >>> 7 != 0; rest >>>= 7) {
            addByte((int) rest | 0x80);
        }
        addByte((int) rest);
    }

    void addSigned(long number) {
        add((number << 1) ^ (number >> 63));
    }

    private void addByte(int value) {
        int at = (int) size & (PAGE - 1);
        if (at == 0) {
            int page = (int) (size >>> PAGE_BITS);
            pages = page < pages.length ? pages : Arrays.copyOf(pages, 2 * page);
            last = new byte[PAGE];
            pages[page] = last;
        }
        last[at] = (byte) value;
        size++;
    }

    Cursor from(long place) {
        return new Cursor(pages, place);
    }

    /** Reads the numbers from some place on. */
    public static final class Cursor {
        private final byte[][] pages;
        private long place;

        private Cursor(byte[][] pages, long place) {
            this.pages = pages;
            this.place = place;
        }

        long place() {
            return place;
        }

        public long next() {
            long number = 0;
            for (int shift = 0; ; shift += 7) {
                byte part = pages[(int) (place >>> PAGE_BITS)][(int) place++ & (PAGE - 1)];
                number |= (long) (part & 0x7f) << shift;
                if (part >= 0) {
                    return number;
                }
            }
        }

        long nextSigned() {
            long number = next();
            return (number >>> 1) ^ -(number & 1);
        }

        /** The next reference of the object at this address, or 0 for null. */
        public long nextReference(long object) {
            long number = next();
            return number == 0 ? 0 : object + Long.BYTES * (((number - 1) >>> 1) ^ -((number - 1) & 1));
        }
    }

    /** Most references lead to a neighbour, so the distance is kept. */
    void addReference(long object, long target) {
        long words = (target - object) / Long.BYTES;
        add(ObjectGraph.isAddress(target) ? ((words << 1) ^ (words >> 63)) + 1 : 0);
    }
}
