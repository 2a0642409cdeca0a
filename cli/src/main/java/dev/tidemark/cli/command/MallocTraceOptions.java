package dev.tidemark.cli.command;

import dev.tidemark.cli.common.Style;
import dev.tidemark.internal.base.Problem;
import dev.tidemark.internal.base.Sizes;
import dev.tidemark.internal.replay.MallocTraces;
import dev.tidemark.internal.replay.Replayer;
import dev.tidemark.internal.replay.trace.MallocTrace;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;

/** The options that record a malloc trace. */
final class MallocTraceOptions {
    @Option(
            names = "--malloc-trace",
            paramLabel = "FILE",
            description = "Record every malloc and free, for 'tidemark replay'.")
    @Nullable
    Path file;

    @Option(
            names = "--malloc-trace-limit",
            paramLabel = "SIZE",
            converter = Recordings.MaxSize.class,
            description = "The size at which that trace ends. Default: 1g, some 150 million operations.")
    @Nullable
    Long limit;

    /** The trace's file, which is empty if no trace is wanted. */
    Optional<Path> wanted(CommandSpec spec) {
        if (file == null && limit != null) {
            throw new ParameterException(spec.commandLine(), "--malloc-trace-limit needs --malloc-trace FILE");
        }
        return Optional.ofNullable(file).map(Path::toAbsolutePath);
    }

    /** The options that have the tracker record the trace. */
    Optional<String> options(CommandSpec spec) {
        return wanted(spec).map(path -> MallocTraces.options(path, limit));
    }

    /** The tracker would keep an earlier trace as FILE.1, which --force says is not wanted. */
    void makeWay(CommandSpec spec) throws IOException {
        if (file != null && Force.given(spec)) {
            Files.deleteIfExists(file);
        }
    }

    static String outcome(Path file) {
        try {
            MallocTrace trace = Replayer.about(file);
            return "The malloc trace has " + Sizes.of(trace.bytes())
                    + (trace.end() == MallocTrace.End.FULL
                            ? ", and ends at its size limit after " + Sizes.span(trace.duration())
                            : trace.end() == MallocTrace.End.FAILED
                                    ? ", and ends where it could no longer be written"
                                    : "")
                    + ". To compare allocators: tidemark replay " + Style.shellWord(file.toString());
        } catch (IOException | Problem none) {
            return "No malloc trace is left in " + file + ".";
        }
    }
}
