package dev.tidemark.internal.diagnosis;

import dev.tidemark.internal.tracker.Frame;
import java.util.List;
import java.util.stream.Stream;

/** A diagnosis: what holds {@code bytes}, how that is known, what to do, and the stack that took them if one is known. */
public record Finding(
        Verdict verdict,
        String subject,
        long bytes,
        String summary,
        List<String> evidence,
        List<String> advice,
        List<Frame> frames) {
    public static final String HEAP_DUMP =
            "Who: -XX:+HeapDumpOnOutOfMemoryError keeps what fills it; if all of that is needed, raise -Xmx";

    public Finding(
            Verdict verdict, String subject, long bytes, String summary, List<String> evidence, List<String> advice) {
        this(verdict, subject, bytes, summary, evidence, advice, List.of());
    }

    public Finding {
        frames = List.copyOf(frames);
        evidence = List.copyOf(evidence);
        advice = List.copyOf(advice);
    }

    public Finding withEvidence(String more) {
        return new Finding(
                verdict,
                subject,
                bytes,
                summary,
                Stream.concat(evidence.stream(), Stream.of(more)).toList(),
                advice,
                frames);
    }
}
