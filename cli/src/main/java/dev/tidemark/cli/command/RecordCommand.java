package dev.tidemark.cli.command;

import dev.tidemark.cli.common.SavedFiles;
import dev.tidemark.cli.common.Style;
import dev.tidemark.cli.json.HistoryJson;
import dev.tidemark.cli.text.Headline;
import dev.tidemark.internal.base.Sizes;
import dev.tidemark.internal.linux.Proc;
import dev.tidemark.internal.process.Jvms;
import dev.tidemark.internal.process.OpenedMemory;
import dev.tidemark.internal.process.Permits;
import dev.tidemark.internal.recording.Recorder;
import dev.tidemark.internal.recording.StateSources;
import dev.tidemark.internal.replay.MallocTraces;
import dev.tidemark.internal.tracker.Ending;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** {@code tidemark record}. */
@Command(
        name = "record",
        description =
                "Record a running process's memory and CPU as a JFR file, until it ends, --for is over, or Ctrl-C.",
        sortOptions = false,
        abbreviateSynopsis = true,
        footerHeading = "%nExamples:%n",
        footer = {
            "  tidemark record 1379 -o app.jfr --for 10m",
            "  tidemark record 1379 -o app.jfr --track          with owners and stacks",
            "  tidemark record 1379 -o app.jfr --max-size 100m  for weeks",
            "  tidemark report app.jfr --html app.html          at any time, even meanwhile"
        })
public final class RecordCommand extends Subcommand implements Callable<Integer> {
    @Parameters(paramLabel = "PID", description = "A pid, or a unique part of a main class or jar name.")
    String target = "";

    @Option(
            names = {"-o", "--output"},
            paramLabel = "FILE",
            required = true,
            description = "The recording.")
    Path file = Path.of("");

    @Option(
            names = "--for",
            paramLabel = "TIME",
            converter = Converters.TimeSpan.class,
            description = "How long to record.")
    @Nullable
    Duration duration;

    @Option(names = "--track", description = "Load the tracker for that time, and record its owners and stacks.")
    boolean track;

    @Option(
            names = "--open",
            description = "Load a tiny agent, so that the JVM's own user can read its memory. --track does so too.")
    boolean open;

    @Mixin
    MallocTraceOptions mallocTrace = new MallocTraceOptions();

    @Mixin
    HeapSamples heapSamples = new HeapSamples();

    @Mixin
    Recordings recordings = new Recordings();

    @Option(names = "--json", description = "Print one JSON object.")
    boolean json;

    @Option(names = "--no-attach", description = "Do not attach to the JVM, which leaves out NMT.")
    boolean noAttach;

    @Option(names = "--no-read-memory", description = "Do not read the process's memory.")
    boolean noReadMemory;

    @Option(names = "--jmx", description = "If its memory is closed, start its JMX agent for allocation by thread.")
    boolean jmx;

    @Override
    public Integer call() throws IOException {
        if (duration != null && duration.isZero()) {
            throw usage("--for has to be above 0");
        } else if ((track || open) && noAttach) {
            throw usage((track ? "--track" : "--open") + " has to attach, so it cannot go with --no-attach");
        } else if (mallocTrace.wanted(spec).isPresent() && !track) {
            throw usage("--malloc-trace needs --track");
        }
        SavedFiles.checkWritable(
                List.of(file), mallocTrace.wanted(spec).stream().toList(), Force.given(spec));
        Proc process = Jvms.resolve(target);
        // A process with mounts of its own has other files under that name.
        boolean sameFiles = !process.inOtherNamespace("mnt");
        if (mallocTrace.file != null && sameFiles) {
            SavedFiles.checkWritable(mallocTrace.file, Force.given(spec));
        }
        Permits permits = new Permits(Recordings.options(!noReadMemory, !noAttach), jmx, false, Force.given(spec));
        List<String> notes = Collections.synchronizedList(new ArrayList<>());
        try (Interruption interruption = new Interruption();
                OpenedMemory opened = Environment.open(process, (open || track) && !noReadMemory)) {
            Recorder.RecordingPlan plan = new Recorder.RecordingPlan(
                    file,
                    recordings.maxSize,
                    duration,
                    permits,
                    track ? StateSources.leased(process, heapSamples.request(process)) : StateSources.ifThere(process),
                    interruption.signal(),
                    Optional::empty,
                    null);
            if (sameFiles) {
                mallocTrace.makeWay(spec);
            }
            Optional<MallocTraces> trace = mallocTrace
                    .wanted(spec)
                    .map(path -> MallocTraces.start(
                            process,
                            path,
                            mallocTrace.limit,
                            () -> Environment.trackers().of(process)));
            if (Style.detect().columns() > 0) {
                note("Recording pid " + process.pid() + (duration == null ? "" : " for " + Sizes.span(duration))
                        + ". Ctrl-C ends it.");
            }
            Consumer<String> tell = note -> {
                notes.add(note);
                note(note);
            };
            Ending ending = Recordings.record(spec, process, plan, tell);
            if (trace.isPresent()) {
                trace.get().close();
                tell.accept(MallocTraceOptions.outcome(trace.get().file()));
            }
            long bytes = file.toFile().length();
            print(
                    json
                            ? HistoryJson.recorded(process.pid(), file, bytes, ending, notes)
                            : Style.plain("Recorded " + Sizes.of(bytes) + ". " + Headline.ending(ending)) + "\n"
                                    + Style.plain("To read it: tidemark report " + Style.shellWord(file.toString()))
                                    + "\n");
            return interruption.finish(0);
        }
    }
}
