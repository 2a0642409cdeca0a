package dev.tidemark.cli.command;

import static dev.tidemark.internal.base.Sizes.MIB;

import dev.tidemark.cli.common.SavedFiles;
import dev.tidemark.cli.common.Style;
import dev.tidemark.cli.html.Exports;
import dev.tidemark.cli.json.HistoryJson;
import dev.tidemark.cli.text.HistoryText;
import dev.tidemark.internal.base.Problem;
import dev.tidemark.internal.diagnosis.Diagnosis;
import dev.tidemark.internal.diagnosis.Report;
import dev.tidemark.internal.linux.Proc;
import dev.tidemark.internal.process.Permits;
import dev.tidemark.internal.recording.Recorder;
import dev.tidemark.internal.recording.StateSources;
import dev.tidemark.internal.sources.history.History;
import dev.tidemark.internal.sources.history.HistoryEvidence;
import dev.tidemark.internal.tracing.options.Xtrace;
import java.io.IOException;
import java.io.PrintWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

/** {@code tidemark run}. */
@Command(
        name = "run",
        description = {
            "Start a Java program under the tracker and NMT. When it ends, by SIGKILL too, say how, and who held what at the peak.",
            "The report goes to standard error. The program has our streams and signals, and its exit status is ours."
        },
        sortOptions = false,
        customSynopsis = "tidemark run [OPTIONS] -- java ARGUMENT...",
        footerHeading = "%nExamples:%n",
        footer = {
            "  tidemark run -- java -jar app.jar",
            "  tidemark run -o app.jfr --html app.html -- java -Xmx1g -jar app.jar"
        })
public final class RunCommand implements Callable<Integer> {
    /** Of a recording that is only kept for the report at the end. */
    private static final long PASSING_SIZE = 16 * MIB;

    @Spec
    CommandSpec spec = CommandSpec.create();

    @Parameters(paramLabel = "java ARGUMENT", arity = "1..*", hidden = true)
    List<String> command = new ArrayList<>();

    @Option(
            names = {"-o", "--output"},
            paramLabel = "FILE",
            description = "Keep the recording.")
    @Nullable
    Path output;

    @Mixin
    Recordings recordings = new Recordings();

    @Option(
            names = "--state",
            paramLabel = "FILE",
            description = "Keep the tracker's state, which is whole even if Tidemark is killed too.")
    @Nullable
    Path keptState;

    @Mixin
    HeapSamples heapSamples = new HeapSamples();

    @Mixin
    MallocTraceOptions mallocTrace = new MallocTraceOptions();

    @Option(
            names = "--trace",
            paramLabel = "OPTIONS",
            description =
                    "Switch tracepoints on, as an -Xtrace option after java does too. See 'tidemark trace --help'.")
    List<String> traceOptions = new ArrayList<>();

    @Mixin
    HtmlOption html = new HtmlOption();

    @Option(names = "--json", description = "Report as one JSON object.")
    boolean json;

    @Option(names = "--all", description = "List every row, category, owner and thread, and whole stacks.")
    boolean all;

    @Mixin
    FailOn failOn = new FailOn();

    @Override
    public Integer call() throws IOException {
        if (!Program.isJava(command)) {
            throw new Problem(
                    "run starts java itself, and '" + command.get(0) + "' is something else",
                    "give the java command after --, or add the option from 'tidemark jvm-options' to the script and use 'tidemark record'");
        }
        SavedFiles.checkWritable(
                Stream.of(output, html.file, mallocTrace.file)
                        .filter(Objects::nonNull)
                        .toList(),
                Stream.ofNullable(keptState).toList(),
                Force.given(spec));
        if (keptState != null && Files.isDirectory(keptState)) {
            throw new Problem(
                    keptState + " is a folder", "name a file in it, such as " + keptState.resolve("app.state"));
        }
        Permits permits = new Permits(Recordings.options(true, true), false, false, false);
        try (Scratch scratch = new Scratch()) {
            Path state =
                    Objects.requireNonNullElse(keptState, scratch.file("state")).toAbsolutePath();
            Path file = Objects.requireNonNullElse(output, scratch.file("run.jfr"));
            List<String> line = new ArrayList<>(command);
            List<String> traced = Stream.concat(traceOptions.stream(), TraceOptions.takeFrom(line).stream())
                    .toList();
            if (!traced.isEmpty()) {
                line.add(1, "-javaagent:" + Environment.agent() + "=" + TraceOptions.forAgent(spec, traced));
            }
            // They go first, so that the program's own options win.
            line.add(
                    1,
                    JvmOptionsCommand.option(
                            Optional.of(state),
                            Stream.concat(heapSamples.option().stream(), mallocTrace.options(spec).stream())
                                    .toList(),
                            false));
            OutOfMemoryHook hook = new OutOfMemoryHook(scratch);
            hook.option().ifPresent(option -> line.add(1, option));
            Map<String, String> environment = Program.environment();
            if (Stream.of("JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS")
                    .noneMatch(name -> environment.getOrDefault(name, "").contains("NativeMemoryTracking"))) {
                line.add(1, "-XX:NativeMemoryTracking=summary");
            }
            mallocTrace.makeWay(spec);
            Process program = Program.start(line, environment);
            Path stateFile = Path.of(state.toString().replace("%p", String.valueOf(program.pid())));
            boolean recorded = record(program, file, stateFile, hook.flag(), permits);
            int status = program.onExit().join().exitValue();
            try {
                int verdict = report(recorded ? file : stateFile, recorded);
                return status == 0 ? verdict : status;
            } catch (Problem problem) {
                Notes.print(spec, problem.getMessage() + ".");
                return status == 0 ? ExitStatus.FAILED : status;
            } finally {
                Path buffers = Path.of("/tmp", Xtrace.buffersOf(program.pid()));
                if (!traced.isEmpty() && Files.exists(buffers) && !json) {
                    Notes.print(spec, "For its last tracepoints: tidemark trace format " + buffers);
                }
                if (mallocTrace.file != null && !json) {
                    Notes.print(
                            spec,
                            MallocTraceOptions.outcome(
                                    Path.of(mallocTrace.file.toString().replace("%p", String.valueOf(program.pid())))));
                }
            }
        }
    }

    /** Whatever becomes of the recording, the program runs on. */
    private boolean record(Process program, Path file, Path state, Path outOfMemory, Permits permits) {
        CountDownLatch ended = new CountDownLatch(1);
        CompletableFuture<Optional<Integer>> status = program.onExit().thenApply(done -> {
            ended.countDown();
            return Optional.of(done.exitValue());
        });
        Proc process = Proc.find(program.pid()).orElse(null);
        try {
            if (process != null) {
                Long maxSize =
                        recordings.maxSize == null && output == null ? Long.valueOf(PASSING_SIZE) : recordings.maxSize;
                Recordings.record(
                        spec,
                        process,
                        new Recorder.RecordingPlan(
                                file,
                                maxSize,
                                null,
                                permits,
                                StateSources.at(state, program.pid()),
                                ended,
                                status::join,
                                outOfMemory),
                        note -> {});
            }
            return process != null;
        } catch (RuntimeException failure) {
            Notes.print(
                    spec,
                    (failure instanceof Problem
                                    ? failure.getMessage()
                                    : "The recording failed, by a bug in Tidemark: " + failure)
                            + ". The program runs on.");
            return false;
        }
    }

    private int report(Path file, boolean recorded) {
        if (!recorded && !Files.exists(file)) {
            throw new Problem("the program ended before anything could be recorded", "see its own output");
        }
        History history = InputFiles.look(List.of(file), List.of()).merged();
        Report report = Diagnosis.of(HistoryEvidence.of(history));
        PrintWriter err = spec.commandLine().getErr();
        err.print(
                json
                        ? HistoryJson.report(history, report)
                        : "\n" + HistoryText.render(history, report, Style.ofErrors(), all));
        err.flush();
        if (!json) {
            history.notes().forEach(note -> Notes.print(spec, note));
        }
        html.write(spec, () -> Exports.html(history, report, List.<String>of()));
        return failOn.status(report);
    }
}
