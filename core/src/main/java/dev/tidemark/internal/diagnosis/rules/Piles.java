package dev.tidemark.internal.diagnosis.rules;

import static dev.tidemark.internal.base.Sizes.KIB;

import dev.tidemark.internal.allocator.Malloc;
import dev.tidemark.internal.base.Sizes;
import dev.tidemark.internal.diagnosis.catalogue.BlockGroup;
import dev.tidemark.internal.diagnosis.catalogue.Catalogue;
import dev.tidemark.internal.diagnosis.catalogue.Entry;
import dev.tidemark.internal.diagnosis.catalogue.HolderPlace;
import dev.tidemark.internal.diagnosis.catalogue.Nature;
import dev.tidemark.internal.diagnosis.catalogue.Setting;
import dev.tidemark.internal.evidence.Evidence;
import dev.tidemark.internal.holders.Holder;
import dev.tidemark.internal.holders.Holders;
import dev.tidemark.internal.ledger.Kind;
import dev.tidemark.internal.runtime.JvmMalloc;
import dev.tidemark.internal.runtime.JvmPart;
import dev.tidemark.internal.runtime.Vm;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Gives each holder its entry in the catalogue, by its classes or else by its block sizes. */
final class Piles {
    private final Evidence evidence;
    private final List<BlockGroup> groups;

    private Piles(Evidence evidence, Setting setting) {
        this.evidence = evidence;
        // Some signs need sizes that no one holder lists, so the sizes of the whole process are grouped.
        this.groups = Catalogue.ofBlocks(evidence.program().malloc().sizes(), setting);
    }

    static List<Pile> of(Evidence evidence, Setting setting, Holders holders) {
        return holders.holders().stream()
                .map(new Piles(evidence, setting)::identify)
                .toList();
    }

    private Pile identify(Holder holder) {
        Map<Entry, Long> sized = new LinkedHashMap<>();
        for (BlockGroup group : groups) {
            long bytes = Pile.bytesIn(holder, group.sizes());
            if (group.entry() != null && bytes > 0) {
                sized.merge(group.entry(), bytes, Long::sum);
            }
        }
        Vm vm = evidence.program().vm();
        if (holder.state() == Holder.State.ORPHANED
                && vm != null
                && !vm.ownMalloc().netty()) {
            // Its jar is on many class paths, but it can have lost nothing if its classes were never loaded.
            sized.remove(Catalogue.ofNettysPool());
        }
        Entry onPath = poolOnPath(holder);
        Entry byClass = byClass(holder, onPath);
        // The sizes only tell the parts of a library apart if it has few objects. Otherwise they are those objects'
        // own.
        sized.keySet()
                .removeIf(entry -> byClass != null
                        && !entry.equals(byClass)
                        && (!Catalogue.whole(entry).equals(byClass) || isManyOf(holder, byClass)));
        Entry entry = byClass != null ? byClass : bySizes(holder, sized);
        if (entry == null && isLostByNetty(holder)) {
            entry = Catalogue.ofNettysPool();
        }
        boolean held = holder.state() == Holder.State.REACHABLE || holder.state() == Holder.State.NATIVE;
        if (entry != null && !held) {
            entry = Catalogue.whole(entry);
        }
        boolean lent = holder.state() == Holder.State.REACHABLE
                && entry != null
                && entry.nature() == Nature.POOL
                && holder.count() >= Thresholds.LENT.many()
                && onPath == null
                && (holder.traits().contains(Holder.Trait.SLICES) || isManyOf(holder, entry));
        return new Pile(holder, entry, sized, objects(holder, entry), resident(holder), lent);
    }

    /** From 4.2 a collection takes a chunk whose buffers were all dropped. Its memory stays, and Netty goes on counting it. */
    private boolean isLostByNetty(Holder holder) {
        Vm vm = evidence.program().vm();
        Holders holders = evidence.program().holders();
        if (holder.state() != Holder.State.ORPHANED
                || vm == null
                || holders == null
                || holder.type().contains("::")) {
            return false;
        }
        long counted = vm.ownMalloc().shares().stream()
                .filter(share -> share.part() == JvmPart.NETTY)
                .mapToLong(JvmMalloc.Share::allocated)
                .sum();
        long held = holders.holders().stream()
                .filter(other -> other.state() == Holder.State.REACHABLE)
                .mapToLong(Holder::malloc)
                .sum();
        return counted - held >= holder.malloc() / 3 * 2
                && holder.sizes().stream().limit(1).allMatch(blocks -> blocks.size() >= 16 * KIB);
    }

    /** The class that is nearest to the pile's members wins, as the frame that is nearest to the user's own does in a stack. */
    private static @Nullable Entry byClass(Holder holder, @Nullable Entry pool) {
        Entry entry = Stream.concat(Stream.of(holder.type()), holder.through().stream())
                .flatMap(name -> Catalogue.ofClass(name).stream())
                .findFirst()
                .orElse(null);
        // A pool is made of direct buffers.
        return pool != null && (entry == null || entry.allocatedByJvm()) ? pool : entry;
    }

    /** The pool or cache that the path ends in, past the user's own classes. If the path passes through two, as through Arrow's and Netty's, the outer one counts. */
    private static @Nullable Entry poolOnPath(Holder holder) {
        List<String> path = holder.path();
        Entry pool = null;
        for (int i = path.size() - 1; i >= 0 && !HolderPlace.isOwn(path.get(i)); i--) {
            pool = Catalogue.ofClass(path.get(i))
                    .filter(entry -> entry.nature().keptOnPurpose())
                    .orElse(pool);
        }
        // What the pool itself has is in nobody's queue.
        return pool != null && Catalogue.queuesBuffers(pool) ? Catalogue.ofNettysPool() : pool;
    }

    private static boolean isManyOf(Holder holder, Entry entry) {
        return holder.count() >= SizeRule.MANY_OBJECTS
                && !holder.type().contains("::")
                && Catalogue.ofClass(holder.type()).equals(Optional.of(entry));
    }

    private static @Nullable Entry bySizes(Holder holder, Map<Entry, Long> sized) {
        long listed = holder.sizes().stream().mapToLong(Malloc.Blocks::bytes).sum();
        long known = sized.values().stream().mapToLong(Long::longValue).sum();
        return sized.entrySet().stream()
                .max(Map.Entry.comparingByValue())
                .filter(largest -> 2 * known >= listed)
                .map(Map.Entry::getKey)
                .orElse(null);
    }

    /** The walk came after the look, so a holder can have more blocks than the look has counted. */
    private long objects(Holder holder, @Nullable Entry entry) {
        return groups.stream()
                .filter(group -> group.certain() && Objects.equals(group.entry(), entry))
                .mapToLong(group -> Math.round((double) group.objects()
                        * Pile.bytesIn(holder, List.of(group.leader()))
                        / group.leader().bytes()))
                .map(objects -> BlockGroup.near(objects, holder.count()) ? holder.count() : objects)
                .sum();
    }

    /** A holder's blocks are taken to be as resident as all blocks of their sizes are. */
    private long resident(Holder holder) {
        long allocated = 0;
        long resident = 0;
        for (Malloc.Blocks blocks : evidence.program().malloc().sizes()) {
            long own = Math.min(blocks.bytes(), Pile.bytesIn(holder, List.of(blocks)));
            allocated += own;
            resident += Sizes.share(own, blocks.resident(), Math.max(1, blocks.bytes()));
        }
        return Math.min(
                evidence.resident(Kind.MALLOC_IN_USE) + evidence.resident(Kind.MALLOC),
                holder.malloc() - Math.min(holder.malloc(), Math.max(0, allocated - resident)));
    }
}
