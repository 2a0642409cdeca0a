package dev.tidemark.internal.sources.files;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.tidemark.internal.base.Problem;
import dev.tidemark.internal.base.Sizes;
import dev.tidemark.internal.coredump.CoreFile;
import dev.tidemark.internal.diagnosis.Report;
import dev.tidemark.internal.holders.dump.HprofReader;
import dev.tidemark.internal.ledger.Region;
import dev.tidemark.internal.linux.OomKill;
import dev.tidemark.internal.recording.jfr.RecordingReader;
import dev.tidemark.internal.replay.trace.MallocTraceFile;
import dev.tidemark.internal.sources.core.CoreLook;
import dev.tidemark.internal.sources.core.DumpedProcess;
import dev.tidemark.internal.sources.history.Histories;
import dev.tidemark.internal.sources.history.History;
import dev.tidemark.internal.sources.history.Merger;
import dev.tidemark.internal.sources.imports.ClassHistogram;
import dev.tidemark.internal.sources.imports.ContainerStatus;
import dev.tidemark.internal.sources.imports.CrashLog;
import dev.tidemark.internal.sources.imports.GcLog;
import dev.tidemark.internal.sources.imports.Javacore;
import dev.tidemark.internal.sources.imports.JemallocProfile;
import dev.tidemark.internal.sources.imports.JeprofText;
import dev.tidemark.internal.sources.imports.KernelLog;
import dev.tidemark.internal.sources.imports.MallocInfo;
import dev.tidemark.internal.sources.imports.MapLook;
import dev.tidemark.internal.sources.imports.MemoryMap;
import dev.tidemark.internal.sources.imports.NativeImageText;
import dev.tidemark.internal.sources.imports.NmtReport;
import dev.tidemark.internal.sources.imports.Outline;
import dev.tidemark.internal.sources.imports.StatusText;
import dev.tidemark.internal.sources.state.SavedState;
import dev.tidemark.internal.sources.state.StateLook;
import dev.tidemark.internal.tracing.file.TraceReader;
import dev.tidemark.internal.tracker.StateFile;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Reads the files of {@code report}, each known by its content. */
public final class FileLook {
    /** This is enough for the smaps of 170,000 mappings. */
    private static final int MAX_TEXT = 128 << 20;

    /** The reader of JSON, which only the command has. */
    public interface JsonReader {
        Snapshot snapshot(Path file, byte[] bytes);

        /** Gives maps, lists and plain values. */
        Object tree(Path file, byte[] bytes);
    }

    private final JsonReader json;
    private final List<Path> libraries;
    private final List<Supplier<History>> parts = new ArrayList<>();
    private final OutsideFiles outside = new OutsideFiles();
    private final List<NmtReport> nmtReports = new ArrayList<>();
    private final List<MallocInfo> mallocInfos = new ArrayList<>();
    private final List<String> notes = new ArrayList<>();
    private @Nullable SavedState state;
    private @Nullable DumpedProcess core;
    private @Nullable Snapshot snapshot;
    private int files;
    private int maps;
    private boolean cutShort;

    /** {@code libraries} are the places in which to look for those of a core. */
    public FileLook(JsonReader json, List<Path> libraries) {
        this.json = json;
        this.libraries = List.copyOf(libraries);
    }

    public FileLook add(Path given) throws IOException {
        files++;
        try (InputFile file = new InputFile(given)) {
            add(file);
            file.damage().ifPresent(notes::add);
            cutShort |= file.damage().isPresent();
        } catch (OutOfMemoryError tooLarge) {
            throw new Problem(
                    "Tidemark has too little memory here to read " + given,
                    "cut out the part that is about memory, or read it where more is free");
        }
        return this;
    }

    private void add(InputFile file) throws IOException {
        Path name = file.name();
        if (StateFile.reads(file.start())) {
            state = file.read(StateLook::at);
            add(Histories.of(state));
        } else if (MallocTraceFile.reads(file.start())) {
            throw new Problem(name + " is a malloc trace", "give it to 'tidemark replay'");
        } else if (TraceReader.reads(file.start())) {
            throw new Problem(name + " has tracepoints", "give it to 'tidemark trace format'");
        } else if (RecordingReader.reads(file.start())) {
            add(file.read(RecordingReader::read));
        } else if (HprofReader.reads(file.start())) {
            add(DumpLook.at(file).history());
        } else if (CoreFile.reads(file.start())) {
            core = file.read(path -> CoreLook.at(path, file.isPlain(), libraries));
            add(core.history());
            cutShort |= core.cutShort();
        } else {
            Problem packed = Unreadable.binary(name, file.start()).orElse(null);
            byte[] bytes = packed == null ? file.bytes(MAX_TEXT) : null;
            if (bytes == null) {
                throw Objects.requireNonNullElse(
                        packed,
                        new Problem(
                                name + " is no recording, and as text is over the " + Sizes.of(MAX_TEXT)
                                        + " that are read",
                                "cut out the part that is about memory"));
            }
            addText(name, bytes);
        }
    }

    private void add(History history) {
        parts.add(() -> history);
    }

    private void addText(Path file, byte[] bytes) {
        String text = new String(bytes, UTF_8).replace("\uFEFF", "");
        int before = parts.size();
        if (text.contains(" [rollup]")) {
            throw new Problem(file + " is smaps_rollup, which has only totals", "give /proc/PID/smaps");
        } else if (text.contains("\"formats\"") && text.contains("\"schema\"")) {
            throw new Problem(file + " is the JSON of a report", "give the files that it was made of");
        } else if (text.contains("\"schema\"") && (text.contains("\"ledger\"") || text.contains("\"keepers\""))) {
            snapshot = json.snapshot(file, bytes);
            add(snapshot.history());
        } else if (Javacore.isOne(text)) {
            add(Javacore.parse(text)
                    .orElseThrow(() -> new Problem(
                            file + " is a javacore with no NATIVEMEMINFO section",
                            "give a whole one, of Java 6 or later")));
        } else {
            JemallocProfile.parse(file, text).ifPresentOrElse(this::add, () -> addReports(file, text));
        }
        boolean ofJvm = parts.size() > before;
        if (!addOutside(file, text, bytes, ofJvm) && !ofJvm) {
            throw Unreadable.text(file, text);
        }
    }

    /** One text can have several of these, as a crash report or a copy from a terminal does. */
    private void addReports(Path file, String text) {
        Optional<History> crash = CrashLog.parse(text);
        crash.or(() -> GcLog.parse(text)).ifPresent(this::add);
        ClassHistogram.all(text).forEach(this::add);
        NativeImageText.parse(text).ifPresent(this::add);
        JeprofText.parse(file, text).ifPresent(this::add);
        for (NmtReport report : NmtReport.all(text)) {
            // A later diff's baseline is no new reading: mostly it is the first one's again.
            List<History> ends = report.histories();
            ends.subList(nmtReports.isEmpty() ? 0 : ends.size() - 1, ends.size())
                    .forEach(this::add);
            nmtReports.add(report);
        }
        for (MallocInfo info : MallocInfo.all(text)) {
            mallocInfos.add(info);
            add(info.history());
        }
        for (MemoryMap map : MemoryMap.all(text)) {
            int index = maps++;
            parts.add(() -> crash.isPresent() ? MapLook.ofCrash(map, text, regions(map, index)) : ledger(map, index));
        }
        if (crash.isEmpty()) {
            StatusText.all(text).forEach(this::add);
        }
    }

    /** Returns whether the text had anything of the kernel, of Kubernetes or of a cgroup. */
    private boolean addOutside(Path file, String text, byte[] bytes, boolean ofJvm) {
        List<OomKill> kills = KernelLog.kills(text);
        outside.kills.addAll(kills);
        List<ContainerStatus> statuses = !ofJvm && ContainerStatus.isJson(text)
                ? ContainerStatus.all(Outline.ofJson("", json.tree(file, bytes)))
                : ContainerStatus.isIn(text) ? ContainerStatus.all(Outline.ofText(text)) : List.of();
        outside.statuses.addAll(statuses);
        // The start of the kernel's report has the figures of memory.stat, but would pass for a container that lives.
        return !kills.isEmpty()
                || (!text.contains("Memory cgroup stats for ")
                        && outside.cgroup.add(String.valueOf(file.getFileName()), text))
                || !statuses.isEmpty();
    }

    /** Several maps go with as many reports in turn, and otherwise with the last. */
    private <T> Optional<T> forMap(List<T> reports, int index) {
        return reports.isEmpty()
                ? Optional.empty()
                : Optional.of(reports.get(reports.size() == maps ? index : reports.size() - 1));
    }

    private List<Region> regions(MemoryMap map, int index) {
        List<Region> regions = forMap(
                        nmtReports.stream()
                                .map(NmtReport::regions)
                                .filter(ranges -> !ranges.isEmpty())
                                .toList(),
                        index)
                .orElse(List.of());
        if (!regions.isEmpty() && !MapLook.sameProcess(map, regions)) {
            throw ofDifferentProcesses("detailed NMT report", "their addresses differ");
        }
        return regions;
    }

    private static Problem ofDifferentProcesses(String report, String why) {
        return new Problem(
                "the memory map and the " + report + " are of different processes, since " + why,
                "take both from one process, or report each alone");
    }

    private History ledger(MemoryMap map, int index) {
        List<Region> regions = regions(map, index);
        Optional<MallocInfo> info = forMap(mallocInfos, index);
        if (map.pid() != null
                && info.map(MallocInfo::pid)
                        .filter(pid -> !pid.equals(map.pid()))
                        .isPresent()) {
            throw ofDifferentProcesses("output of malloc_info", "their pids differ");
        }
        History ledger = MapLook.of(
                map,
                regions,
                info.filter(MallocInfo::whole).map(MallocInfo::totals).orElse(null));
        NmtReport summary = regions.isEmpty() ? forMap(nmtReports, index).orElse(null) : null;
        if (summary != null && !summary.rounded() && !MapLook.sameHeap(ledger, summary.nmt())) {
            throw ofDifferentProcesses("NMT summary", "their heaps differ in size");
        } else if (summary != null && (summary.pid() == null || map.pid() == null)) {
            notes.add(
                    "Nothing shows whether the memory map and the NMT summary are of one process. They are taken to be. 'VM.native_memory detail' has addresses, which would show it.");
        }
        return ledger;
    }

    /** The state, if that is the only file. It has more to show than a history has. */
    public Optional<SavedState> onlyState() {
        return Optional.ofNullable(state).filter(found -> files == 1);
    }

    public Optional<DumpedProcess> onlyCore() {
        return Optional.ofNullable(core).filter(found -> files == 1);
    }

    /** Whether the end of a core or of a gzipped file is missing. */
    public boolean isCutShort() {
        return cutShort;
    }

    /** What is missing from a file may be just what went wrong. */
    public Report withDoubts(Report report) {
        return cutShort ? report.withDoubt("Not known: what is in the part of the file that was cut off.") : report;
    }

    public Optional<Snapshot> onlySnapshot() {
        return Optional.ofNullable(snapshot).filter(found -> files == 1);
    }

    public History merged() {
        History history = outside.addTo(
                parts.isEmpty()
                        ? null
                        : Merger.merge(parts.stream().map(Supplier::get).toList()));
        if (notes.isEmpty()) {
            return history;
        }
        History.Builder draft = history.toBuilder();
        draft.notes.addAll(notes);
        return draft.build();
    }
}
