package dev.tidemark.cli.command;

import dev.tidemark.cli.common.ReplayAnswer;
import dev.tidemark.cli.common.SavedFiles;
import dev.tidemark.cli.common.Style;
import dev.tidemark.cli.html.Exports;
import dev.tidemark.cli.json.ReplayBaseline;
import dev.tidemark.cli.json.ReplayJson;
import dev.tidemark.cli.terminal.StepLine;
import dev.tidemark.cli.text.ReplayText;
import dev.tidemark.internal.base.Problem;
import dev.tidemark.internal.replay.Candidate;
import dev.tidemark.internal.replay.Candidates;
import dev.tidemark.internal.replay.Recommendation;
import dev.tidemark.internal.replay.Regressions;
import dev.tidemark.internal.replay.Replay;
import dev.tidemark.internal.replay.Replayer;
import dev.tidemark.internal.sources.files.InputFile;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.function.LongUnaryOperator;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** {@code tidemark replay}. */
@Command(
        name = "replay",
        description = {
            "Run a malloc trace against each allocator, and say which to use.",
            "The allocators are glibc, glibc-2-arenas, glibc-mmap-128k, glibc-trim, jemalloc, jemalloc-background, mimalloc and tcmalloc."
        },
        sortOptions = false,
        abbreviateSynopsis = true,
        footerHeading = "%nExamples:%n",
        footer = {
            "  tidemark run --malloc-trace app.mt -- java -jar app.jar",
            "  tidemark replay app.mt --html app.html",
            "  tidemark replay app.mt --allocator 'four=glibc MALLOC_ARENA_MAX=4'",
            "  tidemark replay app.mt --only glibc --json > old.json",
            "  tidemark replay new.mt --only glibc --baseline old.json --fail-on peak=5%%"
        })
public final class ReplayCommand extends Subcommand implements Callable<Integer> {
    private static final int MAX_REPEATS = 100;

    @Parameters(paramLabel = "FILE", description = "A trace from --malloc-trace.")
    Path file = Path.of("");

    @Option(
            names = "--settle",
            paramLabel = "TIME",
            converter = Converters.TimeSpan.class,
            description = "How long to wait for an allocator to give memory back. Default: 15s.")
    Duration settle = Duration.ofSeconds(15);

    @Option(names = "--repeats", paramLabel = "N", description = "How often to run each. Default: 3.")
    int repeats = 3;

    @Option(names = "--real-time", description = "Keep the recorded pauses, in which an allocator may purge.")
    boolean paced;

    @Option(
            names = "--only",
            paramLabel = "NAME",
            split = ",",
            description = "Run only these, and those of --allocator.")
    List<String> only = new ArrayList<>();

    @Option(
            names = "--allocator",
            paramLabel = "'NAME=LIBRARY [VARIABLE=VALUE...]'",
            converter = Own.class,
            description = "Also run this one. LIBRARY is a path, or glibc.")
    List<Candidate> own = new ArrayList<>();

    @Option(names = "--libraries", paramLabel = "DIR", description = "Look for the standard allocators here.")
    @Nullable
    Path libraries;

    @Option(names = "--summary", description = "Give only the trace's own sums, and compare nothing.")
    boolean summary;

    @Option(names = "--baseline", paramLabel = "FILE", description = "Compare with an earlier --json.")
    @Nullable
    Path baseline;

    @Option(
            names = "--fail-on",
            paramLabel = "MEASURE[=RISE]",
            split = ",",
            converter = AllowedRise.Converter.class,
            description =
                    "Exit with 3 if peak, final or time rose by more than a share or size. Default: 10%%, and 25%% for time.")
    List<AllowedRise> limits = new ArrayList<>();

    @Mixin
    HtmlOption html = new HtmlOption();

    @Option(names = "--json", description = "Print one JSON object.")
    boolean json;

    @Option(names = "--all", description = "List every thread.")
    boolean all;

    static final class Own implements CommandLine.ITypeConverter<Candidate> {
        @Override
        public Candidate convert(String text) {
            try {
                return Candidates.parse(text);
            } catch (IllegalArgumentException wrong) {
                throw new CommandLine.TypeConversionException(wrong.getMessage());
            }
        }
    }

    @Override
    public Integer call() {
        List<Candidate> candidates = candidates();
        if (repeats < 1 || repeats > MAX_REPEATS) {
            throw usage("--repeats has to be from 1 to " + MAX_REPEATS);
        } else if (baseline == null && !limits.isEmpty()) {
            throw usage("--fail-on needs --baseline FILE");
        } else if (repeats < 3 && limits.stream().anyMatch(limit -> limit.measure() == Replay.Measure.TIME)) {
            throw usage("--fail-on time needs 3 or more --repeats, to tell a rise from noise");
        }
        html.check(spec, file, baseline);
        List<Replay.Earlier> earlier = baseline == null ? List.of() : ReplayBaseline.read(baseline, settle);
        if (baseline != null
                && earlier.stream()
                        .noneMatch(
                                each -> candidates.stream().map(Candidate::name).anyMatch(each.name()::equals))) {
            throw new Problem(
                    baseline + " has none of the allocators that would be run",
                    "use the same --only and --allocator for both");
        }
        Replay replay = replay(candidates);
        Map<Replay.Measure, LongUnaryOperator> allowed = new EnumMap<>(Replay.Measure.class);
        limits.forEach(limit -> allowed.put(limit.measure(), limit::allowed));
        ReplayAnswer answer =
                new ReplayAnswer(replay, Recommendation.of(replay), Regressions.of(replay, earlier, allowed));
        print(json ? ReplayJson.text(answer) : ReplayText.render(answer, Style.detect(), all));
        answer.notes().forEach(this::note);
        html.write(spec, () -> Exports.html(answer));
        return status(answer, earlier);
    }

    /** A check that could not be made must not pass. */
    private int status(ReplayAnswer answer, List<Replay.Earlier> earlier) {
        if (!summary && answer.replay().trials().isEmpty()) {
            throw new Problem("no allocator could be run", "the reasons are with each one's name");
        } else if (answer.changes().stream().anyMatch(Replay.MeasureChange::regressed)) {
            return ExitStatus.CONDITION_HELD;
        }
        if (!limits.isEmpty() && answer.replay().recorded().trace().end().isShort()) {
            throw new Problem(
                    "a part of a trace cannot be held to the baseline",
                    "record a whole one, with a higher --malloc-trace-limit if it ended at that");
        }
        for (Replay.Failure failure : answer.replay().failures()) {
            String name = failure.candidate().name();
            if (!limits.isEmpty()
                    && earlier.stream().anyMatch(each -> each.name().equals(name))) {
                throw new Problem(
                        name + " could not be held to the baseline", "get it to run, or leave it out with --only");
            }
        }
        return 0;
    }

    private List<Candidate> candidates() {
        List<Candidate> standard = Candidates.standard(libraries);
        List<String> names = Stream.concat(standard.stream(), own.stream())
                .map(Candidate::name)
                .toList();
        if (Set.copyOf(names).size() < names.size()) {
            throw usage("each --allocator needs a name of its own");
        } else if (!names.containsAll(only)) {
            throw usage("--only takes " + String.join(", ", names));
        } else if (summary && (!only.isEmpty() || !own.isEmpty() || baseline != null)) {
            throw usage("--summary runs no allocator, so it cannot go with --only, --allocator or --baseline");
        }
        return Stream.concat(
                        standard.stream().filter(each -> only.isEmpty() ? !summary : only.contains(each.name())),
                        own.stream())
                .toList();
    }

    private Replay replay(List<Candidate> candidates) {
        try (Scratch scratch = Scratch.evenIfInterrupted();
                StepLine progress = new StepLine(spec.commandLine().getErr());
                InputFile input = new InputFile(file)) {
            Supplier<Path> player = () -> Environment.trackers().player();
            return input.read(trace -> Replayer.run(
                    new Replayer.ReplayRequest(
                            trace,
                            scratch.file("plan"),
                            player,
                            candidates,
                            repeats,
                            settle,
                            paced,
                            Environment.cgroup()),
                    progress::show));
        } catch (IOException failure) {
            throw new Problem(
                    "cannot read " + file + ": " + SavedFiles.reason(failure),
                    "check its name, and run as the user that recorded it");
        }
    }
}
