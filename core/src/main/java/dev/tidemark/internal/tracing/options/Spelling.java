package dev.tidemark.internal.tracing.options;

import java.util.Collection;
import java.util.Comparator;
import java.util.Locale;
import java.util.stream.IntStream;

/** Finds the name that a misspelt word was probably meant to be. */
public final class Spelling {
    private static final int LONGEST = 64;

    private Spelling() {}

    public static String nearest(String word, Collection<String> names) {
        return names.stream()
                .min(Comparator.comparingInt((String name) -> distance(word, name))
                        .thenComparing(Comparator.naturalOrder()))
                .orElse("");
    }

    /** Whether a slip of the hand could make one of the other. */
    static boolean close(String a, String b) {
        return distance(a, b) <= Math.min(2, Math.min(a.length(), b.length()) / 2);
    }

    /** The number of edits between two words, whatever their case. */
    static int distance(String first, String second) {
        String a = first.substring(0, Math.min(LONGEST, first.length())).toLowerCase(Locale.ROOT);
        String b = second.substring(0, Math.min(LONGEST, second.length())).toLowerCase(Locale.ROOT);
        int[] row = IntStream.rangeClosed(0, b.length()).toArray();
        for (int i = 0; i < a.length(); i++) {
            int diagonal = row[0]++;
            for (int j = 0; j < b.length(); j++) {
                int best = Math.min(Math.min(row[j], row[j + 1]) + 1, diagonal + (a.charAt(i) == b.charAt(j) ? 0 : 1));
                diagonal = row[j + 1];
                row[j + 1] = best;
            }
        }
        return row[b.length()];
    }
}
