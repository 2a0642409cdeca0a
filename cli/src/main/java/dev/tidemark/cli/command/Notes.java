package dev.tidemark.cli.command;

import dev.tidemark.cli.common.Style;
import java.io.PrintWriter;
import picocli.CommandLine.Model.CommandSpec;

/** Prints remarks beside a result. They go to standard error, so that JSON stays whole. */
public final class Notes {
    private Notes() {}

    public static void print(CommandSpec spec, String text) {
        print(spec.commandLine().getErr(), text);
    }

    static void print(PrintWriter err, String text) {
        Style.detect().wrap("note: ", Style.plain(text)).forEach(err::println);
        err.flush();
    }
}
