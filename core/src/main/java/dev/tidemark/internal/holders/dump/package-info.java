/** Reads a heap dump in one pass into a graph of its references, which has none of the program's values. */
@NullMarked
package dev.tidemark.internal.holders.dump;

import org.jspecify.annotations.NullMarked;
