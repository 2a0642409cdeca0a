package dev.tidemark.internal.recording.jfr;

import dev.tidemark.internal.base.Problem;
import dev.tidemark.internal.evidence.EndSigns;
import dev.tidemark.internal.evidence.Meter;
import dev.tidemark.internal.runtime.Breakdown;
import dev.tidemark.internal.sources.history.CpuUse;
import dev.tidemark.internal.sources.history.History;
import dev.tidemark.internal.sources.history.Topic;
import dev.tidemark.internal.tracker.Ending;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import jdk.jfr.consumer.RecordedEvent;
import jdk.jfr.consumer.RecordingFile;
import org.jspecify.annotations.Nullable;

/** Reads a JFR file of ours, or of HotSpot, Native Image or OpenJ9, in one pass and in bounded memory. */
public final class RecordingReader {
    private final History.Builder draft = new History.Builder();
    private final CategoryEvents nmt = new CategoryEvents(draft, Breakdown.Origin.NMT, Topic.NMT);
    private final CategoryEvents named = new CategoryEvents(draft, Breakdown.Origin.NAMED, Topic.NAMED);
    private final LedgerEvents ledgers = new LedgerEvents(draft);
    private final TrackerEvents tracker = new TrackerEvents(draft);
    private final CpuEvents cpu = new CpuEvents();
    private final HeapEvents heap = new HeapEvents(draft);
    private final CollectionEvents collector = new CollectionEvents(draft);
    private final ContainerEvents container = new ContainerEvents(draft);
    private final MallocEvents mallocs = new MallocEvents(draft);
    private final RssEvents rss = new RssEvents(draft);
    private final Path file;

    private long start = Long.MAX_VALUE;
    private long end = Long.MIN_VALUE;

    private boolean ours;

    private CpuUse.@Nullable Collecting firstCollections;
    private CpuUse.@Nullable Collecting collections;

    private RecordingReader(Path file) {
        this.file = file;
    }

    public static boolean reads(ByteBuffer start) {
        return start.limit() >= Integer.BYTES && start.getInt(0) == Chunks.MAGIC;
    }

    public static History read(Path file) throws IOException {
        RecordingReader reader = new RecordingReader(file);
        try (WholeChunks chunks = WholeChunks.of(file)) {
            Optional.ofNullable(chunks.damage()).ifPresent(reader.draft.notes::add);
            reader.readEvents(chunks.file());
        }
        return reader.finish();
    }

    private void readEvents(Path whole) {
        try (RecordingFile events = new RecordingFile(whole)) {
            while (events.hasMoreEvents()) {
                take(events.readEvent());
            }
        } catch (Problem refusal) {
            throw refusal;
        } catch (IOException | RuntimeException | InternalError | OutOfMemoryError | StackOverflowError damaged) {
            // The JDK's reader believes every size and type that a file claims.
            if (start > end) {
                throw new Problem(file + " is a recording, but damaged from its start", "copy it again, as binary");
            }
            draft.notes.add(file.getFileName() + " is damaged, and what came after "
                    + Instant.ofEpochMilli(end).truncatedTo(ChronoUnit.SECONDS) + " is missing.");
        }
    }

    private void take(RecordedEvent recorded) {
        long time = recorded.getEndTime().toEpochMilli();
        start = Math.min(start, time);
        end = Math.max(end, time);
        EventValues event = new EventValues(recorded);
        switch (recorded.getEventType().getName()) {
            case "jdk.ResidentSetSize" -> rss.reading(time, event);
            case "jdk.CPULoad" -> cpu.process(time, event);
            case "jdk.ThreadCPULoad" -> cpu.thread(time, event);
            case "jdk.ThreadAllocationStatistics" -> cpu.allocation(event);
            case "jdk.CPUInformation" -> cpu.machineProcessors = positive(event.known("hwThreads"));
            case "jdk.NativeMemoryUsage", "tidemark.NativeMemoryUsage" ->
                categories(event).usage(time, event);
            case "jdk.NativeMemoryUsageTotal", "tidemark.NativeMemoryUsageTotal" ->
                categories(event).total(time, event);
            case "jdk.NativeMemoryUsagePeak",
                    "tidemark.NativeMemoryUsagePeak",
                    "jdk.NativeMemoryUsageTotalPeak",
                    "tidemark.NativeMemoryUsageTotalPeak" -> categories(event).peak(time, event);
            case "jdk.GCHeapMemoryUsage" -> {
                heap(time, event.known("used"), event.known("committed"));
                draft.maxHeap = event.known("max") == null ? draft.maxHeap : positive(event.known("max"));
            }
            case "jdk.GCHeapConfiguration" -> draft.maxHeap = positive(event.known("maxSize"));
            case "jdk.OldObjectSample" ->
                collector.oldObject(recorded.getStartTime().toEpochMilli(), event);
            case "jdk.ObjectAllocationSample" -> collector.allocation(event);
            case "tidemark.HeapCounts" -> heap.counts(time, event);
            case "tidemark.Holder" -> heap.holder(event);
            case "tidemark.HolderSite" -> heap.site(event);
            case "tidemark.VirtualThreads" -> heap.virtualThreads(event);
            case "tidemark.Walk" -> heap.walk(time, event);
            case "tidemark.Survivors" -> heap.survivors(time, event);
            case "jdk.GCHeapSummary" -> {
                heap(time, event.known("heapUsed"), event.known("heapSpace.committedSize"));
                collector.summary(time, event);
            }
            case "jdk.GarbageCollection" -> {
                collection(recorded);
                collector.collection(event);
            }
            case "jdk.JVMInformation" -> jvm(event);
            case "jdk.ContainerConfiguration" -> {
                cpu.containerProcessors = positive(event.known("effectiveCpuCount"));
                draft.limit = positive(event.known("memoryLimit"));
            }
            case "tidemark.Recording" -> recording(event);
            case "tidemark.Counters" -> counters(time, event);
            case "tidemark.Container" -> container.container(time, event);
            case "tidemark.LastContainer" -> container.lastContainer(event);
            case "tidemark.ThreadInterval" -> cpu.interval(event);
            case "tidemark.LedgerRow" -> {
                rss.ledger(time);
                ledgers.row(time, event);
            }
            case "tidemark.LedgerChild" -> ledgers.child(time, event);
            case "tidemark.Look" -> ledgers.look(time, event);
            case "tidemark.Blocks" -> ledgers.blocks(time, event);
            case "tidemark.Finding" -> finding(time, event);
            case "tidemark.Tracker" -> tracker.tracker(time, event);
            case "tidemark.Owner" -> tracker.owner(time, event);
            case "tidemark.Site" -> tracker.site(time, event);
            case "tidemark.Note" -> note(event.text("text"));
            case "tidemark.End" -> container.end(event);
            case "jdk.DumpReason" -> dumpReason(event.text("reason"));
            case "jdk.ActiveSetting" -> mallocs.setting(event);
            case "profiler.Malloc" -> mallocs.malloc(recorded, event);
            case "profiler.Free" -> mallocs.free(recorded, event);
            default -> {}
        }
    }

    private CategoryEvents categories(EventValues event) {
        return event.flag("named") ? named : nmt;
    }

    private static @Nullable Long positive(@Nullable Long number) {
        return number == null || number == 0 ? null : number;
    }

    private void heap(long time, @Nullable Long used, @Nullable Long committed) {
        if (used != null && committed != null) {
            draft.add(Topic.HEAP, time, Map.of(Topic.USED, used, Topic.COMMITTED, committed));
        }
    }

    private void collection(RecordedEvent event) {
        CpuUse.Collecting before = Objects.requireNonNullElse(collections, new CpuUse.Collecting(0, Duration.ZERO));
        Duration pauses = event.hasField("sumOfPauses") ? event.getDuration("sumOfPauses") : Duration.ZERO;
        collections = new CpuUse.Collecting(
                before.count() + 1, before.time().plus(pauses.isNegative() ? Duration.ZERO : pauses));
    }

    /** The program's arguments may hold secrets, so only their first word is kept. */
    private void jvm(EventValues event) {
        String main = event.text("javaArguments").split(" ", 2)[0];
        Matcher version = Pattern.compile("JRE \\(([^)+-]{1,40})").matcher(event.text("jvmVersion"));
        String name = event.text("jvmName");
        draft.name = main.isEmpty() ? null : main.substring(main.lastIndexOf('/') + 1);
        draft.pid = positive(event.known("pid"));
        draft.mark = event.known("jvmStartTime") == null ? null : "started " + event.number("jvmStartTime");
        draft.jvm = version.find() ? "JDK " + version.group(1) : name.isEmpty() ? null : name;
        cpu.threadsInCores = name.contains("J9");
    }

    private void recording(EventValues event) {
        if (event.number("version") > EventKind.VERSION) {
            throw new Problem(
                    file + " has format version " + event.number("version") + ", and this Tidemark reads up to "
                            + EventKind.VERSION,
                    "use the release that wrote it, or a later one");
        }
        ours = true;
        draft.pid = event.known("pid");
        draft.name = event.text("name");
        draft.mark = event.known("startTicks") == null ? null : "ticks " + event.number("startTicks");
        draft.jvm = event.text("jvm").isEmpty() ? draft.jvm : event.text("jvm");
        cpu.machineProcessors = event.known("processors") == null ? cpu.machineProcessors : event.known("processors");
    }

    private void counters(long time, EventValues event) {
        container.processSeen();
        draft.add(Topic.THREADS, time, event.number("threads"));
        draft.readings.add(Meter.COLLECTIONS, time, event.known("collections"));
        if (event.known("collections") != null) {
            CpuUse.Collecting now = new CpuUse.Collecting(
                    event.number("collections"), Duration.ofMillis(event.number("collectionTime")));
            firstCollections = Objects.requireNonNullElse(firstCollections, now);
            collections = new CpuUse.Collecting(
                    now.count() - firstCollections.count(), now.time().minus(firstCollections.time()));
        }
    }

    /** A JVM that crashes writes its recording out first. */
    private void dumpReason(String reason) {
        if (reason.equals("Crash")) {
            draft.ending = new Ending(Ending.How.KILLED, null);
            draft.signs = draft.signs.with(EndSigns.of("", EndSigns.Sign.ABORTED));
        }
    }

    private void finding(long time, EventValues event) {
        if (event.text("source").equals(EventKind.BY_TRACKER)) {
            tracker.stacksAt(time);
        }
        ledgers.finding(time, event);
    }

    private void note(String text) {
        if (draft.notes.size() < History.MAX_NOTES) {
            draft.notes.add(text);
        }
    }

    private History finish() {
        rss.finish();
        nmt.finish();
        named.finish();
        ledgers.finish();
        tracker.finish();
        heap.finish();
        collector.finish();
        cpu.finish(draft, end - start, collections);
        draft.formats.add(ours ? History.OWN_RECORDING : History.OTHER_RECORDING);
        boolean profiled = mallocs.finish();
        draft.rss = draft.rss == null ? ledgers.lastRss() : draft.rss;
        draft.start = start;
        draft.end = end;
        if (ours) {
            container.finish(end);
        }
        History history = draft.build();
        if (!ours
                && !profiled
                && history.timelines().isEmpty()
                && history.breakdowns().isEmpty()
                && history.cpu().threads().isEmpty()) {
            throw new Problem(
                    file + " is a recording with no events of memory or CPU",
                    "record with the JDK's default settings, or with 'tidemark record PID'");
        }
        if (!ours && !profiled && history.nmt().isEmpty()) {
            draft.notes.add(
                    file.getFileName()
                            + " has no NMT events, which take JDK 20 or later and -XX:NativeMemoryTracking=summary. 'tidemark record PID' gives a ledger without either.");
        }
        return draft.build();
    }
}
