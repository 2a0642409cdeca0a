package dev.tidemark.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.tidemark.internal.linux.StopGuard;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.Writer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/**
 * The last step of the build. It runs the usual commands on a sample JVM, so that the classes which they load can be archived. It also leaves
 * the file by which the launcher knows how fresh the build is and which Java made it.
 */
public final class StartupTraining {
    /** A command that fails, as where a tool or a privilege is missing, only leaves its classes out. */
    private static final List<String> ON_A_FAULTY_JVM = List.of(
            "memory PID --save FOLDER/a.json",
            "memory PID --json --since FOLDER/a.json",
            "memory PID --no-read-memory",
            "holders PID",
            "leaks PID --for 1s",
            "record PID --for 500ms -o FOLDER/a.jfr",
            "report FOLDER/a.jfr",
            "report FOLDER/state --json",
            "report FOLDER/a.json /proc/PID/smaps",
            "vm PID gc",
            "ps");

    private StartupTraining() {}

    public static void main(String[] arguments) throws IOException {
        // Main does this first, and one class that is not archived has its jar opened at every start.
        StopGuard.enable();
        Path built = Path.of(arguments[0]);
        String java = Path.of(System.getProperty("java.home"), "bin", "java").toString();
        Files.writeString(built, java + "\n");

        Path folder = Files.createDirectories(built.resolveSibling("training"));
        train(List.of(java), List.of(), List.of("memory PID", "memory PID --json"), folder);
        // The JVM lists each class as it is loaded, so the list now has those of the usual look alone.
        Files.copy(
                built.resolveSibling("tidemark.classes"),
                built.resolveSibling("look.classes"),
                StandardCopyOption.REPLACE_EXISTING);
        HelpFiles.write(built.resolveSibling("share"));
        Path tracker = Path.of(System.getProperty("tidemark.trackers", ""), "libtidemark.so")
                .toAbsolutePath();
        String tracking =
                "-agentpath:" + tracker + "=state=" + folder.resolve("state").toAbsolutePath();
        train(
                Files.exists(tracker) ? List.of(java, tracking) : List.of(java),
                List.of("every 10 deflaters 1 kept"),
                ON_A_FAULTY_JVM,
                folder);
    }

    /** Looks at a sample JVM while it is healthy, gives it a fault, and runs the commands. */
    private static void train(List<String> java, List<String> moreSteps, List<String> commands, Path folder)
            throws IOException {
        List<String> command = new ArrayList<>(java);
        command.addAll(
                List.of("-Xmx64m", "-cp", System.getProperty("java.class.path"), "dev.tidemark.subjects.Subject"));
        Process subject = new ProcessBuilder(command)
                .redirectError(ProcessBuilder.Redirect.DISCARD)
                .start();
        // The subject ends when its input closes.
        try (BufferedReader output = subject.inputReader(UTF_8);
                PrintWriter steps = new PrintWriter(subject.outputWriter(UTF_8), true)) {
            output.readLine();
            run("memory PID", subject, folder);
            steps.println("deflaters 200 kept");
            output.readLine();
            moreSteps.forEach(steps::println);
            commands.forEach(line -> run(line, subject, folder));
        }
    }

    private static void run(String line, Process subject, Path folder) {
        PrintWriter nowhere = new PrintWriter(Writer.nullWriter());
        Main.run(
                nowhere,
                nowhere,
                Stream.of((line.contains("FOLDER") ? line + " --force" : line).split(" "))
                        .map(word -> word.replace("PID", String.valueOf(subject.pid()))
                                .replace("FOLDER", folder.toString()))
                        .toArray(String[]::new));
    }
}
