package dev.tidemark.internal.runtime;

import dev.tidemark.internal.base.Basis;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/** The peaks of NMT's categories over its samples: the JVM's own where it keeps one, or else the highest sample. */
public final class Peaks {
    private final Map<String, Category.Peak> sampled = new HashMap<>();

    /** Takes in a sample, and returns it with a peak for each category and for the total. */
    public Breakdown add(Breakdown now) {
        List<Category> categories =
                now.categories().stream().map(this::withPeak).toList();
        Category total = now.total();
        return new Breakdown(now.source(), total == null ? null : withPeak(total, categories), categories);
    }

    /** HotSpot keeps no peak of the total, which was at least that of any part. */
    private Category withPeak(Category total, List<Category> parts) {
        Category.Peak high = sample(total);
        long part = parts.stream().mapToLong(Category::highest).max().orElse(0);
        Long reserved = high.reserved();
        return total.with(
                part <= high.committed()
                        ? high
                        : new Category.Peak(
                                reserved == null ? null : Math.max(reserved, part), part, null, Basis.ESTIMATED, null));
    }

    private Category withPeak(Category category) {
        Category.Peak high = sample(category);
        Category.Peak own = category.peak();
        if (own == null) {
            return category.with(high);
        }
        // It keeps none of reserved address space either.
        long reserved = Math.max(
                own.committed(),
                Objects.requireNonNullElse(own.reserved(), Objects.requireNonNullElse(high.reserved(), 0L)));
        return category.with(new Category.Peak(reserved, own.committed(), own.count(), Basis.MEASURED, null));
    }

    private Category.Peak sample(Category now) {
        return sampled.merge(
                now.type(),
                new Category.Peak(now.reserved(), now.committed(), now.count(), Basis.ESTIMATED, null),
                (old, sample) -> {
                    Category.Peak higher = sample.committed() > old.committed() ? sample : old;
                    long reserved = Math.max(
                            Objects.requireNonNullElse(old.reserved(), 0L),
                            Objects.requireNonNullElse(sample.reserved(), 0L));
                    return new Category.Peak(reserved, higher.committed(), higher.count(), Basis.ESTIMATED, null);
                });
    }
}
