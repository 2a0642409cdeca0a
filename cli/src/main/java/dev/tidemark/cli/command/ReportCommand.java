package dev.tidemark.cli.command;

import dev.tidemark.cli.common.SavedFiles;
import dev.tidemark.cli.common.Style;
import dev.tidemark.cli.html.Exports;
import dev.tidemark.cli.json.HistoryJson;
import dev.tidemark.cli.json.Snapshots;
import dev.tidemark.cli.json.TrackingJson;
import dev.tidemark.cli.text.HistoryText;
import dev.tidemark.cli.text.ReportText;
import dev.tidemark.internal.base.Problem;
import dev.tidemark.internal.base.Sizes;
import dev.tidemark.internal.diagnosis.Diagnosis;
import dev.tidemark.internal.diagnosis.Report;
import dev.tidemark.internal.sources.files.FileLook;
import dev.tidemark.internal.sources.history.Histories;
import dev.tidemark.internal.sources.history.History;
import dev.tidemark.internal.sources.history.HistoryEvidence;
import dev.tidemark.internal.sources.state.SavedState;
import dev.tidemark.internal.sources.state.StateLook;
import dev.tidemark.internal.tracker.Tracking;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.file.AccessDeniedException;
import java.nio.file.FileVisitOption;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

/** {@code tidemark report}. */
@Command(
        name = "report",
        description = {
            "Explain a recording, the tracker's state, or another tool's output. Works after a kill, and on another machine.",
            "It reads heap dumps, GC logs, class histograms, JFR files, NMT reports of HotSpot and Native Image, smaps, pmap, System.map, hs_err files and javacores."
                    + " Several files make one timeline or a diff."
        },
        sortOptions = false,
        abbreviateSynopsis = true,
        footerHeading = "%nExamples:%n",
        footer = {
            "  tidemark report app.jfr --html app.html",
            "  tidemark report /data/app.state          what a killed JVM left",
            "  tidemark report nmt-1.txt nmt-2.txt      what grew between two reports",
            "  tidemark report smaps.txt detail.txt     a ledger, named by NMT",
            "  jcmd 1379 VM.native_memory | tidemark report -"
        })
public final class ReportCommand implements Callable<Integer> {
    private static final int MAX_FILES = 2_000;

    @Spec
    CommandSpec spec = CommandSpec.create();

    @Parameters(paramLabel = "FILE", arity = "1..*", description = "Each is known by its content; - is standard input.")
    List<Path> files = new ArrayList<>();

    @Option(names = "--json", description = "Print one JSON object.")
    boolean json;

    @Option(names = "--all", description = "List every row, category, owner and thread, and whole stacks.")
    boolean all;

    @Mixin
    HtmlOption html = new HtmlOption();

    @Option(names = "--pprof", paramLabel = "FILE", description = "Also write the stacks in pprof's format.")
    @Nullable
    Path pprof;

    @Option(
            names = "--collapsed",
            paramLabel = "FILE",
            description = "Also write them as text, for flamegraph.pl or speedscope.")
    @Nullable
    Path collapsed;

    @Mixin
    FailOn failOn = new FailOn();

    interface FileAction<T> {
        T of(Path file) throws IOException;
    }

    @Override
    public Integer call() {
        files = files.stream().flatMap(file -> withinFolder(file).stream()).toList();
        if (files.size() > MAX_FILES) {
            throw new ParameterException(
                    spec.commandLine(), "at most " + Sizes.count(MAX_FILES) + " files are read at once");
        }
        SavedFiles.checkWritable(
                Stream.of(html.file, pprof, collapsed).filter(Objects::nonNull).toList(), files, Force.given(spec));
        if (files.size() == 1 && read(files.get(0), FileLook::isState)) {
            return state(files.get(0));
        }
        History history = history(files);
        Report report = Diagnosis.of(HistoryEvidence.of(history));
        return finish(
                history,
                report,
                json ? HistoryJson.report(history, report) : HistoryText.render(history, report, Style.detect(), all));
    }

    public static History history(List<Path> files) {
        FileLook look = new FileLook((file, bytes) -> Histories.of(Snapshots.parse(file, bytes)));
        files.forEach(file -> read(file, look::add));
        return look.merged();
    }

    private int state(Path file) {
        SavedState state = read(file, StateLook::at);
        History history = Histories.of(state);
        Report report = Diagnosis.of(HistoryEvidence.of(history));
        String earlier = file + ".1";
        if (state.tracking().run().status() == Tracking.Status.RUNNING && Files.exists(Path.of(earlier))) {
            Notes.print(
                    spec,
                    "This JVM still runs. For the run before this one: tidemark report " + Style.shellWord(earlier));
        }
        return finish(
                history,
                report,
                json ? TrackingJson.report(state, report) : ReportText.render(state, report, Style.detect(), all));
    }

    private int finish(History history, Report report, String answer) {
        spec.commandLine().getOut().print(answer);
        spec.commandLine().getOut().flush();
        history.notes().forEach(note -> Notes.print(spec, note));
        html.write(spec, () -> history, report);
        Map<Path, ByteBuffer> profiles = new LinkedHashMap<>();
        Optional.ofNullable(pprof).ifPresent(file -> profiles.put(file, Exports.pprof(history)));
        Optional.ofNullable(collapsed).ifPresent(file -> profiles.put(file, Exports.collapsed(history)));
        profiles.forEach((file, content) -> {
            SavedFiles.write(file, content, Force.given(spec));
            Notes.print(
                    spec,
                    "Wrote " + file
                            + (history.stacks().sites().isEmpty()
                                    ? ", with rows or categories for frames, since there are no stacks."
                                    : "."));
        });
        return failOn.status(report);
    }

    /** A JFR repository has a folder of chunks for each run. */
    private static List<Path> withinFolder(Path given) {
        if (!Files.isDirectory(given)) {
            return List.of(given);
        }
        List<Path> chunks = read(given, folder -> {
            try (Stream<Path> all = Files.walk(folder, 2, FileVisitOption.FOLLOW_LINKS)) {
                return all.filter(file -> file.toString().endsWith(".jfr") && Files.isRegularFile(file))
                        .limit(MAX_FILES + 1)
                        .sorted()
                        .toList();
            } catch (UncheckedIOException failure) {
                throw failure.getCause();
            }
        });
        if (chunks.isEmpty()) {
            throw new Problem(given + " is a folder with no JFR files", "name the files in it");
        }
        return chunks;
    }

    static <T> T read(Path given, FileAction<T> reading) {
        Path file = given.toString().equals("-") ? Path.of("/dev/stdin") : given;
        try {
            return reading.of(file);
        } catch (IOException failure) {
            throw new Problem(
                    "cannot read " + file + ": " + SavedFiles.reason(failure),
                    failure instanceof AccessDeniedException
                            ? "run as the user that wrote it"
                            : "check its name, or see 'tidemark report --help' for what is read");
        }
    }
}
