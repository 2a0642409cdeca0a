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
import dev.tidemark.internal.diagnosis.Diagnosis;
import dev.tidemark.internal.holders.Holders;
import dev.tidemark.internal.linux.Proc;
import dev.tidemark.internal.process.Jvms;
import dev.tidemark.internal.process.OpenedMemory;
import dev.tidemark.internal.process.Options;
import dev.tidemark.internal.sources.files.DumpLook;
import dev.tidemark.internal.sources.history.HistoryEvidence;
import dev.tidemark.internal.sources.live.HoldersBaseline;
import dev.tidemark.internal.sources.live.HoldersGrowth;
import dev.tidemark.internal.sources.live.JudgedHolders;
import dev.tidemark.internal.sources.live.Memory;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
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
            "  tidemark holders 1379 --open            works as the JVM's own user",
            "  tidemark holders 1379 --pause           is exact under any collector",
            "  tidemark holders 1379 --save a.json     then, some minutes later:",
            "  tidemark holders 1379 --since a.json    shows which holder grew",
            "  tidemark holders app.jar --html a.html  draws the paths as a flame graph"
        })
public final class HoldersCommand extends Subcommand implements Callable<Integer> {
    @Parameters(paramLabel = "PID", description = "A pid, a unique part of a main class or jar name, or a heap dump.")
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
        if (!target.matches("\\d+") && ReportCommand.read(Path.of(target), DumpLook::isDump)) {
            return answer(ofDump(Path.of(target), baseline));
        } else if (target.matches(".*\\.hprof(\\.gz)?")) {
            throw new Problem(
                    target + (Files.exists(Path.of(target)) ? " is not a heap dump" : " does not exist"),
                    "give a file from -XX:+HeapDumpOnOutOfMemoryError or 'jcmd PID GC.heap_dump'");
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

    private static HoldersAnswer ofDump(Path file, @Nullable HoldersBaseline baseline) {
        DumpLook dump = ReportCommand.read(file, DumpLook::at);
        Identity identity = new Identity(0, dump.name(), 0);
        Holders holders = dump.holders();
        return new HoldersAnswer(
                identity,
                true,
                null,
                dump.time(),
                holders,
                Diagnosis.of(HistoryEvidence.of(dump.history())),
                baseline == null
                        ? null
                        : HoldersGrowth.between(
                                baseline,
                                new HoldersBaseline(identity, dump.time(), holders.basis(), holders.holders())));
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
                    false,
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
                    + (answer.ofDump() ? "LATER.hprof" : answer.process().pid()) + " --since "
                    + Style.shellWord(save.toString()));
        }
        html.write(spec, () -> Exports.html(answer));
        if (pprof != null) {
            SavedFiles.write(pprof, Exports.pprof(answer), Force.given(spec));
            note("Wrote " + pprof + ".");
        }
    }
}
