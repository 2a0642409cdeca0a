package dev.tidemark.internal.ledger.build;

import dev.tidemark.internal.allocator.AllocatorWalk;
import dev.tidemark.internal.allocator.BlockIndex;
import dev.tidemark.internal.allocator.BlockListener;
import dev.tidemark.internal.allocator.Malloc;
import dev.tidemark.internal.allocator.MallocTotals;
import dev.tidemark.internal.allocator.NativeAllocator;
import dev.tidemark.internal.allocator.WalkRequest;
import dev.tidemark.internal.allocator.detect.LinkedAllocators;
import dev.tidemark.internal.base.Basis;
import dev.tidemark.internal.base.Deadline;
import dev.tidemark.internal.image.AddressSpace;
import dev.tidemark.internal.image.MemoryReader;
import dev.tidemark.internal.image.ProcessImage;
import dev.tidemark.internal.image.Residency;
import dev.tidemark.internal.ledger.Adjustments;
import dev.tidemark.internal.ledger.Claims;
import dev.tidemark.internal.ledger.FileNames;
import dev.tidemark.internal.ledger.GuessedResidency;
import dev.tidemark.internal.ledger.Kind;
import dev.tidemark.internal.ledger.LedgerDraft;
import dev.tidemark.internal.ledger.Region;
import dev.tidemark.internal.linux.Library;
import dev.tidemark.internal.linux.ThreadStacks;
import dev.tidemark.internal.runtime.JvmMalloc;
import dev.tidemark.internal.runtime.JvmPart;
import dev.tidemark.internal.runtime.ManagedRuntime;
import dev.tidemark.internal.runtime.ThreadPatterns;
import dev.tidemark.internal.tracker.Tracking;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Builds a ledger. First each source claims the ranges that it knows, the most certain source first. Then each mapping's
 * RSS is divided among the claims on it, and last the sources' own counts move bytes between the rows.
 */
public final class LedgerBuilder {
    private final ProcessImage image;
    private final NativeAllocator allocator;
    private final @Nullable ManagedRuntime runtime;
    private final Claims claims = new Claims();
    private @Nullable Tracking tracking;
    private Map<String, Long> owners = Map.of();
    private Duration budget = Duration.ZERO;
    private @Nullable BlockIndex blocks;

    public LedgerBuilder(ProcessImage image, NativeAllocator allocator, @Nullable ManagedRuntime runtime) {
        this.image = image;
        this.allocator = allocator;
        this.runtime = runtime;
    }

    /** Adds what the tracker knows. {@code live} has each owner's bytes of malloc at the time of the image. */
    public LedgerBuilder tracked(Tracking state, Map<String, Long> live) {
        tracking = state;
        owners = live;
        return this;
    }

    /** Sets how long the allocator's walk may take, which matters only if memory can be read. */
    public LedgerBuilder budget(Duration time) {
        budget = time;
        return this;
    }

    /** Has the allocator's walk add each block that is in use to an index. */
    public LedgerBuilder listing(BlockIndex index) {
        blocks = index;
        return this;
    }

    /** The ranges that the sources have claimed, once the ledger is built. */
    public Claims claims() {
        return claims;
    }

    public BuiltLedger build() {
        AddressSpace space = image.space();
        TrackerClaims tracked = new TrackerClaims(space, tracking);
        claims.addAll(tracked.own());
        Optional<MallocTotals> totals = runtime == null ? Optional.empty() : runtime.claimKnown(claims);
        ThreadStacks stacks = claimStacks();
        AllocatorWalk walk = claimFromMemory();
        List<LinkedAllocators.Linked> linked = claimLinked(walk);
        claims.addAll(tracked.ofLibraries());
        if (walk == null) {
            allocator.claimCertain(space, claims);
        }
        if (runtime != null) {
            runtime.claimGuessed(claims);
        }
        claims.addAll(tracked.ofJvm());
        if (walk == null) {
            allocator.claimProbable(space, claims, runtime == null ? 0 : runtime.notFound(claims));
        }

        FileNames files = new FileNames(space);
        Residency residency = image.residency();
        LedgerDraft draft =
                new LedgerDraft(space, claims, files, residency != null ? residency : new GuessedResidency(claims));
        draft.enterUnlisted(image.unlisted());

        long repeated = runtime == null ? 0 : runtime.adjust(draft);
        Malloc malloc = walk != null ? divideMalloc(draft, walk) : divideMalloc(draft, totals.orElse(null));
        linked.forEach(each -> divideLinked(draft, each));
        if (tracking != null) {
            Adjustments.nameOwners(draft, tracked.withApplications(owners), tracked.rest());
        }
        // A walk for holders has no use for the parts.
        for (JvmMalloc.Share share :
                runtime == null || blocks != null ? List.<JvmMalloc.Share>of() : runtime.mallocShares(walk)) {
            Adjustments.nameMallocPart(
                    draft,
                    share.part().label(),
                    share.resident(),
                    tracked.donors(share.part()),
                    name -> name.equals(AllocatorWalk.TABLES)
                            || JvmPart.labelled(name).isPresent());
        }
        Adjustments.countThreads(draft, stacks.threads(), stacks.deep(), stacks.named() ? null : ThreadStacks.UNNAMED);
        Adjustments.markEstimates(draft, image.countsPages());
        return new BuiltLedger(draft.close(), malloc, walk, files.deleted(), repeated);
    }

    private ThreadStacks claimStacks() {
        Map<Long, String> names = image.threadNames();
        Map<Long, String> patterns =
                ThreadPatterns.of(names, runtime == null ? Map.of() : runtime.fullThreadNames(names));
        ThreadStacks stacks = ThreadStacks.find(image.firstThread(), patterns, image.space(), image.reader());
        if (!names.isEmpty()) {
            claims.addAll(stacks.regions());
            return stacks;
        }
        // With no threads to name them by, the stacks make one child. A runtime that named its heap named some stacks
        // too.
        String name = claims.has(Kind.JAVA_HEAP) ? ThreadStacks.UNNAMED : "stacks";
        for (Region stack : stacks.regions()) {
            claims.add(new Region(stack.start(), stack.end(), stack.kind(), name, stack.basis()));
        }
        return stacks;
    }

    private @Nullable AllocatorWalk claimFromMemory() {
        MemoryReader reader = image.reader();
        if (reader == null) {
            return null;
        }
        claims.addAll(Library.zeroedData(reader));
        return allocator
                .walk(new WalkRequest(
                        reader,
                        claims,
                        Deadline.after(budget),
                        blocks,
                        runtime == null ? BlockListener.NONE : runtime.blockListener()))
                .orElse(null);
    }

    /** Unless the process's own allocator was walked, what is left may be its memory. */
    private List<LinkedAllocators.Linked> claimLinked(@Nullable AllocatorWalk walk) {
        MemoryReader reader = image.reader();
        return reader == null || walk == null
                ? List.of()
                : LinkedAllocators.claim(reader, claims, Deadline.after(budget), allocator.name());
    }

    private static void divideLinked(LedgerDraft draft, LinkedAllocators.Linked linked) {
        List<AllocatorWalk.MallocPart> parts = linked.walk().parts();
        long retained =
                parts.stream().mapToLong(AllocatorWalk.MallocPart::retained).sum();
        long others =
                parts.stream().mapToLong(part -> part.inUse() + part.unknown()).sum();
        Adjustments.divideLinked(draft, linked.library(), linked.name(), retained, retained + others);
    }

    private static Malloc divideMalloc(LedgerDraft draft, AllocatorWalk walk) {
        for (AllocatorWalk.MallocPart part : walk.parts()) {
            Adjustments.divideMalloc(
                    draft,
                    part.name(),
                    part.inUse(),
                    part.retained(),
                    part.unknown(),
                    walk.malloc().basis());
        }
        if (walk.doubt() == AllocatorWalk.Doubt.SWAPPED) {
            Adjustments.addLargeBlocks(draft, walk.missed(), AllocatorWalk.LARGE_BLOCKS);
        }
        return walk.malloc();
    }

    /** The totals are glibc's, so they say nothing of a process that uses another allocator. */
    private Malloc divideMalloc(LedgerDraft draft, @Nullable MallocTotals totals) {
        Malloc named = Malloc.named(allocator.name());
        if (totals == null || !named.glibc()) {
            return named;
        }
        Adjustments.divideMallocByTotals(draft, totals.inUse(), totals.free(), AllocatorWalk.LARGE_BLOCKS);
        return new Malloc(Malloc.GLIBC, totals.glibcVersion(), totals.inUse(), Basis.MEASURED, null, null, List.of());
    }
}
