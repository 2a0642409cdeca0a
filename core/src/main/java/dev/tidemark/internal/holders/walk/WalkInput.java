package dev.tidemark.internal.holders.walk;

import dev.tidemark.internal.allocator.BlockIndex;
import dev.tidemark.internal.base.Deadline;
import dev.tidemark.internal.image.Residency;
import dev.tidemark.internal.ledger.Claims;
import dev.tidemark.internal.runtime.hotspot.structs.Flags;
import dev.tidemark.internal.runtime.hotspot.structs.VmStructs;
import dev.tidemark.internal.tracker.TrackedHeap;
import java.util.List;
import java.util.Map;
import java.util.function.DoublePredicate;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * What one walk needs.
 *
 * @param claims the ranges that the ledger knows
 * @param blocks null if the allocator's blocks cannot be listed
 * @param stopped by the ids that the JVM sees; empty unless it is paused
 * @param samples gives those of the tracker as they are now
 * @param room the bytes that the walk itself may take
 * @param progress is given the share of the memory that has been reached, and returns false to end the walk
 * @param check throws if there is no point in going on
 */
public record WalkInput(
        VmStructs structs,
        Flags flags,
        Residency residency,
        Claims claims,
        @Nullable BlockIndex blocks,
        Map<Long, StoppedThread> stopped,
        Supplier<List<TrackedHeap.Sample>> samples,
        Function<String, Origin> origins,
        Deadline deadline,
        long room,
        DoublePredicate progress,
        Runnable check) {}
