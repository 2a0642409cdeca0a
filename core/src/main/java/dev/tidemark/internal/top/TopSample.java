package dev.tidemark.internal.top;

import dev.tidemark.CpuLoad;
import dev.tidemark.internal.base.Identity;
import dev.tidemark.internal.evidence.Finding;
import dev.tidemark.internal.ledger.Kind;
import dev.tidemark.internal.sources.live.Memory;
import dev.tidemark.internal.vitals.Vitals;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * All that {@code top} shows at one moment.
 *
 * @param before the vitals at the start of the load's interval
 * @param rssHistory one figure for each interval, oldest first
 */
public record TopSample(
        Identity process,
        @Nullable String version,
        @Nullable String collector,
        Vitals vitals,
        Vitals before,
        CpuLoad load,
        List<Long> rssHistory,
        @Nullable Looks looks,
        List<String> notes) {
    /** How many figures a history keeps. */
    static final int HISTORY = 40;

    public TopSample {
        rssHistory = List.copyOf(rssHistory);
        notes = List.copyOf(notes);
    }

    /** The last ledger, and each row's resident bytes in those before it, oldest first. */
    public record Looks(Memory memory, List<Finding> findings, Map<Kind, List<Long>> history) {
        public Looks {
            findings = List.copyOf(findings);
            history = Map.copyOf(history);
        }
    }

    public static List<Long> extend(List<Long> history, long value) {
        return Stream.concat(history.stream().skip(Math.max(0, history.size() + 1 - HISTORY)), Stream.of(value))
                .toList();
    }

    /** Adds up the allocation rates of the threads. It is null if no thread's rate is known. */
    public @Nullable Long allocationRate() {
        return load.threads().stream()
                .map(CpuLoad.ThreadLoad::allocationRate)
                .filter(Objects::nonNull)
                .reduce(Long::sum)
                .orElse(null);
    }

    public TopSample with(@Nullable Looks latest, @Nullable String note) {
        return new TopSample(
                process,
                version,
                collector,
                vitals,
                before,
                load,
                rssHistory,
                latest,
                Stream.concat(notes.stream(), Stream.ofNullable(note)).toList());
    }
}
