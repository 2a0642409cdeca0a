package dev.tidemark.cli;

import dev.tidemark.cli.output.Style;
import dev.tidemark.cli.output.TrackingJson;
import dev.tidemark.internal.linux.Proc;
import dev.tidemark.internal.model.Problem;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Objects;
import picocli.CommandLine.Command;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Spec;

/** {@code tidemark jvm-options}. */
@Command(
        name = "jvm-options",
        description = "Print the JVM option that tracks native memory from the start, in a file that outlives a kill.",
        sortOptions = false,
        footerHeading = "%nExamples:%n",
        footer = {
            "  java \"$(tidemark jvm-options --state /data/app.state)\" -jar app.jar",
            "  tidemark report /data/app.state       while it runs, or after it was killed"
        })
final class JvmOptionsCommand implements Runnable {
    @Spec
    CommandSpec spec = CommandSpec.create();

    @Option(
            names = "--state",
            paramLabel = "FILE",
            required = true,
            description = "Where to keep the state, which takes 6 MiB. %%p becomes the pid.")
    Path state = Path.of("");

    @Option(names = "--musl", description = "For a JVM on musl, as in Alpine, when Tidemark itself runs on glibc.")
    boolean musl;

    @Option(names = "--json", description = "Print one JSON object.")
    boolean json;

    /** For a JVM with our own libc, unless it is said to have musl. */
    static String option(Path file, boolean musl) {
        Path library = musl
                ? Environment.trackers().forLibc(true)
                : Environment.trackers().of(Proc.self());
        if (Files.isDirectory(file)) {
            throw new Problem(file + " is a folder", "name a file in it, such as " + file.resolve("app.state"));
        }
        // The JVM ends the library's path at the first of these.
        if (library.toString().contains("=")) {
            throw new Problem(
                    "the JVM cannot load " + library + ", since its path has a '='", "move Tidemark to another folder");
        }
        String option = "-agentpath:" + library + "=state=" + file;
        if (!option.equals(Style.plain(option))) {
            throw new Problem("the name of the state file has a control character", "choose a plain name");
        }
        return option;
    }

    @Override
    public void run() {
        Path file = state.toAbsolutePath();
        String option = option(file, musl);
        spec.commandLine().getOut().print(json ? TrackingJson.option(option) : option + "\n");
        spec.commandLine().getOut().flush();
        if (!Files.isDirectory(Objects.requireNonNull(file.getParent()))) {
            MemoryCommand.note(
                    spec,
                    file.getParent()
                            + " does not exist here. It has to where the JVM runs, or nothing is left after a kill.");
        }
        if (option.contains(" ")) {
            MemoryCommand.note(spec, "The option has a space in it, so keep it in quotes, in JAVA_TOOL_OPTIONS too.");
        }
    }
}
