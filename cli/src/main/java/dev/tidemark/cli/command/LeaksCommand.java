package dev.tidemark.cli.command;

import dev.tidemark.cli.common.LeaksAnswer;
import dev.tidemark.cli.common.SavedFiles;
import dev.tidemark.cli.common.Style;
import dev.tidemark.cli.html.Exports;
import dev.tidemark.cli.json.TrackingJson;
import dev.tidemark.cli.terminal.Progress;
import dev.tidemark.cli.terminal.WalkLine;
import dev.tidemark.cli.text.LeaksText;
import dev.tidemark.internal.diagnosis.Diagnosis;
import dev.tidemark.internal.diagnosis.Report;
import dev.tidemark.internal.linux.Proc;
import dev.tidemark.internal.process.Jvms;
import dev.tidemark.internal.process.OpenedMemory;
import dev.tidemark.internal.process.Options;
import dev.tidemark.internal.sources.history.Histories;
import dev.tidemark.internal.sources.live.FollowUpWalk;
import dev.tidemark.internal.sources.watch.LeakWatch;
import dev.tidemark.internal.sources.watch.Watch;
import dev.tidemark.internal.sources.watch.WatchEvidence;
import java.io.IOException;
import java.io.PrintWriter;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.Callable;
import java.util.concurrent.CountDownLatch;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

/** {@code tidemark leaks}. */
@Command(
        name = "leaks",
        description =
                "Watch a running JVM, and say what grows and which code allocates it. Loads the tracker into it for that time.",
        sortOptions = false,
        abbreviateSynopsis = true,
        footerHeading = "%nExamples:%n",
        footer = {
            "  tidemark leaks 1379",
            "  tidemark leaks 1379 --for 10m     finds a slower leak; Ctrl-C ends it early",
            "  tidemark leaks 1379 --gc          tells a leak from uncollected garbage",
            "  tidemark leaks app.jar --gc --fail-on leak     for a load test in CI"
        })
public final class LeaksCommand implements Callable<Integer> {
    private static final Duration LONGEST = Duration.ofDays(7);

    /** The two looks around the watch only have to show what the hooks miss. */
    private static final Duration LOOK_BUDGET = Duration.ofSeconds(2);

    private static final Duration WALK_BUDGET = Duration.ofSeconds(30);

    @Spec
    CommandSpec spec = CommandSpec.create();

    @Parameters(paramLabel = "PID", description = "A pid, or a unique part of a main class or jar name.")
    String target = "";

    @Option(
            names = "--for",
            paramLabel = "TIME",
            converter = Converters.TimeSpan.class,
            description = "How long to watch (default: 30s).")
    Duration duration = Duration.ofSeconds(30);

    @Option(names = "--gc", description = "Run a full collection before and after. Pauses the JVM.")
    boolean collect;

    @Option(names = "--json", description = "Print one JSON object.")
    boolean json;

    @Option(names = "--all", description = "List every owner, and whole stacks.")
    boolean all;

    @Option(names = "--save", paramLabel = "FILE", description = "Keep the tracker's state, for 'tidemark report'.")
    @Nullable
    Path save;

    @Mixin
    HeapSamples heapSamples = new HeapSamples();

    @Option(
            names = "--buffer-samples",
            negatable = true,
            description =
                    "Follow a sample of Netty's pooled buffers, so that one which is not released gets its line. It loads a Java agent for the watch. It is on, unless the program has virtual threads, which it slows.")
    @Nullable
    Boolean bufferSamples;

    @Mixin
    HtmlOption html = new HtmlOption();

    @Mixin
    FailOn failOn = new FailOn();

    @Override
    public Integer call() throws IOException {
        if (duration.isZero() || duration.compareTo(LONGEST) > 0) {
            throw new ParameterException(
                    spec.commandLine(), "--for has to be above 0 and at most " + LONGEST.toHours() + "h");
        }
        if (save != null) {
            SavedFiles.checkWritable(save, Force.given(spec));
        }
        html.check(spec, save);
        Proc process = Jvms.resolve(target);
        Options options = new Options(true, true, LOOK_BUDGET, Environment.cgroup());
        try (Interruption interruption = new Interruption();
                OpenedMemory opened = Environment.open(process, true)) {
            LeakWatch.Watched result;
            try (Progress progress =
                    new Progress(spec.commandLine().getErr(), Style.detect(), process.pid(), duration)) {
                result = LeakWatch.run(
                        process,
                        new LeakWatch.WatchPlan(
                                duration,
                                collect,
                                options,
                                heapSamples.request(process),
                                Boolean.FALSE.equals(bufferSamples)
                                        ? null
                                        : new LeakWatch.Buffers(Environment::agent, bufferSamples != null),
                                interruption.signal()),
                        progress::show);
            }
            return interruption.finish(report(answer(result.watch(), process, interruption.signal()), result.state()));
        }
    }

    /** A heap that called for no walk during the watch is walked now, if there is something to explain. */
    private LeaksAnswer answer(Watch watch, Proc process, CountDownLatch interruption) {
        Report report = Diagnosis.of(WatchEvidence.of(watch));
        if (!report.worthAWalk() || watch.last() == null || watch.heap().walkedAtTheEnd()) {
            return new LeaksAnswer(watch, report);
        }
        // Whoever ended the watch with Ctrl-C still wants its answer, but soon.
        boolean hurried = interruption.getCount() == 0;
        Options options = new Options(true, true, hurried ? Options.DEFAULT_BUDGET : WALK_BUDGET, Environment.cgroup());
        try (WalkLine line = new WalkLine(
                spec.commandLine().getErr(),
                Style.ofErrors(),
                process.pid(),
                hurried ? new CountDownLatch(1) : interruption)) {
            Watch walked = watch.with(FollowUpWalk.after(watch.last(), process, options, false, line));
            return new LeaksAnswer(walked, Diagnosis.of(WatchEvidence.of(walked)));
        }
    }

    private int report(LeaksAnswer answer, ByteBuffer state) {
        Watch watch = answer.watch();
        Report report = answer.report();
        PrintWriter out = spec.commandLine().getOut();
        out.print(json ? TrackingJson.leaks(answer) : LeaksText.render(answer, Style.detect(), all));
        out.flush();
        watch.notes().forEach(note -> Notes.print(spec, note));
        if (save != null) {
            SavedFiles.write(save, state, Force.given(spec));
            Notes.print(spec, "Saved. To read it: tidemark report " + Style.shellWord(save.toString()));
        }
        html.write(
                spec,
                () -> Exports.html(Histories.of(watch), report, watch.latest().holders()));
        return failOn.status(report);
    }
}
