package dev.tidemark.internal.ledger;

import dev.tidemark.internal.base.Basis;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One row of the ledger. Its children, largest first, add up to {@code resident}.
 *
 * @param hugePages the part of {@code resident} that is in transparent huge pages, or 0 where that is not known
 */
public record Row(
        Kind kind,
        long resident,
        @Nullable Long committed,
        @Nullable Long reserved,
        Basis basis,
        List<Child> children,
        long hugePages) {
    public Row {
        children = List.copyOf(children);
    }

    /** A named part of a row; {@code count} is its number of threads or mappings, where that means something. */
    public record Child(
            String name, long resident, @Nullable Integer count) {
        /** The sum of the children that are too many to list. */
        public static final String OTHERS = "all others";

        /** Large stacks whose threads are not known. Those threads are also counted under their patterns. */
        public static final String DEEP_STACKS = "deep stacks of unknown threads";

        public static final String SHARED_ANONYMOUS = "shared anonymous memory";

        /** Heap pages that RSS counts a second and a third time. */
        public static final String REPEATED = "the same pages, counted again";
    }
}
