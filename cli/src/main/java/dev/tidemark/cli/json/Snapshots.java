package dev.tidemark.cli.json;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.tidemark.cli.common.Answer;
import dev.tidemark.cli.common.SavedFiles;
import dev.tidemark.internal.sources.live.Baseline;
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
}
