package dev.tidemark.subjects.cases;

import static dev.tidemark.subjects.cases.Case.KIB;
import static dev.tidemark.subjects.cases.Case.applies;
import static dev.tidemark.subjects.cases.Case.noise;

import dev.tidemark.subjects.cases.Case.Request;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/** Files on a file system in memory, which count against the container's limit but are in no process's RSS. */
final class Downloads {
    private Downloads() {}

    static Request temporaryFiles() throws IOException, InterruptedException {
        Path folder = Files.createTempDirectory(Path.of("/dev/shm"), "downloads");
        removeAfterExit(folder);
        byte[] body = noise(256 * KIB);
        return number -> {
            Path file = Files.write(Files.createTempFile(folder, "package", ".tmp"), body); // Planted
            if (applies("delete")) {
                Files.delete(file);
            }
        };
    }

    /** The files would outlive a JVM that is killed, so a process that is not its child removes them. */
    private static void removeAfterExit(Path folder) throws IOException, InterruptedException {
        String script = "tail --pid=\"$1\" -f /dev/null; rm -r \"$2\"";
        String pid = String.valueOf(ProcessHandle.current().pid());
        new ProcessBuilder("setsid", "--fork", "sh", "-c", script, "sh", pid, folder.toString())
                .redirectOutput(ProcessBuilder.Redirect.DISCARD)
                .redirectError(ProcessBuilder.Redirect.DISCARD)
                .start()
                .waitFor();
    }
}
