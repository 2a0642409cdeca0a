package dev.tidemark.internal.allocator;

import java.util.List;

/**
 * What a walk of all of an allocator's blocks found.
 *
 * @param parts how the resident bytes of each arena, and of the large blocks, divide
 * @param missed the bytes of large blocks that the allocator counts and that were not found, resident or not
 * @param doubt the main reason why the figures are estimated, if they are
 */
public record AllocatorWalk(Malloc malloc, List<MallocPart> parts, long missed, Doubt doubt) {
    /** The name of the part that holds the blocks which are in no arena. */
    public static final String LARGE_BLOCKS = "large blocks, each in its own mapping";

    public AllocatorWalk {
        parts = List.copyOf(parts);
    }

    /** Why a walk did not see every block. */
    public enum Doubt {
        OUT_OF_TIME,
        SWAPPED,
        MANY_SMALL_FREED,
        CHANGED
    }

    /** The resident bytes that were claimed under one name. Of those in use or retained, {@code guessed} are estimated. */
    public record MallocPart(String name, long inUse, long retained, long unknown, long guessed) {}
}
