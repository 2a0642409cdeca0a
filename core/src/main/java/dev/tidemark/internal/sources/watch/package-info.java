/** Watches a running JVM under the tracker, for {@code tidemark leaks}. */
@NullMarked
package dev.tidemark.internal.sources.watch;

import org.jspecify.annotations.NullMarked;
