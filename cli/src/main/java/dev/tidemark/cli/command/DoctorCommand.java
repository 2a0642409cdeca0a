package dev.tidemark.cli.command;

import dev.tidemark.cli.common.Style;
import dev.tidemark.cli.result.DoctorOutput;
import dev.tidemark.cli.result.Result;
import dev.tidemark.internal.doctor.Doctor;
import dev.tidemark.internal.process.Connection;
import dev.tidemark.internal.process.Jvms;
import dev.tidemark.internal.process.Options;
import dev.tidemark.internal.process.Permits;
import java.util.List;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** {@code tidemark doctor}. */
@Command(
        name = "doctor",
        description = "List what works on a target, and the uid, capability, flag or volume that would open the rest.",
        sortOptions = false)
public final class DoctorCommand extends Subcommand implements Runnable {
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
            print(json ? result.json(connection.process().pid(), List.of()) : result.text(Style.detect()));
        }
    }
}
