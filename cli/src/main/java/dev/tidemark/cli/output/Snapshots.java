package dev.tidemark.cli.output;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.tidemark.internal.model.Baseline;
import java.nio.file.Path;

/** The files of {@code --save} and {@code --since}. */
public final class Snapshots {

    private Snapshots() {}

    public static void write(Path file, Answer answer, boolean replace) {
        SavedFiles.write(file, UTF_8.encode(MemoryJson.snapshot(answer)), replace);
    }

    public static Baseline read(Path file) {
        return new SnapshotParser(file).read();
    }

    public static Baseline parse(Path file, byte[] bytes) {
        return new SnapshotParser(file).parse(bytes);
    }
}
