package dev.tidemark.cli.command;

import dev.tidemark.cli.common.Answer;
import dev.tidemark.cli.common.SavedFiles;
import dev.tidemark.cli.common.Style;
import dev.tidemark.cli.html.Exports;
import dev.tidemark.cli.json.Snapshots;
import dev.tidemark.internal.linux.Proc;
import dev.tidemark.internal.process.Jvms;
import dev.tidemark.internal.process.OpenedMemory;
import dev.tidemark.internal.process.Options;
import dev.tidemark.internal.sources.history.Histories;
import dev.tidemark.internal.sources.live.Baseline;
import dev.tidemark.internal.sources.live.Interventions;
import dev.tidemark.internal.sources.live.Memory;
import dev.tidemark.internal.sources.live.Trim;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

/** {@code tidemark memory}. */
@Command(
        name = "memory",
        description = "Account for a process's resident memory, and say what is wrong.",
        sortOptions = false,
        abbreviateSynopsis = true,
        footerHeading = "%nExamples:%n",
        footer = {
            "  tidemark memory 1379",
            "  tidemark memory 1379 --open            sees all, as the JVM's own user",
            "  tidemark memory app.jar --json",
            "  tidemark memory 1379 --save a.json     then, some minutes later:",
            "  tidemark memory 1379 --since a.json    shows what grew",
            "  tidemark memory 1379 --pause           names holders under any collector"
        })
public final class MemoryCommand implements Callable<Integer> {

    @Spec
    CommandSpec spec = CommandSpec.create();

    @Parameters(paramLabel = "PID", description = "A pid, or a unique part of a main class or jar name.")
    String target = "";

    @Option(names = "--json", description = "Print one JSON object.")
    boolean json;

    @Option(names = "--all", description = "List every child of every row, all block sizes and all NMT categories.")
    boolean all;

    @Option(names = "--save", paramLabel = "FILE", description = "Keep a snapshot of this look.")
    @Nullable
    Path save;

    @Option(names = "--since", paramLabel = "FILE", description = "Show what grew since a snapshot.")
    @Nullable
    Path since;

    @Option(
            names = {"--pause", "--classes"},
            description =
                    "Pause the JVM while the holders of a finding are looked for. That is exact under any collector.")
    boolean pause;

    @Option(
            names = "--trim",
            description =
                    "First have malloc return freed memory, and report what came back. Under jemalloc, tcmalloc or mimalloc it loads a tiny agent.")
    boolean trim;

    @Option(
            names = "--open",
            description =
                    "Load a tiny agent, so that the JVM's own user can read its memory. It does not pause the JVM.")
    boolean open;

    @Option(names = "--no-attach", description = "Do not attach to the JVM; right for one that is hung or stopped.")
    boolean noAttach;

    @Option(names = "--no-read-memory", description = "Do not read the process's memory.")
    boolean noReadMemory;

    @Option(
            names = "--budget",
            paramLabel = "TIME",
            converter = Converters.TimeSpan.class,
            description = "Walk malloc and the heap for this long, then estimate (default: 5s).")
    Duration budget = Options.DEFAULT_BUDGET;

    @Mixin
    HtmlOption html = new HtmlOption();

    @Mixin
    FailOn failOn = new FailOn();

    @Override
    public Integer call() throws IOException {
        rejectConflicts();
        // Files are checked first, so that a mistake in one costs the target nothing.
        Baseline baseline = since == null ? null : Snapshots.read(since);
        boolean replace = Force.given(spec);
        if (save != null) {
            SavedFiles.checkWritable(save, replace);
        }
        html.check(spec, save, since);
        Proc process = Jvms.resolve(target);
        Options options = new Options(!noReadMemory, !noAttach, budget, Environment.cgroup());
        Looks looks = new Looks(spec.commandLine().getOut(), spec.commandLine().getErr());
        Answer answer;
        try (OpenedMemory opened = Environment.open(process, open)) {
            Trim trimmed = trim
                    ? Interventions.trim(
                            process, options, () -> Environment.trackers().trimmerOf(process))
                    : null;
            answer = looks.look(process, options, pause, memory -> Looks.answer(memory, baseline, trimmed));
        }
        Memory memory = answer.memory();
        looks.print(answer, json, all);
        if (save != null) {
            Snapshots.write(save, answer, replace);
            Notes.print(
                    spec,
                    "Saved. To see what grows: tidemark memory " + memory.pid() + " --since "
                            + Style.shellWord(save.toString()));
        }
        html.write(spec, () -> Exports.html(Histories.of(memory, baseline), answer.report(), memory.holders()));
        return failOn.status(answer.report());
    }

    private void rejectConflicts() {
        if (noAttach && trim) {
            throw new ParameterException(spec.commandLine(), "--trim has to attach, so it cannot go with --no-attach");
        }
        if (open && (noAttach || noReadMemory)) {
            throw new ParameterException(
                    spec.commandLine(),
                    "--open attaches in order to read memory, so it cannot go with "
                            + (noAttach ? "--no-attach" : "--no-read-memory"));
        }
        if (noReadMemory && pause) {
            throw new ParameterException(
                    spec.commandLine(), "--pause and --classes read the heap, so they cannot go with --no-read-memory");
        }
    }
}
