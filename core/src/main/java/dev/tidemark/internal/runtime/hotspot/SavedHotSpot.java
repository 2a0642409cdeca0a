package dev.tidemark.internal.runtime.hotspot;

import dev.tidemark.internal.allocator.MallocTotals;
import dev.tidemark.internal.image.AddressSpace;
import dev.tidemark.internal.image.Mapping;
import dev.tidemark.internal.ledger.Adjustments;
import dev.tidemark.internal.ledger.Claims;
import dev.tidemark.internal.ledger.Kind;
import dev.tidemark.internal.ledger.LedgerDraft;
import dev.tidemark.internal.ledger.Region;
import dev.tidemark.internal.runtime.ManagedRuntime;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * A HotSpot JVM of which only the mappings and a few figures are left.
 *
 * @param known the ranges that an NMT report or the map itself names
 * @param guess whether to look for its ranges by their shapes
 * @param committedHeap 0 if it is not known
 * @param metaspaceKnown whether another source accounts for all of metaspace
 * @param metaspace what it counted there itself, or 0
 */
public record SavedHotSpot(
        AddressSpace space,
        List<Region> known,
        boolean guess,
        @Nullable Long maxHeap,
        long committedHeap,
        boolean metaspaceKnown,
        @Nullable MallocTotals totals,
        long metaspace)
        implements ManagedRuntime {
    public SavedHotSpot {
        known = List.copyOf(known);
    }

    @Override
    public Optional<MallocTotals> claimKnown(Claims claims) {
        claims.addAll(known);
        return Optional.ofNullable(totals);
    }

    @Override
    public Map<Long, String> fullThreadNames(Map<Long, String> kernelNames) {
        return Map.of();
    }

    @Override
    public void claimGuessed(Claims claims) {
        if (!guess) {
            return;
        }
        VmShapes shapes = new VmShapes(space, claims);
        shapes.codeCache();
        shapes.classSpaceAfterArchive();
        if (!claims.has(Kind.JAVA_HEAP) && space.first(Mapping::zgcHeap).isEmpty()) {
            shapes.heap(maxHeap, committedHeap);
        }
        shapes.files();
        shapes.classSpaceAlone();
        shapes.metaspaceNodes(0);
    }

    @Override
    public long notFound(Claims claims) {
        return metaspaceKnown ? 0 : new VmShapes(space, claims).metaspaceNotFound(0);
    }

    @Override
    public long adjust(LedgerDraft draft) {
        Adjustments.completeMetaspace(draft, metaspace, List.of(Parts.METADATA, Parts.CLASS_SPACE, "Class"));
        return 0;
    }
}
