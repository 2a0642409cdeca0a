/** What is known of a native allocator, whichever one it is. */
@NullMarked
package dev.tidemark.internal.allocator;

import org.jspecify.annotations.NullMarked;
