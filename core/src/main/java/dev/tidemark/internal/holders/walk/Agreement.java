package dev.tidemark.internal.holders.walk;

import static dev.tidemark.internal.base.Sizes.MIB;

import dev.tidemark.internal.holders.Holder;
import dev.tidemark.internal.holders.Holders;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * What two walks agree on. A collection makes a walk lose some paths, and give what they led to to another holder or to none. Which
 * paths it loses is chance, so a row that both have at about the same size is right.
 */
public final class Agreement {
    private Agreement() {}

    /** The later walk with only the rows that the earlier one confirms, and the share of the bytes that those have. */
    public static Holders of(Holders earlier, Holders later) {
        Map<String, Long> before =
                earlier.holders().stream().collect(Collectors.toMap(Holder::key, Holder::bytes, Long::sum));
        Map<String, Long> after =
                later.holders().stream().collect(Collectors.toMap(Holder::key, Holder::bytes, Long::sum));

        List<Holder> confirmed = later.holders().stream()
                .filter(holder -> near(before.getOrDefault(holder.key(), 0L), after.getOrDefault(holder.key(), 0L)))
                .map(Agreement::withoutSecondHolder)
                .toList();
        double covered =
                (double) alive(confirmed) / Math.max(1, Math.max(alive(earlier.holders()), alive(later.holders())));
        Set<String> roots =
                confirmed.stream().map(holder -> holder.path().get(0)).collect(Collectors.toSet());
        return new Holders(
                Holders.Doubt.MOVED,
                covered,
                later.took(),
                later.paused(),
                later.heap(),
                later.malloc(),
                later.everyRootRead(),
                confirmed,
                later.classes(),
                later.keepers().stream()
                        .filter(keeper -> earlier.keepers().stream()
                                .anyMatch(other -> other.path().equals(keeper.path())))
                        .toList(),
                later.branches().stream()
                        .filter(branch -> roots.contains(branch.path().get(0)))
                        .toList());
    }

    /** An object that has moved into the place of another looks as if it were reached twice. */
    private static Holder withoutSecondHolder(Holder holder) {
        return new Holder(
                holder.state(),
                holder.path(),
                holder.type(),
                holder.count(),
                holder.heap(),
                holder.malloc(),
                holder.mapped(),
                holder.through(),
                holder.sizes(),
                holder.traits(),
                null,
                holder.task());
    }

    /** Each collection frees some garbage and makes more, so walks cannot agree on it, and need not. */
    private static long alive(List<Holder> holders) {
        return holders.stream()
                .filter(holder -> holder.state() != Holder.State.AWAITING_GC)
                .mapToLong(Holder::bytes)
                .sum();
    }

    /** A holder may be growing meanwhile. */
    private static boolean near(long one, long other) {
        return one > 0 && Math.abs(one - other) <= Math.max(2 * MIB, Math.max(one, other) / 8);
    }
}
