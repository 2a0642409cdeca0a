/** Walks heap and native memory as one graph, and sums it by the path that first reaches each object and block. */
@NullMarked
package dev.tidemark.internal.holders.walk;

import org.jspecify.annotations.NullMarked;
