package dev.tidemark.cli.command;

import dev.tidemark.cli.common.Style;
import dev.tidemark.cli.result.NmtCostOutput;
import dev.tidemark.cli.terminal.StepLine;
import dev.tidemark.internal.base.Problem;
import dev.tidemark.internal.nmtcost.NmtCost;
import dev.tidemark.internal.nmtcost.NmtRuns;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** {@code tidemark nmt-cost}. */
@Command(
        name = "nmt-cost",
        description = {
            "Say what Native Memory Tracking costs a program, in time and memory.",
            "It is run again and again with tracking off, at summary and at detail, with no input, and its output is dropped."
        },
        sortOptions = false,
        customSynopsis = "tidemark nmt-cost [OPTIONS] -- java ARGUMENT...",
        footerHeading = "%nExamples:%n",
        footer = {"  tidemark nmt-cost -- java -jar job.jar", "  tidemark nmt-cost --for 30s -- java -jar server.jar"})
public final class NmtCostCommand extends Subcommand implements Callable<Integer> {
    private static final int MAX_REPEATS = 1000;

    @Parameters(paramLabel = "java ARGUMENT", arity = "1..*", hidden = true)
    List<String> command = new ArrayList<>();

    @Option(names = "--repeats", paramLabel = "N", description = "How often to run it at each level. Default: 5.")
    int repeats = 5;

    @Option(
            names = "--for",
            paramLabel = "TIME",
            converter = Converters.TimeSpan.class,
            description = "End each run with SIGTERM after this long.")
    @Nullable
    Duration limit;

    @Option(names = "--json", description = "Print one JSON object.")
    boolean json;

    @Override
    public Integer call() throws IOException {
        if (repeats < 2 || repeats > MAX_REPEATS) {
            throw usage("--repeats has to be from 2 to " + MAX_REPEATS + ", for a spread");
        } else if (limit != null && limit.isZero()) {
            throw usage("--for has to be above 0");
        } else if (!Program.isJava(command)) {
            throw new Problem(
                    "nmt-cost starts java itself, and '" + command.get(0) + "' is something else",
                    "give the java command after --");
        }
        NmtCost cost;
        try (Scratch scratch = Scratch.evenIfInterrupted();
                StepLine progress = new StepLine(spec.commandLine().getErr())) {
            cost = NmtRuns.run(
                    new NmtRuns.NmtRequest(command, Program.environment(), repeats, limit, scratch.file("output")),
                    step -> progress.show(step, 0));
        }
        print(json ? NmtCostOutput.json(cost) : NmtCostOutput.text(cost, Style.detect()));
        return 0;
    }
}
