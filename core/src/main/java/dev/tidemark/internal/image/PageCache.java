package dev.tidemark.internal.image;

import static dev.tidemark.internal.image.Pages.PAGE;

import java.nio.ByteBuffer;
import java.nio.IntBuffer;
import java.util.Arrays;
import java.util.BitSet;

/**
 * Reads much of a process's memory quickly. Like {@link MemoryReader} it gives zero for what cannot be read, and never
 * touches a page that is not resident. Unlike that, it reads ahead, asks for the residency of a MiB at a time, and leaves
 * every page in swap.
 */
public final class PageCache {
    private static final int FOR_A_WALK = 1024;
    private static final int LEAST_PAGES = (int) (AddressMap.SEGMENT / PAGE);
    private static final int INTS_PER_PAGE = PAGE / Integer.BYTES;
    private static final int PAGE_BITS = 12;

    private final MemoryReader reader;
    private final ByteBuffer buffer;
    private final IntBuffer bufferInts;

    // An array of ints is read much faster than a buffer by code that is not fully compiled yet.
    private final int[] ints;
    private final long[] cached;
    private AddressMap<BitSet> residency = new AddressMap<>();
    private long nextInSequence;
    private int ahead = 1;
    private long swapped;
    private long offsetsInViews;
    private long views;

    public PageCache(MemoryReader reader) {
        this(reader, FOR_A_WALK);
    }

    /** For reading a few structures. */
    public static PageCache small(MemoryReader reader) {
        return new PageCache(reader, LEAST_PAGES);
    }

    private PageCache(MemoryReader reader, int pages) {
        this.ints = new int[pages * INTS_PER_PAGE];
        this.cached = new long[pages];
        this.reader = reader;
        this.buffer = reader.scratch();
        this.bufferInts = buffer.clear().asIntBuffer();
        Arrays.fill(cached, -1);
    }

    /** ZGC can map its heap once for each bit of {@code views}. A page is resident only in those views that it was used through. */
    public void aliasViews(long offsets, long views) {
        this.offsetsInViews = offsets;
        this.views = views;
    }

    /** Makes the next reads see the process as it is now. */
    public void forget() {
        Arrays.fill(cached, -1);
        residency = new AddressMap<>();
        reader.forget();
    }

    /** Makes the next read of this page see it as it is now. */
    public void forget(long address) {
        cached[(int) (address >>> PAGE_BITS) & (cached.length - 1)] = -1;
    }

    /** Whether this address can be read with no call to the kernel. */
    public boolean has(long address) {
        return cached[(int) (address >>> PAGE_BITS) & (cached.length - 1)] == address >>> PAGE_BITS;
    }

    /** How many pages were wanted and left in swap. */
    public long swapped() {
        return swapped;
    }

    /** The address is rounded down to a multiple of 4. */
    public int int32(long address) {
        if (cached[(int) (address >>> PAGE_BITS) & (cached.length - 1)] != address >>> PAGE_BITS) {
            load(address & -PAGE);
        }
        return ints[(int) (address >>> 2) & (ints.length - 1)];
    }

    /** The address is rounded down to a multiple of 8. */
    public long word(long address) {
        int low = int32(address & -8);
        return ((long) ints[((int) (address >>> 2) & (ints.length - 1)) | 1] << 32) | (low & 0xffffffffL);
    }

    /**
     * Skips the words that are 0 or whose bits 32 to 47 are not {@code wanted}, and returns the address of the next one, or {@code end}.
     * Both addresses have to be in one page, and {@code from} a multiple of 8.
     */
    public long nextWord(long from, long end, boolean[] wanted) {
        int first = indexOf(from);
        int last = first + (int) ((end - from + 7) >>> 3) * 2;
        int[] words = ints;
        int at = first;
        while (at < last && (!wanted[words[at + 1] & 0xffff] || (words[at] | words[at + 1]) == 0)) {
            at += 2;
        }
        return at == last ? end : from + 4L * (at - first);
    }

    /** The same, skipping the words that are 0 if {@code zero} is set, and otherwise those that have no zero byte. */
    public long nextUnlike(long from, long end, boolean zero) {
        int first = indexOf(from);
        int last = first + (int) ((end - from + 7) >>> 3) * 2;
        int[] words = ints;
        int at = first;
        if (zero) {
            while (at < last && (words[at] | words[at + 1]) == 0) {
                at += 2;
            }
        } else {
            while (at < last
                    && ((((words[at] - 0x01010101) & ~words[at]) | ((words[at + 1] - 0x01010101) & ~words[at + 1]))
                                    & 0x80808080)
                            == 0) {
                at += 2;
            }
        }
        return at == last ? end : from + 4L * (at - first);
    }

    private int indexOf(long address) {
        int32(address);
        return (int) (address >>> 2) & (ints.length - 1);
    }

    public int uint16(long address) {
        return (int32(address) >>> (8 * (address & 2))) & 0xffff;
    }

    public int uint8(long address) {
        return (int32(address) >>> (8 * (address & 3))) & 0xff;
    }

    public byte[] bytes(long address, int length) {
        byte[] bytes = new byte[length];
        for (int i = 0; i < length; i++) {
            bytes[i] = (byte) uint8(address + i);
        }
        return bytes;
    }

    /** Whether a page was resident when its neighbourhood was first looked at. */
    public boolean resident(long address) {
        return address >= 0 && address < AddressMap.END && present(address).get(index(address));
    }

    private static int index(long address) {
        return (int) (address & (AddressMap.SEGMENT - 1)) >>> PAGE_BITS;
    }

    private BitSet present(long address) {
        BitSet present = residency.get(address);
        return present != null ? present : refresh(address);
    }

    private BitSet refresh(long address) {
        long start = address & -AddressMap.SEGMENT;
        return residency.put(address, reader.pages().present(start, start + AddressMap.SEGMENT, false));
    }

    /** Reads the resident pages of a MiB, most of which are about to be wanted, in few calls. */
    public void prefetch(long segment) {
        BitSet present = present(segment);
        for (int index = present.nextSetBit(0); index >= 0; index = present.nextSetBit(index + 1)) {
            long page = segment + (long) index * PAGE;
            nextInSequence = page;
            ahead = buffer.capacity() / PAGE;
            int32(page);
        }
    }

    private void load(long page) {
        int slot = (int) (page >>> PAGE_BITS) & (cached.length - 1);
        cached[slot] = page >>> PAGE_BITS;
        Mapping mapping = page >= AddressMap.END ? null : reader.space().at(page);
        if (mapping != null && (!mapping.has(Mapping.SHARED) || mapping.zgcHeap())) {
            ahead = page == nextInSequence ? Math.min(2 * ahead, buffer.capacity() / PAGE) : 1;
            if (views != 0 && mapping.zgcHeap() && !resident(page) && readAlias(page, slot)) {
                return;
            } else if ((resident(page) || refresh(page).get(index(page))) && readResident(page, slot, mapping)) {
                return;
            } else if (reader.pages().swapped(page)) {
                swapped++;
            } else if (mapping.file() && !mapping.zgcHeap()) {
                // A library or an archive of classes has the page in its file.
                reader.page(page).asIntBuffer().get(ints, slot * INTS_PER_PAGE, INTS_PER_PAGE);
                return;
            }
        }
        Arrays.fill(ints, slot * INTS_PER_PAGE, (slot + 1) * INTS_PER_PAGE, 0);
    }

    private boolean readAlias(long page, int slot) {
        for (long left = views; left != 0; left &= left - 1) {
            long alias = Long.lowestOneBit(left) | (page & offsetsInViews);
            Mapping mapping = reader.space().at(alias);
            ahead = 1;
            if (mapping != null && resident(alias) && readResident(alias, slot, mapping)) {
                cached[slot] = page >>> PAGE_BITS;
                return true;
            }
        }
        return false;
    }

    /** A run of resident pages ends with its MiB, so it never wraps around the cache. */
    private boolean readResident(long page, int slot, Mapping mapping) {
        int run = ahead == 1 ? 1 : present(page).nextClearBit(index(page)) - index(page);
        long bytes = Math.min((long) Math.min(ahead, run) * PAGE, mapping.end() - page);
        int pages = reader.raw().read(page, buffer.clear().limit((int) bytes)) / PAGE;
        bufferInts.get(0, ints, slot * INTS_PER_PAGE, pages * INTS_PER_PAGE);
        for (int i = 0; i < pages; i++) {
            cached[slot + i] = (page >>> PAGE_BITS) + i;
        }
        nextInSequence = page + (long) pages * PAGE;
        return pages > 0;
    }
}
