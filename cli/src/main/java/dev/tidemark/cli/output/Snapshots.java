package dev.tidemark.cli.output;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.tidemark.internal.model.Baseline;
import dev.tidemark.internal.model.Problem;
import dev.tidemark.internal.model.Sizes;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;

/** The files of {@code --save} and {@code --since}. */
public final class Snapshots {
    /** A real snapshot is under 100 KiB. */
    private static final int MAX_SIZE = 4 << 20;

    private Snapshots() {}

    public static void write(Path file, Answer answer, boolean replace) {
        SavedFiles.write(file, UTF_8.encode(MemoryJson.snapshot(answer)), replace);
    }

    public static Baseline read(Path file) {
        try (InputStream in = Files.newInputStream(file)) {
            byte[] bytes = in.readNBytes(MAX_SIZE + 1);
            if (bytes.length > MAX_SIZE) {
                throw new Problem(
                        file + " is over " + Sizes.of(MAX_SIZE) + ", so it is no snapshot", SnapshotParser.NEXT_STEP);
            }
            return parse(file, bytes);
        } catch (IOException failure) {
            throw new Problem("cannot read " + file + ": " + SavedFiles.reason(failure), SnapshotParser.NEXT_STEP);
        }
    }

    public static Baseline parse(Path file, byte[] bytes) {
        return SnapshotParser.parse(file.toString(), bytes);
    }
}
