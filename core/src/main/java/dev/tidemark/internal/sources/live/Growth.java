package dev.tidemark.internal.sources.live;

import dev.tidemark.internal.allocator.Malloc;
import dev.tidemark.internal.ledger.Kind;
import dev.tidemark.internal.ledger.Row;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;

/**
 * What changed between two looks.
 *
 * @param sameProcess whether both are of one run of the program
 * @param comparable whether both had the same access, and so divided memory the same way
 * @param rows by kind, the largest growth first
 * @param sizes block sizes whose count changed, the largest growth first
 */
public record Growth(
        Duration span,
        boolean sameProcess,
        boolean comparable,
        long rss,
        List<RowChange> rows,
        List<Malloc.Blocks> sizes) {
    public Growth {
        rows = List.copyOf(rows);
        sizes = List.copyOf(sizes);
    }

    /** A row's change in resident bytes, with that of each child that changed. */
    public record RowChange(Kind kind, long resident, List<Row.Child> children) {}

    public static Growth between(Baseline before, Memory now) {
        List<RowChange> rows = new ArrayList<>();
        for (Kind kind : Kind.values()) {
            if (before.ledger().row(kind).isPresent() || now.ledger().row(kind).isPresent()) {
                rows.add(new RowChange(
                        kind,
                        now.ledger().resident(kind) - before.ledger().resident(kind),
                        children(before.ledger().children(kind), now.ledger().children(kind))));
            }
        }
        rows.sort(Comparator.comparingLong(change -> -change.resident()));
        return new Growth(
                Duration.between(before.time(), now.time()),
                before.sameProcess(now),
                before.comparable(now),
                now.rss() - before.rss(),
                rows,
                sizes(before.sizes(), now.malloc().sizes()));
    }

    /** The change in each child that changed, the largest growth first. */
    public static List<Row.Child> children(List<Row.Child> before, List<Row.Child> now) {
        Map<String, Row.Child> changes = new TreeMap<>();
        now.forEach(child -> changes.put(child.name(), child));
        for (Row.Child old : before) {
            Row.Child later =
                    changes.getOrDefault(old.name(), new Row.Child(old.name(), 0, old.count() == null ? null : 0));
            Integer count = old.count() == null || later.count() == null ? null : later.count() - old.count();
            changes.put(old.name(), new Row.Child(old.name(), later.resident() - old.resident(), count));
        }
        return changes.values().stream()
                .filter(child -> child.resident() != 0 || Objects.requireNonNullElse(child.count(), 0) != 0)
                .sorted(Comparator.comparingLong(child -> -child.resident()))
                .toList();
    }

    /** Each look keeps only its leading sizes, so one that is missing from a look counts as none. */
    private static List<Malloc.Blocks> sizes(List<Malloc.Blocks> before, List<Malloc.Blocks> now) {
        Map<Long, Malloc.Blocks> changes = new TreeMap<>();
        if (!before.isEmpty() && !now.isEmpty()) {
            now.forEach(blocks -> changes.put(blocks.size(), blocks));
            for (Malloc.Blocks old : before) {
                Malloc.Blocks later = changes.getOrDefault(old.size(), new Malloc.Blocks(old.size(), 0, 0));
                changes.put(
                        old.size(),
                        new Malloc.Blocks(old.size(), later.count() - old.count(), later.resident() - old.resident()));
            }
        }
        return changes.values().stream()
                .filter(blocks -> blocks.count() != 0)
                .sorted(Comparator.comparingLong(blocks -> -blocks.bytes()))
                .toList();
    }
}
