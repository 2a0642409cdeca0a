package dev.tidemark.cli.command;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import picocli.CommandLine.Option;

/** The option that says where the libraries of a core are. */
final class Libraries {
    @Option(
            names = "--libs",
            paramLabel = "PATH",
            description =
                    "For a core from another machine: its libjvm.so, its JDK, or the root of its image. May be given again.")
    List<Path> places = new ArrayList<>();
}
