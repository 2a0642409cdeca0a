/** Allocators that divide runs of pages into blocks of one size: jemalloc, tcmalloc and mimalloc. */
@NullMarked
package dev.tidemark.internal.allocator.paged;

import org.jspecify.annotations.NullMarked;
