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

    /** A named part of a row; {@code count} is its number of threads, mappings or copies of a library, where that means something. */
    public record Child(
            String name, long resident, @Nullable Integer count) {
        /** The sum of the children that are too many to list. */
        public static final String OTHERS = "all others";

        /** Large stacks whose threads are not known. Those threads are also counted under their patterns. */
        public static final String DEEP_STACKS = "deep stacks of unknown threads";

        public static final String SHARED_ANONYMOUS = "shared anonymous memory";

        /** Under the tracker, one of these two has the malloc that no library is counted for. */
        public static final String PAST_THE_HOOKS = "headers, and blocks past the hooks";

        public static final String BEFORE_THE_TRACKER = "from before the tracker came";

        /** Stands between the names of a library and of the allocator that is linked into it. */
        public static final String OWN_ALLOCATOR = ", in its own ";

        /** Follows the name of such a library, for what its allocator has not given back. */
        public static final String KEPT = ", freed but kept";

        /** Heap pages that RSS counts a second and a third time. */
        public static final String REPEATED = "the same pages, counted again";

        /** The library in the name of a child that has {@link #OWN_ALLOCATOR} in it. */
        public static String libraryOf(String name) {
            return name.substring(0, Math.max(0, name.lastIndexOf(OWN_ALLOCATOR)));
        }
    }
}
