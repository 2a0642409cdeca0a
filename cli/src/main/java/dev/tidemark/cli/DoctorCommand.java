package dev.tidemark.cli;

import dev.tidemark.cli.output.DoctorOutput;
import dev.tidemark.cli.output.Result;
import dev.tidemark.cli.output.Style;
import dev.tidemark.internal.look.Connection;
import dev.tidemark.internal.look.Doctor;
import dev.tidemark.internal.look.Jvms;
import dev.tidemark.internal.look.Options;
import dev.tidemark.internal.look.Permits;
import java.util.List;
import picocli.CommandLine.Command;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

/** {@code tidemark doctor}. */
@Command(
        name = "doctor",
        description = "List what works on a target, and the uid, capability, flag or volume that would open the rest.",
        sortOptions = false)
final class DoctorCommand implements Runnable {
    @Spec
    CommandSpec spec = CommandSpec.create();

    @Parameters(paramLabel = "PID", description = "A pid, or a unique part of a main class or jar name.")
    String target = "";

    @Option(names = "--json", description = "Print one JSON object.")
    boolean json;

    @Option(names = "--no-attach", description = "Do not try attaching, which starts the JVM's listener thread.")
    boolean noAttach;

    @Override
    public void run() {
        Permits permits = new Permits(
                new Options(true, !noAttach, Options.DEFAULT_BUDGET, Environment.cgroup()), true, false, false);
        try (Connection connection = new Connection(Jvms.resolve(target), permits)) {
            Result result = connection.checked(
                    () -> DoctorOutput.of(connection.identity(), Doctor.examine(connection, Environment.trackers())));
            spec.commandLine()
                    .getOut()
                    .print(json ? result.json(connection.process().pid(), List.of()) : result.text(Style.detect()));
        }
    }
}
