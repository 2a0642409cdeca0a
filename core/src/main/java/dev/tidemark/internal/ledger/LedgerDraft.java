package dev.tidemark.internal.ledger;

import dev.tidemark.internal.base.Basis;
import dev.tidemark.internal.base.Sizes;
import dev.tidemark.internal.image.AddressSpace;
import dev.tidemark.internal.image.Mapping;
import dev.tidemark.internal.image.Residency;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.EnumMap;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;

/**
 * A ledger while it is being built. Every mapping's RSS is entered once, and after that bytes only move from one row to
 * another, so the rows always add up to what the kernel said.
 */
public final class LedgerDraft {
    static final int MAX_CHILDREN = 40;

    private static final Set<Kind> RESERVATIONS = EnumSet.of(Kind.JAVA_HEAP, Kind.METASPACE, Kind.CODE_CACHE, Kind.GC);

    private final Map<Kind, RowTally> tallies = new EnumMap<>(Kind.class);
    private long unknownDataUntouched;

    private static final class RowTally {
        final Map<String, Long> resident = new HashMap<>();
        final Map<String, Long> huge = new HashMap<>();
        final Map<String, Integer> counts = new HashMap<>();
        Basis basis = Basis.MEASURED;
        long committed;
        long reserved;
    }

    public LedgerDraft(AddressSpace space, Claims claims, FileNames files, Residency residency) {
        for (Mapping mapping : space.mappings()) {
            Region plain = files.classify(mapping);
            List<Region> pieces = claims.between(mapping.start(), mapping.end());
            for (Claims.Range gap : claims.gaps(mapping.start(), mapping.end())) {
                pieces.add(plain.part(gap.start(), gap.end()));
            }
            enter(mapping, pieces, residency);
        }
        tally(Kind.LIBRARIES).counts.putAll(files.copies());
    }

    /**
     * The kernel merges neighbours, so one mapping can hold several owners. Pages are counted for all pieces but the
     * largest, which gets the rest: that keeps the sum exact, and a huge reservation is never scanned.
     */
    private void enter(Mapping mapping, List<Region> pieces, Residency residency) {
        pieces.sort(Comparator.comparingLong(Region::size));
        long left = mapping.rss();
        long hugeLeft = Math.min(left, mapping.hugePages());
        for (int i = 0; i < pieces.size(); i++) {
            Region piece = pieces.get(i);
            long bytes = i == pieces.size() - 1 || left == 0
                    ? left
                    : Math.min(left, residency.resident(mapping, piece.start(), piece.end()));
            // The kernel does not say where in a mapping its huge pages are.
            long huge = Sizes.share(hugeLeft, bytes, left);
            hugeLeft -= huge;
            left -= bytes;
            RowTally tally = tally(piece.kind());
            tally.reserved += piece.size();
            tally.committed += mapping.inaccessible() ? 0 : piece.size();
            if (piece.kind() == Kind.MAPPED_FILES) {
                tally.counts.merge(piece.name(), 1, Integer::sum);
            } else if (piece.kind() == Kind.UNATTRIBUTED && mapping.data()) {
                unknownDataUntouched += Math.max(0, piece.size() - bytes);
            }
            if (bytes > 0) {
                credit(
                        piece.kind(),
                        piece.kind() == Kind.UNATTRIBUTED ? describe(piece) : piece.name(),
                        bytes,
                        huge,
                        piece.basis());
            }
        }
    }

    /** Enters resident bytes whose mappings are not known. */
    public void enterUnlisted(long bytes) {
        credit(Kind.UNATTRIBUTED, "mappings that were not kept", bytes, 0, Basis.ESTIMATED);
    }

    private static String describe(Region unknown) {
        return "anonymous, at 0x" + Long.toHexString(unknown.start());
    }

    private RowTally tally(Kind kind) {
        return tallies.computeIfAbsent(kind, key -> new RowTally());
    }

    private void credit(Kind kind, String name, long bytes, long huge, Basis basis) {
        if (bytes > 0) {
            RowTally tally = tally(kind);
            tally.resident.merge(name, bytes, Long::sum);
            tally.basis = tally.basis.and(basis);
            if (huge > 0) {
                tally.huge.merge(name, huge, Long::sum);
            }
        }
    }

    public long resident(Kind kind) {
        return sum(tally(kind).resident);
    }

    private static long sum(Map<String, Long> children) {
        return children.values().stream().mapToLong(Long::longValue).sum();
    }

    public long resident(Kind kind, String name) {
        return tally(kind).resident.getOrDefault(name, 0L);
    }

    /** The accessible bytes of the ranges that were claimed for a kind. */
    long committed(Kind kind) {
        return tally(kind).committed;
    }

    /** Writable bytes of unknown owner that are not resident. */
    long unknownDataUntouched() {
        return unknownDataUntouched;
    }

    /** Moves up to {@code bytes} from one child to another. */
    void move(Kind from, String name, Kind to, String toName, long bytes, Basis basis) {
        long moved = Math.max(0, Math.min(bytes, resident(from, name)));
        RowTally source = tally(from);
        long huge = Sizes.share(source.huge.getOrDefault(name, 0L), moved, resident(from, name));
        source.resident.merge(name, -moved, Long::sum);
        source.huge.merge(name, -huge, Long::sum);
        credit(to, toName, moved, huge, basis);
    }

    /** Moves up to {@code bytes} out of a row, from each of its children in proportion. */
    void moveAny(Kind from, Kind to, String toName, long bytes, Basis basis) {
        long available = resident(from);
        long left = Math.min(bytes, available);
        for (Map.Entry<String, Long> child : new TreeMap<>(tally(from).resident).entrySet()) {
            long part = Math.min(child.getValue(), Sizes.share(left, child.getValue(), available));
            move(from, child.getKey(), to, toName, part, basis);
            left -= part;
            available -= child.getValue();
        }
    }

    /** The names of a row's children. */
    List<String> names(Kind kind) {
        return List.copyOf(new TreeSet<>(tally(kind).resident.keySet()));
    }

    Basis basis(Kind kind) {
        return tally(kind).basis;
    }

    void markEstimated(Kind kind) {
        tally(kind).basis = Basis.ESTIMATED;
    }

    void setThreadCounts(Map<String, Integer> counts) {
        tally(Kind.THREAD_STACKS).counts.putAll(counts);
    }

    void setHeapSizes(long committed, long reserved) {
        tally(Kind.JAVA_HEAP).committed = committed;
        tally(Kind.JAVA_HEAP).reserved = reserved;
    }

    public Ledger close() {
        tally(Kind.UNATTRIBUTED);
        List<Row> rows = new ArrayList<>();
        tallies.forEach((kind, tally) -> {
            long resident = resident(kind);
            boolean reservation = RESERVATIONS.contains(kind) && tally.reserved > 0;
            if (resident > 0 || reservation || kind == Kind.UNATTRIBUTED) {
                Long committed = reservation ? Long.valueOf(tally.committed) : null;
                Long reserved = reservation || kind == Kind.THREAD_STACKS || kind == Kind.MAPPED_FILES
                        ? Long.valueOf(tally.reserved)
                        : null;
                rows.add(new Row(kind, resident, committed, reserved, tally.basis, children(tally), sum(tally.huge)));
            }
        });
        rows.sort(Comparator.<Row, Boolean>comparing(row -> row.kind() == Kind.UNATTRIBUTED)
                .thenComparingLong(row -> -row.resident()));
        return new Ledger(rows);
    }

    private static List<Row.Child> children(RowTally tally) {
        List<Row.Child> children = new ArrayList<>();
        tally.resident.forEach((name, bytes) -> {
            if (bytes > 0) {
                children.add(new Row.Child(name, bytes, tally.counts.get(name)));
            }
        });
        children.sort(
                Comparator.<Row.Child>comparingLong(child -> -child.resident()).thenComparing(Row.Child::name));
        if (children.size() > MAX_CHILDREN) {
            List<Row.Child> tail = children.subList(MAX_CHILDREN - 1, children.size());
            int count = tail.stream()
                    .mapToInt(child -> Objects.requireNonNullElse(child.count(), 0))
                    .sum();
            Row.Child others = new Row.Child(
                    Row.Child.OTHERS,
                    tail.stream().mapToLong(Row.Child::resident).sum(),
                    count == 0 ? null : count);
            tail.clear();
            children.add(others);
        }
        return children;
    }
}
