package dev.tidemark.internal.diagnosis;

import dev.tidemark.internal.allocator.AllocatorWalk;
import dev.tidemark.internal.base.Sizes;
import dev.tidemark.internal.evidence.Evidence;
import dev.tidemark.internal.holders.Holder;
import dev.tidemark.internal.holders.Holders;
import dev.tidemark.internal.ledger.Kind;
import dev.tidemark.internal.ledger.Ledger;
import dev.tidemark.internal.ledger.Row;
import dev.tidemark.internal.runtime.JvmPart;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * How much of RSS has an owner.
 *
 * @param none the bytes of malloc and of anonymous mappings that no part, library or holder has
 * @param applications the bytes of direct buffers and of {@code Unsafe}, as far as they are counted
 */
public record Ownership(long none, long size, long applications) {
    /** The result is null without a ledger. */
    static @Nullable Ownership of(Evidence evidence) {
        Ledger ledger = evidence.ledger();
        if (ledger == null) {
            return null;
        }
        Set<String> libraries = Set.copyOf(evidence.libraries());
        List<Row.Child> parts = ledger.children(Kind.MALLOC_IN_USE);
        long malloc = ledger.resident(Kind.MALLOC)
                + parts.stream()
                        .filter(part -> JvmPart.labelled(part.name()).isEmpty()
                                && !libraries.contains(part.name())
                                && !part.name().equals(AllocatorWalk.TABLES))
                        .mapToLong(Row.Child::resident)
                        .sum();
        long mappings = ledger.resident(Kind.UNATTRIBUTED);
        Holders holders = evidence.program().holders();
        if (holders != null) {
            List<Holder> owners =
                    holders.holders().stream().filter(Holder::isOwner).toList();
            long all = Objects.requireNonNullElse(holders.malloc(), 0L);
            long owned = Math.min(all, owners.stream().mapToLong(Holder::malloc).sum());
            malloc = all == 0
                    ? malloc
                    : Math.min(
                            malloc,
                            ledger.resident(Kind.MALLOC)
                                    + Sizes.share(ledger.resident(Kind.MALLOC_IN_USE), all - owned, all));
            // A holder does not say which of its mappings are files, so it is taken to have all those that have a name
            // first.
            long named = ledger.resident(Kind.MAPPED_FILES) + ledger.resident(Kind.NATIVE_MAPPINGS);
            mappings -= Math.min(
                    mappings,
                    Math.max(0, owners.stream().mapToLong(Holder::mapped).sum() - named));
        }
        return new Ownership(
                malloc + mappings,
                ledger.rows().stream().mapToLong(Row::resident).sum()
                        - evidence.program().repeated(),
                parts.stream()
                        .filter(part -> JvmPart.labelled(part.name())
                                .filter(JvmPart::isApplications)
                                .isPresent())
                        .mapToLong(Row.Child::resident)
                        .sum());
    }
}
