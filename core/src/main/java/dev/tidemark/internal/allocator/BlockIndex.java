package dev.tidemark.internal.allocator;

import dev.tidemark.internal.base.Sizes;
import dev.tidemark.internal.image.AddressSet;
import dev.tidemark.internal.image.PageCache;
import dev.tidemark.internal.ledger.Claims;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.function.LongConsumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Every block that an allocator has in use, so that an address leads to its block. It takes 1.6% of the small blocks' size. */
public final class BlockIndex {
    /** Blocks of this size and more are kept in a list, and the rest in bitmaps. */
    public static final long LARGE = 32 * Sizes.KIB;

    private static final int ALIGNMENT_BITS = 4;

    private static final int PREVIOUS_IN_USE = 1;
    private static final int MAPPED = 2;

    private final AddressSet starts = new AddressSet(ALIGNMENT_BITS);
    private final AddressSet ends = new AddressSet(ALIGNMENT_BITS);
    private final List<Claims.Range> large = new ArrayList<>();
    private long usable;
    private boolean listed;
    private boolean whole;

    /** It is set for an allocator whose blocks have no header to ask. */
    private @Nullable Supplier<FreedTest> withoutHeaders;

    /** Tells whether a block that was listed is surely no longer in use. */
    public interface FreedTest {
        boolean wasFreed(long start, long size);
    }

    /** Says, before any is added, that blocks lie end to end. Each test that {@code fresh} gives sees the process as it is then. */
    public void withoutHeaders(Supplier<FreedTest> fresh) {
        withoutHeaders = fresh;
    }

    public boolean hasHeaders() {
        return withoutHeaders == null;
    }

    /** No two blocks start within this many low bits of an address. */
    public int spacingBits() {
        return hasHeaders() ? 5 : ALIGNMENT_BITS;
    }

    /** A size as it is shown everywhere: with glibc's header, which is 8 or 16 bytes. */
    public long shownSize(long usableSize) {
        return hasHeaders() ? Sizes.alignUp(usableSize + 1, 16) : usableSize;
    }

    /**
     * Adds a block, which starts at a multiple of 16. One in an arena of glibc's ends 8 past such a multiple. That last word is also the first
     * of the next block's header, to which the allocator itself points, so an address in it leads to no block.
     */
    public synchronized void add(long start, long size) {
        usable += size;
        if (size >= LARGE || (hasHeaders() && size % 16 == 0)) {
            large.add(new Claims.Range(start, start + size));
        } else {
            starts.add(start);
            ends.add(start + size - 1);
        }
    }

    /** Ends the list, which is {@code complete} unless some blocks could not be followed. */
    public void listed(boolean complete) {
        listed = true;
        whole = complete;
    }

    public boolean isListed() {
        return listed;
    }

    public boolean whole() {
        return whole;
    }

    /** The usable bytes of all blocks. */
    public long usable() {
        return usable;
    }

    public List<Claims.Range> large() {
        return Collections.unmodifiableList(large);
    }

    public boolean startsSmall(long address) {
        return (address & 15) == 0 && starts.contains(address);
    }

    /** The start of the small block that has this address, or 0. */
    public long smallAt(long address) {
        long start = starts.floor(address, LARGE);
        return start != 0 && address < start + sizeOfSmall(start) - (hasHeaders() ? Long.BYTES : 0) ? start : 0;
    }

    public long sizeOfSmall(long start) {
        return Math.max(0, ends.ceiling(start, LARGE) + (hasHeaders() ? Long.BYTES : 16) - start);
    }

    /** Gives the start of each small block, in ascending order. */
    public void forEachSmall(LongConsumer action) {
        starts.forEach(action);
    }

    /**
     * Whether a block looks like one that was freed into a cache of glibc's, where its header still says that it is in use. From
     * 2.32 on, such a block starts with a link to the next, mixed with its own address.
     */
    public boolean looksCached(long start, long firstWord) {
        long next = firstWord ^ (start >>> 12);
        return hasHeaders() && (next == 0 || startsSmall(next) || startsSmall(next + 16));
    }

    public FreedTest freedTest(PageCache memory) {
        return withoutHeaders != null ? withoutHeaders.get() : (start, size) -> wasFreed(memory, start, size);
    }

    /** A header of glibc's has the block's size, and in an arena the next header says that it is in use. */
    private static boolean wasFreed(PageCache memory, long start, long size) {
        long header = memory.word(start - Long.BYTES);
        boolean mapped = size % 16 == 0;
        return mapped
                ? (header & MAPPED) == 0
                : (header & -8) != size + Long.BYTES || (memory.word(start + size) & PREVIOUS_IN_USE) == 0;
    }

    public long footprint() {
        return starts.footprint() + ends.footprint() + 100L * large.size();
    }
}
