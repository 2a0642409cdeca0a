package dev.tidemark.internal.allocator.glibc;

import static dev.tidemark.internal.base.Sizes.MIB;
import static dev.tidemark.internal.image.Pages.PAGE;

import dev.tidemark.internal.allocator.AllocatorWalk;
import dev.tidemark.internal.allocator.BlockListener;
import dev.tidemark.internal.allocator.Tally;
import dev.tidemark.internal.base.Basis;
import dev.tidemark.internal.base.Deadline;
import dev.tidemark.internal.base.Sizes;
import dev.tidemark.internal.image.Mapping;
import dev.tidemark.internal.image.MemoryReader;
import dev.tidemark.internal.ledger.Claims;
import dev.tidemark.internal.ledger.Kind;
import dev.tidemark.internal.ledger.Region;
import dev.tidemark.internal.linux.Library;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.BitSet;
import java.util.Comparator;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Finds the large blocks that glibc gave a mapping of their own. No list holds them and the kernel merges them with
 * their neighbours, but each starts on a page with a header that gives its length.
 */
final class MappedBlocks {
    private static final long IS_MAPPED = 2;

    private final MemoryReader reader;
    private final Claims claims;
    private final Tally tally;
    private final BlockListener blocks;
    private final ByteBuffer header = ByteBuffer.allocateDirect(16).order(ByteOrder.nativeOrder());
    private long found;

    MappedBlocks(MemoryReader reader, Claims claims, Tally tally, BlockListener blocks) {
        this.reader = reader;
        this.claims = claims;
        this.tally = tally;
        this.blocks = blocks;
    }

    /**
     * Reads glibc's own sum of such blocks. In its {@code struct malloc_par} that and its high mark come just before
     * the start of the main heap; before 2.24 an unused word lies between.
     */
    static @Nullable Long countedByGlibc(MemoryReader reader, Library libc, long mainHeapStart) {
        for (long global : libc.globals(value -> Sizes.alignUp(value, 16) == mainHeapStart)) {
            long highMark = reader.word(global - 8) == 0 ? global - 16 : global - 8;
            long bytes = reader.word(highMark - 8);
            if (bytes >= 0 && bytes <= reader.word(highMark) && ((bytes | reader.word(highMark)) & (PAGE - 1)) == 0) {
                return bytes;
            }
        }
        return null;
    }

    /**
     * Claims the blocks and returns their bytes. Most start where unclaimed memory does; only if those fall short of
     * {@code expected} is the rest probed page by page, the mappings with the fewest pages first.
     */
    long claim(long expected, Deadline deadline) {
        List<Mapping> candidates = reader.space().mappings().stream()
                .filter(mapping -> mapping.data() && mapping.rss() > 0)
                .sorted(Comparator.comparingLong(Mapping::rss))
                .toList();
        for (Mapping mapping : expected == 0 ? List.<Mapping>of() : candidates) {
            for (Claims.Range gap : claims.gaps(mapping.start(), mapping.end())) {
                follow(mapping, gap.start(), gap.end());
            }
        }
        for (Mapping mapping : candidates) {
            for (Claims.Range gap : claims.gaps(mapping.start(), mapping.end())) {
                for (long at = gap.start(); at < gap.end() && found < expected && !deadline.passed(); ) {
                    at = probe(mapping, at, Math.min(gap.end(), at + 16 * MIB), gap.end());
                }
            }
        }
        return found;
    }

    /** Tries each resident page up to {@code stop}, and returns where to go on. */
    private long probe(Mapping mapping, long from, long stop, long end) {
        BitSet present = reader.pages().present(from, stop, false);
        for (int page = present.nextSetBit(0); page >= 0; page = present.nextSetBit(page + 1)) {
            long at = from + (long) page * PAGE;
            if (length(at, end) > 0) {
                return Math.max(at + PAGE, follow(mapping, at, end));
            }
        }
        return stop;
    }

    /** Claims the blocks that follow each other from {@code from}, and returns where they end. */
    private long follow(Mapping mapping, long from, long end) {
        long at = from;
        while (at < end && reader.resident(at)) {
            long length = length(at, end);
            if (length == 0) {
                break;
            }
            long resident = reader.pages().resident(mapping, at, at + length);
            tally.live(length, 1, resident);
            blocks.live(at + 16, length - 16, resident, reader::word);
            found += length;
            at += length;
        }
        claims.add(new Region(from, at, Kind.MALLOC, AllocatorWalk.LARGE_BLOCKS, Basis.MEASURED));
        return at;
    }

    /** The length of the block that starts on this resident page, or 0 if none does. */
    private long length(long page, long end) {
        if (reader.raw().read(page, header.clear()) < 16 || header.getLong(0) != 0) {
            return 0;
        }
        long size = header.getLong(8) - IS_MAPPED;
        // From glibc 2.43 the size leaves out the header.
        long length = size % PAGE == PAGE - 16 ? size + 16 : size;
        return length > 0 && length % PAGE == 0 && length <= end - page ? length : 0;
    }
}
