package dev.tidemark.cli.command;

import java.io.PrintWriter;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Spec;

/** What a command needs to answer its user. */
abstract class Subcommand {
    @Spec
    CommandSpec spec = CommandSpec.create();

    PrintWriter out() {
        return spec.commandLine().getOut();
    }

    /** Prints to standard output at once, so that the text comes before any note that follows. */
    void print(String text) {
        out().print(text);
        out().flush();
    }

    void note(String text) {
        Notes.print(spec, text);
    }

    /** A mistake in the arguments, for the caller to throw. */
    ParameterException usage(String mistake) {
        return new ParameterException(spec.commandLine(), mistake);
    }
}
