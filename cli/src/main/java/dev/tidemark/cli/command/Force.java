package dev.tidemark.cli.command;

import picocli.CommandLine.Model.CommandSpec;

/** The option {@code --force}, which every command inherits. */
final class Force {
    private Force() {}

    /** Whether it was given, before the command or after it. */
    static boolean given(CommandSpec command) {
        return command.root().findOption("--force").<Boolean>getValue();
    }
}
