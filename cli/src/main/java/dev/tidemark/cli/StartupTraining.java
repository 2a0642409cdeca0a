package dev.tidemark.cli;

import java.io.IOException;
import java.io.PrintWriter;
import java.io.Writer;
import java.lang.ref.Reference;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;

/**
 * The last step of the build. It runs the main job on its own process, so that the classes which that loads can be
 * archived, and leaves the file by which the launcher knows how fresh the build is and which Java made it.
 */
public final class StartupTraining {
    private StartupTraining() {}

    public static void main(String[] arguments) throws IOException {
        Files.writeString(Path.of(arguments[0]), Path.of(System.getProperty("java.home"), "bin", "java") + "\n");
        HelpFiles.write(Path.of(arguments[0]).resolveSibling("share"));
        PrintWriter nowhere = new PrintWriter(Writer.nullWriter());
        String self = String.valueOf(ProcessHandle.current().pid());
        // Enough equal blocks for a finding.
        List<ByteBuffer> planted = Stream.generate(() -> ByteBuffer.allocateDirect(10_000))
                .limit(5_000)
                .toList();
        try {
            Main.run(nowhere, nowhere, "memory", self, "--no-attach");
        } finally {
            Reference.reachabilityFence(planted);
        }
        Main.run(nowhere, nowhere, "memory", self, "--json", "--no-attach", "--no-read-memory");
    }
}
