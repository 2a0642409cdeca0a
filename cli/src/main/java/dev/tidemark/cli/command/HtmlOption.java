package dev.tidemark.cli.command;

import dev.tidemark.cli.common.SavedFiles;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.Objects;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;

/** The option that also writes the answer as a page. */
final class HtmlOption {
    @Option(
            names = "--html",
            paramLabel = "FILE",
            description = "Also write the answer as one page, which works offline.")
    @Nullable
    Path file;

    /** Call this before any work, so that a mistake costs nothing. {@code others} are the command's other files. */
    void check(CommandSpec spec, @Nullable Path... others) {
        SavedFiles.checkWritable(
                Stream.ofNullable(file).toList(),
                Stream.of(others).filter(Objects::nonNull).toList(),
                Force.given(spec));
    }

    void write(CommandSpec spec, Supplier<ByteBuffer> page) {
        if (file != null) {
            SavedFiles.write(file, page.get(), Force.given(spec));
            Notes.print(spec, "Wrote " + file + ".");
        }
    }
}
