package dev.tidemark.internal.ledger;

import dev.tidemark.internal.base.Basis;
import dev.tidemark.internal.base.Sizes;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;

/** Resident bytes by kind: largest first, with {@code unattributed} last. */
public record Ledger(List<Row> rows) {
    public Ledger {
        rows = List.copyOf(rows);
    }

    public Optional<Row> row(Kind kind) {
        return rows.stream().filter(row -> row.kind() == kind).findFirst();
    }

    public long resident(Kind kind) {
        return row(kind).map(Row::resident).orElse(0L);
    }

    /**
     * The resident bytes of malloc whose blocks were not read, if they are so many that there can be no all-clear, and
     * otherwise 0. Most leaks are known by their blocks.
     */
    public long unjudgedMalloc() {
        long unread = resident(Kind.MALLOC)
                + row(Kind.MALLOC_IN_USE)
                        .filter(row -> row.basis() == Basis.ESTIMATED)
                        .map(Row::resident)
                        .orElse(0L);
        long all = rows.stream().mapToLong(Row::resident).sum();
        return unread >= Math.max(32 * Sizes.MIB, all / 4) ? unread : 0;
    }

    /** Resident bytes by {@link Kind#id}. */
    public Map<String, Long> byKind() {
        return rows.stream().collect(Collectors.toMap(row -> row.kind().id(), Row::resident, Long::sum));
    }

    public List<Row.Child> children(Kind kind) {
        return row(kind).map(Row::children).orElse(List.of());
    }
}
