/** Divides the malloc that goes through HotSpot by its structures, with no NMT. */
@NullMarked
package dev.tidemark.internal.runtime.hotspot.malloc;

import org.jspecify.annotations.NullMarked;
