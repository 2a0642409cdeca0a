package dev.tidemark.internal.runtime;

import dev.tidemark.internal.ledger.Kind;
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

    /** The category of {@link Origin#MALLOC} that is not in use. */
    public static final String FREE = "free, and kept";

    public enum Origin {
        NMT("NMT"),
        JAVACORE("OpenJ9"),
        NAMED("Named categories"),
        /** A memory map that has no resident sizes. */
        MAPPINGS("Mappings"),
        /** {@code /proc/PID/status}. */
        STATUS("The process"),
        /** {@code malloc_info}. */
        MALLOC("glibc's malloc"),
        /** {@code jeprof --text}, whose lines include each other. */
        FUNCTIONS("Functions and all that they call");

        private final String label;

        Origin(String label) {
            this.label = label;
        }

        /** Whether its categories are accounts for the diagnosis. */
        public boolean isJudged() {
            return this == NMT || this == JAVACORE || this == NAMED;
        }

        /** What its main figure is called. */
        public String figure() {
            return switch (this) {
                case NMT, NAMED, MAPPINGS -> "committed";
                case JAVACORE, FUNCTIONS -> "allocated";
                case STATUS, MALLOC -> "size";
            };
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

    /** The figures of {@link Origin#MALLOC} by {@link Kind#id}, as if all were resident. */
    public Map<String, Long> asRows() {
        return categories.stream()
                .collect(Collectors.toMap(
                        category -> (category.type().equals(FREE) ? Kind.MALLOC_RETAINED : Kind.MALLOC_IN_USE).id(),
                        Category::committed,
                        Long::sum));
    }
}
