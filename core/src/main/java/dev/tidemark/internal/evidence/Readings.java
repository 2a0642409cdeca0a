package dev.tidemark.internal.evidence;

import dev.tidemark.internal.allocator.Malloc;
import dev.tidemark.internal.base.Basis;
import dev.tidemark.internal.ledger.Kind;
import dev.tidemark.internal.ledger.Ledger;
import dev.tidemark.internal.ledger.Row;
import dev.tidemark.internal.linux.ProcessGroup;
import dev.tidemark.internal.runtime.Breakdown;
import dev.tidemark.internal.runtime.Category;
import dev.tidemark.internal.runtime.HeapCounts;
import dev.tidemark.internal.tracker.Caller;
import dev.tidemark.internal.tracker.Frame;
import dev.tidemark.internal.tracker.NativeStacks;
import dev.tidemark.internal.tracker.Owner;
import dev.tidemark.internal.tracker.Site;
import dev.tidemark.internal.tracker.TrackedHeap;
import dev.tidemark.internal.tracker.Tracking;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.function.ToLongFunction;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Takes what a source has read of a process, in any order, and makes the evidence of it. Times are since the epoch. */
public final class Readings {
    /** Past these many, readings are thinned out, so that a recording of weeks takes bounded memory. */
    private static final int MAX_READINGS = 4_000;

    private static final int MAX_LOOKS = 256;
    private static final int MAX_STACKS = 20_000;
    private static final int MAX_CENSUSES = 64;

    /** The figures that are read as several numbers at once, each with a name. One that a reading lacks was 0 then. */
    public enum Split {
        /** Resident bytes by {@link Kind#id}. */
        ROWS,
        /** {@link Owner#nativeBytes} by library. */
        LIBRARIES,
        /** {@link Owner#earlierFreed} by library. */
        REPLACED,
        /** Live bytes by {@link Site#fingerprint}. */
        STACKS,
        /** Open file descriptors by the pattern of what they point to. */
        DESCRIPTORS,
        JVM_CATEGORIES,
        NAMED_CATEGORIES,
        /** Child processes by the name of their program. */
        CHILD_COUNTS,
        CHILD_BYTES,
        /** The bytes of the files that the process's user has written to file systems in memory, by the pattern of their folders. */
        NEW_FILES
    }

    /**
     * One look, with the detail that its rows alone lack.
     *
     * @param deleted the mappings of deleted files, by pattern
     * @param comparable false if it divided memory by other means than the latest look, so that only its counts hold
     */
    public record Detail(long millis, Ledger ledger, List<Row.Child> deleted, boolean comparable) {
        public Detail {
            deleted = List.copyOf(deleted);
        }
    }

    final Map<Meter, NavigableMap<Long, Long>> meters = new EnumMap<>(Meter.class);
    final NavigableMap<Long, Detail> details = new TreeMap<>();
    final NavigableMap<Long, List<Malloc.Blocks>> blocks = new TreeMap<>();
    final Map<String, Account> stacks = new LinkedHashMap<>();
    final Map<Split, Map<String, AccountPeak>> peaks = new EnumMap<>(Split.class);
    private final Map<Split, NavigableMap<Long, Map<String, Long>>> splits = new EnumMap<>(Split.class);
    private final NavigableMap<Long, Census> censuses = new TreeMap<>();
    private List<Survivors> survivors = List.of();
    private List<Caller> callers = List.of();

    @Nullable
    AccountPeak peakRss;

    boolean categoriesRounded;

    /** Of each two neighbours, the higher stays. So do the first and the last. */
    private static <T> void put(
            NavigableMap<Long, T> byTime, long millis, T reading, int most, ToLongFunction<T> height) {
        byTime.put(millis, reading);
        if (byTime.size() > most) {
            List<Map.Entry<Long, T>> all = byTime.entrySet().stream()
                    .map(each -> Map.entry(each.getKey(), each.getValue()))
                    .toList();
            for (int i = 1; i + 2 < all.size(); i += 2) {
                boolean falls = height.applyAsLong(all.get(i).getValue())
                        > height.applyAsLong(all.get(i + 1).getValue());
                byTime.remove(all.get(falls ? i + 1 : i).getKey());
            }
        }
    }

    public Readings addAll(Readings other) {
        other.censuses.values().forEach(this::add);
        return addAllButCensuses(other);
    }

    public Readings addAllButCensuses(Readings other) {
        other.meters.forEach((meter, values) -> values.forEach((millis, value) -> add(meter, millis, value)));
        other.details.values().forEach(this::add);
        other.splits.forEach((split, all) -> all.forEach((millis, values) -> add(split, millis, values)));
        other.blocks.forEach(this::addBlocks);
        survivors = other.survivors.isEmpty() ? survivors : other.survivors;
        stacks.putAll(other.stacks);
        callers = other.callers.isEmpty() ? callers : other.callers;
        other.peaks.forEach((split, named) -> named.forEach((name, peak) -> addPeak(split, name, peak)));
        categoriesRounded |= other.categoriesRounded;
        return this;
    }

    /** Takes the figures of a file that has no time, as of the one that is given. */
    public Readings addMeters(Readings untimed, long millis) {
        untimed.meters.forEach((meter, values) -> values.values().forEach(value -> add(meter, millis, value)));
        categoriesRounded |= untimed.categoriesRounded;
        return this;
    }

    /** The time of the latest reading, or 0. */
    public long latest() {
        return Stream.<Collection<? extends NavigableMap<Long, ?>>>of(
                        meters.values(), splits.values(), List.of(censuses))
                .<NavigableMap<Long, ?>>flatMap(Collection::stream)
                .filter(byTime -> !byTime.isEmpty())
                .mapToLong(NavigableMap::lastKey)
                .max()
                .orElse(0);
    }

    /** The result is null if the figure was never read. */
    public @Nullable Long highest(Meter meter) {
        return meters.getOrDefault(meter, Collections.emptyNavigableMap()).values().stream()
                .max(Long::compare)
                .orElse(null);
    }

    public boolean hasDetail() {
        return !details.isEmpty();
    }

    public boolean hasBlocks() {
        return !blocks.isEmpty();
    }

    public boolean hasLibraries() {
        return !readings(Split.LIBRARIES).isEmpty();
    }

    public Readings add(Meter meter, long millis, @Nullable Long value) {
        if (value != null) {
            // The lowest that survived is nearest to what was alive.
            put(
                    meters.computeIfAbsent(meter, key -> new TreeMap<>()),
                    millis,
                    value,
                    MAX_READINGS,
                    each -> meter == Meter.HEAP_SURVIVED ? -each : each);
        }
        return this;
    }

    public Readings add(Split split, long millis, Map<String, Long> values) {
        put(
                readings(split),
                millis,
                values,
                split == Split.STACKS ? MAX_LOOKS : MAX_READINGS,
                each -> each.values().stream().mapToLong(Long::longValue).sum());
        return this;
    }

    public Readings add(long millis, @Nullable HeapCounts counts) {
        return counts == null
                ? this
                : add(Meter.HEAP_USED, millis, counts.used())
                        .add(Meter.HEAP_SURVIVED, millis, counts.survived())
                        .add(Meter.OLD_COLLECTIONS, millis, counts.old())
                        .add(Meter.FULL_COLLECTIONS, millis, counts.full())
                        .add(Meter.PAUSED_MILLIS, millis, counts.pausedMillis());
    }

    public Readings add(Census census) {
        put(censuses, census.millis(), census, MAX_CENSUSES, each -> 0);
        return this;
    }

    public List<Census> censuses() {
        return List.copyOf(censuses.values());
    }

    public Readings addChildren(long millis, @Nullable List<ProcessGroup> children) {
        return children == null
                ? this
                : add(
                                Meter.CHILDREN,
                                millis,
                                children.stream().mapToLong(ProcessGroup::count).sum())
                        .add(
                                Split.CHILD_COUNTS,
                                millis,
                                children.stream()
                                        .collect(Collectors.toMap(
                                                ProcessGroup::name, group -> (long) group.count(), Long::sum)))
                        .add(
                                Split.CHILD_BYTES,
                                millis,
                                children.stream()
                                        .collect(Collectors.toMap(ProcessGroup::name, ProcessGroup::bytes, Long::sum)));
    }

    /** As they were at the end. */
    public Readings withCallers(List<Caller> stacks) {
        callers = List.copyOf(stacks);
        return this;
    }

    /** These take the place of any earlier ones. */
    public Readings withSurvivors(List<Survivors> stacks) {
        survivors = List.copyOf(stacks);
        return this;
    }

    /** The tracker's times count from {@code started}. */
    public Readings withSurvivors(TrackedHeap heap, long started) {
        Map<List<Frame>, List<Series.Reading>> byStack = new LinkedHashMap<>();
        heap.samples().stream()
                .filter(TrackedHeap.Sample::survived)
                .forEach(sample -> byStack.computeIfAbsent(sample.frames(), key -> new ArrayList<>())
                        .add(new Series.Reading(started + sample.born(), sample.bytes())));
        return withSurvivors(byStack.entrySet().stream()
                .map(stack -> new Survivors(stack.getKey(), stack.getValue(), List.of()))
                .toList());
    }

    public Readings add(Detail look) {
        put(details, look.millis(), look, MAX_LOOKS, each -> 0);
        return look.comparable() ? add(Split.ROWS, look.millis(), look.ledger().byKind()) : this;
    }

    /** No sizes at all means that they could not be read. */
    public Readings addBlocks(long millis, List<Malloc.Blocks> sizes) {
        if (!sizes.isEmpty()) {
            put(blocks, millis, sizes, MAX_LOOKS, each -> 0);
        }
        return this;
    }

    /** The peaks of the categories that the JVM measured itself. */
    public Readings addPeaks(Breakdown breakdown) {
        Split split = breakdown.source() == Breakdown.Origin.NAMED ? Split.NAMED_CATEGORIES : Split.JVM_CATEGORIES;
        for (Category category : breakdown.categories()) {
            Category.Peak peak = category.peak();
            if (peak != null && peak.basis() == Basis.MEASURED) {
                addPeak(split, category.type(), new AccountPeak(peak.committed(), peak.count(), peak.millis()));
            }
        }
        return this;
    }

    /** The JVM's categories are too rounded, or too incomplete, to show growth. */
    public Readings withRoundedCategories() {
        categoriesRounded = true;
        return this;
    }

    public Readings addPeakRss(@Nullable Long bytes) {
        peakRss = bytes == null ? peakRss : new AccountPeak(bytes, null, null);
        return this;
    }

    /** The tracker's libraries and stacks at one moment, with those of their peaks that came after {@code peaksFrom}. */
    public Readings add(long millis, Tracking tracking, long peaksFrom) {
        long started = tracking.run().started().toEpochMilli();
        add(Split.LIBRARIES, millis, Owner.byName(tracking.owners(), Owner::nativeBytes));
        add(Split.REPLACED, millis, Owner.byName(tracking.owners(), Owner::earlierFreed));
        add(Split.STACKS, millis, Site.liveByStack(tracking.sites()));
        describe(tracking.sites(), started);
        for (Owner owner : tracking.owners()) {
            long time = started + owner.peakTime().toMillis();
            // The JVM's own peak has the Java heap in it.
            if (time >= peaksFrom && !owner.name().equals(Owner.JVM)) {
                addPeak(Split.LIBRARIES, owner.name(), new AccountPeak(owner.peak(), null, time));
            }
        }
        long peakTime = started + tracking.total().peakTime().toMillis();
        Map<String, Long> atPeak = new HashMap<>();
        for (Site site : peakTime >= peaksFrom ? tracking.sites() : List.<Site>of()) {
            long bytes = atPeak.merge(site.fingerprint(), site.atPeak(), Long::sum);
            addPeak(Split.STACKS, site.fingerprint(), new AccountPeak(bytes, null, peakTime));
        }
        return this;
    }

    /** Another profiler's stacks at one moment. */
    public Readings addProfile(long millis, List<Site> sites) {
        return add(Split.LIBRARIES, millis, NativeStacks.byOwner(sites))
                .add(Split.STACKS, millis, Site.liveByStack(sites))
                .describe(sites, millis);
    }

    /**
     * Gives stacks their frames and times. A later call replaces what an earlier one said of the same stack.
     *
     * @param started when the tracker came, which the sites' own times count from
     */
    public Readings describe(Collection<Site> sites, long started) {
        Map<String, List<Site>> byStack = new LinkedHashMap<>();
        sites.stream()
                .filter(Site::isNative)
                .forEach(site -> byStack.computeIfAbsent(site.fingerprint(), key -> new ArrayList<>())
                        .add(site));
        byStack.forEach((fingerprint, same) -> {
            long since = Long.MAX_VALUE;
            long until = 0;
            long count = 0;
            long live = 0;
            for (Site site : same) {
                since = site.live() > 0 ? Math.min(since, site.since()) : since;
                until = site.live() > 0 ? Math.max(until, site.until()) : until;
                count += site.blocks();
                live += site.live();
            }
            Site site = same.get(0);
            if (stacks.size() >= MAX_STACKS && !stacks.containsKey(fingerprint)) {
                return;
            }
            Interval taking = until == 0 ? null : new Interval(started + since, started + until);
            stacks.put(
                    fingerprint,
                    new Account(
                            Account.Type.STACK,
                            site.owner(),
                            Account.Resolution.SAMPLED,
                            Series.of(started, live),
                            Series.of(started, count),
                            null,
                            new Marks(site.frames(), site.mapped(), taking, false, Series.UNKNOWN),
                            List.of()));
        });
        return this;
    }

    private void addPeak(Split split, String name, AccountPeak peak) {
        peaks.computeIfAbsent(split, key -> new LinkedHashMap<>()).put(name, peak);
    }

    NavigableMap<Long, Map<String, Long>> readings(Split split) {
        return splits.computeIfAbsent(split, key -> new TreeMap<>());
    }

    public Evidence evidence(ProcessFacts program, Limits limits, Events events) {
        return evidence(program, limits, events, List.of(), List.of());
    }

    /** With the findings that a recording has kept: its last ones, and those of its highest RSS. */
    public Evidence evidence(
            ProcessFacts program, Limits limits, Events events, List<Finding> recorded, List<Finding> recordedAtPeak) {
        ReadingSeries figures = new ReadingSeries(this);
        Map<Meter, Series> series = new EnumMap<>(Meter.class);
        meters.keySet().forEach(meter -> series.put(meter, figures.meter(meter)));
        Ledger ledger =
                details.isEmpty() ? null : details.lastEntry().getValue().ledger();
        return new Evidence(
                program,
                limits,
                events,
                new AccountTree(this, program, events.watched().to()).root(),
                series,
                figures.rows(),
                ledger,
                censuses(),
                survivors,
                callers,
                recorded,
                recordedAtPeak);
    }
}
