package dev.tidemark.internal.allocator.paged;

import static dev.tidemark.internal.base.Sizes.MIB;

import dev.tidemark.internal.allocator.AllocatorWalk;
import dev.tidemark.internal.allocator.BlockIndex;
import dev.tidemark.internal.allocator.BlockListener;
import dev.tidemark.internal.allocator.Malloc;
import dev.tidemark.internal.allocator.WalkRequest;
import dev.tidemark.internal.base.Basis;
import dev.tidemark.internal.base.Deadline;
import dev.tidemark.internal.image.AddressMap;
import dev.tidemark.internal.image.AddressSet;
import dev.tidemark.internal.image.MemoryReader;
import dev.tidemark.internal.ledger.Claims;
import dev.tidemark.internal.linux.Library;
import java.time.Duration;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;

/** Walks jemalloc 5.2 and 5.3 by its map from pages to extents. */
public final class Jemalloc {
    private static final int ADDRESS_BITS = 48;

    /** It is built for one size of page, which on arm64 is often larger than the kernel's. */
    private static final List<Integer> PAGE_BITS = List.of(12, 16, 14);

    private static final int SLABS_TRIED = 64;
    private static final long TABLE_ALIGNMENT = 2 * MIB;
    private static final int MAX_TABLE_STEPS = 512;

    /** Even with no time left, a small heap is walked whole. */
    private static final Duration LEAST_TIME = Duration.ofMillis(200);

    private final WalkRequest request;
    private final MemoryReader reader;
    private final PageMap map;
    private final Extent.Layout layout;
    private final Runs runs;
    private final Deadline grace = Deadline.after(LEAST_TIME);
    private final BitSet arenas = new BitSet();
    private final Set<Long> tables = new TreeSet<>();
    private long lastTable;
    private AddressSet cached = new AddressSet(3);

    private Jemalloc(WalkRequest request, PageMap map) {
        this.request = request;
        this.reader = request.reader();
        this.map = map;
        this.layout = layout(request.claims(), map);
        this.runs = new Runs(request);
    }

    public static Optional<AllocatorWalk> walk(WalkRequest request, Library library) {
        for (int pageBits : PAGE_BITS) {
            int leafBits = (ADDRESS_BITS - pageBits + 1) / 2;
            Optional<PageMap> map = library.dataSize() < 8L << (ADDRESS_BITS - pageBits - leafBits)
                    ? Optional.empty()
                    : PageMap.inVariables(
                            request,
                            library,
                            pageBits,
                            leafBits,
                            entry -> Extent.pages(request.reader(), entry, pageBits));
            if (map.isPresent()) {
                return new Jemalloc(request, map.get()).walk();
            }
        }
        return Optional.empty();
    }

    /** The layout under which more of the first active extents agree with their entries. */
    private static Extent.Layout layout(Claims claims, PageMap map) {
        List<Long> entries = new ArrayList<>();
        map.forEach(claims, (page, entry) -> {
            entries.add(entry);
            return entries.size() < SLABS_TRIED ? page : AddressMap.END;
        });
        return Collections.max(
                List.of(Extent.Layout.values()),
                Comparator.comparingLong(layout -> entries.stream()
                        .filter(entry -> Extent.read(map, entry, layout).isSound(entry))
                        .count()));
    }

    private Optional<AllocatorWalk> walk() {
        BlockIndex blocks = request.blocks();
        if (blocks != null) {
            cached = cachedBlocks();
            blocks.withoutHeaders(() -> {
                reader.forget();
                AddressSet now = cachedBlocks();
                return (start, size) -> now.contains(start) || (size > 16 && usableAt(start) != size);
            });
        }
        map.forEach(request.claims(), this::visit);
        tables.forEach(this::claimTable);
        Optional<AllocatorWalk> walk = runs.finish(Malloc.JEMALLOC, arenas.cardinality(), this::usableAt);
        if (blocks != null && walk.isPresent()) {
            blocks.listed(walk.get().malloc().basis() == Basis.MEASURED);
        }
        return walk;
    }

    private AddressSet cachedBlocks() {
        return ThreadCaches.blocks(
                reader, request.claims(), address -> Extent.pages(reader, map.entry(address), map.pageBits()));
    }

    private long visit(long page, long entry) {
        if ((entry & 1) != 0 && request.deadline().passed() && grace.passed()) {
            runs.skipped(page, page + map.pageSize());
            return page;
        }
        Extent extent = Extent.read(map, entry, layout);
        if (!describes(extent, page, entry)) {
            // The entry may have changed since its page was read.
            reader.forget();
            long again = map.entry(page);
            extent = Extent.read(map, again, layout);
            if (!describes(extent, page, again)) {
                runs.broken();
                runs.skipped(page, page + map.pageSize());
                return page;
            }
        }
        long end = extent.pages().end();
        noteTable(extent.at());
        if (!extent.active()) {
            runs.unused(page, end);
        } else if (extent.pages().start() < page) {
            runs.skipped(page, end);
        } else {
            arenas.set(extent.arena());
            count(extent);
        }
        return end;
    }

    private boolean describes(Extent extent, long page, long entry) {
        Claims.Range pages = extent.pages();
        return page >= pages.start()
                && page < pages.end()
                && (!extent.active() || extent.isSound(entry))
                && runs.isPossible(pages.start(), pages.end());
    }

    private void count(Extent extent) {
        long size = extent.blockSize(map.pageSize());
        int live = extent.capacity() - (extent.slab() ? extent.free() : 0);
        long resident = runs.blocks(extent.pages().start(), extent.pages().end(), size, live);
        BlockIndex blocks = request.blocks();
        for (int i = 0; (blocks != null || size >= BlockListener.LEAST) && i < extent.capacity(); i++) {
            long start = extent.address() + i * size;
            if (extent.isFree(reader, i) || cached.contains(start)) {
                continue;
            }
            request.listener().live(start, size, resident / Math.max(1, live), reader::word);
            // The index has no room for blocks of 8 bytes, so each two of them count as one.
            if (blocks != null && (size > 8 || !blocks.startsSmall(start & -16))) {
                blocks.add(start & -16, Math.max(16, size));
            }
        }
    }

    private long usableAt(long start) {
        long entry = map.entry(start);
        Extent extent = Extent.read(map, entry, layout);
        if (entry == 0 || !extent.active() || !extent.isSound(entry)) {
            return 0;
        }
        long size = extent.blockSize(map.pageSize());
        long offset = start - extent.address();
        return size > 0
                        && offset >= 0
                        && offset % size == 0
                        && offset / size < extent.capacity()
                        && !extent.isFree(reader, (int) (offset / size))
                ? size
                : 0;
    }

    private void noteTable(long address) {
        if ((address & -TABLE_ALIGNMENT) != lastTable) {
            lastTable = address & -TABLE_ALIGNMENT;
            tables.add(lastTable);
        }
    }

    /** Its tables are in a list of aligned blocks. Each starts with its size, the next block, and an extent for its unused end. */
    private void claimTable(long within) {
        long block = within;
        for (int i = 0; i < MAX_TABLE_STEPS && !isTable(block) && reader.pointsToData(block - TABLE_ALIGNMENT); i++) {
            block -= TABLE_ALIGNMENT;
        }
        for (int i = 0; i < MAX_TABLE_STEPS && isTable(block); i++) {
            runs.tables(block, block + reader.word(block));
            block = reader.word(block + 8);
        }
    }

    private boolean isTable(long block) {
        long size = reader.word(block);
        return size > 0
                && size % TABLE_ALIGNMENT == 0
                && reader.word(block + 24) + reader.word(block + 32) == block + size
                && runs.isPossible(block, block + size);
    }
}
