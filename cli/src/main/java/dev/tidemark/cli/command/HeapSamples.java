package dev.tidemark.cli.command;

import dev.tidemark.internal.linux.Proc;
import dev.tidemark.internal.process.TrackerLoader;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The option that switches the sampling of the Java heap on or off. */
final class HeapSamples {
    @Option(
            names = "--heap-samples",
            negatable = true,
            description =
                    "Sample the Java heap's allocations, so that a leak in it gets its line. It is on, unless the program has virtual threads, which it slows.")
    @Nullable
    Boolean wanted;

    TrackerLoader.Request request(Proc process) {
        return new TrackerLoader.Request(() -> Environment.trackers().of(process), wanted);
    }

    Optional<String> option() {
        return TrackerLoader.heapOption(wanted);
    }
}
