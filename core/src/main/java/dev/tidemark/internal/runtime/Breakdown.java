package dev.tidemark.internal.runtime;

import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Memory by category, as one tool counts it. None of it need be resident.
 *
 * @param total the tool's own total, which need not be the sum of the categories
 * @param categories highest first
 */
public record Breakdown(Origin source, @Nullable Category total, List<Category> categories) {
    public static final String TOTAL = "Total";

    public enum Origin {
        NMT("NMT"),
        JAVACORE("OpenJ9"),
        NAMED("Named categories"),
        /** A memory map that has no resident sizes. */
        MAPPINGS("Mappings");

        private final String label;

        Origin(String label) {
            this.label = label;
        }

        public String label() {
            return label;
        }
    }

    public Breakdown {
        categories = categories.stream()
                .sorted(Comparator.<Category>comparingLong(category -> -category.highest())
                        .thenComparing(Category::type))
                .toList();
    }

    public static Breakdown of(Nmt nmt) {
        List<Category> categories = nmt.categories().stream().map(Category::of).toList();
        Long count = categories.stream()
                .map(Category::count)
                .filter(Objects::nonNull)
                .reduce(Long::sum)
                .orElse(null);
        return new Breakdown(Origin.NMT, new Category(TOTAL, nmt.reserved(), nmt.committed(), count, null), categories);
    }

    public Map<String, Long> committed() {
        return categories.stream().collect(Collectors.toMap(Category::type, Category::committed, Long::sum));
    }
}
