package dev.tidemark.internal.evidence;

import dev.tidemark.internal.ledger.Kind;
import dev.tidemark.internal.ledger.Row;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;

/** Arranges the readings of a process as one tree of accounts. */
final class AccountTree {
    /** A stack and its guard. */
    private static final int MAPPINGS_PER_THREAD = 2;

    private final Readings readings;
    private final ReadingSeries series;
    private final NativeAccounts nativeAccounts;

    AccountTree(Readings readings, ProcessFacts program, long end) {
        this.readings = readings;
        this.series = new ReadingSeries(readings);
        this.nativeAccounts = new NativeAccounts(readings, program, end);
    }

    Account root() {
        List<Account> parts = new ArrayList<>();
        parts.add(Account.of(
                Account.Type.HEAP, Kind.JAVA_HEAP.id(), series.row(Kind.JAVA_HEAP), Series.UNKNOWN, List.of()));
        for (Kind kind : List.of(Kind.CODE_CACHE, Kind.GC, Kind.LIBRARIES, Kind.TIDEMARK)) {
            parts.add(Account.of(
                    Account.Type.BOUNDED,
                    kind.id(),
                    series.row(kind),
                    Series.UNKNOWN,
                    kind == Kind.LIBRARIES ? children(Account.Type.LIBRARY_COPIES, kind) : List.of()));
        }
        parts.add(Account.of(
                Account.Type.METASPACE,
                Kind.METASPACE.id(),
                series.row(Kind.METASPACE),
                series.meter(Meter.CLASSES),
                List.of()));
        Series threads = series.meter(Meter.THREADS);
        parts.add(Account.of(
                Account.Type.THREADS,
                Kind.THREAD_STACKS.id(),
                series.row(Kind.THREAD_STACKS),
                threads,
                children(Account.Type.THREADS, Kind.THREAD_STACKS)));
        parts.add(Account.of(
                Account.Type.MAPPED_FILES,
                Kind.MAPPED_FILES.id(),
                series.row(Kind.MAPPED_FILES),
                series.meter(Meter.MAPPINGS).map((millis, count) -> count - MAPPINGS_PER_THREAD * threads.at(millis)),
                children(Account.Type.MAPPED_FILES, Kind.MAPPED_FILES)));
        parts.add(Account.of(
                Account.Type.DESCRIPTORS,
                "descriptors",
                Series.UNKNOWN,
                series.meter(Meter.DESCRIPTORS),
                series.names(Readings.Split.DESCRIPTORS).stream()
                        .map(name -> Account.of(
                                Account.Type.DESCRIPTORS,
                                name,
                                Series.UNKNOWN,
                                series.column(Readings.Split.DESCRIPTORS, name),
                                List.of()))
                        .toList()));
        parts.add(Account.of(
                Account.Type.RETAINED,
                Kind.MALLOC_RETAINED.id(),
                series.row(Kind.MALLOC_RETAINED),
                Series.UNKNOWN,
                List.of()));
        parts.add(nativeAccounts.root());
        parts.add(childProcesses());
        filesInMemory().ifPresent(parts::add);
        Series rss = series.meter(Meter.RSS);
        return new Account(
                Account.Type.RSS,
                "rss",
                Account.Resolution.LEDGER,
                rss.isEmpty() ? series.row(Kind.values()) : rss,
                Series.UNKNOWN,
                readings.peakRss,
                Marks.NONE,
                parts);
    }

    /**
     * Other processes write to the same file systems. So their growth counts only if this one wrote enough, and if its user owns
     * most of the new files. The deepest folder that has most of those gives the account its name.
     */
    private Optional<Account> filesInMemory() {
        Series bytes = series.meter(Meter.FILES_IN_MEMORY);
        long least = bytes.growth() / 3 * 2;
        Map<String, Long> within = new HashMap<>();
        for (String folder : series.names(Readings.Split.NEW_FILES)) {
            long added = series.column(Readings.Split.NEW_FILES, folder).last();
            for (int end = folder.indexOf('/'); end >= 0; end = folder.indexOf('/', end + 1)) {
                within.merge(folder.substring(0, end + 1), added, Long::sum);
            }
        }
        return within.entrySet().stream()
                .filter(folder -> folder.getValue() >= least
                        && series.meter(Meter.WRITTEN).growth() >= least)
                .map(Map.Entry::getKey)
                .max(Comparator.comparingInt(String::length))
                .map(folder -> Account.of(Account.Type.FILES_IN_MEMORY, folder, bytes, Series.UNKNOWN, List.of()));
    }

    private Account childProcesses() {
        List<Account> programs = series.names(Readings.Split.CHILD_COUNTS).stream()
                .map(name -> Account.of(
                        Account.Type.PROCESSES,
                        name,
                        series.column(Readings.Split.CHILD_BYTES, name),
                        series.column(Readings.Split.CHILD_COUNTS, name),
                        List.of()))
                .toList();
        return Account.of(
                Account.Type.PROCESSES,
                Account.CHILDREN,
                Series.sum(programs.stream().map(Account::bytes).toList()),
                series.meter(Meter.CHILDREN),
                programs);
    }

    private List<Account> children(Account.Type type, Kind kind) {
        if (readings.details.isEmpty()) {
            return List.of();
        }
        Readings.Detail latest = readings.details.lastEntry().getValue();
        Set<String> deleted = new LinkedHashSet<>();
        (kind == Kind.MAPPED_FILES ? latest.deleted() : List.<Row.Child>of())
                .forEach(files -> deleted.add(files.name()));
        Set<String> names = new LinkedHashSet<>(deleted);
        // Stacks whose threads were not counted have no name of their own, and stay with the row.
        latest.ledger().children(kind).stream()
                .filter(child -> kind == Kind.MAPPED_FILES || child.count() != null)
                .filter(child -> kind != Kind.LIBRARIES || !child.name().equals(Row.Child.OTHERS))
                .forEach(child -> names.add(child.name()));
        NavigableMap<Long, Readings.Detail> comparable = new TreeMap<>(readings.details);
        comparable.values().removeIf(look -> !look.comparable());
        return names.stream()
                .map(name -> new Account(
                        type,
                        name,
                        Account.Resolution.LEDGER,
                        ReadingSeries.of(
                                comparable,
                                look -> named(look, kind, name)
                                        .mapToLong(Row.Child::resident)
                                        .sum()),
                        ReadingSeries.of(
                                readings.details,
                                look -> named(look, kind, name)
                                        .mapToLong(child -> Objects.requireNonNullElse(child.count(), 0))
                                        .sum()),
                        null,
                        new Marks(List.of(), false, null, deleted.contains(name), Series.UNKNOWN),
                        List.of()))
                .toList();
    }

    /** One of two looks may have had only the start of a thread's name. A mapping that is not resident is only among the deleted. */
    private static Stream<Row.Child> named(Readings.Detail look, Kind kind, String name) {
        List<Row.Child> children = look.ledger().children(kind);
        return Stream.concat(kind == Kind.MAPPED_FILES ? look.deleted().stream() : Stream.empty(), children.stream())
                .filter(child -> child.name().equals(name))
                .findFirst()
                .map(Stream::of)
                .orElseGet(() ->
                        children.stream().filter(child -> starts(child.name(), name) || starts(name, child.name())));
    }

    private static boolean starts(String cut, String name) {
        return cut.endsWith("*") && name.startsWith(cut.substring(0, cut.length() - 1));
    }
}
