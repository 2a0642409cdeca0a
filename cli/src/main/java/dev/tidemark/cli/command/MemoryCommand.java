package dev.tidemark.cli.command;

import dev.tidemark.cli.common.Answer;
import dev.tidemark.cli.common.SavedFiles;
import dev.tidemark.cli.common.Style;
import dev.tidemark.cli.html.Exports;
import dev.tidemark.cli.json.MemoryJson;
import dev.tidemark.cli.json.Snapshots;
import dev.tidemark.cli.terminal.WalkLine;
import dev.tidemark.cli.text.MemoryText;
import dev.tidemark.internal.base.Deadline;
import dev.tidemark.internal.diagnosis.Diagnosis;
import dev.tidemark.internal.evidence.Evidence;
import dev.tidemark.internal.linux.Fields;
import dev.tidemark.internal.linux.Proc;
import dev.tidemark.internal.process.Jvms;
import dev.tidemark.internal.process.OpenedMemory;
import dev.tidemark.internal.process.Options;
import dev.tidemark.internal.sources.history.Histories;
import dev.tidemark.internal.sources.live.Access;
import dev.tidemark.internal.sources.live.Baseline;
import dev.tidemark.internal.sources.live.FollowUpWalk;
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
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.concurrent.CountDownLatch;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Model.OptionSpec;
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

    /** The usual look, with a pid and at most the options of a first try. It spares the reading of annotations, which is a sixth of its time. */
    public static Optional<CommandLine> usual(List<String> arguments) {
        List<String> options = arguments.subList(Math.min(2, arguments.size()), arguments.size());
        if (arguments.size() < 2
                || !arguments.get(0).equals("memory")
                || Fields.count(arguments.get(1)) == null
                || arguments.get(1).startsWith("-")
                || !List.of("--open", "--json").containsAll(options)) {
            return Optional.empty();
        }
        MemoryCommand command = new MemoryCommand();
        command.target = arguments.get(1);
        command.open = options.contains("--open");
        command.json = options.contains("--json");
        command.spec = CommandSpec.wrapWithoutInspection(command).name("tidemark memory");
        command.spec.addOption(OptionSpec.builder("--force").initialValue(false).build());
        return Optional.of(new CommandLine(command.spec));
    }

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
        Answer answer;
        try (OpenedMemory opened = Environment.open(process, open)) {
            Trim trimmed = trim
                    ? Interventions.trim(
                            process, options, () -> Environment.trackers().trimmerOf(process))
                    : null;
            answer = look(spec, process, options, pause, memory -> answer(memory, baseline, trimmed));
        }
        Memory memory = answer.memory();
        print(spec, answer, json, all);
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

    /** The heap is walked, and the JVM paused, only if there is something to explain. The look and the walk share the budget. */
    static Answer look(
            CommandSpec spec, Proc process, Options options, boolean pause, Function<Memory, Answer> diagnose) {
        Deadline end = Deadline.after(options.budget());
        Answer answer = diagnose.apply(MemoryLook.at(process, options));
        if (!answer.report().worthAWalk()) {
            return pause
                    ? diagnose.apply(
                            answer.memory().withNote("The JVM was not paused, since there is nothing to explain."))
                    : answer;
        }
        Options rest = new Options(
                options.readMemory(), options.attach(), Duration.ofMillis(end.millisLeft()), options.cgroup());
        try (WalkLine line =
                new WalkLine(spec.commandLine().getErr(), Style.ofErrors(), process.pid(), new CountDownLatch(1))) {
            return diagnose.apply(FollowUpWalk.after(answer.memory(), process, rest, pause, line));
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
