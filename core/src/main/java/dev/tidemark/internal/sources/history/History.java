package dev.tidemark.internal.sources.history;

import static dev.tidemark.internal.base.Sizes.MIB;

import dev.tidemark.internal.allocator.Malloc;
import dev.tidemark.internal.base.Sizes;
import dev.tidemark.internal.evidence.Census;
import dev.tidemark.internal.evidence.EndSigns;
import dev.tidemark.internal.evidence.Exhaustion;
import dev.tidemark.internal.evidence.Finding;
import dev.tidemark.internal.evidence.ProcessFacts;
import dev.tidemark.internal.evidence.Readings;
import dev.tidemark.internal.holders.Holders;
import dev.tidemark.internal.ledger.Ledger;
import dev.tidemark.internal.ledger.Row;
import dev.tidemark.internal.linux.Container;
import dev.tidemark.internal.linux.OomKill;
import dev.tidemark.internal.runtime.Breakdown;
import dev.tidemark.internal.runtime.Vm;
import dev.tidemark.internal.tracker.Ending;
import dev.tidemark.internal.tracker.Site;
import dev.tidemark.internal.tracker.Tracking;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.Collections;
import java.util.EnumMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * What a file, or several, say of a process. Any part may be missing.
 *
 * @param formats what the files were
 * @param timed false if the times of the timelines only give an order
 * @param ledger from the highest RSS at which one was taken
 * @param allocations how much of the Java heap each stack has allocated, whether or not it is still alive
 * @param readings the figures that only the diagnosis needs. They do not change once the history is built
 * @param findings those that were made with the process at hand, and that cannot be made anew from the rest
 */
public record History(
        About about,
        List<String> formats,
        boolean timed,
        Levels levels,
        Map<Topic, Timeline> timelines,
        @Nullable LedgerAt ledger,
        Map<Breakdown.Origin, Breakdown> breakdowns,
        @Nullable Tracking tracking,
        Stacks stacks,
        List<Site> allocations,
        CpuUse cpu,
        Readings readings,
        Background background,
        Surroundings surroundings,
        List<Finding> findings,
        List<String> notes) {
    public static final int MAX_NOTES = 20;
    private static final Duration LONGEST_UPTIME = Duration.ofDays(3_650);
    public static final String OWN_RECORDING = "Tidemark recording";
    public static final String OTHER_RECORDING = "JFR recording";
    public static final String STATE = "tracker's state";
    public static final String WATCH = "watch for leaks";
    public static final String GC_LOG = "GC log";
    public static final String CORE = "core";
    public static final String STATUS = "/proc/PID/status";
    public static final String MALLOC_INFO = "malloc_info";
    public static final String HEAP_PROFILE = "jemalloc's heap file";
    public static final String JEPROF = "jeprof --text";
    public static final String NATIVEMEM = "async-profiler's nativemem";

    public History {
        formats = List.copyOf(formats);
        timelines = Map.copyOf(timelines);
        breakdowns = Map.copyOf(breakdowns);
        findings = List.copyOf(findings);
        notes = List.copyOf(notes);
        allocations = List.copyOf(allocations);
    }

    /** Who it was, and when. Times are since the epoch. {@code event} is what made the process write the file, and {@code mark} something that another process would not have, after a word for its kind. */
    public record About(
            @Nullable String name,
            @Nullable Long pid,
            @Nullable String jvm,
            @Nullable Long start,
            @Nullable Long end,
            @Nullable Ending ending,
            @Nullable String event,
            @Nullable String mark) {}

    /**
     * What bears on the diagnosis, and is no figure.
     *
     * @param severalProcesses whether the files are of different processes
     * @param fromJvmStart whether the file says that it begins with the JVM itself
     * @param exhausted what the JVM crashed for want of
     * @param libraries the file names of its native libraries, if they were recorded
     * @param facts all that a look knows of the JVM, which only a core gives
     */
    public record Background(
            boolean severalProcesses,
            boolean fromJvmStart,
            @Nullable Exhaustion exhausted,
            String allocator,
            Set<Vm.Trait> traits,
            List<String> libraries,
            List<String> heapOptions,
            @Nullable ProcessFacts facts) {
        public Background {
            traits = Set.copyOf(traits);
            libraries = List.copyOf(libraries);
            heapOptions = List.copyOf(heapOptions);
        }
    }

    /**
     * What is known of the process from outside.
     *
     * @param container as it was last seen
     * @param kills all that a kernel's log has, of any process
     */
    public record Surroundings(@Nullable Container container, EndSigns signs, List<OomKill> kills) {
        public Surroundings {
            kills = List.copyOf(kills);
        }
    }

    /** RSS at the end and at its highest, the container's limit, and the heap's. */
    public record Levels(
            @Nullable Long rss,
            @Nullable Long peakRss,
            @Nullable Long limit,
            @Nullable Long maxHeap) {}

    /** {@code findings} are those of that look. */
    public record LedgerAt(@Nullable Long millis, Ledger ledger, List<Finding> findings) {
        public LedgerAt {
            findings = List.copyOf(findings);
        }

        public long rss() {
            return ledger.rows().stream().mapToLong(Row::resident).sum();
        }
    }

    /** In {@code growth}, a site's live bytes are what it gained, over the time that {@code growthSpan} puts in words. */
    public record Stacks(List<Site> sites, List<Site> growth, String growthSpan) {
        public static final Stacks NONE = new Stacks(List.of(), List.of(), "");

        public Stacks {
            sites = List.copyOf(sites);
            growth = List.copyOf(growth);
        }
    }

    public Timeline timeline(Topic topic) {
        return timelines.getOrDefault(topic, Timeline.NONE);
    }

    /** Whether its timelines, if it has any, were put together of single readings. */
    public boolean ofMoments() {
        return Collections.disjoint(formats, List.of(OWN_RECORDING, OTHER_RECORDING, NATIVEMEM, STATE, WATCH, GC_LOG));
    }

    /** Whether its stacks are another profiler's estimate of all that malloc has handed out. */
    public boolean isProfiled() {
        return tracking == null && !Collections.disjoint(formats, List.of(HEAP_PROFILE, JEPROF, NATIVEMEM));
    }

    /** Whether its times are those of a clock. A GC log may only have the JVM's uptime. */
    public boolean isDated() {
        return timed && Objects.requireNonNullElse(about.start(), 0L) > LONGEST_UPTIME.toMillis();
    }

    /** The latest walk, heap dump or class histogram. */
    public Optional<Holders> lastCensus() {
        return readings.censuses().stream().map(Census::holders).reduce((earlier, later) -> later);
    }

    /** NMT, or what stands for it in another JVM. */
    public Optional<Breakdown> nmt() {
        return Optional.ofNullable(breakdowns.get(Breakdown.Origin.NMT))
                .or(() -> Optional.ofNullable(breakdowns.get(Breakdown.Origin.JAVACORE)));
    }

    /** A moment in words: {@code at 06:12:09 UTC, 45 s in}. */
    public String when(long millis) {
        Long start = about.start();
        if (!timed || start == null) {
            return "in reading " + (millis / 1000 + 1);
        }
        Long end = about.end();
        String time = Instant.ofEpochMilli(millis)
                .truncatedTo(ChronoUnit.SECONDS)
                .toString()
                .replace('T', ' ')
                .replace("Z", " UTC");
        boolean days = end != null && end - start > Duration.ofHours(12).toMillis();
        return "at " + (days ? time : time.substring(time.indexOf(' ') + 1)) + ", "
                + Sizes.span(Duration.ofMillis(millis - start)) + " in";
    }

    /** Whether its ledger was taken at so much less than the highest RSS that it does not show what was there then. */
    public boolean hasStaleLedger() {
        Long peak = levels.peakRss();
        return ledger != null
                && peak != null
                && !ofMoments()
                && !formats.contains(WATCH)
                && isStale(ledger.rss(), peak);
    }

    public static boolean isStale(long ledgerRss, long peakRss) {
        return ledgerRss < peakRss - Math.max(16 * MIB, peakRss / 10);
    }

    public Builder toBuilder() {
        Builder draft = new Builder();
        draft.formats.addAll(formats);
        draft.name = about.name();
        draft.pid = about.pid();
        draft.jvm = about.jvm();
        draft.start = about.start();
        draft.end = about.end();
        draft.ending = about.ending();
        draft.event = about.event();
        draft.mark = about.mark();
        draft.rss = levels.rss();
        draft.peakRss = levels.peakRss();
        draft.limit = levels.limit();
        draft.maxHeap = levels.maxHeap();
        timelines.forEach((topic, timeline) ->
                timeline.points().forEach(point -> draft.add(topic, point.millis(), point.values())));
        draft.ledger = ledger;
        breakdowns.values().forEach(draft::add);
        draft.tracking = tracking;
        draft.stacks = stacks;
        draft.allocations = allocations;
        draft.cpu = cpu;
        draft.readings.addAll(readings);
        draft.severalProcesses = background.severalProcesses();
        draft.fromJvmStart = background.fromJvmStart();
        draft.exhausted = background.exhausted();
        draft.allocator = background.allocator();
        draft.traits = background.traits();
        draft.libraries = background.libraries();
        draft.heapOptions = background.heapOptions();
        draft.facts = background.facts();
        draft.container = surroundings.container();
        draft.signs = surroundings.signs();
        draft.kills = surroundings.kills();
        draft.findings.addAll(findings);
        draft.notes.addAll(notes);
        return draft;
    }

    /** The parts, as a reader comes upon them. */
    public static final class Builder {
        public @Nullable String name;
        public @Nullable Long pid;
        public @Nullable String jvm;
        public @Nullable Long start;
        public @Nullable Long end;
        public @Nullable Ending ending;
        public @Nullable String event;
        public @Nullable String mark;
        public @Nullable Long rss;
        public @Nullable Long peakRss;
        public @Nullable Long limit;
        public @Nullable Long maxHeap;
        public @Nullable LedgerAt ledger;
        public @Nullable Tracking tracking;
        public Stacks stacks = Stacks.NONE;
        public List<Site> allocations = List.of();
        public CpuUse cpu = CpuUse.NONE;
        public boolean severalProcesses;
        public boolean fromJvmStart;
        public @Nullable Exhaustion exhausted;
        public @Nullable Container container;
        public EndSigns signs = EndSigns.NONE;
        public List<OomKill> kills = List.of();
        public @Nullable ProcessFacts facts;
        public String allocator = Malloc.GLIBC;
        public Set<Vm.Trait> traits = Set.of();
        public List<String> libraries = List.of();
        public List<String> heapOptions = List.of();
        public final Readings readings = new Readings();
        public final Set<String> formats = new LinkedHashSet<>();
        public final List<Finding> findings = new ArrayList<>();
        public final Set<String> notes = new LinkedHashSet<>();

        private final Map<Topic, Timeline.Builder> timelines = new EnumMap<>(Topic.class);
        private final Map<Breakdown.Origin, Breakdown> breakdowns = new EnumMap<>(Breakdown.Origin.class);

        public Builder(String... formats) {
            this.formats.addAll(List.of(formats));
        }

        public Builder add(Breakdown breakdown) {
            breakdowns.put(breakdown.source(), breakdown);
            return this;
        }

        public void add(Topic topic, long millis, Map<String, Long> values) {
            timelines.computeIfAbsent(topic, key -> new Timeline.Builder()).add(millis, values);
        }

        public void add(Topic topic, long millis, long value) {
            add(topic, millis, Map.of(topic.id(), value));
        }

        public History build() {
            Map<Topic, Timeline> built = new EnumMap<>(Topic.class);
            timelines.forEach((topic, timeline) -> built.put(topic, timeline.build()));
            return new History(
                    new About(name, pid, jvm, start, end, ending, event, mark),
                    List.copyOf(formats),
                    start != null,
                    new Levels(rss, peakRss, limit, maxHeap),
                    built,
                    ledger,
                    breakdowns,
                    tracking,
                    stacks,
                    allocations,
                    cpu,
                    readings,
                    new Background(
                            severalProcesses,
                            fromJvmStart,
                            exhausted,
                            allocator,
                            traits,
                            libraries,
                            heapOptions,
                            facts),
                    new Surroundings(container, signs, kills),
                    findings,
                    List.copyOf(notes));
        }
    }
}
