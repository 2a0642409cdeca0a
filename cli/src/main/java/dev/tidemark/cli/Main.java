package dev.tidemark.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.tidemark.cli.command.CompareCommand;
import dev.tidemark.cli.command.DemoCommand;
import dev.tidemark.cli.command.DoctorCommand;
import dev.tidemark.cli.command.ExitStatus;
import dev.tidemark.cli.command.HoldersCommand;
import dev.tidemark.cli.command.JvmOptionsCommand;
import dev.tidemark.cli.command.LeaksCommand;
import dev.tidemark.cli.command.MemoryCommand;
import dev.tidemark.cli.command.NmtCostCommand;
import dev.tidemark.cli.command.Notes;
import dev.tidemark.cli.command.PsCommand;
import dev.tidemark.cli.command.RecordCommand;
import dev.tidemark.cli.command.ReplayCommand;
import dev.tidemark.cli.command.ReportCommand;
import dev.tidemark.cli.command.RunCommand;
import dev.tidemark.cli.command.ServeCommand;
import dev.tidemark.cli.command.SizeCommand;
import dev.tidemark.cli.command.TopCommand;
import dev.tidemark.cli.command.TraceCommand;
import dev.tidemark.cli.command.UsualLook;
import dev.tidemark.cli.command.VmCommand;
import dev.tidemark.cli.common.Style;
import dev.tidemark.internal.base.Problem;
import dev.tidemark.internal.linux.StopGuard;
import dev.tidemark.internal.process.Jvms;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.PrintWriter;
import java.nio.file.InvalidPathException;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;

/** The {@code tidemark} command: parses the arguments and turns every failure into one line and an exit code. */
@Command(
        name = "tidemark",
        description = "Tells where a running JVM's memory and CPU go, who took them, and what to do.",
        synopsisSubcommandLabel = "COMMAND",
        footerHeading = "%n",
        footer = {
            "'tidemark COMMAND --help' has that command's options and examples.",
            "",
            "Exit status: 0 done, 1 could not, 2 usage, 3 a --fail-on verdict was found."
        })
public final class Main {
    @Option(
            names = {"-h", "--help"},
            usageHelp = true,
            scope = CommandLine.ScopeType.INHERIT,
            description = "Show this help.")
    boolean help;

    @Option(
            names = {"-V", "--version"},
            versionHelp = true,
            description = "Print the version.")
    boolean version;

    // The launcher acts on this before Java starts.
    @Option(
            names = "--force",
            scope = CommandLine.ScopeType.INHERIT,
            description =
                    "Replace an output file that exists, and go on where there seems to be no room for Tidemark, the JMX agent or a heap dump.")
    boolean force;

    private Main() {}

    public static void main(String[] arguments) {
        StopGuard.enable();
        System.exit(run(writer(FileDescriptor.out), writer(FileDescriptor.err), helpAsOption(arguments)));
    }

    /** Turns {@code help memory} into {@code memory --help}. */
    private static String[] helpAsOption(String[] arguments) {
        return arguments.length > 0 && arguments[0].equals("help")
                ? Stream.concat(Stream.of(arguments).skip(1), Stream.of("--help"))
                        .toArray(String[]::new)
                : arguments;
    }

    private static PrintWriter writer(FileDescriptor stream) {
        return new PrintWriter(new FileOutputStream(stream), false, UTF_8);
    }

    static int run(PrintWriter out, PrintWriter err, String... arguments) {
        Optional<UsualLook> usual = UsualLook.of(List.of(arguments));
        int status = usual.isPresent() ? run(usual.get(), out, err) : parseAndRun(out, err, arguments);
        if (out.checkError() && status == 0) {
            status = fail(
                    new Problem(
                            "the result could not be written to standard output",
                            "check the disk or the pipe that it goes to"),
                    err);
        }
        err.flush();
        return status;
    }

    private static int run(UsualLook look, PrintWriter out, PrintWriter err) {
        try {
            look.run(out, err);
            return 0;
        } catch (IOException | RuntimeException failure) {
            return fail(failure, err);
        }
    }

    private static int parseAndRun(PrintWriter out, PrintWriter err, String[] arguments) {
        // picocli would load a converter for each of these types at every start.
        System.setProperty("picocli.converters.excludes", "java.sql.*,java.time.*");
        System.setProperty("picocli.disable.closures", "true");
        CommandLine line = withCommands(new CommandLine(new Main()), arguments)
                .setOut(out)
                .setErr(err)
                .setExpandAtFiles(false)
                .setColorScheme(CommandLine.Help.defaultColorScheme(
                        Style.detect().colour() ? CommandLine.Help.Ansi.ON : CommandLine.Help.Ansi.OFF))
                .setExecutionStrategy(Main::execute)
                .setParameterExceptionHandler((mistake, ignored) -> usage(mistake, err))
                .setExecutionExceptionHandler((failure, ignored, parsed) -> fail(failure, err));
        line.getCommandSpec().version(version());
        if (arguments.length == 0) {
            line.usage(out);
            return 0;
        }
        return line.execute(arguments);
    }

    private static int execute(CommandLine.ParseResult parsed) {
        for (CommandLine command : parsed.asCommandLineList()) {
            command.getCommandSpec().positionalParameters().stream()
                    .filter(parameter -> parameter.paramLabel().equals("PID"))
                    .flatMap(parameter -> parameter.stringValues().stream())
                    .flatMap(pid -> Jvms.hint(pid).stream())
                    .forEach(hint -> Notes.print(command.getCommandSpec(), hint));
        }
        return new CommandLine.RunLast().execute(parsed);
    }

    static String version() {
        return "tidemark "
                + Objects.requireNonNullElse(Main.class.getPackage().getImplementationVersion(), "(unpackaged)");
    }

    static CommandLine commandLine() {
        return withCommands(new CommandLine(new Main()), new String[0]);
    }

    /** Reading a command's annotations takes time, so a command that is named is the only one added. */
    private static CommandLine withCommands(CommandLine line, String[] arguments) {
        List<String> names = CommandGroups.names();
        CommandGroups.listIn(line);
        for (String name : arguments.length > 0 && names.contains(arguments[0]) ? List.of(arguments[0]) : names) {
            line.addSubcommand(
                    switch (name) {
                        case "memory" -> new MemoryCommand();
                        case "holders" -> new HoldersCommand();
                        case "leaks" -> new LeaksCommand();
                        case "size" -> new SizeCommand();
                        case "top" -> new TopCommand();
                        case "vm" -> VmCommand.withTopics();
                        case "record" -> new RecordCommand();
                        case "run" -> new CommandLine(new RunCommand()).setStopAtPositional(true);
                        case "report" -> new ReportCommand();
                        case "compare" -> new CompareCommand();
                        case "jvm-options" -> new JvmOptionsCommand();
                        case "replay" -> new ReplayCommand();
                        case "nmt-cost" -> new CommandLine(new NmtCostCommand()).setStopAtPositional(true);
                        case "trace" -> TraceCommand.withSubcommands();
                        case "serve" -> new ServeCommand();
                        case "doctor" -> new DoctorCommand();
                        case "ps" -> new PsCommand();
                        default -> new DemoCommand();
                    });
        }
        return line;
    }

    private static int usage(ParameterException mistake, PrintWriter err) {
        String command = mistake.getCommandLine().getCommandSpec().qualifiedName();
        List<String> similar = mistake instanceof CommandLine.UnmatchedArgumentException unknown
                ? unknown.getSuggestions()
                : List.of();
        err.println(Style.plain("tidemark: "
                + String.valueOf(mistake.getMessage())
                        .replaceFirst("^Unmatched (arguments?) (at|from) index \\d+", "Unexpected $1")
                        .replaceFirst("positional parameter at index \\S+ \\((.*?)\\)", "$1")
                + (VmCommand.lacksPid(mistake.getCommandLine().getCommandSpec())
                        ? " (the PID comes before the topic)"
                        : "")
                + (similar.isEmpty() ? "" : " (did you mean " + similar.get(0) + "?)") + "; see '" + command
                + " --help'"));
        return ExitStatus.USAGE;
    }

    /** A stack trace is kept for our own bugs. */
    private static int fail(Exception failure, PrintWriter err) {
        if (failure instanceof InvalidPathException path) {
            err.println(Style.plain("tidemark: " + path.getInput()
                    + " cannot be named in this locale; set LC_ALL to a UTF-8 locale that is installed"));
        } else if (failure instanceof Problem) {
            err.println(Style.plain("tidemark: " + failure.getMessage()));
        } else {
            err.println("tidemark: this is a bug in Tidemark; please report it with the lines below");
            failure.printStackTrace(err);
        }
        return ExitStatus.FAILED;
    }
}
