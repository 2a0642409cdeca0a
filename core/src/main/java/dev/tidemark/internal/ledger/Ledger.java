package dev.tidemark.internal.ledger;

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

    /** Resident bytes by {@link Kind#id}. */
    public Map<String, Long> byKind() {
        return rows.stream().collect(Collectors.toMap(row -> row.kind().id(), Row::resident, Long::sum));
    }

    public List<Row.Child> children(Kind kind) {
        return row(kind).map(Row::children).orElse(List.of());
    }
}
