package dev.tidemark.internal.runtime.hotspot;

import static dev.tidemark.internal.base.Sizes.GIB;
import static dev.tidemark.internal.base.Sizes.KIB;
import static dev.tidemark.internal.base.Sizes.MIB;

import dev.tidemark.internal.base.Basis;
import dev.tidemark.internal.base.Sizes;
import dev.tidemark.internal.image.AddressSpace;
import dev.tidemark.internal.image.Mapping;
import dev.tidemark.internal.ledger.Claims;
import dev.tidemark.internal.ledger.Kind;
import dev.tidemark.internal.ledger.Region;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Recognises HotSpot's ranges by how their mappings lie, where no better source has named them. */
final class VmShapes {
    private static final long CLASS_SPACE = GIB;
    private static final long METASPACE_NODE = 64 * MIB;
    private static final long METADATA_PER_CLASS_SPACE = 7;
    private static final long ROOT_CHUNK = 4 * MIB;
    private static final long NODE_ALIGNMENT = 16 * MIB;
    private static final long COMMIT_GRANULE = 64 * KIB;
    private static final long HEAP_ALIGNMENT = 2 * MIB;
    /** With compressed pointers the heap lies below this, far from everything that the kernel places. */
    private static final long LOW_ADDRESSES = 1L << 38;

    private static final long ZGC_11_MARK_STACKS = 0x150000000000L;
    private static final long ZGC_MARK_STACK_SPACE = 8 * GIB;
    private static final int MAX_SEEDS = 500;

    private final AddressSpace space;
    private final Claims claims;

    VmShapes(AddressSpace space, Claims claims) {
        this.space = space;
        this.claims = claims;
    }

    /** Claims the parts that are files, and so are known by name. */
    void files() {
        for (Mapping mapping : space.mappings()) {
            if (mapping.zgcHeap()) {
                claim(mapping.start(), mapping.end(), Kind.JAVA_HEAP, Parts.HEAP, Basis.MEASURED);
            } else if (mapping.classArchive()) {
                claim(mapping.start(), mapping.end(), Kind.METASPACE, Parts.CLASS_ARCHIVE, Basis.MEASURED);
            }
        }
    }

    /** Claims writable code, and the reserved room after it. */
    void codeCache() {
        for (Mapping mapping : space.mappings()) {
            if (mapping.anonymous()
                    && mapping.has(Mapping.WRITE)
                    && mapping.has(Mapping.EXECUTE)
                    && mapping.size() >= 128 * KIB) {
                Mapping room = space.at(mapping.end());
                boolean reserved = room != null && room.inaccessible() && room.has(Mapping.NO_RESERVE);
                claim(
                        mapping.start(),
                        room != null && reserved ? room.end() : mapping.end(),
                        Kind.CODE_CACHE,
                        Parts.CODE,
                        Basis.ESTIMATED);
            }
        }
    }

    /** From JDK 15, class space follows the class archive. */
    void classSpaceAfterArchive() {
        for (Mapping mapping : space.mappings()) {
            long start = Sizes.alignUp(mapping.end(), NODE_ALIGNMENT);
            Mapping gap = space.at(mapping.end());
            if (mapping.classArchive()
                    && gap != null
                    && gap.inaccessible()
                    && gap.end() <= start
                    && gap.end() % ROOT_CHUNK == 0
                    && reservation(gap.end(), gap.end() + CLASS_SPACE)) {
                claim(gap.end(), gap.end() + CLASS_SPACE, Kind.METASPACE, Parts.CLASS_SPACE, Basis.ESTIMATED);
            }
        }
    }

    /**
     * The heap is one reservation of its maximum size. Of the ranges of that size that start or end with a large mapping,
     * it is the one whose committed bytes come closest to the JVM's own count.
     *
     * @param committed 0 if unknown
     */
    void heap(@Nullable Long max, long committed) {
        if (max == null) {
            lowHeap();
            return;
        }
        long size = Sizes.alignUp(max, HEAP_ALIGNMENT);
        List<Mapping> seeds = space.mappings().stream()
                .filter(mapping -> mapping.anonymous() && mapping.size() >= MIB)
                .sorted(Comparator.comparingLong(Mapping::size).reversed())
                .limit(MAX_SEEDS)
                .toList();
        Comparator<Long> best = Comparator.<Long, Boolean>comparing(start -> start >= LOW_ADDRESSES)
                .thenComparingLong(start ->
                        Math.abs(space.committed(start, start + size) - (committed > 0 ? committed : size)) / (4 * MIB))
                .thenComparing(start -> !boundary(start) || !boundary(start + size));
        boolean nothingLow = lowRun().isEmpty();
        seeds.stream()
                .flatMap(seed -> Stream.of(seed.start(), seed.end() - size))
                .filter(start -> start % (512 * KIB) == 0
                        && reservation(start, start + size)
                        && space.committed(start, start + size) > 0)
                // A range at an address that the kernel chose could be anyone's. It is taken only if nothing lies at a
                // low address, and if the JVM gave a count or the range is partly uncommitted.
                .filter(start -> start < LOW_ADDRESSES
                        || (nothingLow
                                && (committed > 0
                                        || (boundary(start)
                                                && size - space.committed(start, start + size) > size / 4))))
                .min(best)
                .ifPresentOrElse(
                        start -> claim(start, start + size, Kind.JAVA_HEAP, Parts.HEAP, Basis.ESTIMATED),
                        this::lowHeap);
    }

    private long runEnd(Mapping first) {
        long end = first.end();
        for (Mapping next = space.at(end); next != null && reservation(end, next.end()); next = space.at(end)) {
            end = next.end();
        }
        return end;
    }

    private Optional<Mapping> lowRun() {
        return space.between(0, LOW_ADDRESSES).stream()
                .filter(mapping -> mapping.data()
                        && mapping.size() >= MIB
                        && mapping.start() % MIB == 0
                        && claims.free(mapping.start(), mapping.end()))
                // A run of exactly this size with little in it is class space on its own.
                .filter(mapping -> runEnd(mapping) - mapping.start() != CLASS_SPACE || mapping.size() > CLASS_SPACE / 8)
                .findFirst();
    }

    /**
     * With no size to go by, the heap is the unclaimed run at a low address, less the class space that older JDKs put
     * after it.
     */
    private void lowHeap() {
        lowRun().ifPresent(first -> {
            long end = runEnd(first);
            Mapping classes = space.at(end - CLASS_SPACE);
            boolean followed = classes != null
                    && classes.data()
                    && classes.start() == end - CLASS_SPACE
                    && classes.start() > first.start()
                    && classes.size() < CLASS_SPACE / 2;
            claim(first.start(), followed ? end - CLASS_SPACE : end, Kind.JAVA_HEAP, Parts.HEAP, Basis.ESTIMATED);
        });
    }

    /** ZGC's mark stacks are at a fixed address in JDK 11, and the start of a reservation of 8 GiB in 17 and 21. */
    void zgcMarkStacks() {
        for (Mapping mapping : space.mappings()) {
            long start = mapping.end() - ZGC_MARK_STACK_SPACE;
            Mapping below = space.at(mapping.start() - 1);
            if (mapping.data() && mapping.start() == ZGC_11_MARK_STACKS) {
                claim(mapping.start(), mapping.end(), Kind.GC, Parts.MARK_STACKS, Basis.ESTIMATED);
            } else if (mapping.inaccessible()
                    && below != null
                    && below.data()
                    && start >= below.start()
                    && start < below.end()
                    && reservation(start, mapping.end())) {
                claim(start, mapping.end(), Kind.GC, Parts.MARK_STACKS, Basis.ESTIMATED);
            }
        }
    }

    /** Without an archive, class space is a reservation of its own at a low address. */
    void classSpaceAlone() {
        space.first(mapping -> mapping.data()
                        && mapping.start() < LOW_ADDRESSES
                        && mapping.size() < CLASS_SPACE
                        && reservation(mapping.start(), mapping.start() + CLASS_SPACE))
                .ifPresent(first -> claim(
                        first.start(),
                        first.start() + CLASS_SPACE,
                        Kind.METASPACE,
                        Parts.CLASS_SPACE,
                        Basis.ESTIMATED));
    }

    /**
     * From JDK 16, the rest of metaspace is in aligned nodes of 64 MiB, committed from the start. A full node looks like
     * any other memory, so one is only taken where it adjoins a newer node, which the kernel places just below it, and
     * while the total stays within {@code most}.
     */
    void metaspaceNodes(long most) {
        long found = 0;
        for (Mapping mapping : space.mappings()) {
            if (!mapping.data() || mapping.end() % COMMIT_GRANULE != 0) {
                continue;
            }
            long lowest = Math.max(mapping.start(), mapping.end() - METASPACE_NODE + 1);
            for (long newest = Sizes.alignUp(lowest, NODE_ALIGNMENT);
                    newest < mapping.end();
                    newest += NODE_ALIGNMENT) {
                Mapping last = space.at(newest + METASPACE_NODE - 1);
                if (last != null
                        && last.end() == newest + METASPACE_NODE
                        && (last.inaccessible() || newest == mapping.start())) {
                    found += claimNodes(newest, most - found);
                }
            }
        }
    }

    /** Returns the committed bytes that it claimed. */
    private long claimNodes(long newest, long most) {
        long found = 0;
        for (long node = newest; reservation(node, node + METASPACE_NODE); node += METASPACE_NODE) {
            long committed = space.committed(node, node + METASPACE_NODE);
            if (found + committed > most && (node != newest || committed == METASPACE_NODE)) {
                break;
            }
            claim(node, node + METASPACE_NODE, Kind.METASPACE, Parts.METADATA, Basis.ESTIMATED);
            found += committed;
        }
        return found;
    }

    /**
     * Estimates the bytes of metaspace that were not claimed. It is at least 1, since nothing proves that all was
     * found.
     *
     * @param most the JVM's own count, or 0 to estimate that from the size of class space
     */
    long metaspaceNotFound(long most) {
        long classSpace = committed(Parts.CLASS_SPACE);
        return Math.max(
                1, (most > 0 ? most - classSpace : METADATA_PER_CLASS_SPACE * classSpace) - committed(Parts.METADATA));
    }

    private long committed(String part) {
        return claims.all().stream()
                .filter(region ->
                        region.kind() == Kind.METASPACE && region.name().equals(part))
                .mapToLong(region -> space.committed(region.start(), region.end()))
                .sum();
    }

    private boolean boundary(long address) {
        Mapping mapping = space.at(address);
        return mapping == null || mapping.start() == address;
    }

    /** Whether a range is unclaimed and mapped as HotSpot maps: committed parts reserve swap, and the rest does not. */
    private boolean reservation(long start, long end) {
        return claims.free(start, end)
                && space.covered(
                        start,
                        end,
                        mapping -> mapping.classArchive()
                                || (mapping.anonymous()
                                        && !mapping.has(Mapping.EXECUTE)
                                        && mapping.inaccessible() == mapping.has(Mapping.NO_RESERVE)));
    }

    private void claim(long start, long end, Kind kind, String name, Basis basis) {
        claims.add(new Region(start, end, kind, name, basis));
    }
}
