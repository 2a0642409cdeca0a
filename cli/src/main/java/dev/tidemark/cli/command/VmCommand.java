package dev.tidemark.cli.command;

import dev.tidemark.cli.common.Style;
import dev.tidemark.cli.result.Result;
import dev.tidemark.internal.management.Management;
import dev.tidemark.internal.management.Secrets;
import dev.tidemark.internal.process.Connection;
import dev.tidemark.internal.process.Jvms;
import dev.tidemark.internal.process.Options;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** {@code tidemark vm}: what its topics share. */
@Command(
        name = "vm",
        description = "Ask a JVM's management interface, or change it.",
        customSynopsis = "tidemark vm PID TOPIC [OPTIONS]",
        commandListHeading = "%nTopics:%n",
        subcommands = {
            VmTopics.Info.class,
            VmTopics.PoolsTopic.class,
            VmTopics.Gc.class,
            VmTopics.Threads.class,
            VmTopics.Deadlocks.class,
            VmTopics.FlagsTopic.class,
            VmTopics.SystemProperties.class,
            VmChanges.SetValue.class,
            VmChanges.Reset.class,
            VmChanges.HeapDump.class,
            VmChanges.Diagnostic.class,
            VmWatch.class
        },
        footerHeading = "%nExamples:%n",
        footer = {
            "  tidemark vm 1379 info",
            "  tidemark vm app.jar deadlocks --json",
            "  tidemark vm 1379 set HeapDumpOnOutOfMemoryError true",
            "  tidemark vm 1379 watch --container 90%%:80%% --save /data",
            "  tidemark vm watch --help",
            "",
            "A topic that says JMX starts the JVM's local agent, which stays until it ends."
        })
public final class VmCommand extends Subcommand implements Runnable {
    @Parameters(
            paramLabel = "PID",
            arity = "0..1",
            description = "A pid, or a unique part of a main class or jar name.")
    @Nullable
    String target;

    @Option(names = "--json", scope = CommandLine.ScopeType.INHERIT, order = 80, description = "Print JSON.")
    boolean json;

    @Option(
            names = "--show-secrets",
            scope = CommandLine.ScopeType.INHERIT,
            order = 81,
            description = "Do not mask passwords and tokens.")
    boolean showSecrets;

    @Mixin
    AccessOptions access = new AccessOptions();

    /** A topic with one answer. */
    abstract static class VmTopic extends Subcommand implements Runnable {
        abstract Result answer(Connection connection);

        /** Fails for a mistake that can be seen without the JVM. */
        void check() {}

        @Override
        public void run() {
            check();
            VmCommand vm = of(spec);
            try (Connection connection = vm.connect()) {
                Result result = connection.checked(() -> answer(connection));
                String answer = vm.json
                        ? result.json(connection.process().pid(), connection.notes())
                        : result.text(Style.detect());
                print(answer);
                if (!vm.showSecrets && answer.contains(Secrets.MASK)) {
                    note("What looks like a secret is masked; --show-secrets shows it.");
                }
                connection.notes().forEach(this::note);
            }
        }
    }

    /** The arguments of two topics may look like options, as {@code -XX:+Name} and {@code VM.flags -all} do. */
    public static CommandLine withTopics() {
        CommandLine line = new CommandLine(new VmCommand());
        Stream.of("set", "command")
                .map(line.getSubcommands()::get)
                .forEach(topic -> topic.setUnmatchedOptionsArePositionalParams(true));
        return line;
    }

    /** Whether a mistake in a topic's arguments may be a PID in the wrong place. */
    public static boolean lacksPid(CommandSpec topic) {
        return topic.parent() != null && topic.parent().userObject() instanceof VmCommand vm && vm.target == null;
    }

    static VmCommand of(CommandSpec topic) {
        return (VmCommand) topic.parent().userObject();
    }

    Connection connect() {
        if (target == null) {
            throw usage("the PID is missing, which comes before the topic");
        }
        return new Connection(Jvms.resolve(target), access.permits(spec, Options.DEFAULT_BUDGET, showSecrets));
    }

    /** Opens the management interface with the baselines that earlier commands have left. */
    static Management management(Connection connection) {
        return new Management(
                connection, Environment.resets(connection.process()).read());
    }

    @Override
    public void run() {
        throw usage((target == null ? "give a PID and a topic: " : "give a topic: ")
                + String.join(", ", spec.subcommands().keySet()));
    }
}
