package dev.tidemark;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Where a process's resident memory is, as {@code tidemark memory} gives it. The rows add up to {@code rss}.
 *
 * @param limit its container's
 * @param notes what was out of reach, each with what would give more
 */
public record MemoryLedger(
        long rss, long peakRss, @Nullable Long limit, List<Entry> rows, List<Diagnosis> findings, List<String> notes) {
    public MemoryLedger {
        rows = List.copyOf(rows);
        findings = List.copyOf(findings);
        notes = List.copyOf(notes);
    }

    /** The bytes of one kind, such as {@code malloc-in-use}; 0 if there is no such row. */
    public long resident(String kind) {
        return rows.stream()
                .filter(entry -> entry.kind().equals(kind))
                .mapToLong(Entry::resident)
                .sum();
    }

    /**
     * One row.
     *
     * @param kind as in the JSON, such as {@code java-heap} or {@code malloc-in-use}
     * @param measured false if it is estimated
     */
    public record Entry(
            String kind,
            long resident,
            @Nullable Long committed,
            @Nullable Long reserved,
            boolean measured,
            List<Part> children) {
        public Entry {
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
    public record Diagnosis(
            String verdict, String subject, long bytes, String summary, List<String> evidence, List<String> advice) {
        public Diagnosis {
            evidence = List.copyOf(evidence);
            advice = List.copyOf(advice);
        }
    }
}
