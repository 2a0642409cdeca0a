package dev.tidemark.internal.evidence;

import static dev.tidemark.internal.base.Sizes.MIB;

import dev.tidemark.internal.allocator.Malloc;
import dev.tidemark.internal.base.Sizes;
import dev.tidemark.internal.ledger.Kind;
import dev.tidemark.internal.ledger.Row;
import dev.tidemark.internal.runtime.JvmPart;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Predicate;
import java.util.function.ToLongFunction;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Arranges the readings of a process as one tree of accounts. */
final class AccountTree {
    /** A stack and its guard. */
    private static final int MAPPINGS_PER_THREAD = 2;

    /** Without NMT, this much is allowed for the JVM's own memory outside the heap. */
    private static final long JVM_OUTSIDE_HEAP = 256 * MIB;

    private final Readings readings;
    private final ProcessFacts program;
    private final long end;

    AccountTree(Readings readings, ProcessFacts program, long end) {
        this.readings = readings;
        this.program = program;
        this.end = end;
    }

    Account root() {
        List<Account> parts = new ArrayList<>();
        parts.add(Account.of(Account.Type.HEAP, Kind.JAVA_HEAP.id(), row(Kind.JAVA_HEAP), Series.UNKNOWN, List.of()));
        for (Kind kind : List.of(Kind.CODE_CACHE, Kind.GC, Kind.LIBRARIES, Kind.TIDEMARK)) {
            parts.add(Account.of(
                    Account.Type.BOUNDED,
                    kind.id(),
                    row(kind),
                    Series.UNKNOWN,
                    kind == Kind.LIBRARIES ? children(Account.Type.LIBRARY_COPIES, kind) : List.of()));
        }
        parts.add(Account.of(
                Account.Type.METASPACE, Kind.METASPACE.id(), row(Kind.METASPACE), meter(Meter.CLASSES), List.of()));
        Series threads = meter(Meter.THREADS);
        parts.add(Account.of(
                Account.Type.THREADS,
                Kind.THREAD_STACKS.id(),
                row(Kind.THREAD_STACKS),
                threads,
                children(Account.Type.THREADS, Kind.THREAD_STACKS)));
        parts.add(Account.of(
                Account.Type.MAPPED_FILES,
                Kind.MAPPED_FILES.id(),
                row(Kind.MAPPED_FILES),
                meter(Meter.MAPPINGS).map((millis, count) -> count - MAPPINGS_PER_THREAD * threads.at(millis)),
                children(Account.Type.MAPPED_FILES, Kind.MAPPED_FILES)));
        parts.add(Account.of(
                Account.Type.DESCRIPTORS,
                "descriptors",
                Series.UNKNOWN,
                meter(Meter.DESCRIPTORS),
                names(Readings.Split.DESCRIPTORS).stream()
                        .map(name -> Account.of(
                                Account.Type.DESCRIPTORS,
                                name,
                                Series.UNKNOWN,
                                column(Readings.Split.DESCRIPTORS, name),
                                List.of()))
                        .toList()));
        parts.add(Account.of(
                Account.Type.RETAINED,
                Kind.MALLOC_RETAINED.id(),
                row(Kind.MALLOC_RETAINED),
                Series.UNKNOWN,
                List.of()));
        parts.add(nativeMemory());
        parts.add(childProcesses());
        filesInMemory().ifPresent(parts::add);
        Series rss = meter(Meter.RSS);
        return new Account(
                Account.Type.RSS,
                "rss",
                Account.Resolution.LEDGER,
                rss.isEmpty() ? row(Kind.values()) : rss,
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
        Series bytes = meter(Meter.FILES_IN_MEMORY);
        long least = bytes.growth() / 3 * 2;
        Map<String, Long> within = new HashMap<>();
        for (String folder : names(Readings.Split.NEW_FILES)) {
            long added = column(Readings.Split.NEW_FILES, folder).last();
            for (int end = folder.indexOf('/'); end >= 0; end = folder.indexOf('/', end + 1)) {
                within.merge(folder.substring(0, end + 1), added, Long::sum);
            }
        }
        return within.entrySet().stream()
                .filter(folder ->
                        folder.getValue() >= least && meter(Meter.WRITTEN).growth() >= least)
                .map(Map.Entry::getKey)
                .max(Comparator.comparingInt(String::length))
                .map(folder -> Account.of(Account.Type.FILES_IN_MEMORY, folder, bytes, Series.UNKNOWN, List.of()));
    }

    private Account childProcesses() {
        List<Account> programs = names(Readings.Split.CHILD_COUNTS).stream()
                .map(name -> Account.of(
                        Account.Type.PROCESSES,
                        name,
                        column(Readings.Split.CHILD_BYTES, name),
                        column(Readings.Split.CHILD_COUNTS, name),
                        List.of()))
                .toList();
        return Account.of(
                Account.Type.PROCESSES,
                Account.CHILDREN,
                Series.sum(programs.stream().map(Account::bytes).toList()),
                meter(Meter.CHILDREN),
                programs);
    }

    /** One account for each child of a row whose name passes a test, in the latest look. */
    private Stream<Account> ledgerChildren(Kind kind, Account.Type type, Predicate<String> wanted) {
        NavigableMap<Long, Readings.Detail> looks = new TreeMap<>(readings.details);
        looks.values().removeIf(look -> !look.comparable());
        return Stream.ofNullable(looks.lastEntry())
                .flatMap(latest -> latest.getValue().ledger().children(kind).stream())
                .map(Row.Child::name)
                .filter(wanted)
                .map(name -> Account.of(
                        type,
                        name,
                        series(
                                looks,
                                look -> look.ledger().children(kind).stream()
                                        .filter(child -> child.name().equals(name))
                                        .mapToLong(Row.Child::resident)
                                        .sum()),
                        Series.UNKNOWN,
                        List.of()));
    }

    /** What the tracker has seen its library map is left to that library. */
    private Account lessTracked(Account linked) {
        Series tracked = column(Readings.Split.LIBRARIES, Row.Child.libraryOf(linked.name()));
        return Account.of(
                linked.type(),
                linked.name(),
                linked.bytes().map((millis, bytes) -> Math.max(0, bytes - tracked.at(millis))),
                Series.UNKNOWN,
                List.of());
    }

    private Account nativeMemory() {
        List<Account> libraries =
                names(Readings.Split.LIBRARIES).stream().map(this::library).toList();
        Series tracked = Series.sum(libraries.stream().map(Account::bytes).toList());
        List<Account> parts = new ArrayList<>(libraries);
        parts.addAll(categories(Readings.Split.NAMED_CATEGORIES, Account.Type.NAMED_CATEGORY));
        parts.addAll(categories(Readings.Split.JVM_CATEGORIES, Account.Type.JVM_CATEGORY));
        ledgerChildren(
                        Kind.MALLOC_IN_USE,
                        Account.Type.JVM_PART,
                        name -> JvmPart.labelled(name).isPresent())
                .forEach(parts::add);
        ledgerChildren(
                        Kind.NATIVE_MAPPINGS,
                        Account.Type.LINKED_ALLOCATOR,
                        name -> name.contains(Row.Child.OWN_ALLOCATOR))
                .map(this::lessTracked)
                .forEach(parts::add);
        parts.add(Account.of(Account.Type.MALLOC, "malloc", untracked(tracked), Series.UNKNOWN, blocks()));
        // Wherever the heap was not located, it is among what is unattributed.
        boolean heapLocated = readings.readings(Readings.Split.ROWS).values().stream()
                .allMatch(rows -> rows.containsKey(Kind.JAVA_HEAP.id()));
        parts.add(Account.of(
                heapLocated ? Account.Type.UNATTRIBUTED : Account.Type.HEAP,
                Kind.UNATTRIBUTED.id(),
                unattributed(tracked),
                Series.UNKNOWN,
                List.of()));
        Series all = row(Kind.MALLOC, Kind.MALLOC_IN_USE, Kind.NATIVE_MAPPINGS, Kind.UNATTRIBUTED);
        return all.isEmpty() && !program.tracked()
                ? Account.of(Account.Type.BEYOND_JVM, Account.NATIVE, beyondJvm(), Series.UNKNOWN, parts)
                : Account.of(Account.Type.NATIVE, Account.NATIVE, all, Series.UNKNOWN, parts);
    }

    /**
     * What the JVM has committed need not be resident, so only RSS beyond all of it is surely someone else's. What it gives
     * back later is left out from the start, since that would otherwise look like growth.
     */
    private Series beyondJvm() {
        Series all = meter(Meter.JVM_COMMITTED);
        Series committed = (all.isEmpty()
                        ? meter(Meter.HEAP_COMMITTED).map((millis, heap) -> heap + JVM_OUTSIDE_HEAP)
                        : all)
                .floor();
        return committed.isEmpty()
                ? committed
                : meter(Meter.RSS).map((millis, rss) -> Math.max(0, rss - committed.at(millis)));
    }

    /** A ledger and the tracker's counters are read at different moments, so the larger of their two figures is taken off. */
    private Series untracked(Series tracked) {
        if (!program.tracked()) {
            return row(Kind.MALLOC, Kind.MALLOC_IN_USE);
        }
        Set<String> libraries = names(Readings.Split.LIBRARIES);
        return row(Kind.MALLOC, Kind.MALLOC_IN_USE).map((millis, bytes) -> {
            Readings.Detail look = readings.details.get(millis);
            long named = look == null
                    ? 0
                    : look.ledger().children(Kind.MALLOC_IN_USE).stream()
                            .filter(child -> libraries.contains(child.name()))
                            .mapToLong(Row.Child::resident)
                            .sum();
            // The JVM's parts have taken some of what was named.
            named = Math.max(
                    named,
                    readings.meters
                            .getOrDefault(Meter.MALLOC_TRACKED, Collections.emptyNavigableMap())
                            .getOrDefault(millis, 0L));
            long mapped = readings.readings(Readings.Split.ROWS)
                    .getOrDefault(millis, Map.of())
                    .getOrDefault(Kind.NATIVE_MAPPINGS.id(), 0L);
            return Math.max(0, bytes - Math.max(named, tracked.at(millis) - mapped));
        });
    }

    /** A block that moves during a look is missed by the walk, so what the tracker has beyond malloc's rows may lie here. */
    private Series unattributed(Series tracked) {
        Series counted = row(Kind.MALLOC, Kind.MALLOC_IN_USE, Kind.NATIVE_MAPPINGS);
        return row(Kind.UNATTRIBUTED)
                .map((millis, bytes) -> Math.max(0, bytes - Math.max(0, tracked.at(millis) - counted.at(millis))));
    }

    private Account library(String name) {
        List<Account> stacks = new ArrayList<>();
        readings.stacks.forEach((fingerprint, stack) -> {
            if (stack.name().equals(name)) {
                stacks.add(new Account(
                        stack.type(),
                        fingerprint,
                        stack.resolution(),
                        column(Readings.Split.STACKS, fingerprint),
                        countOf(stack, column(Readings.Split.STACKS, fingerprint)),
                        peak(Readings.Split.STACKS, fingerprint),
                        stack.marks(),
                        List.of()));
            }
        });
        return new Account(
                Account.Type.LIBRARY,
                name,
                Account.Resolution.EXACT,
                column(Readings.Split.LIBRARIES, name),
                Series.UNKNOWN,
                peak(Readings.Split.LIBRARIES, name),
                new Marks(List.of(), false, null, false, column(Readings.Split.REPLACED, name)),
                stacks);
    }

    /** A stack is described at another moment than its last reading, so its count is scaled to keep the size of its blocks right. */
    private static Series countOf(Account described, Series bytes) {
        long then = described.bytes().last();
        return then == 0 || bytes.last() == 0
                ? described.count()
                : Series.of(
                        described.count().end(),
                        Math.round((double) described.count().last() * bytes.last() / then));
    }

    private List<Account> categories(Readings.Split split, Account.Type type) {
        Account.Resolution resolution =
                readings.categoriesRounded ? Account.Resolution.ROUNDED : Account.Resolution.EXACT;
        return names(split).stream()
                .map(name -> new Account(
                        type,
                        name,
                        resolution,
                        column(split, name),
                        Series.UNKNOWN,
                        peak(split, name),
                        Marks.NONE,
                        List.of()))
                .toList();
    }

    /** One account for each size that the latest regular look has. Its name is the size. */
    private List<Account> blocks() {
        NavigableMap<Long, Map<String, Long>> rows = readings.readings(Readings.Split.ROWS);
        // If the walks failed for much of the time, what the later ones saw would pass for all the growth.
        boolean late = !rows.isEmpty()
                && !readings.blocks.isEmpty()
                && readings.blocks.firstKey() - rows.firstKey() > (end - rows.firstKey()) / 4;
        NavigableMap<Long, List<Malloc.Blocks>> looks = late
                ? readings.blocks.tailMap(Objects.requireNonNullElse(readings.blocks.floorKey(end), end), true)
                : readings.blocks;
        Map.Entry<Long, List<Malloc.Blocks>> latest = readings.blocks.floorEntry(end);
        return Stream.ofNullable(latest)
                .flatMap(look -> look.getValue().stream())
                .map(now -> Account.of(
                        Account.Type.BLOCKS,
                        Long.toString(now.size()),
                        series(looks, sizes -> among(sizes, now).resident()),
                        series(looks, sizes -> among(sizes, now).count()),
                        List.of()))
                .toList();
    }

    /** A look keeps only its leading sizes, so one that a full list lacks may have held as much as the last of them. */
    private static Malloc.Blocks among(List<Malloc.Blocks> sizes, Malloc.Blocks wanted) {
        long least = wanted.resident();
        for (Malloc.Blocks blocks : sizes) {
            if (blocks.size() == wanted.size()) {
                return blocks;
            }
            least = Math.min(least, blocks.resident());
        }
        long resident = sizes.size() < Malloc.MAX_SIZES ? 0 : least;
        return new Malloc.Blocks(wanted.size(), Sizes.share(wanted.count(), resident, wanted.resident()), resident);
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
                        series(
                                comparable,
                                look -> named(look, kind, name)
                                        .mapToLong(Row.Child::resident)
                                        .sum()),
                        series(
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

    Series meter(Meter meter) {
        return series(readings.meters.getOrDefault(meter, Collections.emptyNavigableMap()), Long::longValue);
    }

    Map<Kind, Series> rows() {
        Map<Kind, Series> rows = new EnumMap<>(Kind.class);
        for (Kind kind : Kind.values()) {
            rows.put(kind, row(kind));
        }
        return rows;
    }

    private Series row(Kind... kinds) {
        return series(readings.readings(Readings.Split.ROWS), rows -> {
            long sum = 0;
            for (Kind kind : kinds) {
                sum += rows.getOrDefault(kind.id(), 0L);
            }
            return sum;
        });
    }

    private Series column(Readings.Split split, String name) {
        return series(readings.readings(split), values -> values.getOrDefault(name, 0L));
    }

    private Set<String> names(Readings.Split split) {
        Set<String> names =
                new TreeSet<>(readings.peaks.getOrDefault(split, Map.of()).keySet());
        readings.readings(split).values().forEach(values -> names.addAll(values.keySet()));
        return names;
    }

    private @Nullable AccountPeak peak(Readings.Split split, String name) {
        return readings.peaks.getOrDefault(split, Map.of()).get(name);
    }

    private static <T> Series series(NavigableMap<Long, T> byTime, ToLongFunction<T> value) {
        List<Series.Reading> points = new ArrayList<>();
        byTime.forEach((millis, reading) -> points.add(new Series.Reading(millis, value.applyAsLong(reading))));
        return new Series(points);
    }
}
