package dev.tidemark.cli.command;

import dev.tidemark.cli.common.SavedFiles;
import dev.tidemark.internal.base.Problem;
import dev.tidemark.internal.linux.Proc;
import dev.tidemark.internal.process.Options;
import dev.tidemark.internal.recording.Recorder;
import dev.tidemark.internal.tracker.Ending;
import java.io.IOException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Files;
import java.time.Duration;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;

/** What {@code record} and {@code run} share. */
final class Recordings {
    /** A longer walk of malloc's heaps would only make ledgers rarer. */
    private static final Duration LOOK_BUDGET = Duration.ofMillis(500);

    @Option(
            names = "--max-size",
            paramLabel = "SIZE",
            converter = MaxSize.class,
            description = "The most disk to use. Older chunks are thinned out; the peak is kept.")
    @Nullable
    Long maxSize;

    static final class MaxSize implements CommandLine.ITypeConverter<Long> {
        @Override
        public Long convert(String text) {
            return Converters.size(text, Recorder.LEAST_MAX_SIZE);
        }
    }

    static Options options(boolean readMemory, boolean attach) {
        return new Options(readMemory, attach, LOOK_BUDGET, Environment.cgroup());
    }

    static Ending record(CommandSpec spec, Proc process, Recorder.RecordingPlan plan, Consumer<String> notes) {
        try {
            if (Force.given(spec)) {
                Files.deleteIfExists(plan.file());
            }
            return Recorder.record(process, plan, notes);
        } catch (FileAlreadyExistsException meanwhile) {
            throw SavedFiles.exists(plan.file());
        } catch (IOException failure) {
            throw new Problem(
                    "the recording stopped, since " + plan.file() + " cannot be written: " + SavedFiles.reason(failure),
                    plan.file().toFile().length() > 0
                            ? "what it holds can be read, and --max-size keeps a recording within its disk"
                            : "free some space, or choose another place");
        }
    }
}
