/** Walks the heaps of glibc's malloc in another process. */
@NullMarked
package dev.tidemark.internal.allocator.glibc;

import org.jspecify.annotations.NullMarked;
