package dev.tidemark.cli.command;

import dev.tidemark.cli.common.Answer;
import dev.tidemark.cli.common.SavedFiles;
import dev.tidemark.cli.common.Style;
import dev.tidemark.cli.json.MemoryJson;
import dev.tidemark.cli.json.Snapshots;
import dev.tidemark.cli.text.MemoryText;
import dev.tidemark.internal.base.Problem;
import dev.tidemark.internal.diagnosis.Diagnosis;
import dev.tidemark.internal.evidence.Evidence;
import dev.tidemark.internal.linux.Proc;
import dev.tidemark.internal.process.Jvms;
import dev.tidemark.internal.process.OpenedMemory;
import dev.tidemark.internal.process.Options;
import dev.tidemark.internal.sources.history.Histories;
import dev.tidemark.internal.sources.live.Access;
import dev.tidemark.internal.sources.live.Baseline;
import dev.tidemark.internal.sources.live.Growth;
import dev.tidemark.internal.sources.live.Interventions;
import dev.tidemark.internal.sources.live.LookEvidence;
import dev.tidemark.internal.sources.live.Memory;
import dev.tidemark.internal.sources.live.MemoryLook;
import dev.tidemark.internal.sources.live.Trim;
import java.io.IOException;
import java.io.PrintWriter;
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
            "  tidemark memory 1379 --classes         names the class behind equal blocks"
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
            names = "--classes",
            description = "Match block counts to the class histogram. Pauses the JVM for a full collection.")
    boolean classes;

    @Option(names = "--trim", description = "First have the JVM return freed malloc memory, and report what came back.")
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
            description = "Walk malloc's heaps for this long, then sample (default: 5s).")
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
        Trim trimmed;
        Memory memory;
        try (OpenedMemory opened = Environment.open(process, open)) {
            trimmed = trim ? Interventions.trim(process, options) : null;
            memory = MemoryLook.at(process, options);
            if (classes) {
                memory = withCensus(memory, process, options);
            }
        }
        Answer answer = answer(memory, baseline, trimmed);
        print(spec, answer, json, all);
        if (save != null) {
            Snapshots.write(save, answer, replace);
            Notes.print(
                    spec,
                    "Saved. To see what grows: tidemark memory " + memory.pid() + " --since "
                            + Style.shellWord(save.toString()));
        }
        html.write(spec, () -> Histories.of(answer.memory(), baseline), answer.report());
        return failOn.status(answer.report());
    }

    private void rejectConflicts() {
        if (noAttach && (trim || classes)) {
            throw new ParameterException(
                    spec.commandLine(),
                    (trim ? "--trim" : "--classes") + " has to attach, so it cannot go with --no-attach");
        }
        if (open && (noAttach || noReadMemory)) {
            throw new ParameterException(
                    spec.commandLine(),
                    "--open attaches in order to read memory, so it cannot go with "
                            + (noAttach ? "--no-attach" : "--no-read-memory"));
        }
        if (noReadMemory && classes) {
            throw new ParameterException(
                    spec.commandLine(), "--classes needs the block sizes, so it cannot go with --no-read-memory");
        }
    }

    /** The JVM is paused only if there is something to match, and the ledger is still given if it cannot be. */
    private static Memory withCensus(Memory memory, Proc process, Options options) {
        if (!Diagnosis.worthACensus(LookEvidence.of(memory))) {
            return memory.withNote("--classes did not pause the JVM: "
                    + (memory.malloc().sizes().isEmpty()
                            ? "the block sizes are out of sight."
                            : "malloc holds too little to be worth it."));
        }
        try {
            return memory.with(Interventions.census(process, options));
        } catch (Problem problem) {
            return memory.withNote("--classes: " + problem.getMessage() + ".");
        }
    }

    static Answer answer(Memory memory, @Nullable Baseline baseline, @Nullable Trim trim) {
        Growth growth = baseline == null ? null : Growth.between(baseline, memory);
        Evidence evidence = LookEvidence.of(memory, baseline);
        return new Answer(memory, Diagnosis.of(evidence), Diagnosis.knownSizes(evidence), growth, trim);
    }

    static void print(CommandSpec spec, Answer answer, boolean json, boolean all) {
        PrintWriter out = spec.commandLine().getOut();
        out.print(json ? MemoryJson.result(answer) : MemoryText.render(answer, Style.detect(), all));
        out.flush();
        // The text has that one in the answer itself.
        Access access = answer.memory().access();
        access.notes().stream()
                .filter(note -> json || !note.equals(access.refusal()))
                .forEach(note -> Notes.print(spec, note));
    }
}
