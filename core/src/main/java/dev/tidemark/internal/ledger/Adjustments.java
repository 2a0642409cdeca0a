package dev.tidemark.internal.ledger;

import static dev.tidemark.internal.base.Sizes.MIB;

import dev.tidemark.internal.base.Basis;
import dev.tidemark.internal.base.Sizes;
import dev.tidemark.internal.image.AddressSpace;
import dev.tidemark.internal.image.Mapping;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Moves bytes between the rows of a draft, once every mapping has been entered in it. */
public final class Adjustments {
    /** What HotSpot itself maps and leaves untouched: G1's mark stack or ZGC's two page tables, and a little more. */
    private static final long UNTOUCHED_TABLES = 36 * MIB;

    private static final String ARENAS = "arenas";

    private Adjustments() {}

    /** Divides one child of {@code malloc} in the proportions that a walk of it found. */
    public static void divideMalloc(
            LedgerDraft draft, String name, long inUse, long retained, long unknown, Basis basis) {
        long resident = draft.resident(Kind.MALLOC, name);
        long walked = inUse + retained + unknown;
        long used = Sizes.share(resident, inUse, walked);
        draft.move(Kind.MALLOC, name, Kind.MALLOC_IN_USE, name, used, basis);
        draft.move(
                Kind.MALLOC,
                name,
                Kind.MALLOC_RETAINED,
                name,
                Sizes.share(resident - used, retained, retained + unknown),
                basis);
    }

    /** Sets apart what the allocator that is linked into a library has freed and kept. */
    public static void divideLinked(LedgerDraft draft, String library, String name, long retained, long all) {
        draft.move(
                Kind.NATIVE_MAPPINGS,
                name,
                Kind.NATIVE_MAPPINGS,
                library + Row.Child.KEPT,
                Sizes.share(draft.resident(Kind.NATIVE_MAPPINGS, name), retained, all),
                Basis.MEASURED);
    }

    /**
     * Divides {@code malloc} by glibc's totals, which count bytes whether resident or not. So each figure is the least
     * that those totals imply: what is resident in the arenas beyond all that is in use there must be freed memory, and
     * what is in use beyond the arenas' size must be large blocks among the unknown mappings.
     */
    public static void divideMallocByTotals(LedgerDraft draft, long inUse, long free, String largeBlocks) {
        // What only looks like an arena, and is more than glibc has, is someone else's.
        draft.moveAny(
                Kind.MALLOC,
                Kind.UNATTRIBUTED,
                "anonymous, beside malloc's heaps",
                Math.max(0, draft.resident(Kind.MALLOC) - inUse - free),
                Basis.ESTIMATED);
        long mapped = Math.max(0, Math.min(inUse, inUse + free - draft.committed(Kind.MALLOC)));
        long retained = Math.min(free, draft.resident(Kind.MALLOC) - (inUse - mapped));
        draft.moveAny(Kind.MALLOC, Kind.MALLOC_RETAINED, ARENAS, Math.max(0, retained), Basis.ESTIMATED);
        draft.moveAny(Kind.MALLOC, Kind.MALLOC_IN_USE, ARENAS, Long.MAX_VALUE, Basis.ESTIMATED);
        addLargeBlocks(draft, mapped, largeBlocks);
    }

    /**
     * glibc counts large blocks that lie among the unknown mappings. This moves the least of them that must be
     * resident.
     */
    public static void addLargeBlocks(LedgerDraft draft, long mapped, String largeBlocks) {
        // The collector's bitmaps take up to 1/32 of the heap, and may be untouched too.
        long untouched = draft.unknownDataUntouched() - UNTOUCHED_TABLES - draft.committed(Kind.JAVA_HEAP) / 32;
        draft.moveAny(
                Kind.UNATTRIBUTED,
                Kind.MALLOC_IN_USE,
                largeBlocks,
                Math.max(0, mapped - Math.max(0, untouched)),
                Basis.ESTIMATED);
    }

    /**
     * Names malloc's memory in use by its owners. Their live bytes are exact, but not which of those are resident, so
     * where the row is smaller they share it in proportion. Where malloc could not be divided, they are what is known to
     * be in use.
     */
    public static void nameOwners(LedgerDraft draft, Map<String, Long> owners, String rest) {
        long live = owners.values().stream().mapToLong(Long::longValue).sum();
        boolean divided = draft.resident(Kind.MALLOC_IN_USE) > 0;
        draft.moveAny(Kind.MALLOC_IN_USE, Kind.MALLOC_IN_USE, rest, Long.MAX_VALUE, Basis.MEASURED);
        for (Kind kind : divided ? List.<Kind>of() : List.of(Kind.UNATTRIBUTED, Kind.MALLOC)) {
            draft.moveAny(kind, Kind.MALLOC_IN_USE, rest, live - draft.resident(Kind.MALLOC_IN_USE), Basis.ESTIMATED);
        }
        long resident = Math.min(live, draft.resident(Kind.MALLOC_IN_USE));
        owners.forEach((owner, bytes) -> draft.move(
                Kind.MALLOC_IN_USE,
                rest,
                Kind.MALLOC_IN_USE,
                owner,
                Sizes.share(resident, bytes, live),
                Basis.MEASURED));
    }

    /**
     * Brings a named part of malloc's memory in use up to so many bytes. It takes them from the {@code first} children in their order,
     * or if there are none, in proportion from all that are not {@code named}.
     */
    public static void nameMallocPart(
            LedgerDraft draft, String part, long bytes, List<String> first, Predicate<String> named) {
        Kind kind = Kind.MALLOC_IN_USE;
        for (String donor : first) {
            draft.move(kind, donor, kind, part, bytes - draft.resident(kind, part), Basis.MEASURED);
        }
        List<String> donors = first.isEmpty()
                ? draft.names(kind).stream().filter(named.negate()).toList()
                : List.of();
        long available =
                donors.stream().mapToLong(donor -> draft.resident(kind, donor)).sum();
        for (String donor : donors) {
            long has = draft.resident(kind, donor);
            draft.move(
                    kind,
                    donor,
                    kind,
                    part,
                    Sizes.share(bytes - draft.resident(kind, part), has, available),
                    Basis.MEASURED);
            available -= has;
        }
    }

    /** Metaspace that is in use has been written to, so what the JVM counts beyond the ranges found is among the unknown. */
    public static void completeMetaspace(LedgerDraft draft, long used, List<String> parts) {
        long found = parts.stream()
                .mapToLong(part -> draft.resident(Kind.METASPACE, part))
                .sum();
        draft.moveAny(Kind.UNATTRIBUTED, Kind.METASPACE, parts.get(0), Math.max(0, used - found), Basis.ESTIMATED);
    }

    /** Gives each pattern its number of threads, and an even share of the stacks under {@code unnamed} if that is given. */
    public static void countThreads(
            LedgerDraft draft, Map<String, Integer> threads, int deep, @Nullable String unnamed) {
        draft.setThreadCounts(threads);
        draft.setThreadCounts(Map.of(Row.Child.DEEP_STACKS, deep));
        if (unnamed != null) {
            long left = threads.values().stream().mapToLong(Integer::longValue).sum();
            for (Map.Entry<String, Integer> pattern : new TreeMap<>(threads).entrySet()) {
                long part = Sizes.share(draft.resident(Kind.THREAD_STACKS, unnamed), pattern.getValue(), left);
                draft.move(Kind.THREAD_STACKS, unnamed, Kind.THREAD_STACKS, pattern.getKey(), part, Basis.ESTIMATED);
                left -= pattern.getValue();
            }
        }
    }

    /**
     * What is left over is only as certain as the rows that left it, and where pages could not be counted, no row that
     * may share a mapping with another is certain.
     */
    public static void markEstimates(LedgerDraft draft, boolean pagesCounted) {
        for (Kind kind : Kind.values()) {
            if (!pagesCounted && kind != Kind.LIBRARIES && kind != Kind.MAPPED_FILES) {
                draft.markEstimated(kind);
            }
            if (draft.basis(kind) == Basis.ESTIMATED) {
                draft.markEstimated(Kind.UNATTRIBUTED);
            }
        }
    }

    /**
     * ZGC before it was generational maps each heap page up to three times, and RSS counts every one. Returns the bytes
     * counted again, which become a child of their own.
     */
    public static long separateZgcViews(LedgerDraft draft, AddressSpace space, String heap, @Nullable Long maxHeap) {
        Claims inFile = new Claims();
        long repeated = 0;
        long mapped = 0;
        for (Mapping mapping : space.mappings()) {
            if (mapping.zgcHeap()) {
                repeated += mapping.rss() - mapping.pss();
                mapped += mapping.size();
                inFile.add(new Region(
                        mapping.offset(), mapping.offset() + mapping.size(), Kind.JAVA_HEAP, heap, Basis.MEASURED));
            }
        }
        long committed = inFile.all().stream().mapToLong(Region::size).sum();
        if (committed > 0) {
            draft.setHeapSizes(committed, Math.max(committed, maxHeap == null ? 0 : maxHeap));
        }
        if (mapped == committed) {
            return 0;
        }
        draft.move(Kind.JAVA_HEAP, heap, Kind.JAVA_HEAP, Row.Child.REPEATED, repeated, Basis.MEASURED);
        return repeated;
    }
}
