package dev.tidemark.cli.command;

import dev.tidemark.cli.common.SavedFiles;
import dev.tidemark.internal.base.Problem;
import java.io.Closeable;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Objects;
import java.util.stream.Stream;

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

    /** Makes one that also goes at exit, for a command that Ctrl-C ends at once. */
    static Scratch evenIfInterrupted() {
        Scratch scratch = new Scratch();
        Runtime.getRuntime().addShutdownHook(new Thread(scratch::close));
        return scratch;
    }

    Path file(String name) {
        return folder.resolve(name);
    }

    @Override
    public void close() {
        // A cleaner of /tmp may have been here first.
        Stream.of(Objects.requireNonNullElse(folder.toFile().listFiles(), new File[0]))
                .forEach(File::delete);
        folder.toFile().delete();
    }
}
