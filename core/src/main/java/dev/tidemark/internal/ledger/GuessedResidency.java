package dev.tidemark.internal.ledger;

import dev.tidemark.internal.base.Sizes;
import dev.tidemark.internal.image.Mapping;
import dev.tidemark.internal.image.Residency;
import java.util.HashMap;
import java.util.Map;

/**
 * Divides a saved mapping's RSS, whose pages cannot be counted. malloc's heaps get theirs first, since they grow only as
 * they are used. The rest is spread evenly.
 */
public final class GuessedResidency implements Residency {
    private final Claims claims;
    private final Map<Long, Long> heapBytes = new HashMap<>();

    public GuessedResidency(Claims claims) {
        this.claims = claims;
    }

    @Override
    public long resident(Mapping mapping, long start, long end) {
        long heaps = heapBytes.computeIfAbsent(mapping.start(), key -> inHeaps(mapping.start(), mapping.end()));
        long ofHeaps = Math.min(heaps, mapping.rss());
        return inHeaps(start, end) > 0
                ? Sizes.share(ofHeaps, end - start, heaps)
                : Sizes.share(mapping.rss() - ofHeaps, end - start, mapping.size() - heaps);
    }

    private long inHeaps(long start, long end) {
        return claims.between(start, end).stream()
                .filter(region -> region.kind() == Kind.MALLOC)
                .mapToLong(Region::size)
                .sum();
    }
}
