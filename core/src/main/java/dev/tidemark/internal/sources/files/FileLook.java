package dev.tidemark.internal.sources.files;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.tidemark.internal.base.Problem;
import dev.tidemark.internal.base.Sizes;
import dev.tidemark.internal.holders.dump.Gzipped;
import dev.tidemark.internal.holders.dump.HprofReader;
import dev.tidemark.internal.ledger.Region;
import dev.tidemark.internal.recording.jfr.RecordingReader;
import dev.tidemark.internal.replay.trace.MallocTraceFile;
import dev.tidemark.internal.sources.history.Histories;
import dev.tidemark.internal.sources.history.History;
import dev.tidemark.internal.sources.history.Merger;
import dev.tidemark.internal.sources.imports.ClassHistogram;
import dev.tidemark.internal.sources.imports.CrashLog;
import dev.tidemark.internal.sources.imports.GcLog;
import dev.tidemark.internal.sources.imports.Javacore;
import dev.tidemark.internal.sources.imports.MapLook;
import dev.tidemark.internal.sources.imports.MemoryMap;
import dev.tidemark.internal.sources.imports.NativeImageText;
import dev.tidemark.internal.sources.imports.NmtReport;
import dev.tidemark.internal.sources.state.StateLook;
import dev.tidemark.internal.tracing.file.TraceReader;
import dev.tidemark.internal.tracker.StateFile;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.BiFunction;
import java.util.function.Supplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Reads the files of {@code report}, each known by its content. */
public final class FileLook {
    /** This is enough for the smaps of 170,000 mappings. */
    private static final int MAX_TEXT = 128 << 20;

    private static final String FORMATS =
            "it reads heap dumps, JFR recordings, its own state files and snapshots, and as UTF-8 text the NMT reports of HotSpot and Native Image,"
                    + " smaps, pmap -X, System.map, GC logs, class histograms, hs_err files and javacores";
    private static final Pattern NMT_REFUSAL = Pattern.compile(
            "(?m)^ *+(Native memory tracking is not enabled|Incorrect scale value: .{1,20}|Detail tracking is not enabled|No (?:detail )?baseline for comparison|Baseline (?:succeeded|taken)|Native memory tracking has been shutdown)");

    private final BiFunction<Path, byte[], History> snapshots;
    private final List<Supplier<History>> parts = new ArrayList<>();
    private final List<List<Region>> nmtRegions = new ArrayList<>();
    private int maps;
    private boolean anyNmt;

    public FileLook(BiFunction<Path, byte[], History> snapshots) {

        this.snapshots = snapshots;
    }

    public static boolean isState(Path file) throws IOException {
        return Files.isRegularFile(file) && StateFile.reads(start(file));
    }

    private static ByteBuffer start(Path file) throws IOException {
        try (InputStream in = Files.newInputStream(file)) {
            return ByteBuffer.wrap(in.readNBytes(16));
        }
    }

    /** Adds a file. Only text can be read from a pipe. */
    public FileLook add(Path file) throws IOException {
        if (isState(file)) {
            add(Histories.of(StateLook.at(file)));
        } else if (Files.isRegularFile(file) && MallocTraceFile.reads(start(file))) {
            throw new Problem(file + " is a malloc trace", "give it to 'tidemark replay'");
        } else if (Files.isRegularFile(file) && TraceReader.reads(start(file))) {
            throw new Problem(file + " has tracepoints", "give it to 'tidemark trace format'");
        } else if (Files.isRegularFile(file) && RecordingReader.reads(start(file))) {
            add(RecordingReader.read(file));
        } else if (DumpLook.isDump(file)) {
            add(DumpLook.at(file).history());
        } else {
            boolean tooLarge = Files.size(file) > MAX_TEXT;
            // The JDK's other streams seek, which a pipe cannot.
            try (InputStream in = Gzipped.open(file)) {
                addText(file, tooLarge ? null : in.readNBytes(MAX_TEXT + 1));
            }
        }
        return this;
    }

    private void add(History history) {
        parts.add(() -> history);
    }

    private void addText(Path file, byte @Nullable [] bytes) {
        if (bytes == null || bytes.length > MAX_TEXT) {
            throw new Problem(
                    file + " is no recording, and as text is over the " + Sizes.of(MAX_TEXT) + " that are read",
                    "cut out the part that is about memory");
        } else if (RecordingReader.reads(ByteBuffer.wrap(bytes))
                || StateFile.reads(ByteBuffer.wrap(bytes))
                || HprofReader.reads(ByteBuffer.wrap(bytes))) {
            throw new Problem(
                    "a recording, a state or a heap dump cannot be read from a pipe, and only a heap dump from a gzipped file",
                    "save it to a file first");
        }
        String text = new String(bytes, UTF_8).replace("\uFEFF", "");
        int before = parts.size();
        if (text.contains(" [rollup]")) {
            throw new Problem(file + " is smaps_rollup, which has only totals", "give /proc/PID/smaps");
        } else if (text.contains("\"formats\"") && text.contains("\"schema\"")) {
            throw new Problem(file + " is the JSON of a report", "give the files that it was made of");
        } else if (text.contains("\"ledger\"") && text.contains("\"schema\"")) {
            add(snapshots.apply(file, bytes));
        } else if (text.contains("\"holders\"") && text.contains("\"keepers\"")) {
            throw new Problem(file + " is a snapshot of holders", "give it to 'tidemark holders PID --since'");
        } else if (Javacore.isOne(text)) {
            add(Javacore.parse(text)
                    .orElseThrow(() -> new Problem(
                            file + " is a javacore with no NATIVEMEMINFO section",
                            "give a whole one, of Java 6 or later")));
        } else {
            Optional<History> crash = CrashLog.parse(text);
            crash.or(() -> GcLog.parse(text)).ifPresent(this::add);
            ClassHistogram.all(text).forEach(this::add);
            NativeImageText.parse(text).ifPresent(this::add);
            for (NmtReport report : NmtReport.all(text)) {
                // A later diff's baseline is no new reading: mostly it is the first one's again.
                List<History> ends = report.histories();
                ends.subList(anyNmt ? ends.size() - 1 : 0, ends.size()).forEach(this::add);
                anyNmt = true;
                if (!report.regions().isEmpty()) {
                    nmtRegions.add(report.regions());
                }
            }
            for (MemoryMap map : MemoryMap.all(text)) {
                int index = maps++;
                parts.add(() -> ledger(map, index));
            }
        }
        if (parts.size() == before) {
            throw unknown(file, text);
        }
    }

    private static Problem unknown(Path file, String text) {
        Matcher refusal = NMT_REFUSAL.matcher(text);
        if (refusal.find()) {
            return new Problem(
                    file + " has no report, only the JVM's answer '"
                            + refusal.group(1).strip() + "'",
                    refusal.group(1).contains("enabled")
                            ? "start it with -XX:NativeMemoryTracking=summary or detail, or use 'tidemark memory PID', which needs neither"
                            : "run 'jcmd PID VM.native_memory summary', with no scale or with scale=KB");
        }
        return new Problem(file + (text.isBlank() ? " is empty" : " is in no format that Tidemark knows"), FORMATS);
    }

    /** Several maps go with as many detailed reports in turn, and otherwise with the last. */
    private History ledger(MemoryMap map, int index) {
        List<Region> regions = nmtRegions.isEmpty()
                ? List.of()
                : nmtRegions.get(nmtRegions.size() == maps ? index : nmtRegions.size() - 1);
        if (!regions.isEmpty() && !MapLook.sameProcess(map, regions)) {
            throw new Problem(
                    "the memory map and the detailed NMT report are of different processes, since their addresses differ",
                    "take both from one process, or report each alone");
        }
        return MapLook.of(map, regions);
    }

    public History merged() {
        return Merger.merge(parts.stream().map(Supplier::get).toList());
    }
}
