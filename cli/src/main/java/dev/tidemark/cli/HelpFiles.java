package dev.tidemark.cli;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import picocli.CommandLine;

/** A step of the build: writes the help and the version to files, which the launcher prints where there is no room for a JVM. */
final class HelpFiles {
    private HelpFiles() {}

    static void write(Path share) throws IOException {
        Path folder = Files.createDirectories(share.resolve("tidemark"));
        Files.writeString(folder.resolve("version.txt"), Main.version() + "\n");
        write(Main.commandLine(), folder);
    }

    private static void write(CommandLine command, Path folder) throws IOException {
        Files.writeString(
                folder.resolve(command.getCommandSpec().qualifiedName("-") + ".txt"),
                command.getUsageMessage(CommandLine.Help.Ansi.OFF));
        for (CommandLine sub : command.getSubcommands().values()) {
            write(sub, folder);
        }
    }
}
