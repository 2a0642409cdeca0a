package dev.tidemark.cli.command;

import dev.tidemark.cli.common.Style;
import dev.tidemark.cli.result.PsOutput;
import dev.tidemark.internal.process.Jvms;
import dev.tidemark.internal.process.ListedJvm;
import java.time.Duration;
import java.util.List;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** {@code tidemark ps}. */
@Command(name = "ps", description = "List the JVMs here: pid, main class, RSS, limit and CPU.")
public final class PsCommand extends Subcommand implements Runnable {
    /** This is long enough for the kernel's ticks of 10 ms to give a twentieth of a core. */
    static final Duration CPU_INTERVAL = Duration.ofMillis(250);

    @Option(names = "--json", description = "Print one JSON object.")
    boolean json;

    @Override
    public void run() {
        list(this, json);
    }

    static void list(Subcommand command, boolean json) {
        List<ListedJvm> jvms = Jvms.list(CPU_INTERVAL, Environment.cgroup());
        command.print(json ? PsOutput.json(jvms) : PsOutput.text(jvms, Style.detect()));
        if (jvms.isEmpty()) {

            command.note("No JVM is running in this pid namespace. 'tidemark demo' starts one.");
        }
    }
}
