package dev.tidemark.internal.evidence;

import dev.tidemark.internal.tracker.Frame;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What the diagnosis says of one cause, in words.
 *
 * @param account the path of its account from the root, or empty if it is of the process as a whole
 * @param since when the growth began, from the start of the evidence
 * @param frames the stack that took the memory, leaf first
 * @param line the user's own frame in that stack
 * @param path from a root to what holds the memory, or empty if no holder is named
 * @param peak when a spike was at its highest, from the start of the evidence
 */
public record Finding(
        Rule rule,
        Verdict verdict,
        String account,
        String subject,
        long bytes,
        @Nullable Duration since,
        String summary,
        List<String> evidence,
        List<String> advice,
        List<Frame> frames,
        @Nullable Frame line,
        List<String> path,
        @Nullable Duration peak) {
    /** What stands between the names in the path of an account. */
    public static final String PATH_SEPARATOR = " > ";

    public Finding {
        evidence = List.copyOf(evidence);
        advice = List.copyOf(advice);
        frames = List.copyOf(frames);
        path = List.copyOf(path);
    }

    public Finding withEvidence(String more) {
        return new Finding(
                rule,
                verdict,
                account,
                subject,
                bytes,
                since,
                summary,
                Stream.concat(evidence.stream(), Stream.of(more)).toList(),
                advice,
                frames,
                line,
                path,
                peak);
    }
}
