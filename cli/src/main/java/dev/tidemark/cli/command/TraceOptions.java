package dev.tidemark.cli.command;

import dev.tidemark.internal.base.Problem;
import dev.tidemark.internal.runtime.Launcher;
import dev.tidemark.internal.tracing.BuiltIn;
import dev.tidemark.internal.tracing.Component;
import dev.tidemark.internal.tracing.file.TraceFiles;
import dev.tidemark.internal.tracing.options.Setup;
import dev.tidemark.internal.tracing.options.TraceOption;
import dev.tidemark.internal.tracing.options.Xtrace;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.ParameterException;

/** Trace options from a command line. They are checked here, so that a mistake never reaches a JVM. */
final class TraceOptions {
    private TraceOptions() {}

    static List<TraceOption> parse(CommandSpec spec, List<String> arguments) {
        try {
            return Xtrace.parse(joined(arguments), name -> TraceFiles.text(Path.of(name)));
        } catch (Problem wrong) {
            throw usage(spec, wrong);
        }
    }

    /** Checks the options against these components, and returns notes on what selects nothing. */
    static List<String> check(CommandSpec spec, List<TraceOption> options, List<Component> components) {
        try {
            return Setup.check(options, components);
        } catch (Problem wrong) {
            throw usage(spec, wrong);
        }
    }

    static ParameterException usage(CommandSpec spec, Problem wrong) {
        return new ParameterException(spec.commandLine(), String.valueOf(wrong.getMessage()));
    }

    /** Returns the text to give the agent. A properties file is read here, where its name means something. */
    static String forAgent(CommandSpec spec, List<String> arguments) {
        List<TraceOption> options = parse(spec, arguments);
        check(spec, options, BuiltIn.components());
        String text = joined(arguments);
        return !text.toLowerCase(Locale.ROOT).contains("properties")
                ? text
                : "-Xtrace:" + options.stream().map(TraceOption::text).collect(Collectors.joining(","));
    }

    private static String joined(List<String> arguments) {
        return IntStream.range(0, arguments.size())
                .mapToObj(i -> i == 0 || arguments.get(i).regionMatches(true, 0, "-Xtrace", 0, "-Xtrace".length())
                        ? arguments.get(i)
                        : "-Xtrace:" + arguments.get(i))
                .collect(Collectors.joining(" "));
    }

    /** Takes the {@code -Xtrace} options out of a java command, since HotSpot would refuse them. */
    static List<String> takeFrom(List<String> command) {
        List<String> taken = new ArrayList<>();
        for (int at = 1;
                at < command.size()
                        && command.get(at).matches("(?s)[-@].*")
                        && !List.of("-jar", "-m", "--module").contains(command.get(at)); ) {
            if (command.get(at).matches("(?s)-Xtrace(:.*)?")) {
                taken.add(command.remove(at));
            } else {
                at += Launcher.takesValue(command.get(at)) ? 2 : 1;
            }
        }
        return taken;
    }
}
