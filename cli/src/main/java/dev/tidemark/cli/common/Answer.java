package dev.tidemark.cli.common;

import dev.tidemark.internal.diagnosis.Report;
import dev.tidemark.internal.sources.live.Growth;
import dev.tidemark.internal.sources.live.Memory;
import dev.tidemark.internal.sources.live.Trim;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** All that {@code memory} has to say. {@code knownSizes} says what blocks of a size are, where that is known. */
public record Answer(
        Memory memory,
        Report report,
        Map<Long, String> knownSizes,
        @Nullable Growth growth,
        @Nullable Trim trim) {
    public Answer {
        knownSizes = Map.copyOf(knownSizes);
    }
}
