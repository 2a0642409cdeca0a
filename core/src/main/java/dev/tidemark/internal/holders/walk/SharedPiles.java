package dev.tidemark.internal.holders.walk;

import dev.tidemark.internal.allocator.Malloc;
import dev.tidemark.internal.holders.Holder;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Two collections with the same members race for them, and each gets a part. Such rows are one pile with two holders. */
final class SharedPiles {
    private SharedPiles() {}

    static List<Holder> joined(List<Holder> rows) {
        List<Holder> joined = new ArrayList<>();
        for (Holder row : rows.stream()
                .sorted(Comparator.comparingLong(holder -> -holder.bytes()))
                .toList()) {
            IntStream.range(0, joined.size())
                    .filter(i -> reaches(joined.get(i), row) && reaches(row, joined.get(i)))
                    .findFirst()
                    .ifPresentOrElse(i -> joined.set(i, sum(joined.get(i), row)), () -> joined.add(row));
        }
        return joined;
    }

    private static boolean reaches(Holder one, Holder other) {
        return one.type().equals(other.type())
                && other.alsoHeldBy() != null
                && one.path().contains(other.alsoHeldBy());
    }

    private static Holder sum(Holder larger, Holder smaller) {
        Map<Long, Long> sizes = Stream.concat(larger.sizes().stream(), smaller.sizes().stream())
                .collect(Collectors.toMap(Malloc.Blocks::size, Malloc.Blocks::count, Long::sum));
        return new Holder(
                larger.state(),
                larger.path(),
                larger.type(),
                larger.count() + smaller.count(),
                larger.heap() + smaller.heap(),
                larger.malloc() + smaller.malloc(),
                larger.mapped() + smaller.mapped(),
                larger.through(),
                Rows.largest(sizes),
                larger.traits(),
                larger.alsoHeldBy(),
                larger.task());
    }
}
