package dev.tidemark.internal.allocator.paged;

import static dev.tidemark.internal.base.Sizes.KIB;
import static dev.tidemark.internal.base.Sizes.MIB;

import dev.tidemark.internal.allocator.AllocatorWalk;
import dev.tidemark.internal.allocator.Malloc;
import dev.tidemark.internal.allocator.WalkRequest;
import dev.tidemark.internal.base.Sizes;
import dev.tidemark.internal.image.MemoryReader;
import dev.tidemark.internal.ledger.Claims;
import dev.tidemark.internal.linux.Library;
import java.util.List;
import java.util.Optional;
import java.util.stream.LongStream;

/** Walks mimalloc 2. Its memory is aligned segments, and each starts with a description of each of its slices. */
public final class Mimalloc2 {
    private static final long SEGMENT = 32 * MIB;
    private static final long SLICE = 64 * KIB;

    /** The segment's own fields have grown with most releases. */
    private static final int MAX_FIELDS = 512;

    private static final int HEAP_WORDS = 160;

    /** The size of a slice's description, and where its fields are. They moved in 2.1.4, and a secure build has two more words. */
    private record Layout(int size, int used, int blockSize, int heap) {
        static final List<Layout> ALL = List.of(
                new Layout(80, 24, 28, 48),
                new Layout(96, 32, 40, 64),
                new Layout(96, 24, 28, 64),
                new Layout(112, 32, 40, 80));
    }

    private final MemoryReader reader;
    private final Runs runs;
    private final Library library;
    private boolean owned;

    private Mimalloc2(WalkRequest request, Library library) {
        this.reader = request.reader();
        this.runs = new Runs(request);
        this.library = library;
    }

    public static Optional<AllocatorWalk> walk(WalkRequest request, Library library) {
        Mimalloc2 walk = new Mimalloc2(request, library);
        long segment = 0;
        for (Claims.Range gap : Runs.unclaimed(request.reader(), request.claims())) {
            for (segment = Sizes.alignUp(Math.max(segment, gap.start()), SEGMENT); segment < gap.end(); ) {
                segment += Sizes.alignUp(Math.max(1, walk.segment(segment)), SEGMENT);
            }
        }
        return walk.owned ? walk.runs.finish(Malloc.MIMALLOC, null, start -> 0) : Optional.empty();
    }

    /** Returns the size of the segment that starts here, or 0. Its last fields are three counts of slices, a kind and a thread. */
    private long segment(long start) {
        for (long at = start; at < start + MAX_FIELDS && reader.resident(start); at += Long.BYTES) {
            long slices = reader.word(at);
            long own = reader.word(at + 8);
            long entries = reader.word(at + 24);
            long first = at + 40;
            if (own > 0
                    && own <= 2
                    && slices > own
                    && slices < 1 << 24
                    && entries == Math.min(slices, SEGMENT / SLICE)
                    && reader.word(first) == own
                    && runs.isPossible(start, start + slices * SLICE)) {
                for (Layout layout : Layout.ALL) {
                    if (fits(first, slices, layout)) {
                        count(start, first, slices, layout);
                        return slices * SLICE;
                    }
                }
                runs.skipped(start, start + slices * SLICE);
                return slices * SLICE;
            }
        }
        return 0;
    }

    /** Whether the runs of slices fill the segment, and each has room for its blocks. */
    private boolean fits(long first, long slices, Layout layout) {
        long index = reader.int32(first);
        while (index < Math.min(slices, SEGMENT / SLICE)) {
            long page = first + index * layout.size;
            long length = reader.int32(page);
            long size = blockSize(page, layout);
            if (length <= 0
                    || size < 0
                    || size % 8 != 0
                    || (size > 0
                            && (reader.uint16(page + layout.used) > reader.uint16(page + 12)
                                    || size * reader.uint16(page + 12) > length * SLICE))) {
                return false;
            }
            index += length;
        }
        return index == slices;
    }

    /** The older layout has no room for the size of a huge block. */
    private long blockSize(long page, Layout layout) {
        if (layout.blockSize % 8 == 0) {
            return reader.word(page + layout.blockSize);
        }
        int size = reader.int32(page + layout.blockSize);
        return size < 0 ? reader.int32(page) * SLICE : size;
    }

    private void count(long start, long first, long slices, Layout layout) {
        runs.tables(start, start + reader.int32(first) * SLICE);
        for (long index = reader.int32(first); index < Math.min(slices, SEGMENT / SLICE); ) {
            long page = first + index * layout.size;
            long length = Math.max(1, Math.min(slices - index, reader.int32(page)));
            long from = start + index * SLICE;
            long size = blockSize(page, layout);
            long used = reader.uint16(page + layout.used);
            if (size <= 0 || size % 8 != 0 || size * used > length * SLICE) {
                runs.unused(from, from + length * SLICE);
            } else {
                runs.blocks(from, from + length * SLICE, size, used);
                owned = owned || isOwn(reader.word(page + layout.heap));
            }
            index += length;
        }
    }

    /** A heap has a page for each small size, and where it has none it points to an empty one in its library. */
    private boolean isOwn(long heap) {
        return LongStream.range(0, HEAP_WORDS).anyMatch(i -> library.contains(reader.word(heap + 8 * i)));
    }
}
