package dev.tidemark.cli.command;

import dev.tidemark.cli.common.Answer;
import dev.tidemark.cli.common.SavedFiles;
import dev.tidemark.cli.common.Style;
import dev.tidemark.cli.html.Exports;
import dev.tidemark.cli.json.HistoryJson;
import dev.tidemark.cli.json.MemoryJson;
import dev.tidemark.cli.json.TrackingJson;
import dev.tidemark.cli.text.HistoryText;
import dev.tidemark.cli.text.MemoryText;
import dev.tidemark.cli.text.ReportText;
import dev.tidemark.internal.diagnosis.Diagnosis;
import dev.tidemark.internal.diagnosis.Report;
import dev.tidemark.internal.evidence.Evidence;
import dev.tidemark.internal.sources.core.DumpedProcess;
import dev.tidemark.internal.sources.files.FileLook;
import dev.tidemark.internal.sources.history.History;
import dev.tidemark.internal.sources.history.HistoryEvidence;
import dev.tidemark.internal.sources.state.SavedState;
import dev.tidemark.internal.tracker.Tracking;
import java.nio.ByteBuffer;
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
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

/** {@code tidemark report}. */
@Command(
        name = "report",
        description = {
            "Explain what is left of a JVM, and how it died. Works after a kill, and on another machine.",
            "It reads Tidemark's recordings, states and snapshots; cores, heap dumps, hs_err files and javacores; the kernel's log, 'kubectl describe pod' and its JSON or YAML,"
                    + " 'docker inspect', memory.stat and /proc/PID/status; GC logs, class histograms, JFR files and NMT reports; smaps, pmap and System.map;"
                    + " jemalloc's heap files, 'jeprof --text', malloc_info and async-profiler's nativemem. Each may be gzipped. Several files of one process make one answer."
        },
        sortOptions = false,
        abbreviateSynopsis = true,
        footerHeading = "%nExamples:%n",
        footer = {
            "  tidemark report app.jfr --html app.html",
            "  tidemark report /data/app.state          what a killed JVM left",
            "  dmesg | tidemark report - app.state      with the kernel's report of the kill",
            "  tidemark report core.1379                a core of the kernel's or gcore's",
            "  tidemark report nmt-1.txt nmt-2.txt      what grew between two reports",
            "  tidemark report smaps.txt detail.txt     a ledger, named by NMT",
            "  jcmd 1379 VM.native_memory | tidemark report -"
        })
public final class ReportCommand implements Callable<Integer> {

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

    @Mixin
    Libraries libraries = new Libraries();

    @Override
    public Integer call() {
        SavedFiles.checkWritable(
                Stream.of(html.file, pprof, collapsed).filter(Objects::nonNull).toList(),
                files.stream()
                        .flatMap(file -> InputFiles.withinFolder(file).stream())
                        .toList(),
                Force.given(spec));
        FileLook look = InputFiles.look(files, libraries.places);
        History history = look.merged();
        Evidence evidence = HistoryEvidence.of(history);
        Report report = look.withDoubts(Diagnosis.of(evidence));
        return finish(
                history,
                report,
                look.onlyState()
                        .map(state -> ofState(state, report))
                        .or(() -> look.onlyCore().map(core -> ofCore(core, evidence, report)))
                        .orElseGet(() -> json
                                ? HistoryJson.report(history, report)
                                : HistoryText.render(history, report, Style.detect(), all)));
    }

    private String ofState(SavedState state, Report report) {
        String earlier = files.get(0) + ".1";
        if (state.tracking().run().status() == Tracking.Status.RUNNING && Files.exists(Path.of(earlier))) {
            Notes.print(
                    spec,
                    "This JVM still runs. For the run before this one: tidemark report " + Style.shellWord(earlier));
        }
        return json ? TrackingJson.report(state, report) : ReportText.render(state, report, Style.detect(), all);
    }

    private String ofCore(DumpedProcess core, Evidence evidence, Report report) {
        Answer answer = new Answer(core.memory(), report, Diagnosis.knownSizes(evidence), null, null);
        return json
                ? MemoryJson.ofCore(answer, core.buildId())
                : MemoryText.ofCore(answer, core.origin(), Style.detect(), all);
    }

    private int finish(History history, Report report, String answer) {
        spec.commandLine().getOut().print(answer);
        spec.commandLine().getOut().flush();
        history.notes().forEach(note -> Notes.print(spec, note));
        html.write(
                spec,
                () -> Exports.html(
                        history,
                        report,
                        files.stream()
                                .map(file -> String.valueOf(file.getFileName()))
                                .filter(name -> !name.equals("-"))
                                .toList()));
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
}
