package dev.tidemark.internal.sources.files;

import dev.tidemark.internal.evidence.Finding;
import dev.tidemark.internal.sources.history.History;
import java.util.List;

/**
 * A saved look. It has less than the look had, so it keeps the findings that were made then.
 *
 * @param notJudged the ids of what that look could not judge
 */
public record Snapshot(History history, List<Finding> findings, List<String> notJudged) {
    public Snapshot {
        findings = List.copyOf(findings);
        notJudged = List.copyOf(notJudged);
    }
}
