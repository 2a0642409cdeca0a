package dev.tidemark.cli.command;

import static dev.tidemark.internal.base.Sizes.MIB;

import dev.tidemark.cli.common.SizeAnswer;
import dev.tidemark.cli.common.Style;
import dev.tidemark.cli.json.SizeJson;
import dev.tidemark.cli.text.Headline;
import dev.tidemark.cli.text.SizeText;
import dev.tidemark.internal.diagnosis.Diagnosis;
import dev.tidemark.internal.diagnosis.Report;
import dev.tidemark.internal.diagnosis.SizeAdvice;
import dev.tidemark.internal.evidence.Evidence;
import dev.tidemark.internal.holders.WalkProgress;
import dev.tidemark.internal.linux.Proc;
import dev.tidemark.internal.process.Jvms;
import dev.tidemark.internal.process.OpenedMemory;
import dev.tidemark.internal.process.Options;
import dev.tidemark.internal.runtime.Vm;
import dev.tidemark.internal.sources.history.Histories;
import dev.tidemark.internal.sources.history.History;
import dev.tidemark.internal.sources.history.HistoryEvidence;
import dev.tidemark.internal.sources.live.SizeLook;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** {@code tidemark size}. */
@Command(
        name = "size",
        description = "Say which memory limit and which heap flags to set, from a running JVM or a recording of one.",
        sortOptions = false,
        abbreviateSynopsis = true,
        footerHeading = "%nExamples:%n",
        footer = {
            "  tidemark size 1379                proposes a limit",
            "  tidemark size 1379 --limit 1g     gives the flags that fit this one",
            "  tidemark size app.jfr             from a recording of the busiest hour"
        })
public final class SizeCommand extends Subcommand implements Callable<Integer> {
    private static final long LEAST_LIMIT = 16 * MIB;
    private static final Duration LONGEST = Duration.ofHours(1);

    @Parameters(
            paramLabel = "PID|FILE",
            arity = "1..*",
            description = "A pid or a part of a JVM's name, or files that 'tidemark report' reads.")
    List<String> targets = new ArrayList<>();

    @Option(
            names = "--limit",
            paramLabel = "SIZE",
            converter = Limit.class,
            description =
                    "The container's limit, such as 768Mi or 2g, where M and G are binary too. Without it, one is proposed.")
    @Nullable
    Long limit;

    @Option(
            names = "--for",
            paramLabel = "TIME",
            converter = Converters.TimeSpan.class,
            description = "How long to read a running JVM (default: 6s).")
    Duration duration = Duration.ofSeconds(6);

    @Option(
            names = "--open",
            description =
                    "Load a tiny agent, so that the JVM's own user can read its memory. It does not pause the JVM.")
    boolean open;

    @Option(names = "--json", description = "Print one JSON object.")
    boolean json;

    @Mixin
    FailOn failOn = new FailOn();

    static final class Limit implements CommandLine.ITypeConverter<Long> {
        @Override
        public Long convert(String text) {
            return Converters.size(text, LEAST_LIMIT);
        }
    }

    @Override
    public Integer call() throws IOException {
        if (duration.compareTo(LONGEST) > 0) {
            throw usage("--for can be 1h at most; for longer, give a file from 'tidemark record'");
        }
        String first = targets.get(0);
        boolean files = targets.size() > 1
                || first.contains("/")
                || first.equals("-")
                || (Files.exists(Path.of(first)) && !first.matches("\\d+|.*\\.jar"));
        if (files) {
            History history = InputFiles.look(targets.stream().map(Path::of).toList(), List.of())
                    .merged();
            Headline headline = Headline.of(history);
            return answer(headline.name(), headline.about(), HistoryEvidence.of(history), history.notes());
        }
        Proc process = Jvms.resolve(first);
        try (Interruption interruption = new Interruption();
                OpenedMemory opened = Environment.open(process, open)) {
            Options options = new Options(true, true, Options.DEFAULT_BUDGET, Environment.cgroup());
            SizeLook.Seen seen = SizeLook.over(
                    process,
                    options,
                    duration,
                    WalkProgress.until(() -> interruption.signal().getCount() == 0));
            Vm vm = seen.memory().vm();
            String jvm = vm == null ? null : Histories.jvm(vm.version(), vm.collector());
            return interruption.finish(answer(
                    seen.memory().process().name(),
                    "pid " + process.pid() + (jvm == null ? "" : "  " + jvm),
                    seen.evidence(),
                    seen.memory().access().notes()));
        }
    }

    private int answer(String name, String about, Evidence evidence, List<String> notes) {
        Report report = Diagnosis.of(evidence);
        SizeAdvice advice = SizeAdvice.of(evidence, report, limit);
        print(json ? SizeJson.of(advice) : SizeText.render(new SizeAnswer(name, about, advice), Style.detect()));
        notes.forEach(this::note);
        return failOn.status(report);
    }
}
