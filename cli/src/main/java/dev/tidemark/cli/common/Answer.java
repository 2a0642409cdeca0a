package dev.tidemark.cli.common;

import dev.tidemark.internal.diagnosis.Finding;
import dev.tidemark.internal.sources.live.Growth;
import dev.tidemark.internal.sources.live.Memory;
import dev.tidemark.internal.sources.live.Trim;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** All that {@code memory} has to say. {@code knownSizes} says what blocks of a size are, where that is known. */
public record Answer(
        Memory memory,
        List<Finding> findings,
        Map<Long, String> knownSizes,
        @Nullable Growth growth,
        @Nullable Trim trim) {
    public Answer {
        findings = List.copyOf(findings);
        knownSizes = Map.copyOf(knownSizes);
    }
}
