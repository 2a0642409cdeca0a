package dev.tidemark.internal.diagnosis.rules;

import dev.tidemark.internal.allocator.Malloc;
import dev.tidemark.internal.base.Sizes;
import dev.tidemark.internal.diagnosis.catalogue.BlockGroup;
import dev.tidemark.internal.diagnosis.catalogue.Entry;
import dev.tidemark.internal.diagnosis.catalogue.HolderPlace;
import dev.tidemark.internal.diagnosis.catalogue.Nature;
import dev.tidemark.internal.diagnosis.catalogue.UserCode;
import dev.tidemark.internal.holders.Holder;
import dev.tidemark.internal.holders.Holders;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A holder, with what the catalogue knows of its memory.
 *
 * @param sized how much of its malloc the block sizes give to each entry
 * @param objects how many of the entry's objects its block sizes prove, or 0
 * @param resident an estimate of how much of its malloc is resident
 * @param lent whether it is a pool's buffers in someone else's hands, rather than the pool itself
 */
public record Pile(
        Holder holder, @Nullable Entry entry, Map<Entry, Long> sized, long objects, long resident, boolean lent) {
    private static final String VIRTUAL_THREAD = "java.lang.VirtualThread";

    public Pile {
        sized = Map.copyOf(sized);
    }

    /** Class loaders and threads have their memory in metaspace and in stacks, so such a pile has no bytes. */
    static Pile of(Holders.Keeper keeper) {
        Holder holder = new Holder(
                keeper.state(),
                keeper.path(),
                keeper.type(),
                keeper.count(),
                0,
                0,
                0,
                List.of(),
                List.of(),
                Set.of(),
                null,
                null);
        return of(holder);
    }

    /** For a holder of which only the heap matters. */
    static Pile of(Holder holder) {
        return new Pile(holder, null, Map.of(), 0, 0, false);
    }

    /** Whether a holder is of virtual threads, or of what has them. */
    static boolean hasVirtualThreads(Holder holder) {
        return Stream.concat(holder.through().stream(), holder.path().stream())
                        .anyMatch(name -> name.startsWith(VIRTUAL_THREAD) || name.equals("jdk.internal.vm.StackChunk"))
                || holder.type().equals(VIRTUAL_THREAD);
    }

    public boolean isOrphaned() {
        return holder.state() == Holder.State.ORPHANED;
    }

    public boolean awaitsGc() {
        return holder.state() == Holder.State.AWAITING_GC;
    }

    /** Whether its objects are dead, but nothing is known to free their native memory when they are collected. */
    public boolean mayOutliveItsObjects() {
        return awaitsGc() && holder.path().contains(Holder.WEAKLY) && nature() != Nature.FREED_BY_CLEANER;
    }

    /** Whether a root reaches it, in Java or in native code. */
    public boolean isHeld() {
        return !isOrphaned() && !awaitsGc();
    }

    public boolean has(Holder.Trait trait) {
        return holder.traits().contains(trait);
    }

    Nature nature() {
        return entry == null ? Nature.UNKNOWN : entry.nature();
    }

    /** Whether its block sizes prove that much of it is of another kind than its entry. */
    public boolean isMixed() {
        return objects > 0 && ofItsKind() < holder.malloc() / 5 * 4;
    }

    /** The JDK's own streams hold nothing but their blocks. What else they seem to hold, they reach by an address that was left in one. */
    boolean restsOnAStaleAddress() {
        return isMixed()
                && ofItsKind() < holder.malloc() / 4
                && UserCode.isJdk(holder.type())
                && holder.path().stream().anyMatch(HolderPlace::isField)
                && holder.path().stream().filter(HolderPlace::isField).allMatch(UserCode::isJdk);
    }

    long ofItsKind() {
        return entry != null && objects > 0 ? sized.getOrDefault(entry, 0L) : holder.malloc();
    }

    public boolean isOfVirtualThreads() {
        return holder.type().equals(VIRTUAL_THREAD);
    }

    /** Whether its type is a class of Java or C++, rather than a phrase about its blocks. */
    public boolean hasClass() {
        return !holder.type().isEmpty()
                && (!holder.type().contains(" ") || holder.type().contains("::"));
    }

    /** How many Java objects it is made of. Blocks and C++ objects do not count. */
    long members() {
        return holder.type().contains(" ") || holder.type().contains("::") || holder.state() == Holder.State.NATIVE
                ? 0
                : holder.count();
    }

    /** How much of its malloc is a pool's or a cache's, if the sizes that it lists stand for all. */
    long cached() {
        long listed = holder.sizes().stream().mapToLong(Malloc.Blocks::bytes).sum();
        long cached = sized.entrySet().stream()
                .filter(part -> part.getKey().nature().keptOnPurpose())
                .mapToLong(Map.Entry::getValue)
                .sum();
        return Sizes.share(holder.malloc(), cached, Math.max(1, listed));
    }

    /** The subject of its entry, or else of the part of that library which has most of its blocks. */
    public Optional<String> subject() {
        return Optional.ofNullable(entry)
                .flatMap(Entry::subject)
                .or(() -> sized.entrySet().stream()
                        .max(Map.Entry.comparingByValue())
                        .filter(part -> cached() >= holder.malloc() / 2)
                        .flatMap(part -> part.getKey().subject()));
    }

    /** The share that it has of a group with so many resident bytes. The slices of a pool's chunks show by their kind alone. */
    double share(BlockGroup group, long bytes) {
        boolean sameKind = !group.certain() && entry != null && entry.equals(group.entry());
        return Math.max(share(holder, group), sameKind ? (double) resident / Math.max(1, bytes) : 0);
    }

    /** The share that it has of these blocks, from 0 to 1. A holder lists only its leading sizes, so the first size may stand for all. */
    static double share(Holder holder, BlockGroup group) {
        return Math.max(share(holder, group.sizes()), share(holder, List.of(group.leader())));
    }

    private static double share(Holder holder, List<Malloc.Blocks> sizes) {
        return Math.min(
                1,
                (double) bytesIn(holder, sizes)
                        / Math.max(
                                1,
                                sizes.stream().mapToLong(Malloc.Blocks::bytes).sum()));
    }

    static long bytesIn(Holder holder, List<Malloc.Blocks> sizes) {
        return holder.sizes().stream()
                .filter(own -> sizes.stream()
                        .anyMatch(other -> BlockGrouping.request(other.size()) == BlockGrouping.request(own.size())))
                .mapToLong(Malloc.Blocks::bytes)
                .sum();
    }
}
