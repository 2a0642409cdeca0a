package dev.tidemark.internal.diagnosis.catalogue;

import dev.tidemark.internal.evidence.Verdict;
import java.util.function.BiPredicate;

/**
 * One line of advice, and when it applies.
 *
 * @param text it starts with a label such as {@code Fix:}, and may have {@code {pid}} in it
 */
record Remedy(String text, BiPredicate<Verdict, Setting> applies) {
    /** Whether it is a change to the code that calls the API, which the user of a library cannot make. */
    boolean changesTheCaller() {
        return text.startsWith("Fix:");
    }
}
