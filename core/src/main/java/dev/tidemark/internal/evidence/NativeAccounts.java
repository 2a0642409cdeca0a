package dev.tidemark.internal.evidence;

import static dev.tidemark.internal.base.Sizes.MIB;

import dev.tidemark.internal.allocator.Malloc;
import dev.tidemark.internal.base.Sizes;
import dev.tidemark.internal.ledger.Kind;
import dev.tidemark.internal.ledger.Row;
import dev.tidemark.internal.runtime.JvmPart;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** Makes the branch of the accounts that has native memory: the libraries, malloc, and what no row of the JVM's explains. */
final class NativeAccounts {
    /** Without NMT, this much is allowed for the JVM's own memory outside the heap. */
    private static final long JVM_OUTSIDE_HEAP = 256 * MIB;

    private final Readings readings;
    private final ReadingSeries series;
    private final ProcessFacts program;
    private final long end;

    NativeAccounts(Readings readings, ProcessFacts program, long end) {
        this.readings = readings;
        this.series = new ReadingSeries(readings);
        this.program = program;
        this.end = end;
    }

    Account root() {
        List<Account> libraries = series.names(Readings.Split.LIBRARIES).stream()
                .map(this::library)
                .toList();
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
        Series all = series.row(Kind.MALLOC, Kind.MALLOC_IN_USE, Kind.NATIVE_MAPPINGS, Kind.UNATTRIBUTED);
        return all.isEmpty() && !program.tracked()
                ? Account.of(Account.Type.BEYOND_JVM, Account.NATIVE, beyondJvm(), Series.UNKNOWN, parts)
                : Account.of(Account.Type.NATIVE, Account.NATIVE, all, Series.UNKNOWN, parts);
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
                        ReadingSeries.of(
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
        Series tracked = series.column(Readings.Split.LIBRARIES, Row.Child.libraryOf(linked.name()));
        return Account.of(
                linked.type(),
                linked.name(),
                linked.bytes().map((millis, bytes) -> Math.max(0, bytes - tracked.at(millis))),
                Series.UNKNOWN,
                List.of());
    }

    /**
     * What the JVM has committed need not be resident, so only RSS beyond all of it is surely someone else's. What it gives
     * back later is left out from the start, since that would otherwise look like growth.
     */
    private Series beyondJvm() {
        Series all = series.meter(Meter.JVM_COMMITTED);
        Series committed = (all.isEmpty()
                        ? series.meter(Meter.HEAP_COMMITTED).map((millis, heap) -> heap + JVM_OUTSIDE_HEAP)
                        : all)
                .floor();
        return committed.isEmpty()
                ? committed
                : series.meter(Meter.RSS).map((millis, rss) -> Math.max(0, rss - committed.at(millis)));
    }

    /** A ledger and the tracker's counters are read at different moments, so the larger of their two figures is taken off. */
    private Series untracked(Series tracked) {
        if (!program.tracked()) {
            return series.row(Kind.MALLOC, Kind.MALLOC_IN_USE);
        }
        Set<String> libraries = series.names(Readings.Split.LIBRARIES);
        return series.row(Kind.MALLOC, Kind.MALLOC_IN_USE).map((millis, bytes) -> {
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
        Series counted = series.row(Kind.MALLOC, Kind.MALLOC_IN_USE, Kind.NATIVE_MAPPINGS);
        return series.row(Kind.UNATTRIBUTED)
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
                        series.column(Readings.Split.STACKS, fingerprint),
                        countOf(stack, series.column(Readings.Split.STACKS, fingerprint)),
                        series.peak(Readings.Split.STACKS, fingerprint),
                        stack.marks(),
                        List.of()));
            }
        });
        return new Account(
                Account.Type.LIBRARY,
                name,
                Account.Resolution.EXACT,
                series.column(Readings.Split.LIBRARIES, name),
                Series.UNKNOWN,
                series.peak(Readings.Split.LIBRARIES, name),
                new Marks(List.of(), false, null, false, series.column(Readings.Split.REPLACED, name)),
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
        return series.names(split).stream()
                .map(name -> new Account(
                        type,
                        name,
                        resolution,
                        series.column(split, name),
                        Series.UNKNOWN,
                        series.peak(split, name),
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
                        ReadingSeries.of(looks, sizes -> among(sizes, now).resident()),
                        ReadingSeries.of(looks, sizes -> among(sizes, now).count()),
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
}
