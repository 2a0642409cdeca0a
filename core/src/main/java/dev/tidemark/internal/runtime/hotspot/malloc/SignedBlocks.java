package dev.tidemark.internal.runtime.hotspot.malloc;

import static dev.tidemark.internal.base.Sizes.GIB;
import static dev.tidemark.internal.base.Sizes.KIB;
import static dev.tidemark.internal.base.Sizes.MIB;

import dev.tidemark.internal.allocator.BlockListener;
import dev.tidemark.internal.image.AddressMap;
import dev.tidemark.internal.image.MemoryReader;
import dev.tidemark.internal.image.Pages;
import dev.tidemark.internal.ledger.Claims;
import dev.tidemark.internal.runtime.JvmMalloc;
import dev.tidemark.internal.runtime.JvmPart;
import java.util.ArrayList;
import java.util.List;
import java.util.function.LongUnaryOperator;
import java.util.stream.LongStream;

/** Adds up the blocks whose first words show that they are chunks of HotSpot's arenas, or buffers of JFR's. */
public final class SignedBlocks implements BlockListener {
    private static final int NMT_HEADER = 16;

    /** With glibc's header. It is 16 more from JDK 25. */
    private static final long USUAL_CHUNK = 32_752;

    private static final long USUAL_LENGTH = 32_728;

    private static final int MOST_FREE = 4_000;

    private static final int SAMPLES = 100;

    /** So much of a free block is searched for each sample. It has room for two chunks. */
    private static final long SEARCHED = 66 * KIB;

    private final List<Claims.Range> free = new ArrayList<>();
    private final int header;
    private final Sum chunks = new Sum();
    private final Sum roundChunks = new Sum();
    private final Sum buffers = new Sum();

    private static final class Sum {
        long allocated;
        long resident;
    }

    public SignedBlocks(boolean nmt) {
        this.header = nmt ? NMT_HEADER : 0;
    }

    @Override
    public void live(long start, long usable, long inMemory, LongUnaryOperator words) {
        if (usable >= LEAST) {
            long first = start + header;
            long chunk = chunk(first, usable - header, words);
            add(chunk % KIB == 16 ? roundChunks : chunks, chunk, inMemory);
            add(buffers, buffer(first, usable - header, words), inMemory);
        }
    }

    @Override
    public synchronized void freed(long start, long end) {
        if (free.size() < MOST_FREE) {
            free.add(new Claims.Range(start, end));
        }
    }

    /** About how much of glibc's free blocks was last used as chunks. Joining blocks leaves their old headers in place. */
    synchronized long formerChunks(MemoryReader reader) {
        long step =
                Math.max(MIB / 4, free.stream().mapToLong(Claims.Range::size).sum() / SAMPLES) & -Pages.PAGE;
        long bytes = 0;
        long offset = step / 2;
        for (Claims.Range block : free) {
            for (; offset < block.size(); offset += step) {
                bytes += hasFormerChunk(reader, (block.start() + offset) & -Pages.PAGE) ? step : 0;
            }
            offset -= block.size();
        }
        return bytes;
    }

    private boolean hasFormerChunk(MemoryReader reader, long from) {
        for (long at = from + 16;
                at < from + SEARCHED && (at % Pages.PAGE != 16 || reader.resident(at - 16));
                at += 16) {
            if (wasChunk(reader, at)) {
                return true;
            }
        }
        return false;
    }

    /** A chunk that joined the block before it keeps its length. One that was joined by the next has lost that, and its header has the sum. */
    private boolean wasChunk(MemoryReader reader, long start) {
        long sum = reader.word(start - 8) & -16;
        if (sum < USUAL_CHUNK || sum >= GIB) {
            return false;
        }
        return reader.word(start + header + 8) == USUAL_LENGTH
                || LongStream.of(0, 16, header, header + 16, 2L * header + 16)
                        .map(more -> USUAL_CHUNK + more)
                        .anyMatch(size -> sum > size && (reader.residentWord(start - 8 + size) & -16) == sum - size);
    }

    /** A chunk starts with the next one and its own length. */
    private static long chunk(long start, long usable, LongUnaryOperator words) {
        long next = words.applyAsLong(start);
        long length = words.applyAsLong(start + 8);
        boolean linked = next == 0 || (next % 16 == 0 && next > MIB && next < AddressMap.END);
        return linked && length % 8 == 0 && fills(length + 16, usable) ? length + 16 : 0;
    }

    /** A buffer has two positions within itself, and then the sizes of its header and of its contents. */
    private static long buffer(long start, long usable, LongUnaryOperator words) {
        for (long at = start + 16; at <= start + 24; at += 8) {
            long position = words.applyAsLong(at);
            long top = words.applyAsLong(at + 8);
            if (position > start && position <= start + usable && top > start && top <= position) {
                long sizes = words.applyAsLong(at + 16);
                // In older updates the size shares a word with the flags.
                long size = sizes >>> 32 == 0 ? sizes : sizes >>> 32;
                return size % KIB == 0 && size > 0 && fills(size + 48, usable + 16) ? size : 0;
            }
        }
        return 0;
    }

    /** An allocator rounds a request up by a page or a quarter at most. */
    private static boolean fills(long request, long usable) {
        boolean rounded = Math.floorMod(usable + 32, KIB) <= 48;
        return request > 0
                && request <= usable
                && usable - request <= (rounded ? Math.max(Pages.PAGE + 64, request / 4) : 64);
    }

    private void add(Sum sum, long bytes, long inMemory) {
        if (bytes > 0) {
            synchronized (this) {
                sum.allocated += bytes;
                sum.resident += Math.min(bytes, inMemory);
            }
        }
    }

    /** A library's buffer can start with a round length too, so those count only beside enough of the others. */
    synchronized JvmMalloc.Share arenas() {
        boolean believed = roundChunks.allocated <= 2 * chunks.allocated;
        return new JvmMalloc.Share(
                JvmPart.COMPILER,
                chunks.allocated + (believed ? roundChunks.allocated : 0),
                chunks.resident + (believed ? roundChunks.resident : 0));
    }

    synchronized JvmMalloc.Share jfr() {
        return new JvmMalloc.Share(JvmPart.JFR, buffers.allocated, buffers.resident);
    }
}
