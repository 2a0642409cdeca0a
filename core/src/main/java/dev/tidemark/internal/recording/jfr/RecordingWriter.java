package dev.tidemark.internal.recording.jfr;

import static dev.tidemark.internal.base.Sizes.KIB;
import static dev.tidemark.internal.base.Sizes.MIB;

import dev.tidemark.CpuLoad;
import dev.tidemark.ThreadKind;
import dev.tidemark.internal.base.Basis;
import dev.tidemark.internal.base.Identity;
import dev.tidemark.internal.base.Names;
import dev.tidemark.internal.evidence.Finding;
import dev.tidemark.internal.holders.Holders;
import dev.tidemark.internal.ledger.Ledger;
import dev.tidemark.internal.ledger.Row;
import dev.tidemark.internal.linux.Cgroup;
import dev.tidemark.internal.runtime.Breakdown;
import dev.tidemark.internal.runtime.Category;
import dev.tidemark.internal.sources.ending.ProcessEnd;
import dev.tidemark.internal.sources.history.History;
import dev.tidemark.internal.sources.live.Memory;
import dev.tidemark.internal.tracker.Site;
import dev.tidemark.internal.tracker.TrackedHeap;
import dev.tidemark.internal.tracker.Tracking;
import dev.tidemark.internal.vitals.Vitals;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.LongSupplier;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Writes the model as events, each call at one moment. Threads may share it.
 *
 * <p>On a starved processor, seconds can pass between reading a figure and writing it. So whatever takes work in between is
 * given with {@code readAt}, the time of its reading by the clock.
 */
public final class RecordingWriter implements Closeable {
    /** Under a smaller limit, a chunk of stacks would not fit into a third of it. */
    public static final long LEAST_MAX_SIZE = 2 * MIB;

    private static final int BUSIEST_THREADS = 40;
    private static final int MOST_ALLOCATING_THREADS = 20;
    private static final int MAX_SITES = 200;
    private static final int MAX_TEXT = 1_000;

    private final ChunkFile file;
    private final Chunks chunks;
    private final LongSupplier clock;
    private final Identity process;
    private final Map<String, Long> peaksWritten = new HashMap<>();
    private final Set<String> notesWritten = new HashSet<>();

    private @Nullable String jvm;
    private @Nullable Integer processors;
    private @Nullable Breakdown latestNmt;
    private long highestRss;
    private long highestLedger;
    private boolean hasStacks;

    /** @param clock milliseconds since {@code start} */
    public RecordingWriter(Path path, @Nullable Long maxSize, Identity process, Instant start, LongSupplier clock)
            throws IOException {
        this.file = new ChunkFile(path, maxSize);
        this.chunks = new Chunks(start.toEpochMilli());
        this.clock = clock;
        this.process = process;
    }

    public synchronized void jvm(@Nullable String description) {
        jvm = description;
    }

    public synchronized void rss(long readAt, long rss, long peak) {
        highestRss = Math.max(highestRss, rss);
        chunks.add(EventKind.RSS, readAt, rss, peak);
    }

    public synchronized void vitals(Vitals vitals, int threads, @Nullable Cgroup cgroup) {
        long now = clock.getAsLong();
        rss(now, vitals.rss(), vitals.peakRss());
        Vitals.Heap heap = vitals.heap();
        if (heap != null) {
            chunks.add(EventKind.HEAP, now, heap.used(), heap.committed(), heap.max());
            Optional.ofNullable(heap.counts())
                    .ifPresent(counts -> chunks.add(
                            EventKind.HEAP_COUNTS,
                            now,
                            counts.used(),
                            counts.survived(),
                            counts.old(),
                            counts.full(),
                            counts.pausedMillis()));
        }
        chunks.add(EventKind.COUNTERS, now, threads, vitals.collections(), vitals.collectionMillis());
        if (cgroup != null) {
            ContainerEvents.write(chunks, now, cgroup, vitals.unreclaimable());
        }
    }

    /** As in HotSpot, these are shares of the whole machine. */
    public synchronized void cpu(CpuLoad load) {
        processors = load.machineProcessors();
        double all = load.machineProcessors();
        chunks.add(
                EventKind.CPU,
                clock.getAsLong(),
                load.user() / all,
                load.system() / all,
                Objects.requireNonNullElse(load.machine(), load.user() + load.system()) / all);
    }

    /** As in HotSpot, these are shares of the processors that the process may use, and under a millisecond is no event. */
    public synchronized void threads(CpuLoad load) {
        long now = clock.getAsLong();
        long active = (long) Math.max(1, Math.ceil(load.available()));
        long millis = load.interval().toMillis();
        CpuLoad.Throttling throttling = load.throttling();
        chunks.add(EventKind.THREAD_INTERVAL, now, millis, active, throttling == null ? 0 : throttling.share());
        load.threads().stream()
                .filter(thread -> thread.cores() * millis >= 1 && thread.kind() != ThreadKind.ENDED)
                .limit(BUSIEST_THREADS)
                .forEach(thread -> chunks.add(
                        EventKind.THREAD_CPU, now, task(thread), thread.user() / active, thread.system() / active));
        load.threads().stream()
                .filter(thread ->
                        thread.allocated() != null && Objects.requireNonNullElse(thread.allocationRate(), 0L) > 0)
                .sorted(Comparator.comparingLong(thread -> -Objects.requireNonNullElse(thread.allocationRate(), 0L)))
                .limit(MOST_ALLOCATING_THREADS)
                .forEach(thread -> chunks.add(EventKind.THREAD_ALLOCATION, now, thread.allocated(), task(thread)));
    }

    private static ConstantPools.KernelThread task(CpuLoad.ThreadLoad thread) {
        return new ConstantPools.KernelThread(thread.name(), thread.tid(), thread.kind() == ThreadKind.JAVA);
    }

    /** Each chunk ends with all peaks. One that has risen is written at once too, which gives its time. */
    public synchronized void nmt(Breakdown nmt) {
        long now = clock.getAsLong();
        latestNmt = nmt;
        nmt.categories()
                .forEach(category ->
                        chunks.add(EventKind.NMT, now, category.type(), category.reserved(), category.committed()));
        Category total = Objects.requireNonNull(nmt.total());
        chunks.add(EventKind.NMT_TOTAL, now, total.reserved(), total.committed());
        peaks(nmt, now, category -> category.highest() >= peaksWritten.getOrDefault(category.type(), -MIB) + MIB);
    }

    private void peaks(Breakdown nmt, long now, Predicate<Category> wanted) {
        for (Category category : Stream.concat(Stream.ofNullable(nmt.total()), nmt.categories().stream())
                .filter(wanted)
                .toList()) {
            Category.Peak peak = Objects.requireNonNull(category.peak());
            boolean estimated = peak.basis() == Basis.ESTIMATED;
            peaksWritten.put(category.type(), category.highest());
            if (category.equals(nmt.total())) {
                chunks.add(EventKind.TOTAL_PEAK, now, peak.reserved(), peak.committed(), peak.count(), estimated);
            } else {
                chunks.add(
                        EventKind.PEAK,
                        now,
                        category.type(),
                        peak.reserved(),
                        peak.committed(),
                        peak.count(),
                        estimated);
            }
        }
    }

    /** The rows alone. */
    public synchronized void ledger(long readAt, Ledger ledger) {
        LedgerEvents.writeRows(chunks, readAt, ledger);
    }

    /** The rows with their largest children, and the findings of that moment. */
    public synchronized void ledger(long readAt, Ledger ledger, List<Finding> findings) {
        details(ledger, List.of(), findings, readAt);
    }

    /** All of a look that a later diagnosis needs. */
    public synchronized void look(long readAt, Memory memory, List<Finding> findings) {
        details(memory.ledger(), memory.files().deleted(), findings, readAt);
        LedgerEvents.write(chunks, readAt, memory);
    }

    private void details(Ledger ledger, List<Row.Child> deleted, List<Finding> findings, long now) {
        LedgerEvents.writeRows(chunks, now, ledger);
        LedgerEvents.writeChildren(chunks, now, ledger, deleted);
        highestLedger = Math.max(
                highestLedger, ledger.rows().stream().mapToLong(Row::resident).sum());
        LedgerEvents.writeFindings(chunks, now, EventKind.BY_LOOK, findings, Duration.ZERO);
    }

    public synchronized void owners(long readAt, Tracking tracking) {
        TrackerEvents.write(chunks, readAt, tracking);
    }

    /** The largest stacks, and the findings of all the time that was tracked. Returns how many bytes they took. */
    public synchronized int stacks(long readAt, List<Site> sites, List<Finding> findings, Duration tracked) {
        int before = chunks.size();
        hasStacks = true;
        for (Site site : sites) {
            if (chunks.size() - before < LEAST_MAX_SIZE / 8) {
                TrackerEvents.write(chunks, readAt, site);
            }
        }
        LedgerEvents.writeFindings(chunks, readAt, EventKind.BY_TRACKER, findings, tracked);
        return chunks.size() - before;
    }

    /** A walk of the heap, and whether the JVM had just run out of memory. */
    public synchronized void walk(Holders holders, boolean outOfMemory) {
        hasStacks = true;
        HeapEvents.write(chunks, clock.getAsLong(), holders, outOfMemory);
    }

    /** The heap's samples, from a tracker that has run for so long. */
    public synchronized void survivors(TrackedHeap heap, Duration tracked) {
        hasStacks = true;
        HeapEvents.write(chunks, clock.getAsLong(), heap, tracked.toMillis());
    }

    /** Picks the tracker's sites that are worth their room in the file. */
    public static List<Site> largest(List<Site> sites) {
        return sites.stream()
                .filter(site -> site.isNative() && Math.max(site.live(), site.atPeak()) >= 32 * KIB)
                .limit(MAX_SITES)
                .toList();
    }

    static String lines(List<String> lines) {
        return lines.stream().map(line -> cut(line).replace('\n', ' ')).collect(Collectors.joining("\n"));
    }

    static String cut(String text) {
        return text.substring(0, Math.min(MAX_TEXT, text.length()));
    }

    /** Writes a note unless it was written before, and returns whether it is new. */
    public synchronized boolean note(String text) {
        boolean fresh = notesWritten.size() < History.MAX_NOTES && notesWritten.add(Names.pattern(text));
        if (fresh) {
            chunks.add(EventKind.NOTE, clock.getAsLong(), cut(text));
        }
        return fresh;
    }

    public synchronized void end(ProcessEnd end) {
        ContainerEvents.write(chunks, clock.getAsLong(), end);
    }

    /** Appends what has been written since the last time, as one chunk. */
    public synchronized void flush() throws IOException {
        long now = clock.getAsLong();
        if (latestNmt != null) {
            peaks(latestNmt, now, category -> true);
        }
        chunks.add(
                EventKind.RECORDING,
                now,
                EventKind.VERSION,
                process.pid(),
                cut(process.name()),
                jvm,
                processors,
                process.started());
        Thinning.Worth worth = new Thinning.Worth(now, highestRss, highestLedger, hasStacks);
        highestRss = 0;
        highestLedger = 0;
        hasStacks = false;
        file.append(chunks.cut(now), worth);
    }

    @Override
    public synchronized void close() throws IOException {
        file.close();
    }
}
