package dev.tidemark.cli.command;

import dev.tidemark.cli.common.Style;
import dev.tidemark.cli.json.TrackingJson;
import dev.tidemark.internal.base.Problem;
import dev.tidemark.internal.linux.Proc;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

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
public final class JvmOptionsCommand extends Subcommand implements Runnable {
    @Option(
            names = "--state",
            paramLabel = "FILE",
            description = "Where to keep the state, which takes 6 MiB. %%p becomes the pid.")
    @Nullable
    Path state;

    @Mixin
    HeapSamples heapSamples = new HeapSamples();

    @Mixin
    MallocTraceOptions mallocTrace = new MallocTraceOptions();

    @Option(names = "--musl", description = "For a JVM on musl, as in Alpine, when Tidemark itself runs on glibc.")
    boolean musl;

    @Option(names = "--json", description = "Print one JSON object.")
    boolean json;

    /** Makes the option for a JVM that has the same libc as ours, or musl if {@code musl} is set. */
    static String option(Optional<Path> state, List<String> others, boolean musl) {
        Path library = musl
                ? Environment.trackers().forLibc(true)
                : Environment.trackers().of(Proc.self());

        // The JVM ends the library's path at the first of these.
        if (library.toString().contains("=")) {
            throw new Problem(
                    "the JVM cannot load " + library + ", since its path has a '='", "move Tidemark to another folder");
        }
        String option = "-agentpath:" + library + "="
                + Stream.concat(others.stream(), state.stream().map(file -> "state=" + file))
                        .collect(Collectors.joining(","));
        if (!option.equals(Style.plain(option))) {
            throw new Problem("a file's name has a control character", "choose a plain name");
        }
        return option;
    }

    @Override
    public void run() {
        Optional<Path> stateFile = Optional.ofNullable(state).map(Path::toAbsolutePath);
        List<Path> files = Stream.concat(stateFile.stream(), mallocTrace.wanted(spec).stream())
                .toList();
        if (files.isEmpty()) {
            throw usage("Missing required option: '--state=FILE'");
        } else if (Set.copyOf(files).size() < files.size()) {
            throw new Problem(files.get(0) + " is named twice", "give each a file of its own");
        }
        files.stream().filter(Files::isDirectory).findFirst().ifPresent(folder -> {
            throw new Problem(folder + " is a folder", "name a file in it, such as " + folder.resolve("app.state"));
        });
        String option = option(
                stateFile,
                Stream.concat(heapSamples.option().stream(), mallocTrace.options(spec).stream())
                        .toList(),
                musl);
        print(json ? TrackingJson.option(option) : option + "\n");
        files.stream()
                .map(Path::getParent)
                .distinct()
                .filter(folder -> !Files.isDirectory(folder))
                .forEach(
                        folder -> note(
                                folder
                                        + " does not exist here. It has to exist where the JVM runs, or nothing is left after a kill."));
        if (option.contains(" ")) {
            note("The option has a space in it, so keep it in quotes, in JAVA_TOOL_OPTIONS too.");
        }
    }
}
