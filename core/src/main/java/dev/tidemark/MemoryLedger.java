package dev.tidemark;

import dev.tidemark.internal.ledger.Kind;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Where a process's resident memory is, as {@code tidemark memory} gives it. The rows add up to {@code rss}.
 *
 * @param limit its container's
 * @param notes what was out of reach, each with what would give more
 */
public record MemoryLedger(
        long rss, long peakRss, @Nullable Long limit, List<Row> rows, List<Finding> findings, List<String> notes) {
    public MemoryLedger {
        rows = List.copyOf(rows);
        findings = List.copyOf(findings);
        notes = List.copyOf(notes);
    }

    /** The bytes of one kind, such as {@code malloc-in-use}; 0 if there is no such row. A name that is no kind is an IllegalArgumentException. */
    public long resident(String kind) {
        if (Stream.of(Kind.values()).map(Kind::id).noneMatch(kind::equals)) {
            throw new IllegalArgumentException("'" + kind + "' is no kind of row");
        }
        return rows.stream()
                .filter(row -> row.kind().equals(kind))
                .mapToLong(Row::resident)
                .sum();
    }

    /**
     * One row.
     *
     * @param kind as in the JSON, such as {@code java-heap} or {@code malloc-in-use}
     * @param measured false if it is estimated
     */
    public record Row(
            String kind,
            long resident,
            @Nullable Long committed,
            @Nullable Long reserved,
            boolean measured,
            List<Part> children) {
        public Row {
            children = List.copyOf(children);
        }
    }

    /** A library, a group of threads or another named part of a row. */
    public record Part(String name, long resident) {}

    /**
     * One finding.
     *
     * @param verdict as in the JSON, such as {@code suspect} or {@code retained}
     */
    public record Finding(
            String verdict, String subject, long bytes, String summary, List<String> evidence, List<String> advice) {
        public Finding {
            evidence = List.copyOf(evidence);
            advice = List.copyOf(advice);
        }
    }
}
