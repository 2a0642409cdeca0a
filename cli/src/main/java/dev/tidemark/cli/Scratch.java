package dev.tidemark.cli;

import dev.tidemark.cli.output.SavedFiles;
import dev.tidemark.internal.model.Problem;
import java.io.Closeable;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Objects;

/** A private folder that goes when it is closed. */
final class Scratch implements Closeable {
    private final Path folder;

    Scratch() {
        try {
            folder = Files.createTempDirectory(
                    Path.of(Objects.requireNonNullElse(System.getenv("TMPDIR"), "/tmp")), "tidemark-run");
        } catch (IOException failure) {
            throw new Problem(
                    "cannot make a temporary folder: " + SavedFiles.reason(failure),
                    "set TMPDIR to a folder that can be written");
        }
    }

    Path file(String name) {
        return folder.resolve(name);
    }

    @Override
    public void close() throws IOException {
        // A cleaner of /tmp may have been here first.
        for (File file : Objects.requireNonNullElse(folder.toFile().listFiles(), new File[0])) {
            Files.deleteIfExists(file.toPath());
        }
        Files.deleteIfExists(folder);
    }
}
