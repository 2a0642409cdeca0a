package dev.tidemark.internal.allocator;

import static dev.tidemark.internal.base.Sizes.KIB;

import java.util.function.LongUnaryOperator;

/** Is given the blocks that a walk finds, perhaps on two threads at once. */
public interface BlockListener {
    BlockListener NONE = (start, usable, resident, words) -> {};

    /** A walk need not report a smaller block than this, and does not read its words. */
    long LEAST = 8 * KIB;

    int WORDS = 10;

    /** {@code words} reads the block's first {@link #WORDS} words, and gives 0 or -1 for one that is not resident. */
    void live(long start, long usable, long resident, LongUnaryOperator words);

    /** Is given each large free block of glibc's, whose contents are as its last users left them. */
    default void freed(long start, long end) {}
}
