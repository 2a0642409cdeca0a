package dev.tidemark.cli;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import picocli.AutoComplete;
import picocli.CommandLine;
import picocli.CommandLine.Model.CommandSpec;

/** A step of the build: writes the man pages and the shell's completion, from the commands' own help. */
public final class Manuals {
    private Manuals() {}

    /** The argument is the {@code share} folder. */
    public static void main(String[] arguments) throws IOException {
        CommandLine root = Main.commandLine();
        Path completions = Files.createDirectories(Path.of(arguments[0], "bash-completion", "completions"));
        Files.writeString(completions.resolve("tidemark"), AutoComplete.bash("tidemark", root));
        HelpFiles.write(Path.of(arguments[0]));
        write(root, Files.createDirectories(Path.of(arguments[0], "man", "man1")));
    }

    private static void write(CommandLine command, Path folder) throws IOException {
        CommandSpec spec = command.getCommandSpec();
        String name = spec.qualifiedName("-");
        String[] description = spec.usageMessage().description();
        List<String> page = new ArrayList<>(List.of(
                ".TH " + name.toUpperCase(Locale.ROOT) + " 1 \"\" Tidemark",
                ".SH NAME",
                roff(name + " - " + description[0]),
                ".SH SYNOPSIS",
                roff(command.getHelp().synopsis(0).strip().replaceAll("\\s+", " ")),
                ".SH DESCRIPTION",
                roff(String.join("\n", description)),
                ".SH OPTIONS"));
        spec.positionalParameters().stream()
                .filter(each -> !each.hidden())
                .forEach(each -> item(page, each.paramLabel(), each.description()));
        spec.options()
                .forEach(option -> item(
                        page,
                        String.join(", ", option.names()) + (option.arity().max() > 0 ? " " + option.paramLabel() : ""),
                        option.description()));
        page.add(command.getSubcommands().isEmpty() ? ".PP" : ".SH COMMANDS");
        for (CommandLine sub : command.getSubcommands().values()) {
            item(
                    page,
                    sub.getCommandSpec().qualifiedName("-") + "(1)",
                    sub.getCommandSpec().usageMessage().description()[0]);
            write(sub, folder);
        }
        String footer = command.getHelp().footer().strip();
        if (!footer.isEmpty()) {
            page.addAll(List.of(
                    spec.usageMessage().footerHeading().isEmpty() ? ".SH NOTES" : ".SH EXAMPLES",
                    ".nf",
                    roff(footer.replaceAll("(?m)^  ", "")),
                    ".fi"));
        }
        Files.write(folder.resolve(name + ".1"), page);
    }

    private static void item(List<String> page, String term, String... description) {
        page.addAll(List.of(
                ".TP",
                "\\fB" + roff(term) + "\\fR",
                roff(String.join(" ", description).replace("%%", "%"))));
    }

    private static String roff(String text) {
        return text.replace("\\", "\\e").replace("-", "\\-").replaceAll("(?m)^(?=[.'])", "\\\\&");
    }
}
