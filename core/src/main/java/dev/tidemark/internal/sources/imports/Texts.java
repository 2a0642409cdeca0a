package dev.tidemark.internal.sources.imports;

import java.util.Optional;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Small helpers for finding things in another tool's text. */
final class Texts {
    private Texts() {}

    static Optional<MatchResult> find(Pattern pattern, String text) {
        return pattern.matcher(text).results().findFirst();
    }

    /** The first group of the first match. */
    static Optional<String> group(Pattern pattern, String text) {
        return find(pattern, text).map(found -> found.group(1));
    }

    static @Nullable Long number(Pattern pattern, String text) {
        return group(pattern, text).map(Long::valueOf).orElse(null);
    }
}
