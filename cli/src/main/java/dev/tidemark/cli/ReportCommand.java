package dev.tidemark.cli;

import dev.tidemark.cli.output.ReportText;
import dev.tidemark.cli.output.SavedFiles;
import dev.tidemark.cli.output.Style;
import dev.tidemark.cli.output.TrackingJson;
import dev.tidemark.internal.findings.StateFindings;
import dev.tidemark.internal.look.StateLook;
import dev.tidemark.internal.model.Finding;
import dev.tidemark.internal.model.Postmortem;
import dev.tidemark.internal.model.Problem;
import dev.tidemark.internal.model.Tracking;
import java.io.IOException;
import java.io.PrintWriter;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

/** {@code tidemark report}. */
@Command(
        name = "report",
        description =
                "Explain the tracker's state file: who held what, at the end and at the peak. Works after a kill, and on another machine.",
        sortOptions = false,
        abbreviateSynopsis = true,
        footerHeading = "%nExamples:%n",
        footer = {
            "  tidemark report /data/app.state",
            "  tidemark report /data/app.state.1     the run before the last restart"
        })
final class ReportCommand implements Callable<Integer> {
    private static final String NEXT_STEP = "give the FILE from 'tidemark jvm-options --state FILE'";

    @Spec
    CommandSpec spec = CommandSpec.create();

    @Parameters(paramLabel = "FILE", description = "A state file.")
    Path file = Path.of("");

    @Option(names = "--json", description = "Print one JSON object.")
    boolean json;

    @Option(names = "--all", description = "List every owner and row, more stacks, and whole stacks.")
    boolean all;

    @Mixin
    FailOn failOn = new FailOn();

    @Override
    public Integer call() {
        Postmortem state = read();
        List<Finding> findings = StateFindings.of(state);
        PrintWriter out = spec.commandLine().getOut();
        out.print(
                json ? TrackingJson.report(state, findings) : ReportText.render(state, findings, Style.detect(), all));
        out.flush();
        state.notes().forEach(note -> MemoryCommand.note(spec, note));
        String earlier = file + ".1";
        if (state.tracking().run().status() == Tracking.Status.RUNNING && Files.exists(Path.of(earlier))) {
            MemoryCommand.note(spec, "For the run before this one: tidemark report " + Style.shellWord(earlier));
        }
        return failOn.status(findings);
    }

    private Postmortem read() {
        if (Files.exists(file) && !Files.isRegularFile(file)) {
            throw new Problem(file + " is a folder, pipe or device", NEXT_STEP);
        }
        try {
            return StateLook.at(file);
        } catch (IOException failure) {
            throw new Problem(
                    "cannot read " + file + ": " + SavedFiles.reason(failure),
                    failure instanceof AccessDeniedException ? "run as the user that the JVM ran as" : NEXT_STEP);
        }
    }
}
