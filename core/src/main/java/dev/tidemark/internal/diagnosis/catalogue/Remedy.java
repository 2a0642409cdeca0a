package dev.tidemark.internal.diagnosis.catalogue;

import dev.tidemark.internal.evidence.Verdict;
import java.util.function.BiPredicate;

/**
 * One line of advice, and when it applies.
 *
 * @param text it starts with a label such as {@code Fix:}, and may have {@code {pid}} in it
 */
record Remedy(String text, BiPredicate<Verdict, Setting> applies) {
    static Remedy always(String text) {
        return new Remedy(text, (verdict, setting) -> true);
    }
}
