package dev.tidemark.internal.allocator;

import java.util.List;
import java.util.function.LongUnaryOperator;

/**
 * What a walk of all of an allocator's blocks found.
 *
 * @param parts how the resident bytes of each arena, and of the large blocks, divide
 * @param missed the bytes of large blocks that the allocator counts and that were not found, resident or not
 * @param doubt the main reason why the figures are estimated, if they are
 * @param usableAt gives the usable size of the live block that starts at an address, or 0 if it knows of none
 */
public record AllocatorWalk(
        Malloc malloc, List<MallocPart> parts, long missed, Doubt doubt, LongUnaryOperator usableAt) {
    /** The name of the part that holds the blocks which are in no arena. */
    public static final String LARGE_BLOCKS = "large blocks, each in its own mapping";

    /** The name of the part that an allocator keeps its books in. */
    public static final String TABLES = "the allocator's own tables";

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
