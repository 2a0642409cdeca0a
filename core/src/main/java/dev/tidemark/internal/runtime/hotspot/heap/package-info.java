/** Reads HotSpot's classes, objects and roots from outside, while it runs. All that is read may be wrong or changing. */
@NullMarked
package dev.tidemark.internal.runtime.hotspot.heap;

import org.jspecify.annotations.NullMarked;
