package dev.tidemark.internal.image;

import static dev.tidemark.internal.image.Pages.PAGE;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.Closeable;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.Objects;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;

/**
 * Follows pointers in another process. Any address may be garbage: what cannot be read is zero. It never reads an
 * anonymous page that was not touched, which would fault it in, nor a shared mapping, which may be a device. Reading a
 * page that is in swap brings it back, so only a few are read: asking the JVM instead would bring back more.
 */
public final class MemoryReader implements Closeable {
    private static final int CACHED_PAGES = 256;
    private static final int SHORT_STRING = 64;
    private static final int MAX_STRING = 1024;
    private static final int SCRATCH = 16 * PAGE;
    private static final int MAX_FROM_SWAP = 2048;
    private static final byte[] ZEROS = new byte[PAGE];

    /** Only a collection frees direct memory, so a program that looks every second would pile it up. */
    private static final Queue<ByteBuffer> SPARE = new ConcurrentLinkedQueue<>();

    /** A second source for pages of a library that are not resident. */
    public interface Backing {
        boolean read(Mapping mapping, long address, ByteBuffer into);
    }

    private AddressSpace space;
    private final Pages pages;
    private final Bytes memory;
    private final Backing backing;

    private final ByteBuffer block;
    // The cache is direct-mapped: each page has one slot.
    private final long[] cached = new long[CACHED_PAGES];
    private final ByteBuffer cache;
    private final ByteBuffer scratch;
    private int fromSwap;

    /** Direct memory is faster, but in our {@code own} process it would come out of the watched program's limit. */
    public MemoryReader(AddressSpace space, Pages pages, Bytes memory, Backing backing, boolean own) {
        int size = SCRATCH + CACHED_PAGES * PAGE;
        this.block = own
                ? ByteBuffer.allocate(size)
                : Objects.requireNonNullElseGet(SPARE.poll(), () -> ByteBuffer.allocateDirect(size));
        this.cache = block.slice(SCRATCH, CACHED_PAGES * PAGE).order(ByteOrder.nativeOrder());
        this.scratch = block.slice(0, SCRATCH).order(ByteOrder.nativeOrder());
        this.space = space;
        this.pages = pages;
        this.memory = memory;
        this.backing = backing;
        forget();
    }

    /** Call this at most once, after the last read. */
    @Override
    public void close() {
        if (block.isDirect()) {
            SPARE.add(block);
        }
    }

    /** A second reader of the same process. Neither may be shared between threads, except for {@link #pointsToData}. */
    public MemoryReader forAnotherThread() {
        return new MemoryReader(space, pages, memory, (mapping, address, into) -> true, !block.isDirect());
    }

    /** A buffer for one bulk read at a time. */
    public ByteBuffer scratch() {
        return scratch;
    }

    /** The page at this address, valid until the next read. */
    public ByteBuffer page(long address) {
        return cache.slice(locate(address), PAGE).order(ByteOrder.nativeOrder());
    }

    public AddressSpace space() {
        return space;
    }

    public Pages pages() {
        return pages;
    }

    /** Gives unchecked access, for bulk reads by callers that check residency themselves. */
    public Bytes raw() {
        return memory;
    }

    /** Drops the cache, so that the next reads see the process as it is now. */
    public void forget() {
        Arrays.fill(cached, -1);
    }

    /** Drops the cache, and takes the new mappings of a process whose mappings have changed. */
    public void forget(AddressSpace now) {
        space = now;
        forget();
    }

    public long word(long address) {
        return (address & 7) == 0 ? cache.getLong(locate(address)) : 0;
    }

    /** Reads a word only if it is resident, since a search is not worth bringing pages back from swap. */
    public long residentWord(long address) {
        long page = address & -PAGE;
        return cached[slot(page)] == page || resident(page) ? word(address) : 0;
    }

    public boolean resident(long page) {
        return pages.present(page, page + PAGE, false).get(0);
    }

    /** Whether some page was left in swap, and so read as zeros. */
    public boolean leftInSwap() {
        return fromSwap > MAX_FROM_SWAP;
    }

    public int int32(long address) {
        return (address & 3) == 0 ? cache.getInt(locate(address)) : 0;
    }

    public int uint16(long address) {
        return (address & 1) == 0 ? cache.getChar(locate(address)) : 0;
    }

    public int uint8(long address) {
        return cache.get(locate(address)) & 0xff;
    }

    /** Reads a C string of ASCII, cut at a length that no real name reaches. */
    public String string(long address) {
        for (int most = SHORT_STRING; ; most = MAX_STRING) {
            String text = new String(bytes(address, most), ISO_8859_1);
            int end = text.indexOf(0);
            if (end >= 0 || most == MAX_STRING) {
                return end < 0 ? text : text.substring(0, end);
            }
        }
    }

    /** Reads a C string of UTF-8, of at most this many bytes. */
    public String text(long address, int most) {
        int length = 0;
        while (length < most && uint8(address + length) != 0) {
            length++;
        }
        return new String(bytes(address, length), UTF_8);
    }

    public byte[] bytes(long address, int length) {
        byte[] bytes = new byte[length];
        for (int done = 0; done < length; ) {
            int count = Math.min(length - done, PAGE - (int) ((address + done) & (PAGE - 1)));
            cache.get(locate(address + done), bytes, done, count);
            done += count;
        }
        return bytes;
    }

    /** Whether a value could be a pointer to something that malloc or mmap gave out. */
    public boolean pointsToData(long value) {
        Mapping mapping = value < PAGE || (value & 7) != 0 ? null : space.at(value);
        return mapping != null && mapping.holdsBlocks();
    }

    /** Arenas are 64 MiB apart, so the higher bits have to take part. */
    private static int slot(long page) {
        return (int) ((page >>> 12) ^ (page >>> 20) ^ (page >>> 26)) & (CACHED_PAGES - 1);
    }

    private int locate(long address) {
        long page = address & -PAGE;
        int slot = slot(page);
        if (cached[slot] != page) {
            ByteBuffer into = cache.slice(slot * PAGE, PAGE);
            load(page, into);
            into.put(ZEROS, 0, into.remaining());
            cached[slot] = page;
        }
        return slot * PAGE + (int) (address - page);
    }

    private void load(long page, ByteBuffer into) {
        Mapping mapping = space.at(page);
        // An arena may have grown into its reserve since the mappings were read.
        if (mapping == null || mapping.has(Mapping.SHARED) || !(mapping.has(Mapping.READ) || mapping.anonymous())) {
            return;
        }
        boolean library = mapping.file() && (mapping.fileName().contains(".so") || mapping.classArchive());
        if (resident(page)) {
            memory.read(page, into);
        } else if (pages.swapped(page)) {
            // A library's page that is in swap was written to, so its file does not have it.
            fromSwap = Math.min(fromSwap, MAX_FROM_SWAP) + 1;
            if (!leftInSwap()) {
                memory.read(page, into);
            }
        } else if (library && !backing.read(mapping, page, into)) {
            // When a library was replaced on disk, its memory is the only copy; a page of it is clean and reclaimable.
            memory.read(page, into);
        }
    }
}
