package dev.tidemark.cli.command;

import dev.tidemark.cli.common.HoldersAnswer;
import dev.tidemark.cli.common.SavedFiles;
import dev.tidemark.cli.common.Style;
import dev.tidemark.cli.html.Exports;
import dev.tidemark.cli.json.HoldersJson;
import dev.tidemark.cli.json.HoldersSnapshots;
import dev.tidemark.cli.terminal.WalkLine;
import dev.tidemark.cli.text.HoldersText;
import dev.tidemark.internal.base.Identity;
import dev.tidemark.internal.base.Problem;
import dev.tidemark.internal.coredump.CoreFile;
import dev.tidemark.internal.diagnosis.Diagnosis;
import dev.tidemark.internal.holders.Holders;
import dev.tidemark.internal.holders.dump.HprofReader;
import dev.tidemark.internal.linux.Proc;
import dev.tidemark.internal.process.Jvms;
import dev.tidemark.internal.process.OpenedMemory;
import dev.tidemark.internal.process.Options;
import dev.tidemark.internal.runtime.Vm;
import dev.tidemark.internal.sources.core.CoreLook;
import dev.tidemark.internal.sources.core.DumpedProcess;
import dev.tidemark.internal.sources.files.DumpLook;
import dev.tidemark.internal.sources.files.InputFile;
import dev.tidemark.internal.sources.history.History;
import dev.tidemark.internal.sources.history.HistoryEvidence;
import dev.tidemark.internal.sources.live.HoldersBaseline;
import dev.tidemark.internal.sources.live.HoldersGrowth;
import dev.tidemark.internal.sources.live.JudgedHolders;
import dev.tidemark.internal.sources.live.Memory;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** {@code tidemark holders}. */
@Command(
        name = "holders",
        description = "Say who holds a running JVM's heap and native memory, without pausing it.",
        sortOptions = false,
        abbreviateSynopsis = true,
        footerHeading = "%nExamples:%n",
        footer = {
            "  tidemark holders 1379",
            "  tidemark holders java_pid1.hprof        reads a heap dump, gzipped too",
            "  tidemark holders core.1379              reads a core",
            "  tidemark holders 1379 --open            works as the JVM's own user",
            "  tidemark holders 1379 --pause           is exact under any collector",
            "  tidemark holders 1379 --save a.json     then, some minutes later:",
            "  tidemark holders 1379 --since a.json    shows which holder grew",
            "  tidemark holders app.jar --html a.html  draws the paths as a flame graph"
        })
public final class HoldersCommand extends Subcommand implements Callable<Integer> {
    @Parameters(
            paramLabel = "PID",
            description = "A pid, a unique part of a main class or jar name, a heap dump or a core.")
    String target = "";

    @Option(names = "--json", description = "Print one JSON object.")
    boolean json;

    @Option(names = "--all", description = "List every holder with its whole path, and every class.")
    boolean all;

    @Option(names = "--pause", description = "Pause the JVM during the walk, for an exact answer under any collector.")
    boolean pause;

    @Option(
            names = "--open",
            description =
                    "Load a tiny agent, so that the JVM's own user can read its memory. It does not pause the JVM.")
    boolean open;

    @Option(
            names = "--budget",
            paramLabel = "TIME",
            converter = Converters.TimeSpan.class,
            description = "Stop after this long, and show what was found (default: 60s).")
    Duration budget = Options.HOLDERS_BUDGET;

    @Option(names = "--save", paramLabel = "FILE", description = "Keep a snapshot of the holders.")
    @Nullable
    Path save;

    @Option(names = "--since", paramLabel = "FILE", description = "Show which holders grew since a snapshot.")
    @Nullable
    Path since;

    @Mixin
    HtmlOption html = new HtmlOption();

    @Option(names = "--pprof", paramLabel = "FILE", description = "Also write the paths in pprof's format.")
    @Nullable
    Path pprof;

    @Mixin
    Libraries libraries = new Libraries();

    @Mixin
    FailOn failOn = new FailOn();

    @Override
    public Integer call() throws IOException {
        if (budget.isZero()) {
            throw usage("--budget has to be above 0");
        }
        // Files are checked first, so that a mistake in one costs the target nothing.
        HoldersBaseline baseline = since == null ? null : HoldersSnapshots.read(since);
        List<Path> exports =
                Stream.of(html.file, pprof).filter(Objects::nonNull).toList();
        // A snapshot may replace the one that it was compared with.
        SavedFiles.checkWritable(
                exports, Stream.of(save, since).filter(Objects::nonNull).toList(), Force.given(spec));
        if (save != null) {
            SavedFiles.checkWritable(save, Force.given(spec));
        }
        boolean isFile = target.equals("-")
                || (!target.matches("\\d+") && Files.exists(Path.of(target)) && !Files.isDirectory(Path.of(target)));
        Optional<HoldersAnswer> ofFile =
                isFile ? InputFiles.read(Path.of(target), file -> ofFile(file, baseline)) : Optional.empty();
        if (ofFile.isPresent()) {
            return answer(ofFile.get());
        } else if (target.matches("-|.*\\.hprof(\\.gz)?|(.*/)?core(\\.\\d+)?(\\.gz)?")
                && (isFile || !target.equals("core"))) {
            throw new Problem(
                    target + (isFile ? " is not a heap dump or a core" : " does not exist"),
                    "give a file from -XX:+HeapDumpOnOutOfMemoryError, 'jcmd PID GC.heap_dump' or 'gcore PID'");
        }
        Proc process = Jvms.resolve(target);
        try (Interruption interruption = new Interruption()) {
            return interruption.finish(answer(walk(process, baseline, interruption)));
        }
    }

    private int answer(HoldersAnswer answer) {
        print(json ? HoldersJson.result(answer, all) : HoldersText.render(answer, Style.detect(), all));
        writeFiles(answer);
        return failOn.status(answer.report());
    }

    /** The result is empty for another kind of file, such as the jar that names a process. */
    private Optional<HoldersAnswer> ofFile(Path given, @Nullable HoldersBaseline baseline) throws IOException {
        try (InputFile file = new InputFile(given)) {
            if (HprofReader.reads(file.start())) {
                DumpLook dump = DumpLook.at(file);
                return Optional.of(ofFile(
                        HoldersAnswer.Source.HEAP_DUMP,
                        new Identity(0, dump.name(), 0),
                        null,
                        dump.holders(),
                        dump.history(),
                        baseline));
            } else if (!CoreFile.reads(file.start())) {
                return Optional.empty();
            }
            DumpedProcess core =
                    file.read(path -> CoreLook.at(path, file.isPlain(), InputFiles.existing(libraries.places)));
            Memory memory = core.memory();
            if (memory.holders() == null) {
                throw Objects.requireNonNull(core.noHolders());
            }
            core.origin().stream().skip(1).forEach(this::note);
            memory.access().notes().forEach(this::note);
            return Optional.of(ofFile(
                    HoldersAnswer.Source.CORE,
                    memory.process(),
                    memory.vm(),
                    memory.holders(),
                    core.history(),
                    baseline));
        }
    }

    private static HoldersAnswer ofFile(
            HoldersAnswer.Source source,
            Identity process,
            @Nullable Vm vm,
            Holders holders,
            History history,
            @Nullable HoldersBaseline baseline) {
        Instant time =
                Instant.ofEpochMilli(Objects.requireNonNull(history.about().end()));
        return new HoldersAnswer(
                process,
                source,
                vm,
                time,
                holders,
                Diagnosis.of(HistoryEvidence.of(history)),
                baseline == null
                        ? null
                        : HoldersGrowth.between(
                                baseline, new HoldersBaseline(process, time, holders.basis(), holders.holders())));
    }

    private HoldersAnswer walk(Proc process, @Nullable HoldersBaseline baseline, Interruption interruption)
            throws IOException {
        try (OpenedMemory opened = Environment.open(process, open);
                WalkLine progress = new WalkLine(
                        spec.commandLine().getErr(), Style.ofErrors(), process.pid(), interruption.signal())) {
            Options options = new Options(true, true, budget, Environment.cgroup());
            JudgedHolders judged = JudgedHolders.at(process, options, pause, progress, baseline);
            Memory memory = judged.memory();
            return new HoldersAnswer(
                    memory.process(),
                    HoldersAnswer.Source.PROCESS,
                    memory.vm(),
                    memory.time(),
                    judged.holders(),
                    judged.report(),
                    judged.growth());
        }
    }

    private void writeFiles(HoldersAnswer answer) {
        if (save != null) {
            HoldersSnapshots.write(save, answer, Force.given(spec));
            note("Saved. To see which holder grows: tidemark holders "
                    + (answer.source() == HoldersAnswer.Source.PROCESS
                            ? answer.process().pid()
                            : "LATER_FILE") + " --since "
                    + Style.shellWord(save.toString()));
        }
        html.write(spec, () -> Exports.html(answer));
        if (pprof != null) {
            SavedFiles.write(pprof, Exports.pprof(answer), Force.given(spec));
            note("Wrote " + pprof + ".");
        }
    }
}
