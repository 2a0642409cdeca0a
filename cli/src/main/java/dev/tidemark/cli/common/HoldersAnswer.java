package dev.tidemark.cli.common;

import dev.tidemark.internal.base.Identity;
import dev.tidemark.internal.diagnosis.Report;
import dev.tidemark.internal.holders.Holders;
import dev.tidemark.internal.runtime.Vm;
import dev.tidemark.internal.sources.live.HoldersGrowth;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * All that {@code holders} has to say.
 *
 * @param process of a heap dump, it has only a name
 * @param time when the walk began
 * @param growth with {@code --since}
 */
public record HoldersAnswer(
        Identity process,
        Source source,
        @Nullable Vm vm,
        Instant time,
        Holders holders,
        Report report,
        @Nullable HoldersGrowth growth) {
    public enum Source {
        PROCESS,
        HEAP_DUMP,
        CORE
    }

    public boolean ofDump() {
        return source == Source.HEAP_DUMP;
    }
}
