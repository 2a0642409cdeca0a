package dev.tidemark.agent.trace.hit;

import static dev.tidemark.internal.base.Sizes.MIB;

import dev.tidemark.agent.trace.buffer.Store;
import dev.tidemark.internal.tracing.options.Setup;
import dev.tidemark.internal.tracing.options.TraceOption;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/**
 * What a hit needs of the options, worked out once.
 *
 * @param generation changes when each thread's state is to start afresh
 */
public record InForce(
        Setup setup,
        int generation,
        @Nullable Store store,
        boolean indents,
        int threadCount,
        int maxString,
        long stackDepth,
        long sleepMillis,
        long largeAllocation,
        Path dumpFolder) {
    public static InForce of(Setup setup, int generation, @Nullable Store store) {
        return new InForce(
                setup,
                generation,
                store,
                setup.indents(),
                setup.threadCount(),
                (int) setup.amount("maxstringlength", 32),
                setup.amount("stackdepth", Long.MAX_VALUE),
                setup.amount("sleeptime", 30_000),
                setup.amount("largeallocation", MIB),
                dumpFolder(setup));
    }

    public static Path dumpFolder(Setup setup) {
        return Path.of(setup.last("dumpdir", TraceOption.Text.class)
                        .map(TraceOption.Text::text)
                        .orElse(""))
                .toAbsolutePath();
    }
}
