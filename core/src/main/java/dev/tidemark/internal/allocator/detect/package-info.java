/** Tells which allocator a process uses. */
@NullMarked
package dev.tidemark.internal.allocator.detect;

import org.jspecify.annotations.NullMarked;
