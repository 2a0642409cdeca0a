package dev.tidemark.internal.sources.imports;

import java.util.Optional;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;

/** Small helpers for finding things in another tool's text. */
final class Texts {
    private Texts() {}

    static Optional<MatchResult> find(Pattern pattern, String text) {
        return pattern.matcher(text).results().findFirst();
    }
}
