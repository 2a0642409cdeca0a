package dev.tidemark.internal.allocator.paged;

import static dev.tidemark.internal.image.Pages.PAGE;

import dev.tidemark.internal.allocator.WalkRequest;
import dev.tidemark.internal.base.Sizes;
import dev.tidemark.internal.image.AddressMap;
import dev.tidemark.internal.image.Mapping;
import dev.tidemark.internal.image.MemoryReader;
import dev.tidemark.internal.ledger.Claims;
import dev.tidemark.internal.linux.Library;
import java.util.BitSet;
import java.util.Optional;
import java.util.function.LongFunction;

/**
 * A table in two levels from each page to what describes its run. No symbol leads to it in a stripped library, so it has to prove
 * itself: an entry must describe the very page that it stands for.
 */
record PageMap(MemoryReader reader, long root, int pageBits, int leafBits) {
    private static final int ENTRIES_TRIED = 4;
    private static final int MAX_CANDIDATES = 4_000;

    /** Takes the entry of a page, and returns the address at which to go on. */
    interface Visitor {
        long visit(long page, long entry);
    }

    /** Finds a map whose root is among a library's variables. {@code run} gives the range that an entry describes. */
    static Optional<PageMap> inVariables(
            WalkRequest request, Library library, int pageBits, int leafBits, LongFunction<Claims.Range> run) {
        MemoryReader reader = request.reader();
        long leafSize = 8L << leafBits;
        return library
                .globals(value -> reader.pointsToData(value)
                        && request.claims().free(value, value + leafSize)
                        && reader.space().covered(value, value + leafSize, Mapping::holdsBlocks))
                .stream()
                .limit(MAX_CANDIDATES)
                .flatMap(variable -> new PageMap(reader, variable, pageBits, leafBits).shiftedToItsRoot(run).stream())
                .filter(map -> library.contains(map.root))
                .findFirst();
    }

    /** Takes the root to be one of the real root's entries. Its leaf shows which addresses it is for, and so which entry it is. */
    private Optional<PageMap> shiftedToItsRoot(LongFunction<Claims.Range> run) {
        long leaf = reader.word(root);
        long end = leaf + (8L << leafBits);
        BitSet present = reader.pages().present(leaf & -PAGE, Sizes.alignUp(end, PAGE), false);
        int tried = 0;
        for (int index = present.nextSetBit(0);
                index >= 0 && tried < ENTRIES_TRIED;
                index = present.nextSetBit(index + 1)) {
            long from = (leaf & -PAGE) + (long) index * PAGE;
            for (long at = Math.max(leaf, from);
                    at < Math.min(end, from + PAGE) && tried < ENTRIES_TRIED;
                    at += Long.BYTES) {
                if (entryAt(at) != 0) {
                    tried++;
                    Claims.Range range = run.apply(entryAt(at));
                    if (range.size() > 0
                            && range.start() > 0
                            && leaf + 8 * slot(range.start()) == at
                            && reader.pointsToData(range.start())) {
                        return Optional.of(new PageMap(
                                reader, root - 8 * (range.start() >>> (pageBits + leafBits)), pageBits, leafBits));
                    }
                }
            }
        }
        return Optional.empty();
    }

    long pageSize() {
        return 1L << pageBits;
    }

    private long slot(long address) {
        return (address >>> pageBits) & ((1L << leafBits) - 1);
    }

    long leaf(long address) {
        return address < 0 || address >= AddressMap.END
                ? 0
                : reader.word(root + 8 * (address >>> (pageBits + leafBits)));
    }

    long entry(long address) {
        long leaf = leaf(address);
        return leaf == 0 ? 0 : entryAt(leaf + 8 * slot(address));
    }

    /** jemalloc leaves a mark in the highest bits of an entry that it has cleared. */
    private long entryAt(long place) {
        long entry = reader.word(place);
        return (entry & (AddressMap.END - 1)) == 0 ? 0 : entry;
    }

    /** Visits the entries for memory that nobody has claimed, in the order of their addresses. */
    void forEach(Claims claims, Visitor visitor) {
        long page = 0;
        for (Claims.Range gap : Runs.unclaimed(reader, claims)) {
            page = Math.max(page, Sizes.alignUp(gap.start(), pageSize()));
            while (page < gap.end()) {
                long entry = entry(page);
                if (entry != 0) {
                    page = Math.max(page + pageSize(), visitor.visit(page, entry));
                } else {
                    page = Sizes.alignUp(page + 1, leaf(page) == 0 ? pageSize() << leafBits : pageSize());
                }
            }
        }
    }
}
