package dev.tidemark.internal.diagnosis.rules;

import dev.tidemark.internal.base.Names;
import dev.tidemark.internal.evidence.Account;
import dev.tidemark.internal.evidence.Series;
import dev.tidemark.internal.ledger.Row;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/** Joins the mapped files of one known library, whose names may differ by letters and so fall into many small patterns. */
final class FileGrouping {
    private FileGrouping() {}

    static List<Identified> of(List<Identified> patterns) {
        Map<List<Object>, List<Identified>> groups = new LinkedHashMap<>();
        for (Identified files : patterns) {
            Object owner = files.isKnown() ? Objects.requireNonNull(files.entry()) : files.name();
            groups.computeIfAbsent(List.of(owner, files.account().marks().deleted()), key -> new ArrayList<>())
                    .add(files);
        }
        // The files that were too many to list go with a library that has most of the listed patterns. Deleted files
        // have a
        // list of their own, and would be counted twice.
        groups.values().stream()
                .filter(group -> group.size() > Math.max(1, patterns.size() / 2)
                        && !group.get(0).account().marks().deleted())
                .findFirst()
                .ifPresent(most -> most.addAll(
                        Objects.requireNonNullElse(groups.remove(List.of(Row.Child.OTHERS, false)), List.of())));
        return groups.values().stream()
                .map(group -> group.size() == 1 ? group.get(0) : joined(group))
                .toList();
    }

    private static Identified joined(List<Identified> group) {
        Identified first = group.get(0);
        String start = group.stream()
                .filter(Identified::isKnown)
                .map(files -> Names.pattern(files.name()))
                .reduce(Names.pattern(first.name()), FileGrouping::commonStart);
        Account all = new Account(
                first.type(),
                start.endsWith("*") ? start : start + "*",
                first.account().resolution(),
                Series.sum(group.stream().map(files -> files.account().bytes()).toList()),
                Series.sum(group.stream().map(files -> files.account().count()).toList()),
                null,
                first.account().marks(),
                List.of());
        return Identified.of(all, first.thresholds(), first.entry(), List.of());
    }

    private static String commonStart(String one, String other) {
        int differs = Arrays.mismatch(one.toCharArray(), other.toCharArray());
        return differs < 0 ? one : one.substring(0, differs);
    }
}
