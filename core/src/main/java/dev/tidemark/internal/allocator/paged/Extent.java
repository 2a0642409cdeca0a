package dev.tidemark.internal.allocator.paged;

import static dev.tidemark.internal.base.Sizes.MIB;

import dev.tidemark.internal.image.AddressMap;
import dev.tidemark.internal.image.MemoryReader;
import dev.tidemark.internal.ledger.Claims;

/**
 * jemalloc's description of a run of pages: one large block, a slab of small ones, or free pages. It starts with a word of bit
 * fields, an address and a size.
 *
 * @param at where the description is
 * @param address of its first block. A large one starts at a random place in the first page
 * @param free how many blocks of a slab are free
 */
record Extent(
        long at, Claims.Range pages, long address, int arena, boolean active, boolean slab, int sizeClass, int free) {
    /** A slab has a bit for each block here, which is set while the block is free. */
    static final int BITMAP = 64;

    private static final int CLASSES = 232;

    /** Where the bit fields are. jemalloc 5.3 has two more bits below the size class than 5.2 has. */
    enum Layout {
        V5_2(16, 18),
        V5_3(17, 20);

        private final int state;
        private final int sizeClass;

        Layout(int state, int sizeClass) {
            this.state = state;
            this.sizeClass = sizeClass;
        }
    }

    /** An entry of the map has the size class in its highest bits, and flags in its lowest. */
    static long addressIn(long entry) {
        return entry & (AddressMap.END - 1) & -64;
    }

    static Claims.Range pages(MemoryReader reader, long entry, int pageBits) {
        long start = reader.word(addressIn(entry) + 8) & (-1L << pageBits);
        return new Claims.Range(start, start + (reader.word(addressIn(entry) + 16) & (-1L << pageBits)));
    }

    static Extent read(PageMap map, long entry, Layout layout) {
        long at = addressIn(entry);
        long bits = map.reader().word(at);
        return new Extent(
                at,
                pages(map.reader(), entry, map.pageBits()),
                map.reader().word(at + 8),
                (int) bits & 0xfff,
                ((bits >>> layout.state) & ((1 << (layout.sizeClass - layout.state)) - 1)) == 0,
                (bits & 0x1000) != 0,
                (int) (bits >>> layout.sizeClass) & 0xff,
                (int) (bits >>> (layout.sizeClass + 8)) & ((1 << (map.pageBits() - 2)) - 1));
    }

    /** The classes are 8, the multiples of 16 up to 64, and then four for each doubling. */
    static long sizeOf(int sizeClass) {
        if (sizeClass <= 4) {
            return Math.max(8, 16L * sizeClass);
        }
        return (5L + (sizeClass - 5) % 4) << (4 + (sizeClass - 5) / 4);
    }

    /** The usable size of each block. A large one has a spare page, and from 5.3.1 it may be smaller than its class. */
    long blockSize(long pageSize) {
        long size = sizeOf(sizeClass);
        return slab || (address == pages.start() && size == pages.size())
                ? size
                : Math.min(size, pages.size() - pageSize);
    }

    int capacity() {
        return slab ? (int) (pages.size() / sizeOf(sizeClass)) : 1;
    }

    /** Whether an active extent agrees with its entry, and with itself. */
    boolean isSound(long entry) {
        if (sizeClass != entry >>> 48 || sizeClass >= CLASSES || slab != ((entry & 1) != 0)) {
            return false;
        }
        long size = sizeOf(sizeClass);
        return slab
                ? pages.size() <= 4 * MIB && pages.size() % size == 0 && free <= capacity()
                : size <= pages.size() + pages.size() / 4;
    }

    boolean isFree(MemoryReader reader, int block) {
        return slab && free > 0 && (reader.word(at + BITMAP + 8L * (block / 64)) & (1L << block)) != 0;
    }
}
