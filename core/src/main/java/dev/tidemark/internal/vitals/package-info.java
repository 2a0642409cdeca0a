/** Reads the figures of a process that are cheap enough to take every second. */
@NullMarked
package dev.tidemark.internal.vitals;

import org.jspecify.annotations.NullMarked;
