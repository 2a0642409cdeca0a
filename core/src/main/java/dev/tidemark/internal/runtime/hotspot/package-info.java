/** Reads a HotSpot JVM through its structures, its counters and its attach listener. */
@NullMarked
package dev.tidemark.internal.runtime.hotspot;

import org.jspecify.annotations.NullMarked;
