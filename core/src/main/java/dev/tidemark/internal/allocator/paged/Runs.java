package dev.tidemark.internal.allocator.paged;

import static dev.tidemark.internal.base.Sizes.KIB;
import static dev.tidemark.internal.base.Sizes.MIB;
import static dev.tidemark.internal.image.Pages.PAGE;

import dev.tidemark.internal.allocator.AllocatorWalk;
import dev.tidemark.internal.allocator.BlockListener;
import dev.tidemark.internal.allocator.Malloc;
import dev.tidemark.internal.allocator.Tally;
import dev.tidemark.internal.allocator.WalkRequest;
import dev.tidemark.internal.base.Basis;
import dev.tidemark.internal.image.AddressMap;
import dev.tidemark.internal.image.Mapping;
import dev.tidemark.internal.image.MemoryReader;
import dev.tidemark.internal.ledger.Claims;
import dev.tidemark.internal.ledger.Kind;
import dev.tidemark.internal.ledger.Region;
import java.util.BitSet;
import java.util.List;
import java.util.Optional;
import java.util.function.LongUnaryOperator;
import org.jspecify.annotations.Nullable;

/** Adds up the runs of pages that a walk finds. Nothing is claimed until enough of them have been in order to prove the layout. */
final class Runs {

    private static final String HEAP = "its heaps";
    private static final long WINDOW = 4 * MIB;
    private static final int LEAST_RUNS = 4;

    /** A running process changes some runs under the walk. If more than one in this many is wrong, the layout is. */
    private static final int TOLERANCE = 8;

    private final WalkRequest request;
    private final MemoryReader reader;
    private final Tally tally = new Tally();
    private final Claims found = new Claims();
    private long from;
    private long to;
    private long window = -1;
    private BitSet present = new BitSet();
    private long good;
    private long bad;
    private long unknown;
    private long tables;

    Runs(WalkRequest request) {
        this.request = request;
        this.reader = request.reader();
    }

    /** The memory in which blocks can be, and that has no owner yet. */
    static List<Claims.Range> unclaimed(MemoryReader reader, Claims claims) {
        return reader.space().mappings().stream()
                .filter(mapping -> mapping.holdsBlocks() && mapping.end() <= AddressMap.END)
                .flatMap(mapping -> claims.gaps(mapping.start(), mapping.end()).stream())
                .toList();
    }

    /** Whether a run can lie here. An allocator may make the pages that it has given back inaccessible. */
    boolean isPossible(long start, long end) {
        return start > 0
                && end <= AddressMap.END
                && reader.space().covered(start, end, mapping -> mapping.anonymous() || mapping.holdsBlocks());
    }

    /** Adds a run that has this many live blocks of one size, and returns their resident bytes. */
    long blocks(long start, long end, long size, long count) {
        long resident = take(start, end);
        long live = Math.min(resident, size * count);
        if (count > 0) {
            tally.live(size, count, live);
        }
        tally.free(resident - live, 0);
        good++;
        return live;
    }

    /** Gives the listener the blocks of a run, if all are in use. Which blocks of the other runs are free is not read. */
    void reported(long first, long size, long count, long capacity, long resident) {
        for (long i = 0; count == capacity && size >= BlockListener.LEAST && i < count; i++) {
            request.listener().live(first + i * size, size, resident / count, reader::word);
        }
    }

    /** Adds a run that is free as a whole, so that a purge can give it back. */
    void unused(long start, long end) {
        long resident = take(start, end);
        tally.free(resident, resident);
    }

    /** Adds pages that are the allocator's, and that were not looked into. */
    void skipped(long start, long end) {
        unknown += take(start, end);
    }

    /** Notes a run whose description makes no sense. */
    void broken() {
        bad++;
    }

    /** Adds what no run has of a range, as the allocator's own bookkeeping. */
    void tables(long start, long end) {
        for (Claims.Range gap : left(start, end)) {
            tables += resident(gap.start(), gap.end());
            found.add(new Region(gap.start(), gap.end(), Kind.MALLOC, AllocatorWalk.TABLES, Basis.MEASURED));
        }
    }

    /** The parts of a range that neither this walk nor anyone else has. */
    List<Claims.Range> left(long start, long end) {
        flush();
        return found.gaps(start, end).stream()
                .flatMap(gap -> request.claims().gaps(gap.start(), gap.end()).stream())
                .toList();
    }

    private long take(long start, long end) {
        if (start != to) {
            flush();
            from = start;
        }
        to = end;
        return resident(start, end);
    }

    private void flush() {
        found.add(new Region(from, to, Kind.MALLOC, HEAP, Basis.MEASURED));
        from = to;
    }

    private long resident(long start, long end) {
        long pages = 0;
        for (long at = start & -PAGE; at < end; ) {
            if ((at & -WINDOW) != window) {
                window = at & -WINDOW;
                List<Mapping> mappings = reader.space().between(window, window + WINDOW);
                // Memory that was only read is the kernel's zero page, which is no part of RSS.
                present = mappings.stream().allMatch(mapping -> mapping.rss() == 0)
                        ? new BitSet()
                        : reader.pages()
                                .present(
                                        window,
                                        window + WINDOW,
                                        mappings.stream()
                                                .noneMatch(mapping ->
                                                        mapping.anonymous() && mapping.has(Mapping.HAS_SHARED_PAGES)));
            }
            long stop = Math.min(end, window + WINDOW);
            for (at = present.isEmpty() ? stop : at; at < stop; at += PAGE) {
                pages += present.get((int) ((at - window) / PAGE)) ? 1 : 0;
            }
        }
        return Math.min(end - start, pages * PAGE);
    }

    boolean isProved() {
        return good >= LEAST_RUNS && bad <= good / TOLERANCE;
    }

    /** The result is empty unless the layout has proved itself. */
    Optional<AllocatorWalk> finish(String allocator, @Nullable Integer arenas, LongUnaryOperator usableAt) {
        if (!isProved()) {
            return Optional.empty();
        }
        flush();
        found.all().forEach(request.claims()::add);
        boolean seenEnough = unknown <= Math.max(256 * KIB, (tally.inUseResident() + tally.freeResident()) / 100);
        Malloc malloc = new Malloc(
                allocator,
                null,
                tally.inUse(),
                seenEnough ? Basis.MEASURED : Basis.ESTIMATED,
                arenas,
                tally.trimmable(),
                tally.leadingSizes());
        return Optional.of(new AllocatorWalk(
                malloc,
                List.of(
                        new AllocatorWalk.MallocPart(HEAP, tally.inUseResident(), tally.freeResident(), unknown, 0),
                        new AllocatorWalk.MallocPart(AllocatorWalk.TABLES, tables, 0, 0, 0)),
                0,
                request.deadline().passed() ? AllocatorWalk.Doubt.OUT_OF_TIME : AllocatorWalk.Doubt.CHANGED,
                usableAt));
    }
}
